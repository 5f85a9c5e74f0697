"""Says why a step failed: the first real error of its log, and what `explain` knows about it."""

import re
from collections import deque
from pathlib import Path

from matchforge.build.executor import StepFailed
from matchforge.diagnose.explain import describe, explain_file
from matchforge.diagnose.log_reader import blocks
from matchforge.errors import Failed

_ERROR = re.compile(
    r"\b(fatal )?error( [A-Z]+\d+)? ?:|^CMake Error|^\w+(Error|Exception): |undefined reference|FAILED at \d|"
    r"^patch: \*\*\*|can't find file to patch|^nvcc fatal|No space left on device"
)
_CONTEXT_LINES = 5


def with_reasons(failure: StepFailed, log: Path, work: Path) -> Failed:
    findings = explain_file(log)
    parts = [failure.cause, *(f"  {line}" for line in first_error(log))]
    if findings:
        parts.append(describe(findings[:2]))
    return Failed(
        "\n".join(parts), f"The whole log is {log}. The work folder, {work}, stays until the next build."
    )


def first_error(log: Path) -> list[str]:
    """The first error of the last step, with the lines after it; failing that, the step's last lines."""
    found: list[str] = []
    last: deque[str] = deque(maxlen=_CONTEXT_LINES)
    with log.open("rb") as stream:
        for block in blocks(stream):
            for whole_line in block.decode(errors="replace").split("\n"):
                line = whole_line.rstrip()[:400]
                if line.startswith("$ "):  # A new step starts.
                    found.clear()
                    last.clear()
                elif line:
                    last.append(line)
                    if len(found) < _CONTEXT_LINES and (found or _ERROR.search(line)):
                        found.append(line)
    return found or list(last)
