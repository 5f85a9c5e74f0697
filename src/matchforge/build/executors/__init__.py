"""Executors run the commands of a plan: on this machine, in a container or under Wine.

Each is imported when it is chosen, so that a build loads only its own.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from matchforge.errors import UsageError, did_you_mean

if TYPE_CHECKING:
    from matchforge.build.executors.base import Executor


def _host() -> "Executor":
    from matchforge.build.executors.host import HostExecutor

    return HostExecutor()


def _docker() -> "Executor":
    from matchforge.build.executors.docker import DockerExecutor

    return DockerExecutor()


def _wine() -> "Executor":
    from matchforge.build.executors.wine import WineExecutor

    return WineExecutor()


EXECUTORS: dict[str, Callable[[], "Executor"]] = {"host": _host, "docker": _docker, "wine": _wine}


def get_executor(name: str) -> "Executor":
    """A new executor of the kind that --executor names."""
    if name not in EXECUTORS:
        raise UsageError(f"There is no executor named '{name}'.", did_you_mean(name, EXECUTORS))
    return EXECUTORS[name]()


def runs_on_host(name: str) -> bool:
    """Whether the executor's commands run on this machine itself, and so can use what is installed here."""
    from matchforge.build.executors.host import HostExecutor

    return isinstance(get_executor(name), HostExecutor)
