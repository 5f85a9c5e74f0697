"""Turns a command line, a pipeline or a job into planned matrix entries. It downloads nothing."""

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
    """One build of a matrix: the request, and its plan or the reason that it was refused."""

    request: Request
    plan: BuildPlan | None = None
    refusal: str = ""  # why it has no plan
    executor: str = ""  # the one that its pipeline names

    @property
    def name(self) -> str:
        if self.plan:
            return self.plan.label.folder_name
        request = self.request
        parts = (request.target, request.toolchain, request.python, request.arch)
        return " ".join(part for part in parts if part)


def select_entries(
    request: Request, pipeline: str, from_env: str, chooser: Resolver
) -> tuple[list[MatrixEntry], str]:
    """Plan the job in `from_env`, or the pipeline, or else the request.

    Return the matrix entries, and the store that the job or pipeline names, if any.
    """
    no_flags = Request(target="")
    if from_env:
        if pipeline or replace(request, msvc="") != no_flags:
            raise UsageError(
                "--from-env says all that is to be built.", "Leave out the flags that choose a build."
            )
        job = read_job(from_env)
        request, plan = plan_job(job, chooser, request.msvc)
        return [MatrixEntry(request, plan, executor=job.executor)], job.store
    if not pipeline:
        plan = make_plan(chooser.choose(request))
        return [MatrixEntry(request, plan)], ""
    if replace(request, target="", toolchain="", python="", msvc="") != no_flags:
        raise UsageError(
            "Only --target, --toolchain and --python can narrow a pipeline.",
            "Put the other choices in the pipeline's file.",
        )
    return plan_pipeline(pipeline, chooser, only=request)


def plan_pipeline(
    name: str, chooser: Resolver, only: Request | None = None, *, resolve_msvc: bool = True
) -> tuple[list[MatrixEntry], str]:
    """Return a pipeline's distinct matrix entries, in the file's order, and its store.

    `only` narrows the entries by its non-empty fields. Without `resolve_msvc`, every entry is planned with
    the locked MSVC, and the builder looks for another.
    """
    pipeline, document = load_pipeline(Path(name).stem if name.endswith(".yaml") else name)
    msvc_override = only.msvc if only else ""
    entries: dict[str, MatrixEntry] = {}
    for index, matrix in enumerate(pipeline.builds):
        try:
            msvc = msvc_override or matrix.msvc or pipeline.msvc
            for request in _requests(matrix, msvc, chooser):
                if not only or _matches(request, only):
                    entry = _plan_entry(request, matrix.executor or "", chooser, resolve_msvc)
                    _add_entry(entry, entries)
        except UsageError as error:
            raise UsageError(f"{document.where(('builds', index))}: {error.cause}", error.fix) from None
    if not entries:
        raise IncompatibleError(
            f"No entry of the pipeline {name} has that target, toolchain and Python.",
            f"`matchforge build --pipeline {name} --dry-run` shows its entries.",
        )
    return list(entries.values()), pipeline.store


def _requests(matrix: Matrix, msvc: str, resolver: Resolver) -> Iterator[Request]:
    """Yield a request for each combination of the matrix's axes."""
    for target, toolchain in product(matrix.target, matrix.toolchain):
        spec = resolver.toolchain(toolchain).spec
        archs = matrix.arch if spec.cuda and matrix.arch else ("",)
        # The default is not the running Python, which would give each machine a different matrix.
        pythons = matrix.python or spec.pythons[:1]
        for arch, python in product(archs, pythons):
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


def _plan_entry(request: Request, executor: str, resolver: Resolver, resolve_msvc: bool) -> MatrixEntry:
    is_built_here = HOST_OS == "windows" or "wine" in (executor, resolver.executor)
    planned = request if resolve_msvc and is_built_here else replace(request, msvc="locked")
    try:
        # `arch` is one axis for all targets, and this one may make no use of the toolchain's CUDA.
        config = resolver.choose(planned, arch_is_optional=True)
        return MatrixEntry(request, make_plan(config), executor=executor)
    except IncompatibleError as refusal:
        return MatrixEntry(request, refusal=" ".join(refusal.cause.split()))


def _add_entry(entry: MatrixEntry, entries: dict[str, MatrixEntry]) -> None:
    """Add an entry by name. A repeat with the same key is dropped; one with another key is an error."""
    first = entries.setdefault(entry.name, entry)
    if first.plan and entry.plan and first.plan.label.key != entry.plan.label.key:
        raise UsageError(
            f"{entry.name} is built twice: by {_origin(first.plan)}, and by {_origin(entry.plan)}.",
            "Keep one, or give one another `build_number`.",
        )


def _origin(plan: BuildPlan) -> str:
    return f"{plan.label.toolchain.name} from source {plan.label.source}"
