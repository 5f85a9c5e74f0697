"""Will a binary's GPU code run on this GPU, with this driver?"""

from collections.abc import Iterable
from typing import NamedTuple

from matchforge.compat.rules import rules
from matchforge.versions import Arch, Span, dotted, in_words, parse_cuda, parse_driver, parse_os, spans


class GpuProblem(NamedTuple):
    """Why a binary cannot run on a GPU."""

    reason: str
    needs_newer_driver: bool = False


def why_not_runnable(
    *,
    os: str,
    cuda: str | None,
    sass: Iterable[str],
    ptx: Iterable[str],
    driver: str | None,
    gpu_arch: str | None,
) -> str | None:
    """The reason that it cannot run, or None. The arguments are those of `find_gpu_problem`."""
    problem = find_gpu_problem(os=os, cuda=cuda, sass=sass, ptx=ptx, driver=driver, gpu_arch=gpu_arch)
    return problem.reason if problem else None


def find_gpu_problem(
    *,
    os: str,
    cuda: str | None,
    sass: Iterable[str],
    ptx: Iterable[str],
    driver: str | None,
    gpu_arch: str | None,
) -> GpuProblem | None:
    """What keeps a binary from running on this GPU, or None.

    `cuda` is the toolkit that built the binary; None is a CPU build, which runs anywhere. A binary with no
    GPU code of its own needs only the driver. A `driver` or `gpu_arch` of None means that there is none.
    """
    if not cuda:
        return None
    if not driver or not gpu_arch:
        missing = "GPU" if driver else "driver"
        return GpuProblem(f"it is built for CUDA {cuda}, and there is no NVIDIA {missing}")
    if needed := _driver_lacks("driver", os, cuda, driver):
        return GpuProblem(f"CUDA {cuda} needs driver {needed}, and this is {driver}", needs_newer_driver=True)
    gpu = Arch.parse(gpu_arch)
    compiled, portable = [Arch.parse(name) for name in sass], [Arch.parse(name) for name in ptx]
    if not (compiled or portable) or any(_sass_runs(code, gpu) for code in compiled):
        return None
    if not any(_ptx_runs(code, gpu) for code in portable):
        holds = ", ".join([*(code.name for code in compiled), *(f"PTX {code.name}" for code in portable)])
        return GpuProblem(
            f"it has no code for compute capability {dotted(gpu.capability)} (it holds {holds})"
        )
    if needed := _driver_lacks("ptx-driver", os, cuda, driver):
        reason = (
            f"compute capability {dotted(gpu.capability)} would run it through PTX, "
            f"and PTX from CUDA {cuda} needs driver {needed}; this is {driver}"
        )
        return GpuProblem(reason, needs_newer_driver=True)
    return None


def _sass_runs(code: Arch, gpu: Arch) -> bool:
    """Machine code runs on later GPUs of its own major; `a` code on its own GPU alone."""
    if code.suffix == "a":
        return code.capability == gpu.capability
    return code.capability[0] == gpu.capability[0] and code.capability <= gpu.capability


def _ptx_runs(code: Arch, gpu: Arch) -> bool:
    return _sass_runs(code, gpu) if code.suffix else code.capability <= gpu.capability


def _driver_lacks(kind: str, os: str, cuda: str, driver: str) -> str | None:
    """The driver that is needed, where this one is older."""
    table = rules("cuda")[f"{kind}-{parse_os(os)}"]
    toolkit = Span.of(parse_cuda(cuda))
    # A toolkit newer than the table needs at least what the newest one in it does.
    floors = [needed for row, needed in table.needs.items() if spans(row)[0].low <= toolkit.low]
    if floors and Span.of(parse_driver(driver)).within(spans(floors[-1])) is False:
        return in_words(floors[-1])
    return None
