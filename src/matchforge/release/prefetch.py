"""Fetches the inputs of several builds at once: for `fetch`, and before an offline run starts."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from matchforge.build.executors import get_executor
from matchforge.build.executors.base import components_of
from matchforge.build.fetch import fetch_inputs, fetch_plan, locked_git
from matchforge.build.plan import BuildPlan
from matchforge.build.request import Options
from matchforge.build.resolver import Resolver
from matchforge.errors import IncompatibleError, PrerequisiteError
from matchforge.inputs.bundle import read_bundle
from matchforge.inputs.fetch import fetch
from matchforge.paths import user_path
from matchforge.release.matrix import MatrixEntry
from matchforge.spec.load import locating_errors
from matchforge.spec.lock import Input
from matchforge.spec.toolchain import PYTHON
from matchforge.toolchain.components import LockedComponent, locked_components
from matchforge.toolchain.install import not_installed, require_licenses

logger = logging.getLogger(__name__)


def fetch_entries(cells: Sequence[MatrixEntry], options: Options) -> dict[Input, Path]:
    """Fetch the inputs of the matrix entries that have a plan, and report those that were refused."""
    for entry in cells:
        if not entry.plan:
            logger.info(f"{entry.name} is refused: {entry.refusal}")
    plans = [entry.plan for entry in cells if entry.plan]
    if not plans:
        raise IncompatibleError("Every matrix entry is refused.", "Fix the pipeline; the reasons are above.")
    return fetch_builds(plans, options)


def fetch_builds(plans: Sequence[BuildPlan], options: Options) -> dict[Input, Path]:
    """Fetch all that these builds and their smoke tests need on a bare machine, whatever their OS."""
    executor = get_executor(options.executor)
    components = [component for plan in plans for component in components_of(executor, plan)]
    require_licenses(not_installed(components), options.accept_licenses)
    inputs = _portable_inputs(components)
    for plan in plans:
        for wheels in plan.smoke_wheels.values():
            inputs += wheels
    return _fetch_all(plans, inputs, options)


def fetch_toolchain(name: str, python: str, options: Options) -> dict[Input, Path]:
    """Fetch every component of a toolchain, optional ones included, for one Python or for all."""
    toolchain = Resolver().toolchain(name)
    pythons = toolchain.spec.all_pythons
    if python and python not in pythons:
        raise IncompatibleError(f"{name} has no Python {python}.", f"Choose from {', '.join(pythons)}.")
    with locating_errors(toolchain):
        versions = [python] if python else toolchain.spec.pythons
        components: list[LockedComponent] = []
        for version in versions:
            components += locked_components(toolchain, version)
    require_licenses(not_installed(components), options.accept_licenses)
    return fetch(_portable_inputs(components), offline=options.offline)


def require_inputs(plans: Sequence[BuildPlan], options: Options) -> None:
    """Check up front that every input of these builds is available, so that none fails hours later."""
    tools: list[Input] = []
    for plan in plans:
        with suppress(PrerequisiteError):  # That build will say why it cannot run here.
            tools += get_executor(options.executor).needs(plan)
        missing = not_installed(plan.components)
        tools += _portable_inputs(component for component in missing if component.name == PYTHON)
    with _naming_the_bundle(options.bundle):
        _fetch_all(plans, tools, options)


def _portable_inputs(components: Iterable[LockedComponent]) -> list[Input]:
    """Return the inputs of the private components.

    The others, such as Visual Studio, install onto the machine itself, and are distributed in an image.
    """
    return [entry for component in components if component.private for entry in component.inputs]


def _fetch_all(plans: Sequence[BuildPlan], extra: list[Input], options: Options) -> dict[Input, Path]:
    """Fetch the plans' sources and smoke test wheels, and `extra`. The result leaves out local inputs."""
    sources = [source.identity() for plan in plans for source in plan.sources]
    smoke = [wheel for plan in plans for wheel in plan.smoke_wheels.get(plan.config.python, ())]
    local = {entry for plan in plans for entry in plan.local_inputs}
    wanted = [entry for entry in (*sources, *smoke, *extra) if entry not in local]

    def find_git() -> Path | None:
        for plan in plans:
            git = locked_git(plan, options)
            if git:
                return git
        return None

    paths = fetch_inputs(wanted, options, find_git, not_sources=set(wanted) - set(sources))
    for plan in plans:
        if plan.config.source_part().dependency_list:  # Only the fetched source names these.
            _, dependencies = fetch_plan(plan, options, tools=())
            paths |= dependencies
    return {entry: path for entry, path in paths.items() if entry not in local}


@contextmanager
def _naming_the_bundle(bundle: str) -> Iterator[None]:
    """Add to a PrerequisiteError the builds that the bundle was made for."""
    try:
        yield
    except PrerequisiteError as error:
        if not bundle:
            raise
        made_for = ", ".join(read_bundle(user_path(bundle)).made_for)
        raise PrerequisiteError(f"{error.cause}\n{bundle} was made for {made_for}.", error.fix) from None
