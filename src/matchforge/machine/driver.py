"""NVIDIA's driver and the GPUs behind it."""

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
_PATIENCE = 30  # seconds; with persistence mode off, each GPU takes a few to wake


class Driver(NamedTuple):
    version: str | None = None
    gpus: tuple[Gpu, ...] = ()
    fault: str = ""  # what nvidia-smi said, where it is installed and cannot reach the driver


def detect_driver() -> Driver:
    smi = _find_smi()
    said = (
        _run(smi, "--query-gpu=name,compute_cap,driver_version,memory.total", "--format=csv") if smi else ""
    )
    version = _first(_DOTTED, " ".join(row.get("driver_version", "") for row in _rows(said)))
    if version and (gpus := _gpus(said)):
        return Driver(version, gpus)
    # Old drivers have no compute_cap to query, and a container may have the driver but no nvidia-smi.
    said = _run(smi) if smi else ""
    version = version or _first(rf"Driver Version: *({_DOTTED})", said)
    fault = "" if version or not smi else said.strip().partition("\n")[0].strip() or "it printed nothing"
    if not (version := version or (None if fault else _kernel_module())):
        return Driver(fault=fault)
    answer = _run(sys.executable, "-I", Path(__file__).with_name("payload") / "ask_driver.py")
    gpus = _gpus(answer)
    # nvidia-smi shows its version only where there is a GPU.
    return Driver(version, gpus, "it names no GPU that CUDA can use" if smi and not gpus else "")


def _find_smi() -> str | None:
    return shutil.which("nvidia-smi", path=os.pathsep.join(smi_directories()))


def _run(*argv: str | Path) -> str:
    try:
        output = process.capture(argv, timeout=_PATIENCE, check=False)
    except (MatchforgeError, OSError) as error:
        return str(error)
    return output.text or output.complaint


def _kernel_module() -> str | None:
    with suppress(OSError):
        return _first(_DOTTED, _KERNEL_MODULE.read_text(errors="replace").partition("\n")[0])
    return None


def _first(pattern: str, text: str) -> str | None:
    return next(iter(re.findall(pattern, text)), None)


def _rows(table: str) -> list[dict[str, str]]:
    """By column name, without its unit. Warnings may come before the header."""
    lines = list(csv.reader(table[max(table.find("name,"), 0) :].splitlines(), skipinitialspace=True))
    header = [title.partition(" ")[0] for title in lines[0]] if lines else []
    return [dict(zip(header, line, strict=True)) for line in lines[1:] if len(line) == len(header)]


def _gpus(table: str) -> tuple[Gpu, ...]:
    found = []
    for row in _rows(table):
        if arch := _first(_DOTTED, row.get("compute_cap", "")):
            memory = _first("[0-9]+", row.get("memory.total", ""))  # [N/A] where it is shared with the CPU
            found.append(Gpu(name=row.get("name", ""), arch=arch, memory_mib=int(memory) if memory else None))
    return tuple(found)
