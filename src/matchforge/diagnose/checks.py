"""The classic faults of a machine that builds or runs GPU code."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from matchforge.audit import needs
from matchforge.audit.binary import Contents
from matchforge.audit.libraries import identify
from matchforge.compat.check import check
from matchforge.compat.combination import Combination
from matchforge.diagnose import inventory
from matchforge.diagnose.host import Host, distinct
from matchforge.diagnose.loader import read_library
from matchforge.diagnose.package_rules import Fault, package_rules
from matchforge.spec.machine import Installed, Machine
from matchforge.versions import dotted, numbers

_UNEXPANDED = re.compile(r"%[^%\\/]+%|^\$\{?\w+\}?|\$env:\w+")


def find_faults(host: Host, machine: Machine) -> Iterator[Fault]:
    yield from _unexpanded_variables(host)
    yield from _cuda_homes(host)
    yield from _misplaced_cudnn(host, machine)
    yield from _cupti(host, machine)
    yield from _rival_projects(host)


def _unexpanded_variables(host: Host) -> Iterator[Fault]:
    for variable in ("PATH", "LD_LIBRARY_PATH"):
        for entry in dict.fromkeys(host.entries(variable)):
            if (name := _UNEXPANDED.search(entry)) and "ORIGIN" not in name[0] and not os.path.isdir(entry):
                yield Fault(
                    "path-unexpanded",
                    "warning",
                    f"{variable} holds {entry} with {name[0]} unexpanded, so nothing is found there.",
                    "Write the directory out in full. Windows expands a variable only if it is set and PATH is "
                    "stored as REG_EXPAND_SZ.",
                )


def _cuda_homes(host: Host) -> Iterator[Fault]:
    on_path = inventory.nvcc_home(host)
    active = inventory.toolkit_at(host, on_path) if on_path else None
    for variable in filter(host.environ.get, inventory.HOME_VARIABLES):
        home = Path(host.environ[variable])
        if not (named := inventory.toolkit_at(host, home)):
            cause = f"{variable} is {home}, which holds no CUDA toolkit."
            yield Fault(
                "sdk-path-wrong", "warning", cause, "Set it to the directory above bin, with no quotes."
            )
        elif active and named.version != active.version and len(distinct([home, Path(active.path)])) > 1:
            yield Fault(
                "cuda-path-mismatch",
                "error",
                f"{variable} is CUDA {named.version} ({home}), but the nvcc on PATH is CUDA {active.version} "
                f"({active.path}). A build would mix the two.",
                f"Put {home / 'bin'} first on PATH, or set {variable} to {active.path}.",
            )


def _misplaced_cudnn(host: Host, machine: Machine) -> Iterator[Fault]:
    for toolkit in machine.cuda_toolkits:
        directories = {directory.resolve() for directory in inventory.toolkit_directories(Path(toolkit.path))}
        for cudnn in machine.cudnn:
            inside = Path(cudnn.path).parent.resolve() in directories
            if inside and toolkit.version and (why := _misfit(host, cudnn, toolkit.version)):
                yield Fault(
                    "cudnn-misplaced",
                    "error",
                    f"cuDNN {cudnn.version} lies in the directory of CUDA {toolkit.version} ({cudnn.path}), "
                    f"but {why}.",
                    f"Delete its files there, and install a cuDNN built for CUDA {toolkit.version}.",
                    Path(cudnn.path).name,
                )


def _misfit(host: Host, cudnn: Installed, cuda: str) -> str | None:
    """Builds for different CUDA versions have the same file names; their GPU code tells them apart."""
    # From CUDA 11 one build serves a whole major; before, each minor has its own.
    built_for = _cuda_of(host, Path(cudnn.path))
    length = 1 if built_for >= (11,) else len(built_for)
    if built_for and built_for[:length] != numbers(cuda)[:length]:
        return f"it was built for CUDA {dotted(built_for[:length])}"
    if not built_for and check(Combination(os=host.os, cuda=cuda, cudnn=cudnn.version)).verdict == "refuse":
        return "it has no build for that CUDA"
    return None


def _cuda_of(host: Host, main: Path) -> tuple[int, ...]:
    release = getattr(identify(main.resolve().name), "majors", None)
    files = [path for name, path in host.files(main.parent).items() if "cudnn" in name and path.is_file()]
    parts = [path for path in files if getattr(identify(path.name), "majors", ()) == release]
    for path in sorted(distinct(parts), key=os.path.getsize):
        if binary := read_library(path, gpu=True):
            major = needs.majors(Contents(path.name, binaries=[binary])).cuda
            if found := binary.gpu.release or numbers(major or ""):
                return found
    return ()


def _cupti(host: Host, machine: Machine) -> Iterator[Fault]:
    for toolkit in machine.cuda_toolkits[:1]:
        directories = inventory.toolkit_directories(Path(toolkit.path))
        files = [
            path
            for directory in directories
            for name, path in host.files(directory).items()
            if "cupti" in name
        ]
        copies = [path for path in files if identify(path.name)]
        extra = [path for path in copies if "CUPTI" in path.parts]
        if (
            extra
            and copies == extra
            and not any(host.copies(path.name, host.library_path) for path in copies)
        ):
            variable = "PATH" if host.os == "windows" else "LD_LIBRARY_PATH"
            cause = f"CUPTI ({extra[-1].name}) is out of the loader's reach, so profilers fail to start."
            yield Fault(
                "missing-cupti", "warning", cause, f"Add {extra[-1].parent} to {variable}.", extra[-1].name
            )


def _rival_projects(host: Host) -> Iterator[Fault]:
    for directory in host.python.path:
        records = (name for name in host.files(directory) if name.endswith(".dist-info"))
        installed = {canonicalize_name(name.partition("-")[0]) for name in records}
        for package, habits in package_rules().packages.items():
            if len(rivals := [project for project in habits.projects if project in installed]) > 1:
                yield Fault(
                    "packages-conflict",
                    "error",
                    f"{' and '.join(rivals)} are both installed in {directory}. They write the same files, so "
                    f"`import {package}` gets whichever came last.",
                    f"Run `pip uninstall {' '.join(rivals)}`, then install only the one that you want.",
                )


_CUSTOMIZATIONS = (
    "MSBuild/Microsoft/VC/v*/BuildCustomizations",
    "Common7/IDE/VC/VCTargets/BuildCustomizations",
)
ZLIB_FIX = (
    "Put the 64-bit zlibwapi.dll from cuDNN's installation guide on PATH, or move to cuDNN 9.2 or newer."
)


def find_windows_faults(host: Host, machine: Machine) -> Iterator[Fault]:
    yield from _zlib(host, machine)
    yield from _compiler(host, machine)
    yield from _msbuild_integration(host, machine)
    yield from _strays(host)


def _zlib(host: Host, machine: Machine) -> Iterator[Fault]:
    zlib = package_rules().zlib
    for cudnn in machine.cudnn:
        directories = [Path(cudnn.path).parent, *host.library_path]
        if zlib.needed_by(cudnn.version) and not host.copies(zlib.library, directories):
            cause = (
                f"cuDNN {cudnn.version} ({cudnn.path}) may load {zlib.library}, which is out of its reach."
            )
            yield Fault("missing-zlibwapi", "warning", cause, ZLIB_FIX, zlib.library)


def _compiler(host: Host, machine: Machine) -> Iterator[Fault]:
    if host.which("cl"):
        return
    if not machine.msvc_toolsets:
        cause = "There is no cl.exe: no Visual Studio has the C++ tools. Prebuilt binaries do not need them."
        fix = "To compile, install the Visual Studio Build Tools with the C++ workload."
        yield Fault("cl-not-on-path", "warning", cause, fix)
    elif machine.cuda_toolkits:
        cause = "cl.exe is not on PATH, so nvcc cannot compile from this shell."
        fix = "Use the x64 Native Tools prompt, or `matchforge run --toolchain system -- COMMAND`."
        yield Fault("cl-not-on-path", "warning", cause, fix)


def _msbuild_integration(host: Host, machine: Machine) -> Iterator[Fault]:
    for cuda in machine.cuda_toolkits[:1]:
        for studio in dict.fromkeys(Path(toolset.path) for toolset in machine.msvc_toolsets):
            directories = sorted(
                directory for pattern in _CUSTOMIZATIONS for directory in studio.glob(pattern)
            )
            if directories and cuda.version and not host.copies(f"CUDA {cuda.version}.props", directories):
                source = Path(cuda.path, "extras", "visual_studio_integration", "MSBuildExtensions")
                yield Fault(
                    "no-cuda-toolset",
                    "warning",
                    f"MSBuild in {studio} has no integration for CUDA {cuda.version}, so CMake's "
                    "Visual Studio generators say 'No CUDA toolset found'.",
                    f"Copy the files of {source} into {directories[-1]}, or build with Ninja.",
                )


def _strays(host: Host) -> Iterator[Fault]:
    for name in (name for habits in package_rules().packages.values() for name in habits.strays):
        for stray in host.copies(name, [host.system32, host.windows]):
            yield Fault(
                "dll-shadowed",
                "warning",
                f"{stray} is found before any {name} on PATH, so a program may load it in place of yours.",
                "Put your copy beside the program, or load it by its full path. Delete the stray only if you "
                "put it there: Windows has DLLs of its own in that directory.",
                name,
            )
