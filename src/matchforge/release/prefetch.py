"""Gets the inputs of several builds at once: for `fetch`, and before an offline run starts."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from matchforge.build.executors.base import components_of
from matchforge.build.fetch import fetch_inputs, fetch_plan, locked_git
from matchforge.build.plan import BuildPlan
from matchforge.build.request import Options
from matchforge.build.resolver import Resolver
from matchforge.build.runner import get_executor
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
    for entry in cells:
        if not entry.plan:
            logger.info(f"{entry.name} is refused: {entry.refusal}")
    if not (plans := [entry.plan for entry in cells if entry.plan]):
        raise IncompatibleError("Every cell is refused.", "Fix the pipeline, by the reasons above.")
    return fetch_builds(plans, options)


def fetch_builds(plans: Sequence[BuildPlan], options: Options) -> dict[Input, Path]:
    """All that these builds and their smoke tests need on a bare machine, of whichever OS."""
    executor = get_executor(options.executor)
    components = [found for plan in plans for found in components_of(executor, plan)]
    require_licenses(not_installed(components), options.accept_licenses)
    smoke = [wheel for plan in plans for wheels in plan.smoke_wheels.values() for wheel in wheels]
    return _get(plans, [*_portable(components), *smoke], options)


def fetch_toolchain(name: str, python: str, options: Options) -> dict[Input, Path]:
    """Every component, the optional ones too."""
    toolchain = Resolver().toolchain(name)
    if python and python not in (pythons := toolchain.spec.pythons):
        raise IncompatibleError(f"{name} has no Python {python}.", f"Choose from {', '.join(pythons)}.")
    with locating_errors(toolchain):
        versions = [python] if python else toolchain.spec.pythons
        components = [found for version in versions for found in locked_components(toolchain, version)]
    require_licenses(not_installed(components), options.accept_licenses)
    return fetch(_portable(components), offline=options.offline)


def require_inputs(plans: Sequence[BuildPlan], options: Options) -> None:
    """Name all that any of these builds would lack, so that none fails for it hours from now."""
    tools: list[Input] = []
    for plan in plans:
        with suppress(PrerequisiteError):  # That build will say why it cannot run here.
            tools += get_executor(options.executor).needs(plan)
        tools += _portable(found for found in not_installed(plan.components) if found.name == PYTHON)
    with _naming_the_bundle(options.bundle):
        _get(plans, tools, options)


def _portable(components: Iterable[LockedComponent]) -> list[Input]:
    """What an installer puts on the machine itself, as Visual Studio's does, travels in an image."""
    return [entry for component in components if component.private for entry in component.inputs]


def _get(plans: Sequence[BuildPlan], further: list[Input], options: Options) -> dict[Input, Path]:
    sources = [source.identity() for plan in plans for source in plan.sources]
    smoke = [wheel for plan in plans for wheel in plan.smoke_wheels.get(plan.recipe.python, ())]
    local = {entry for plan in plans for entry in plan.local_inputs}
    wanted = [entry for entry in (*sources, *smoke, *further) if entry not in local]

    def find_git() -> Path | None:
        return next(filter(None, (locked_git(plan, options) for plan in plans)), None)

    paths = fetch_inputs(wanted, options, find_git, not_sources=set(wanted) - set(sources))
    for plan in plans:
        if plan.recipe.source_part().dependency_list:  # Only the fetched source names these.
            paths |= fetch_plan(plan, options, ())[1]
    return {entry: path for entry, path in paths.items() if entry not in local}


@contextmanager
def _naming_the_bundle(bundle: str) -> Iterator[None]:
    try:
        yield
    except PrerequisiteError as lack:
        if not bundle:
            raise
        made_for = ", ".join(read_bundle(user_path(bundle)).made_for)
        raise PrerequisiteError(f"{lack.cause}\n{bundle} was made for {made_for}.", lack.fix) from None
