"""From the flags of `build` or `fetch` to cells: one build, a pipeline, or a cell that was handed over."""

from dataclasses import replace

from matchforge.build.choose import Chooser
from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.errors import BadInput
from matchforge.release.cells import Cell, plan_pipeline
from matchforge.release.handover import plan_handover, read_handover


def select(request: Request, pipeline: str, from_env: str, chooser: Chooser) -> tuple[list[Cell], str]:
    """The cells, and the store that they name, if any."""
    if from_env:
        if pipeline or replace(request, msvc="") != Request(""):
            raise BadInput(
                "--from-env says all that is to be built.", "Leave out the flags that choose a build."
            )
        handed = read_handover(from_env)
        request, plan = plan_handover(handed, chooser, request.msvc)
        return [Cell(request, plan, executor=handed.executor)], handed.store
    if not pipeline:
        return [Cell(request, make_plan(chooser.choose(request)))], ""
    if replace(request, target="", toolchain="", python="", msvc="") != Request(""):
        raise BadInput(
            "Only --target, --toolchain and --python can narrow a pipeline.",
            "Put the other choices in the pipeline's file.",
        )
    return plan_pipeline(pipeline, chooser, request)
