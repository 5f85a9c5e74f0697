"""Finds Visual Studio's toolsets, and captures the environment that `vcvarsall.bat` gives one."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath
from tempfile import gettempdir

from matchforge import process
from matchforge.errors import PrerequisiteError
from matchforge.toolchain.components import LockedComponent
from matchforge.toolchain.environment import SEARCH_LISTS, Environment, clean_environment, find_program
from matchforge.versions import Version

logger = logging.getLogger(__name__)

# Without these vswhere leaves out Build Tools, previews, and an installation that waits for a restart.
VSWHERE_ARGUMENTS = ("-all", "-prerelease", "-products", "*", "-property", "installationPath", "-nologo")
_OLD_STUDIOS_KEY = r"SOFTWARE\Microsoft\VisualStudio\SxS\VC7"
SCRIPT_VARIABLE = "MATCHFORGE_VCVARS"


@dataclass(frozen=True)
class Toolset:
    """One version of MSVC, and the Visual Studio directory that holds it."""

    version: str  # 14.44.35207; but 12.0 for Visual Studio 2013, and 14.0 for 2015
    studio: Path

    @property
    def script(self) -> Path:
        """The path of its vcvarsall.bat."""
        subdirectory = "" if _is_old(self.version) else "Auxiliary/Build"
        return self.studio / "VC" / subdirectory / "vcvarsall.bat"


def installed_toolsets() -> list[Toolset]:
    """List every MSVC on this machine that builds for x64, newest first. Empty on another OS."""
    candidates = [*_toolsets_from_vswhere(), *_toolsets_from_registry()]
    usable = [toolset for toolset in candidates if toolset.script.is_file()]
    return sorted(usable, key=lambda toolset: Version(toolset.version).numbers, reverse=True)


def _toolsets_from_vswhere() -> Iterator[Toolset]:
    program_files = os.environ.get("PROGRAMFILES(X86)", "")
    vswhere = Path(program_files, "Microsoft Visual Studio", "Installer", "vswhere.exe")
    if program_files and vswhere.is_file():
        for studio in _installations(vswhere):
            for compiler in Path(studio).glob("VC/Tools/MSVC/*/bin/Hostx64/x64/cl.exe"):
                yield Toolset(version=compiler.parents[3].name, studio=Path(studio))


def _installations(vswhere: Path) -> list[str]:
    """Ask vswhere for the directory of each Visual Studio."""
    # An early vswhere refuses `-utf8`, and writes in the console's code page.
    for flags, encoding in ((["-utf8"], "utf-8"), ([], process.CONSOLE_ENCODING)):
        output = process.capture([vswhere, *VSWHERE_ARGUMENTS, *flags], timeout=120, check=False)
        if not output.code:
            lines = process.decode(output.stdout, encoding).splitlines()
            return [line for line in lines if line]
    logger.warning(f"{vswhere} ended with code {output.code}: {output.complaint}")
    return []


def _toolsets_from_registry() -> list[Toolset]:
    """Find Visual Studio 2015 and older, which may be installed with no vswhere."""
    found: list[Toolset] = []
    if sys.platform == "win32":
        import winreg

        access = winreg.KEY_READ | winreg.KEY_WOW64_32KEY
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _OLD_STUDIOS_KEY, 0, access) as key:
            value_count = winreg.QueryInfoKey(key)[1]
            for index in range(value_count):
                version, directory, _ = winreg.EnumValue(key, index)
                if _is_old(version) and any(Path(directory).glob("bin/*amd64/cl.exe")):
                    found.append(Toolset(version, Path(directory).parent))
    return found


def _is_old(version: str) -> bool:
    """Whether a toolset is from before Visual Studio 2017."""
    return Version(version) < "14.10"


def is_release(version: str, wanted: str) -> bool:
    """Whether `version` equals `wanted` as far as that is written: 14.44.35207 is a release of 14.44."""
    return Version(version) >= wanted and Version(version) <= wanted


def vcvars_arguments(version: str, sdk: str | None) -> list[str]:
    """Return the arguments that make vcvarsall.bat select this toolset and SDK."""
    arguments = ["amd64"]
    if _is_old(version):  # The older script takes nothing but the architecture.
        return arguments
    if sdk:
        arguments.append(sdk)
    arguments.append(f"-vcvars_ver={version}")
    return arguments


def compiler_environment(components: Sequence[LockedComponent], version: str | None) -> Environment:
    """Return what the toolchain's MSVC adds to the environment, which is nothing for another compiler.

    Raises if this machine lacks that MSVC.
    """
    for component in components:
        studio = component.spec.visual_studio
        if not (studio and version):
            continue
        toolsets = installed_toolsets()
        for toolset in toolsets:
            if is_release(toolset.version, version):
                return _toolset_environment(toolset, studio.sdk, fix=_how_to_install(component))
        available = ", ".join(toolset.version for toolset in toolsets) or "none"
        raise PrerequisiteError(
            f"MSVC {version} is not installed; this machine has {available}.", _how_to_install(component)
        )
    return Environment({}, (), ())


def _how_to_install(component: LockedComponent) -> str:
    studio = component.spec.visual_studio
    if not (studio and component.files and component.files[0].pin == "bootstrapper"):
        return "Add it with the Visual Studio Installer."
    setup = component.files[0]
    add_flags = " ".join(f"--add {name}" for name in studio.add)
    return (
        f"Download {setup.url or setup.filename}\n(sha256 {setup.sha256}), and run as an administrator:\n"
        f"  .\\{setup.filename} --passive --wait --norestart {add_flags}\n"
        "Or add the toolset and the SDK to your Visual Studio with its installer, or use --executor docker."
    )


@cache
def _toolset_environment(toolset: Toolset, sdk: str | None, fix: str) -> Environment:
    """Run vcvarsall.bat, check what it set up, and return what it added.

    Only its result tells: it ends with code 0 after errors, and old ones ignore `-vcvars_ver`.
    """
    before = vcvars_start(gettempdir(), str(toolset.script))
    arguments = " ".join(_arguments_for(toolset, sdk))
    after, messages = _run_vcvars(arguments, before)
    missing = _find_missing(after, toolset, sdk)
    if missing:
        raise PrerequisiteError(f'"{toolset.script}" {arguments} did not set up {missing}:\n{messages}', fix)
    return added_by_vcvars(before, after)


def vcvars_start(temp: str, script: str = "") -> dict[str, str]:
    """Return the environment in which vcvarsall.bat is run."""
    variables = {"VSCMD_SKIP_SENDTELEMETRY": "1", "TEMP": temp, "TMP": temp, SCRIPT_VARIABLE: script}
    return clean_environment(Environment(variables, (), ()))


def vcvars_command_line(system_root: str, arguments: str) -> str:
    """Return a command line that runs the script in SCRIPT_VARIABLE, then prints all variables in UTF-16.

    /d skips the user's AutoRun, and /u makes `set` write UTF-16 in any code page. The script's path comes
    through a variable, whose value cmd does not expand again.
    """
    cmd = PureWindowsPath(system_root, "System32", "cmd.exe")
    return f'"{cmd}" /d /u /e:on /v:off /s /c ""%{SCRIPT_VARIABLE}%" {arguments} 1>&2 & set"'


def parse_variables(listing: str) -> dict[str, str]:
    """Parse the output of cmd's `set`. Names come back in upper case."""
    variables = {}
    for line in listing.split("\r\n"):
        name, equals, value = line.partition("=")
        if name and equals:
            variables[name.upper()] = value
    return variables


def added_by_vcvars(before: Mapping[str, str], after: Mapping[str, str]) -> Environment:
    """Return the variables and the directories on PATH that vcvarsall.bat added."""
    known = before["PATH"].lower().split(";")
    path = [
        directory for directory in after["PATH"].split(";") if directory and directory.lower() not in known
    ]
    variables = {}
    for name, value in after.items():
        is_internal = name.startswith("_") or name in ("PATH", "PROMPT", SCRIPT_VARIABLE)
        if not is_internal and before.get(name) != value:
            variables[name] = value
    return Environment(variables, tuple(dict.fromkeys(path)), ())


def wrong_version(variables: Mapping[str, str], toolset: str, sdk: str | None) -> str | None:
    """Name the toolset or the SDK if vcvarsall.bat did not set up that version, else return None."""
    if _is_old(toolset):  # Before Visual Studio 2017, the script reports neither version.
        return None
    if not is_release(variables.get("VCTOOLSVERSION", ""), toolset):
        return f"MSVC {toolset}"
    if sdk and variables.get("WINDOWSSDKVERSION", "").strip("\\") != sdk:
        return f"the Windows SDK {sdk}"
    return None


def _arguments_for(toolset: Toolset, sdk: str | None) -> list[str]:
    if _is_old(toolset.version) and not (toolset.studio / "VC/bin/amd64/vcvars64.bat").is_file():
        return ["x86_amd64"]  # The Express editions have only the cross compiler.
    return vcvars_arguments(toolset.version, sdk)


def _run_vcvars(arguments: str, env: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """Run vcvarsall.bat, and return the variables after it and the messages that it printed."""
    line = vcvars_command_line(env["SYSTEMROOT"], arguments)
    output = process.capture(line, env=env, cwd=Path(env["SYSTEMROOT"]), timeout=300, check=False)
    messages = process.decode(output.stderr.replace(b"\0", b""), process.CONSOLE_ENCODING).strip()
    return parse_variables(process.decode(output.stdout, "utf-16-le")), messages


def _find_missing(env: Mapping[str, str], toolset: Toolset, sdk: str | None) -> str | None:
    """Name what the environment lacks of the toolset and the SDK, or return None."""
    if not (find_program("cl", env) and all(name in env for name in SEARCH_LISTS)):
        return f"MSVC {toolset.version}"
    wrong = wrong_version(env, toolset.version, sdk)
    if wrong:
        return wrong
    include_directories = [directory for directory in env["INCLUDE"].split(";") if directory]
    if not any(Path(directory, "Windows.h").is_file() for directory in include_directories):
        return f"the Windows SDK {sdk}" if sdk else "a Windows SDK"
    return None
