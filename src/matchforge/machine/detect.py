"""The facts that decide which binary fits this machine. Quick, and content with nothing installed."""

import os
import re
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from matchforge.errors import PrerequisiteError
from matchforge.machine.driver import Driver, detect_driver
from matchforge.machine.interpreter import Interpreter
from matchforge.paths import HOST_OS
from matchforge.spec.machine import Machine

_CPU_INFO = Path("/proc/cpuinfo")
# What x86-64-v1 to -v4 each add, by the x86-64 psABI, under Linux's names.
_CPU_LEVELS = (
    "lm cmov cx8 fpu fxsr mmx sse sse2",
    "cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3",
    "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave",
    "avx512f avx512bw avx512cd avx512dq avx512vl",
)


def detect_machine(interpreter: Path | None = None) -> Machine:
    return describe_machine(Interpreter.of(interpreter), detect_driver())


def describe_machine(python: Interpreter, driver: Driver) -> Machine:
    torch, torch_cuda = python.torch()
    return Machine(
        os=HOST_OS,
        cpu=python.cpu,
        glibc=_glibc(),
        msvc_runtime=_msvc_runtime(python) if HOST_OS == "windows" else None,
        python=python.version,
        driver=driver.version,
        gpus=driver.gpus,
        torch=torch,
        torch_cuda=torch_cuda,
        cpu_level=_cpu_level(),
        python_abi=python.abi,
        driver_fault=driver.fault or None,
    )


def require_working_driver(machine: Machine, otherwise: str) -> None:
    """A broken driver hides the GPUs, and must not pass for a machine that has none."""
    if machine.driver_fault:
        raise PrerequisiteError(
            f"nvidia-smi cannot reach the NVIDIA driver: {machine.driver_fault}",
            f"Fix the driver (after an upgrade, restart the machine), or {otherwise}.",
        )


def _cpu_level() -> int | None:
    """Only Linux's binaries declare the level that they need, so only there is it looked up."""
    with suppress(OSError), _CPU_INFO.open(errors="replace") as info:
        flags = set(next((line for line in info if line.startswith("flags")), "").split())
        met = takewhile(lambda needed: flags.issuperset(needed.split()), _CPU_LEVELS)
        return len(list(met)) or None
    return None


def _glibc() -> str | None:
    if sys.platform != "win32":
        with suppress(ValueError, OSError):  # musl and macOS do not know the name
            found = re.search(r"[0-9]+\.[0-9]+", os.confstr("CS_GNU_LIBC_VERSION") or "")
            return found and found[0]
    return None


def _msvc_runtime(python: Interpreter) -> str | None:
    """Of the copy that this interpreter loads: conda keeps one beside python.exe."""
    from matchforge.audit.pe import file_version

    directories = python.base_prefix, Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")
    return next(filter(None, (file_version(directory / "msvcp140.dll") for directory in directories)), None)
