"""Detects NVIDIA's driver and its GPUs."""

import csv
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from matchforge import process
from matchforge.errors import MatchforgeError
from matchforge.paths import KERNEL_MODULE, smi_directories
from matchforge.spec.machine import Gpu

_KERNEL_MODULE = Path(KERNEL_MODULE)
_DOTTED = r"[0-9]+(?:\.[0-9]+)+"
_TIMEOUT = 30  # seconds; with persistence mode off, each GPU takes a few to wake


class Driver(NamedTuple):
    """The driver's version and GPUs, or why it does not work. All are empty if there is no driver."""

    version: str | None = None
    gpus: tuple[Gpu, ...] = ()
    fault: str = ""  # what nvidia-smi said, where it is installed and cannot reach the driver


def detect_driver() -> Driver:
    """Detect the driver and GPUs with nvidia-smi, or else with the kernel module and the driver's API."""
    smi = _find_smi()
    if smi:
        table = _run(smi, "--query-gpu=name,compute_cap,driver_version,memory.total", "--format=csv")
        version = _first_match(_DOTTED, " ".join(row.get("driver_version", "") for row in _rows(table)))
        gpus = _gpus(table) if version else ()
        if gpus:
            return Driver(version, gpus)
        # Old drivers have no compute_cap to query.
        overview = _run(smi)
        version = version or _first_match(rf"Driver Version: *({_DOTTED})", overview)
        if not version:
            first_line = overview.strip().partition("\n")[0].strip()
            return Driver(fault=first_line or "it printed nothing")
    else:
        # A container may have the driver but no nvidia-smi.
        version = _kernel_module_version()
        if not version:
            return Driver()
    # In a child process, since a broken driver can crash its caller.
    answer = _run(sys.executable, "-I", Path(__file__).with_name("payload") / "ask_driver.py")
    gpus = _gpus(answer)
    # nvidia-smi shows its version only where there is a GPU.
    fault = "it names no GPU that CUDA can use" if smi and not gpus else ""
    return Driver(version, gpus, fault)


def _find_smi() -> str | None:
    return shutil.which("nvidia-smi", path=os.pathsep.join(smi_directories()))


def _run(*argv: str | Path) -> str:
    """Run a program and return its output or, if there is none, its error message."""
    try:
        output = process.capture(argv, timeout=_TIMEOUT, check=False)
    except (MatchforgeError, OSError) as error:
        return str(error)
    return output.text or output.complaint


def _kernel_module_version() -> str | None:
    with suppress(OSError):
        first_line = _KERNEL_MODULE.read_text(errors="replace").partition("\n")[0]
        return _first_match(_DOTTED, first_line)
    return None


def _first_match(pattern: str, text: str) -> str | None:
    found: list[str] = re.findall(pattern, text)
    return found[0] if found else None


def _rows(table: str) -> list[dict[str, str]]:
    """Parse nvidia-smi's CSV into rows, keyed by column name without its unit."""
    start = max(table.find("name,"), 0)  # Warnings may come before the header.
    lines = list(csv.reader(table[start:].splitlines(), skipinitialspace=True))
    if not lines:
        return []
    header = [title.partition(" ")[0] for title in lines[0]]
    return [dict(zip(header, line, strict=True)) for line in lines[1:] if len(line) == len(header)]


def _gpus(table: str) -> tuple[Gpu, ...]:
    found = []
    for row in _rows(table):
        arch = _first_match(_DOTTED, row.get("compute_cap", ""))
        if arch:
            # The memory is [N/A] where it is shared with the CPU.
            memory = _first_match("[0-9]+", row.get("memory.total", ""))
            found.append(Gpu(name=row.get("name", ""), arch=arch, memory_mib=int(memory) if memory else None))
    return tuple(found)
