"""This machine's facts and faults."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from matchforge.audit.libraries import is_system
from matchforge.compat.check import Report, check
from matchforge.compat.combination import Combination
from matchforge.console import table
from matchforge.diagnose import checks, inventory
from matchforge.diagnose.host import Host
from matchforge.diagnose.package import Diagnosis, diagnose_package
from matchforge.diagnose.package_rules import Fault
from matchforge.errors import UsageError
from matchforge.machine.detect import describe_machine
from matchforge.machine.driver import Driver, detect_driver
from matchforge.machine.interpreter import Interpreter
from matchforge.paths import HOST_OS
from matchforge.spec.machine import Installed, Machine

_VERDICTS = ("ok", "warn", "unknown", "refuse")


@dataclass(frozen=True)
class Examination:
    machine: Machine
    verdict: str  # of `check` over the installed versions
    faults: list[Fault]  # the package's first, then the machine's; errors before warnings
    package: Diagnosis | None

    @property
    def package_fails(self) -> bool:
        return bool(self.package and any(fault.severity == "error" for fault in self.package.faults))

    def data(self) -> dict[str, object]:
        libraries = [
            {"name": one.name, "wanted_by": one.wanted_by.path, "how": one.how, "found": one.found}
            for one in (self.package.requests if self.package else ())
        ]
        return {
            "machine": self.machine.model_dump(mode="json"),
            "verdict": self.verdict,
            "findings": [asdict(fault) for fault in self.faults],
            **({"libraries": libraries} if self.package else {}),
        }


def examine(interpreter: Path | None = None, package: str = "") -> Examination:
    return examine_host(
        Host(HOST_OS, dict(os.environ), Interpreter.of(interpreter)), detect_driver(), package
    )


def examine_host(host: Host, driver: Driver, package: str = "") -> Examination:
    machine = _with_inventory(host, describe_machine(host.python, driver))
    diagnosis = diagnose_package(host, machine, package) if package else None
    reports = list(_checks(machine))
    found = [*_driver_fault(driver), *checks.find_faults(host, machine), *_conflicts(reports)]
    if host.os == "windows":
        found += checks.find_windows_faults(host, machine)
    groups = (diagnosis.faults if diagnosis else []), found
    ordered = [fault for group in groups for fault in sorted(group, key=lambda fault: fault.severity)]
    verdict = max((report.verdict for report in reports), key=_VERDICTS.index, default="unknown")
    return Examination(machine, verdict, list(dict.fromkeys(ordered)), diagnosis)


def _with_inventory(host: Host, machine: Machine) -> Machine:
    toolkits = inventory.cuda_toolkits(host)
    directories = inventory.library_directories(host, toolkits)
    windows = host.os == "windows"
    found = {
        "os": host.os,
        "cuda_toolkits": toolkits,
        "cudnn": inventory.products(host, directories, "cudnn"),
        "tensorrt": inventory.products(host, directories, "nvinfer"),
        "msvc_toolsets": inventory.msvc_toolsets() if windows else (),
        "gcc": None if windows else inventory.tool(host, "gcc", "-dumpfullversion"),
        "docker": inventory.tool(host, "docker"),
        "packer": inventory.tool(host, "packer"),
    }
    return machine.model_copy(update=found)


def _driver_fault(driver: Driver) -> Iterator[Fault]:
    if driver.fault:
        fix = "Restart the machine if the driver was just updated; else install the driver again."
        yield Fault("driver-broken", "error", f"nvidia-smi cannot reach the driver: {driver.fault}", fix)


def _checks(machine: Machine) -> Iterator[Report]:
    """Two stacks stand on the driver: the toolkit with its compiler, and PyTorch with a CUDA of its own."""
    arch = tuple(dict.fromkeys(gpu.arch for gpu in machine.gpus))
    base = Combination(os=machine.os, driver=machine.driver, arch=arch)
    cuda = _first(machine.cuda_toolkits)
    libraries = replace(base, cuda=cuda, cudnn=_first(machine.cudnn), tensorrt=_first(machine.tensorrt))
    compilers = [replace(libraries, msvc=toolset.version) for toolset in machine.msvc_toolsets]
    compilers = compilers or [replace(libraries, gcc=machine.gcc.version if machine.gcc else None)]
    choices = [compilers if cuda else [libraries]]
    if machine.torch:
        built_for = f"+cu{machine.torch_cuda.replace('.', '')}" if machine.torch_cuda else ""
        torch = machine.torch if "+" in machine.torch else machine.torch + built_for
        choices.append([replace(base, torch=torch, cuda=machine.torch_cuda, prebuilt=True)])
    for alternatives in choices:
        # Of several toolsets, one that fits is enough. What `check` cannot read goes unchecked.
        with suppress(UsageError):
            yield min(map(check, alternatives), key=lambda report: _VERDICTS.index(report.verdict))


def _first(copies: tuple[Installed, ...]) -> str | None:
    """A copy that came in a wheel goes with that wheel's CUDA, not with the machine's."""
    shared = (copy for copy in copies if not {"site-packages", "dist-packages"} & set(Path(copy.path).parts))
    return next((copy.version for copy in shared), None)


def _conflicts(reports: list[Report]) -> Iterator[Fault]:
    for conflict in (conflict for report in reports for conflict in report.conflicts):
        refused = conflict.level == "refuse"
        kind = "incompatible" if refused else "unverified"
        yield Fault(kind, "error" if refused else "warning", conflict.reason, conflict.fix)


def describe_examination(examination: Examination) -> str:
    header, *rows = [*_facts(examination.machine), ("check", examination.verdict)]
    parts = [table(header, rows)]
    if examination.package:
        parts.append(_libraries(examination.package))
    found = [f"{fault.severity}: {fault.cause}\n  {fault.fix}" for fault in examination.faults]
    return "\n\n".join([*parts, "\n".join(found) or "No faults found."])


def _facts(machine: Machine) -> Iterator[tuple[str, str]]:
    runtime = f"glibc {machine.glibc}" if machine.glibc else f"C++ runtime {machine.msvc_runtime or 'none'}"
    yield "system", f"{machine.os} {machine.cpu}, {runtime}"
    yield "Python", machine.python or "none"
    if machine.torch:
        yield "PyTorch", f"{machine.torch}, CUDA {machine.torch_cuda or 'none'}"
    yield "driver", machine.driver or "none"
    for gpu in machine.gpus:
        yield (
            "GPU",
            f"{gpu.name}, architecture {gpu.arch}" + (f", {gpu.memory_mib} MiB" if gpu.memory_mib else ""),
        )
    if not machine.gpus:
        yield "GPU", "none"
    yield from _copies("CUDA", *machine.cuda_toolkits)
    yield from _copies("cuDNN", *machine.cudnn)
    yield from _copies("TensorRT", *machine.tensorrt)
    yield from (
        _copies("MSVC", *machine.msvc_toolsets) if machine.os == "windows" else _copies("gcc", machine.gcc)
    )
    yield from _copies("Docker", machine.docker)
    yield from _copies("Packer", machine.packer)


def _copies(title: str, *copies: Installed | None) -> list[tuple[str, str]]:
    rows = [(title, f"{copy.version or 'unknown version'}  {copy.path}") for copy in copies if copy]
    return rows or [(title, "none")]


def _libraries(diagnosis: Diagnosis) -> str:
    rows: dict[str, tuple[str, str, object]] = {}
    for request in diagnosis.requests:
        if not (is_system(request.name) and request.found):
            wanted = f"{request.wanted_by.path.name} ({request.how})"
            rows.setdefault(request.name.lower(), (request.name, wanted, request.found or "MISSING"))
    if not rows:
        return "It needs only the system's libraries."
    return table(("library", "wanted by", "found at"), rows.values())
