"""Resolves --msvc on this machine, and identifies the compiler that it finds by its files."""

import os
from collections.abc import Iterable
from pathlib import Path

from matchforge.build.installed_tools import hash_contents
from matchforge.errors import PrerequisiteError, UsageError, did_you_mean
from matchforge.files import find_ignoring_case
from matchforge.paths import HOST_OS, user_path
from matchforge.spec.load import Loaded
from matchforge.spec.lock import Input
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.components import locked_components
from matchforge.toolchain.environment import SEARCH_LISTS, clean_environment, find_program
from matchforge.toolchain.msvc import compiler_environment, is_release
from matchforge.toolchain.portable_msvc import (
    KITS,
    VCVARS,
    FoundMsvc,
    MsvcChoice,
    include_dirs,
    library_dirs,
    payloads_of,
    program_dirs,
)
from matchforge.versions import Version

_KEYWORDS = ("locked", "installed")
# One file of each payload, so that a part that was left out is named before the compiler misses it.
_TOOLSET_PARTS = {
    "bin/Hostx64/x64/cl.exe": "the compiler",
    "bin/Hostx64/x64/link.exe": "the linker",
    "bin/Hostx64/x64/*/clui.dll": "the compiler's messages",
    "include/vcruntime.h": "the C++ headers",
    "lib/x64/libcmt.lib": "the C++ libraries",
    "lib/x64/oldnames.lib": "the C++ libraries",
}
_SDK_PARTS = {
    "Include/{}/um/Windows.h": "the Windows SDK's headers",
    "Include/{}/ucrt/stdio.h": "the C runtime's headers",
    "Lib/{}/um/x64/kernel32.lib": "the Windows SDK's libraries",
    "Lib/{}/ucrt/x64/ucrt.lib": "the C runtime's libraries",
    "bin/{}/x64/rc.exe": "the resource compiler",
    "bin/{}/x64/mt.exe": "the manifest tool",
}
_DIRECTORY_FIX = "Give a directory with all of VC/ and Windows Kits/, or pass --msvc locked."


def choose_msvc(toolchain: Loaded[Toolchain], asked: str, *, on_host: bool = True) -> MsvcChoice:
    """Decide which MSVC a build uses.

    `asked` is locked, installed or a directory. If it is empty, an installed MSVC that fits is preferred to
    the locked one. `on_host` is false for a build in a container or under Wine, which cannot use an
    installed Visual Studio.
    """
    spec = toolchain.spec
    if not spec.msvc or not any(component.visual_studio for component in spec.components.values()):
        return MsvcChoice()
    if spec.detect:
        asked = "installed"
    if asked and asked not in _KEYWORDS:
        directory = user_path(asked)
        if not directory.is_dir():
            raise UsageError(f"--msvc {asked} is not locked, installed or a directory.", _fix_for_typo(asked))
        return MsvcChoice("folder", directory, _in_directory(directory, spec.msvc))
    # Visual Studio 2017 and 2019 have no payloads, so on the host `locked` means the installed one.
    needs_installer = not any(
        payloads_of(component, spec.context()) for component in spec.components.values()
    )
    if asked == "locked" and not (on_host and needs_installer):
        return MsvcChoice()
    if not asked and not on_host:
        return MsvcChoice()
    found = _installed(toolchain)
    return MsvcChoice("installed", None, found) if found or asked == "installed" else MsvcChoice()


def _fix_for_typo(asked: str) -> str:
    return "Check the path." if os.path.dirname(asked) else did_you_mean(asked, _KEYWORDS)


def _installed(toolchain: Loaded[Toolchain]) -> FoundMsvc | None:
    """The installed MSVC that fits, or None. The executor says why not, if the build needs it."""
    if HOST_OS != "windows":
        return None
    components = locked_components(toolchain, toolchain.spec.pythons[0], (), MsvcChoice("installed"))
    try:
        env = clean_environment(compiler_environment(components, toolchain.spec.msvc))
    except PrerequisiteError:
        return None
    compiler = Path(str(find_program("cl", env)))
    searched = []
    for name in SEARCH_LISTS:
        searched += [Path(directory) for directory in env[name].split(";") if directory]
    sdk = env.get("WINDOWSSDKVERSION", "").strip("\\")
    return FoundMsvc(env.get("VCTOOLSVERSION", ""), sdk, _identity(compiler, searched))


def _in_directory(root: Path, wanted: str) -> FoundMsvc:
    """The MSVC of release `wanted` under `root`, with the newest Windows SDK. Raises if it is incomplete."""
    toolsets = _versions(root, "VC/Tools/MSVC")
    sdks = _versions(root, f"{KITS}/Include")
    if not toolsets or not sdks:
        lacking = f"Windows SDK, in {KITS}/Include" if toolsets else "toolset, in VC/Tools/MSVC"
        raise UsageError(f"{root} has no {lacking}.", _DIRECTORY_FIX)
    toolset = next((version for version in toolsets if is_release(version, wanted)), None)
    if not toolset:
        raise UsageError(
            f"{root} holds MSVC {', '.join(toolsets)}, and the toolchain needs {wanted}.",
            f"Give a directory with MSVC {wanted}, or set `msvc` in a toolchain that `extends` this one.",
        )
    sdk = sdks[0]
    parts = {f"VC/Tools/MSVC/{toolset}/{path}": what for path, what in _TOOLSET_PARTS.items()}
    parts |= {f"{KITS}/{path.format(sdk)}": what for path, what in _SDK_PARTS.items()}
    parts[VCVARS[1]] = "a file that nvcc looks for, which may be empty"
    missing = [f"\n  {path} ({what})" for path, what in parts.items() if not find_ignoring_case(root, path)]
    if missing:
        raise UsageError(f"{root} lacks:{''.join(missing)}", _DIRECTORY_FIX)
    [compiler, *_] = find_ignoring_case(root, f"{program_dirs(toolset, sdk)[0]}/cl.exe")
    names = (*include_dirs(toolset, sdk), *library_dirs(toolset, sdk))
    searched = [directory for name in names for directory in find_ignoring_case(root, name)]
    return FoundMsvc(toolset, sdk, _identity(compiler, searched))


def _versions(root: Path, parent: str) -> list[str]:
    """The subdirectories that are named for a version, newest first."""
    names = [path.name for path in find_ignoring_case(root, f"{parent}/[0-9]*") if path.is_dir()]
    return sorted(names, key=lambda name: Version(name).numbers, reverse=True)


def _identity(compiler: Path, searched: Iterable[Path]) -> Input:
    """Describe the compiler as an input, with a hash of its programs, headers and libraries."""
    from matchforge.audit.pe import file_version  # Planning without MSVC does not load the PE reader.

    return Input(
        name="msvc",
        version=file_version(compiler) or "",
        supplied="found on the build machine",
        file="msvc-and-windows-sdk",
        sha256=hash_contents([compiler.parent, *searched], ignore_case=True),
        pin="supplied",
    )
