"""MSVC with no installer: a directory that holds `VC/` and `Windows Kits/`, and the variables to use it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from matchforge.spec.lock import Input
from matchforge.spec.template import Context, evaluate, expand
from matchforge.spec.toolchain import Component, Payloads
from matchforge.versions import Version

MSVC = "<msvc>"  # In a plan, this stands for the user's directory, whose path must not enter the key.
KITS = "Windows Kits/10"
# nvcc looks for these above cl.exe, and runs one. The variables are set already, so they can be empty.
VCVARS = ("VC/Auxiliary/Build/vcvarsall.bat", "VC/Auxiliary/Build/vcvars64.bat")
_TELEMETRY = "VC/Tools/MSVC/*/bin/*/x64/vctip.exe"  # It would outlive the build.
# The first toolset of each Visual Studio version, newest first.
_STUDIO_OF_TOOLSET = {"14.50": "18.0", "14.30": "17.0", "14.20": "16.0"}


@dataclass(frozen=True)
class FoundMsvc:
    """An MSVC that is on this machine."""

    toolset: str  # such as 14.44.35207, which all updates of one Visual Studio release share
    sdk: str
    identity: Input  # the version of cl.exe, and one hash of the compiler, the headers and the libraries


@dataclass(frozen=True)
class MsvcChoice:
    """Which MSVC a build uses. `found` is None for the locked one, and for one that this machine lacks."""

    kind: Literal["locked", "installed", "folder"] = "locked"
    directory: Path | None = None
    found: FoundMsvc | None = None

    @property
    def posix_directory(self) -> str:
        return self.directory.as_posix() if self.directory else ""

    @property
    def flag(self) -> str:
        """The value of --msvc that makes this choice."""
        return str(self.directory or self.kind)


def payloads_of(component: Component, context: Context) -> Payloads | None:
    """Return the component's payloads, if they hold the toolset, SDK and features that it asks for."""
    studio = component.visual_studio
    if not studio or not studio.payloads or not context["msvc"]:
        return None
    payloads = studio.payloads
    toolset = Version(payloads.toolset)
    # Versions are ordered only as far as the right side is written, so this is not `==`.
    same_toolset = toolset >= context["msvc"] and toolset <= context["msvc"]
    same_sdk = studio.sdk in (None, payloads.sdk)
    has_all_features = set(expand(studio.add, context)) <= set(payloads.provides)
    installers = [file.sha256 for file in component.files if evaluate(file.when, context)]
    if installers != [payloads.installer]:  # A toolchain that extends this one has pinned another release.
        return None
    return payloads if same_toolset and same_sdk and has_all_features else None


def program_dirs(toolset: str, sdk: str) -> list[str]:
    """Return the directories for PATH, relative to the MSVC directory."""
    return [f"VC/Tools/MSVC/{toolset}/bin/Hostx64/x64", f"{KITS}/bin/{sdk}/x64"]


def include_dirs(toolset: str, sdk: str) -> list[str]:
    """Return the directories for INCLUDE, relative to the MSVC directory."""
    compiler = [f"VC/Tools/MSVC/{toolset}/{name}" for name in ("include", "atlmfc/include")]
    kits = [f"{KITS}/Include/{sdk}/{name}" for name in ("ucrt", "shared", "um", "winrt", "cppwinrt")]
    return compiler + kits


def library_dirs(toolset: str, sdk: str) -> list[str]:
    """Return the directories for LIB, relative to the MSVC directory."""
    compiler = [f"VC/Tools/MSVC/{toolset}/{name}/x64" for name in ("lib", "atlmfc/lib")]
    kits = [f"{KITS}/Lib/{sdk}/{name}/x64" for name in ("ucrt", "um")]
    return compiler + kits


def portable_spec(component: Component, toolset: str, sdk: str) -> Component:
    """Turn a Visual Studio component into an ordinary one, which sets what vcvarsall.bat would."""
    prefix = "{{ prefix }}"
    variables = {
        "INCLUDE": ";".join(f"{prefix}/{directory}" for directory in include_dirs(toolset, sdk)),
        "LIB": ";".join(f"{prefix}/{directory}" for directory in library_dirs(toolset, sdk)),
        # For tools that look for a developer prompt:
        "VCINSTALLDIR": f"{prefix}/VC\\",
        "VCTOOLSINSTALLDIR": f"{prefix}/VC/Tools/MSVC/{toolset}\\",
        "VCTOOLSVERSION": toolset,
        "VSCMD_ARG_HOST_ARCH": "x64",
        "VSCMD_ARG_TGT_ARCH": "x64",
        "VSCMD_VER": _studio_version(toolset),
        "WINDOWSSDKDIR": f"{prefix}/{KITS}\\",
        "WINDOWSSDKVERSION": f"{sdk}\\",
    }
    changes = {
        "visual_studio": None,
        "env": {**variables, **component.env},
        "path": (*program_dirs(toolset, sdk), *component.path),
        "write": {**dict.fromkeys(VCVARS, ""), **component.write},
        "remove": (_TELEMETRY, *component.remove),
    }
    return component.model_copy(update=changes)


def _studio_version(toolset: str) -> str:
    for first_toolset, studio in _STUDIO_OF_TOOLSET.items():
        if Version(toolset) >= first_toolset:
            return studio
    return "15.0"
