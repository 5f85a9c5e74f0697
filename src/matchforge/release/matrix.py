"""Expands a pipeline into cells, and plans each. Like planning, it downloads nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from matchforge.build.plan import BuildPlan, make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.errors import IncompatibleError, UsageError
from matchforge.paths import HOST_OS
from matchforge.release.job import plan_job, read_job
from matchforge.spec.pipeline import Matrix, load_pipeline
from matchforge.versions import split_target


@dataclass(frozen=True)
class MatrixEntry:
    request: Request
    plan: BuildPlan | None = None
    refusal: str = ""  # why it has no plan
    executor: str = ""  # the one that its pipeline names

    @property
    def name(self) -> str:
        if self.plan:
            return self.plan.label.folder_name
        asked = self.request
        return " ".join(filter(None, (asked.target, asked.toolchain, asked.python, asked.arch)))


def plan_pipeline(
    name: str, chooser: Resolver, only: Request | None = None, *, resolve_msvc: bool = True
) -> tuple[list[MatrixEntry], str]:
    """The distinct cells in the file's order, and the store. `only` narrows them by its non-empty fields.

    Without `resolve_msvc`, every cell is planned with the locked MSVC, and the builder looks for another.
    """
    pipeline, document = load_pipeline(Path(name).stem if name.endswith(".yaml") else name)
    entries: dict[str, MatrixEntry] = {}
    for index, matrix in enumerate(pipeline.builds):
        try:
            msvc = only and only.msvc or matrix.msvc or pipeline.msvc
            for request in _requests(matrix, msvc, chooser):
                if not only or _matches(request, only):
                    _add(_plan(request, matrix.executor or "", chooser, resolve_msvc), entries)
        except UsageError as fault:
            raise UsageError(f"{document.where(('builds', index))}: {fault.cause}", fault.fix) from None
    if not entries:
        raise IncompatibleError(
            f"No cell of the pipeline {name} has that target, toolchain and Python.",
            f"`matchforge build --pipeline {name} --dry-run` shows its cells.",
        )
    return list(entries.values()), pipeline.store


def _requests(matrix: Matrix, msvc: str, chooser: Resolver) -> Iterator[Request]:
    for target, toolchain in product(matrix.target, matrix.toolchain):
        spec = chooser.toolchain(toolchain).spec
        archs = matrix.arch if spec.cuda and matrix.arch else ("",)
        # Not the running Python, which would give each machine another matrix.
        for arch, python in product(archs, matrix.python or spec.pythons[:1]):
            yield Request(
                target=target,
                toolchain=toolchain,
                python=python,
                arch=arch,
                source=matrix.source or "",
                features=matrix.features,
                build_number=matrix.build_number,
                msvc=msvc,
            )


def _matches(request: Request, only: Request) -> bool:
    return (
        only.target in ("", request.target, split_target(request.target)[0])
        and only.toolchain in ("", request.toolchain)
        and only.python in ("", request.python)
    )


def _plan(request: Request, executor: str, chooser: Resolver, resolve_msvc: bool) -> MatrixEntry:
    is_built_here = HOST_OS == "windows" or "wine" in (executor, chooser.executor)
    planned = request if resolve_msvc and is_built_here else replace(request, msvc="locked")
    try:
        # `arch` is one axis for all targets, and this one may make no use of the toolchain's CUDA.
        config = chooser.choose(planned, arch_is_optional=True)
        return MatrixEntry(request, make_plan(config), executor=executor)
    except IncompatibleError as refusal:
        return MatrixEntry(request, refusal=" ".join(refusal.cause.split()))


def _add(entry: MatrixEntry, entries: dict[str, MatrixEntry]) -> None:
    """Cells with one key are one build. Two keys under one name would overwrite each other."""
    first = entries.setdefault(entry.name, entry)
    if first.plan and entry.plan and first.plan.label.key != entry.plan.label.key:
        raise UsageError(
            f"{entry.name} is built twice: by {_origin(first.plan)}, and by {_origin(entry.plan)}.",
            "Keep one, or give one another `build_number`.",
        )


def _origin(plan: BuildPlan) -> str:
    return f"{plan.label.toolchain.name} from source {plan.label.source}"


def select_entries(
    request: Request, pipeline: str, from_env: str, chooser: Resolver
) -> tuple[list[MatrixEntry], str]:
    """The cells, and the store that they name, if any."""
    if from_env:
        if pipeline or replace(request, msvc="") != Request(""):
            raise UsageError(
                "--from-env says all that is to be built.", "Leave out the flags that choose a build."
            )
        handed = read_job(from_env)
        request, plan = plan_job(handed, chooser, request.msvc)
        return [MatrixEntry(request, plan, executor=handed.executor)], handed.store
    if not pipeline:
        return [MatrixEntry(request, make_plan(chooser.choose(request)))], ""
    if replace(request, target="", toolchain="", python="", msvc="") != Request(""):
        raise UsageError(
            "Only --target, --toolchain and --python can narrow a pipeline.",
            "Put the other choices in the pipeline's file.",
        )
    return plan_pipeline(pipeline, chooser, request)
