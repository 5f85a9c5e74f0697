"""Checks for common misconfigurations of a machine that builds or runs GPU code.

`find_faults` runs the checks for every OS, and `find_windows_faults` those for Windows only.
"""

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

ZLIB_FIX = (
    "Put the 64-bit zlibwapi.dll from cuDNN's installation guide on PATH, or move to cuDNN 9.2 or newer."
)

# A variable reference as cmd, sh or PowerShell writes it.
_UNEXPANDED = re.compile(r"%[^%\\/]+%|^\$\{?\w+\}?|\$env:\w+")
# Where MSBuild looks for CUDA's integration files, below a Visual Studio installation.
_CUSTOMIZATIONS = (
    "MSBuild/Microsoft/VC/v*/BuildCustomizations",
    "Common7/IDE/VC/VCTargets/BuildCustomizations",
)


def find_faults(host: Host, machine: Machine) -> Iterator[Fault]:
    """Run the checks that apply on every OS."""
    yield from _unexpanded_variables(host)
    yield from _cuda_homes(host)
    yield from _misplaced_cudnn(host, machine)
    yield from _unreachable_cupti(host, machine)
    yield from _conflicting_projects(host)


def find_windows_faults(host: Host, machine: Machine) -> Iterator[Fault]:
    """Run the checks that apply only on Windows."""
    yield from _missing_zlib(host, machine)
    yield from _missing_compiler(host, machine)
    yield from _msbuild_integration(host, machine)
    yield from _stray_dlls(host)


def _unexpanded_variables(host: Host) -> Iterator[Fault]:
    """Report search path entries that contain an unexpanded variable."""
    for variable in ("PATH", "LD_LIBRARY_PATH"):
        for entry in dict.fromkeys(host.entries(variable)):
            name = _UNEXPANDED.search(entry)
            # The dynamic loader expands $ORIGIN itself.
            if name and "ORIGIN" not in name[0] and not os.path.isdir(entry):
                yield Fault(
                    "path-unexpanded",
                    "warning",
                    f"{variable} holds {entry} with {name[0]} unexpanded, so nothing is found there.",
                    "Write the directory out in full. Windows expands a variable only if it is set "
                    "and PATH is stored as REG_EXPAND_SZ.",
                )


def _cuda_homes(host: Host) -> Iterator[Fault]:
    """Report a CUDA_PATH or CUDA_HOME that has no toolkit, or disagrees with the nvcc on PATH."""
    on_path = inventory.nvcc_home(host)
    active = inventory.toolkit_at(host, on_path) if on_path else None
    for variable in inventory.HOME_VARIABLES:
        if not host.environ.get(variable):
            continue
        home = Path(host.environ[variable])
        named = inventory.toolkit_at(host, home)
        if not named:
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
    """Report a cuDNN that was copied into a CUDA toolkit that it was not built for."""
    for toolkit in machine.cuda_toolkits:
        directories = {directory.resolve() for directory in inventory.toolkit_directories(Path(toolkit.path))}
        for cudnn in machine.cudnn:
            inside = Path(cudnn.path).parent.resolve() in directories
            if not inside or not toolkit.version:
                continue
            reason = _cudnn_mismatch(host, cudnn, toolkit.version)
            if reason:
                yield Fault(
                    "cudnn-misplaced",
                    "error",
                    f"cuDNN {cudnn.version} is in the directory of CUDA {toolkit.version} ({cudnn.path}), "
                    f"but {reason}.",
                    f"Delete its files there, and install a cuDNN built for CUDA {toolkit.version}.",
                    Path(cudnn.path).name,
                )


def _cudnn_mismatch(host: Host, cudnn: Installed, cuda: str) -> str | None:
    """Say why this cuDNN does not fit that CUDA version, or return None if it does.

    Builds for different CUDA versions have the same file names; their GPU code tells them apart.
    """
    # From CUDA 11 one build serves a whole major; before, each minor has its own.
    built_for = _cuda_built_for(host, Path(cudnn.path))
    length = 1 if built_for >= (11,) else len(built_for)
    if built_for and built_for[:length] != numbers(cuda)[:length]:
        return f"it was built for CUDA {dotted(built_for[:length])}"
    if not built_for and check(Combination(os=host.os, cuda=cuda, cudnn=cudnn.version)).verdict == "refuse":
        return "it has no build for that CUDA"
    return None


def _cuda_built_for(host: Host, main: Path) -> tuple[int, ...]:
    """The CUDA version that a cuDNN was built for, or () if its files do not say."""
    main_library = identify(main.resolve().name)
    majors = main_library.majors if main_library else None
    same_release = []
    for name, path in host.files(main.parent).items():
        if "cudnn" in name and path.is_file():
            library = identify(path.name)
            if library and library.majors == majors:
                same_release.append(path)
    # Smallest first, since the search for GPU code reads the whole file.
    for path in sorted(distinct(same_release), key=os.path.getsize):
        binary = read_library(path, gpu=True)
        if not binary:
            continue
        major = needs.majors(Contents(path.name, binaries=[binary])).cuda
        version = binary.gpu.release or numbers(major or "")
        if version:
            return version
    return ()


def _unreachable_cupti(host: Host, machine: Machine) -> Iterator[Fault]:
    """Report a CUPTI that is only in the active toolkit's extras/CUPTI, where the loader does not look."""
    if not machine.cuda_toolkits:
        return
    copies = []
    for directory in inventory.toolkit_directories(Path(machine.cuda_toolkits[0].path)):
        for name, path in host.files(directory).items():
            if "cupti" in name and identify(path.name):
                copies.append(path)
    if not copies or not all("CUPTI" in path.parts for path in copies):
        return
    if any(host.copies(path.name, host.library_path) for path in copies):
        return
    cupti = copies[-1]
    variable = "PATH" if host.os == "windows" else "LD_LIBRARY_PATH"
    cause = f"CUPTI ({cupti.name}) is not on the loader's search path, so profilers fail to start."
    yield Fault("missing-cupti", "warning", cause, f"Add {cupti.parent} to {variable}.", cupti.name)


def _conflicting_projects(host: Host) -> Iterator[Fault]:
    """Report projects that are installed side by side and provide the same package."""
    for directory in host.python.path:
        records = (name for name in host.files(directory) if name.endswith(".dist-info"))
        installed = {canonicalize_name(name.partition("-")[0]) for name in records}
        for package, hints in package_rules().packages.items():
            projects = [project for project in hints.projects if project in installed]
            if len(projects) > 1:
                yield Fault(
                    "packages-conflict",
                    "error",
                    f"{' and '.join(projects)} are both installed in {directory}. "
                    f"They write the same files, so `import {package}` gets whichever came last.",
                    f"Run `pip uninstall {' '.join(projects)}`, then install only the one that you want.",
                )


def _missing_zlib(host: Host, machine: Machine) -> Iterator[Fault]:
    """Report a cuDNN that needs zlib's DLL and would not find it."""
    zlib = package_rules().zlib
    for cudnn in machine.cudnn:
        directories = [Path(cudnn.path).parent, *host.library_path]
        if zlib.needed_by(cudnn.version) and not host.copies(zlib.library, directories):
            cause = (
                f"cuDNN {cudnn.version} ({cudnn.path}) may load {zlib.library}, "
                "which is not on its search path."
            )
            yield Fault("missing-zlibwapi", "warning", cause, ZLIB_FIX, zlib.library)


def _missing_compiler(host: Host, machine: Machine) -> Iterator[Fault]:
    """Report that cl.exe is not installed, or not on PATH."""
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
    """Report each Visual Studio that lacks the MSBuild files of the active CUDA toolkit."""
    if not machine.cuda_toolkits:
        return
    cuda = machine.cuda_toolkits[0]
    for studio in dict.fromkeys(Path(toolset.path) for toolset in machine.msvc_toolsets):
        directories = sorted(directory for pattern in _CUSTOMIZATIONS for directory in studio.glob(pattern))
        if directories and cuda.version and not host.copies(f"CUDA {cuda.version}.props", directories):
            source = Path(cuda.path, "extras", "visual_studio_integration", "MSBuildExtensions")
            yield Fault(
                "no-cuda-toolset",
                "warning",
                f"MSBuild in {studio} has no integration for CUDA {cuda.version}, so CMake's "
                "Visual Studio generators say 'No CUDA toolset found'.",
                f"Copy the files of {source} into {directories[-1]}, or build with Ninja.",
            )


def _stray_dlls(host: Host) -> Iterator[Fault]:
    """Report a package's DLLs in the Windows directories, which are searched before PATH."""
    names = [name for hints in package_rules().packages.values() for name in hints.strays]
    for name in names:
        for stray in host.copies(name, [host.system32, host.windows]):
            yield Fault(
                "dll-shadowed",
                "warning",
                f"{stray} is found before any {name} on PATH, so a program may load it in place of yours.",
                "Put your copy beside the program, or load it by its full path. Delete the stray only if you "
                "put it there: Windows has DLLs of its own in that directory.",
                name,
            )
