"""What an executor is: something that runs a plan's commands in a prepared work directory."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from matchforge import console
from matchforge.build.plan import BuildPlan, Command
from matchforge.build.request import Options
from matchforge.build.resources import budget
from matchforge.errors import OperationError, UsageError
from matchforge.paths import HOST_OS
from matchforge.spec.lock import Input
from matchforge.toolchain.components import LockedComponent

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CompileJob:
    """One run of a plan. Its directories are on this machine."""

    plan: BuildPlan
    options: Options
    work: Path
    ccache: Path
    log: Path
    timings: dict[str, float] = field(default_factory=dict)
    ticker: console.Ticker = field(default_factory=console.Ticker)

    def parallelism(self, cores: int, memory_gib: float) -> tuple[int, int]:
        if self.options.jobs:
            return self.options.jobs, 1
        return budget(cores, memory_gib, self.plan.job_memory, len(self.plan.label.arch))

    def note(self, text: str) -> None:
        with self.log.open("a", encoding="utf-8") as log:
            log.write(f"{text}\n")

    def show_progress(self, line: str) -> None:
        logger.debug(f"    {line}")
        if progress := re.match(r"\[\d+/\d+\]", line):
            self.ticker.show(f"{progress[0]} {line.rsplit('/', 1)[-1] if line.count('/') > 1 else ''}")


class StepError(OperationError):
    def __init__(self, command: Command, code: int) -> None:
        super().__init__(f"The {command.name} step ended with code {code}.")


def missing_program(command: Command) -> UsageError:
    return UsageError(
        f"The {command.name} step runs '{command.argv[0]}', which is not in the toolchain.",
        "Add its package under `tools` in the target, and run `matchforge lock`.",
    )


class Executor(Protocol):
    """`why_not` and `components` are optional. Reach them through the functions below."""

    def why_not(self, plan: BuildPlan) -> str | None:
        """Why this kind of plan is not for this executor on this machine. A pipeline then skips it."""
        host = plan.recipe.toolchain.spec.runs_on
        return None if host == HOST_OS else f"It needs a {host.title()} machine."

    def components(self, plan: BuildPlan) -> Sequence[LockedComponent]:
        """What this executor installs to run the plan."""
        return plan.components

    def needs(self, plan: BuildPlan) -> list[Input]:
        """The toolchain's inputs that must be fetched. Raises MachineLacks if the plan cannot run here."""

    def prepare(self, job: CompileJob) -> None:
        """Make the toolchain real."""

    def run(self, job: CompileJob) -> None:
        """Run the commands, with their output in `job.log` and their results in `job.work`."""


def why_cannot_run(executor: Executor, plan: BuildPlan) -> str | None:
    return getattr(type(executor), "why_not", Executor.why_not)(executor, plan)


def components_of(executor: Executor, plan: BuildPlan) -> Sequence[LockedComponent]:
    """For a plan that it cannot run here, those that another machine's would install."""
    if why_cannot_run(executor, plan):
        return plan.components
    return getattr(type(executor), "components", Executor.components)(executor, plan)
