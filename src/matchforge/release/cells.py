"""Expands a pipeline into cells, and plans each. Like planning, it downloads nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from matchforge.build.choose import Chooser
from matchforge.build.plan import BuildPlan, make_plan
from matchforge.build.request import Request
from matchforge.compat.versions import split_target
from matchforge.errors import BadInput, Incompatible
from matchforge.places import HOST_OS
from matchforge.spec.pipeline import Matrix, load_pipeline


@dataclass(frozen=True)
class Cell:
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
    name: str, chooser: Chooser, only: Request | None = None, *, resolve_msvc: bool = True
) -> tuple[list[Cell], str]:
    """The distinct cells in the file's order, and the store. `only` narrows them by its non-empty fields.

    Without `resolve_msvc`, every cell is planned with the locked MSVC, and the builder looks for another.
    """
    pipeline, document = load_pipeline(Path(name).stem if name.endswith(".yaml") else name)
    cells: dict[str, Cell] = {}
    for index, matrix in enumerate(pipeline.builds):
        try:
            msvc = only and only.msvc or matrix.msvc or pipeline.msvc
            for request in _requests(matrix, msvc, chooser):
                if not only or _matches(request, only):
                    _add(_plan(request, matrix.executor or "", chooser, resolve_msvc), cells)
        except BadInput as fault:
            raise BadInput(f"{document.where(('builds', index))}: {fault.cause}", fault.fix) from None
    if not cells:
        raise Incompatible(
            f"No cell of the pipeline {name} has that target, toolchain and Python.",
            f"`matchforge build --pipeline {name} --dry-run` shows its cells.",
        )
    return list(cells.values()), pipeline.store


def _requests(matrix: Matrix, msvc: str, chooser: Chooser) -> Iterator[Request]:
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


def _plan(request: Request, executor: str, chooser: Chooser, resolve_msvc: bool) -> Cell:
    is_built_here = HOST_OS == "windows" or "wine" in (executor, chooser.executor)
    planned = request if resolve_msvc and is_built_here else replace(request, msvc="locked")
    try:
        # `arch` is one axis for all targets, and this one may make no use of the toolchain's CUDA.
        recipe = chooser.choose(planned, arch_is_optional=True)
        return Cell(request, make_plan(recipe), executor=executor)
    except Incompatible as refusal:
        return Cell(request, refusal=" ".join(refusal.cause.split()))


def _add(cell: Cell, cells: dict[str, Cell]) -> None:
    """Cells with one key are one build. Two keys under one name would overwrite each other."""
    first = cells.setdefault(cell.name, cell)
    if first.plan and cell.plan and first.plan.label.key != cell.plan.label.key:
        raise BadInput(
            f"{cell.name} is built twice: by {_origin(first.plan)}, and by {_origin(cell.plan)}.",
            "Keep one, or give one another `build_number`.",
        )


def _origin(plan: BuildPlan) -> str:
    return f"{plan.label.toolchain.name} from source {plan.label.source}"
