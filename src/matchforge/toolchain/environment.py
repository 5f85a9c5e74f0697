"""Builds the environment variables and search paths that activate a toolchain's components."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from matchforge.errors import PrerequisiteError
from matchforge.paths import HOST_OS
from matchforge.spec.load import Loaded
from matchforge.spec.template import Context, render
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.components import LockedComponent
from matchforge.toolchain.portable_msvc import MSVC

# What Windows programs cannot start without. Nothing else of the caller's environment reaches a build.
_WINDOWS_BASICS = (
    "COMSPEC",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROCESSOR_IDENTIFIER",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROGRAMW6432",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "WINDIR",
)
# MSVC's search paths, to which each component adds.
SEARCH_LISTS = ("INCLUDE", "LIB")
PROGRAM_SUFFIXES = (".exe", ".com", ".bat", ".cmd")


@dataclass(frozen=True)
class Environment:
    """Environment variables, and the directories in which to find programs and shared libraries."""

    variables: Mapping[str, str]
    path: tuple[str, ...]
    libraries: tuple[str, ...]

    def joined(self, other: "Environment") -> "Environment":
        """Return a copy with the variables of `other` on top, and its directories after these."""
        variables = {**self.variables, **other.variables}
        for name in SEARCH_LISTS:
            if name in self.variables and name in other.variables:
                variables[name] = f"{self.variables[name]};{other.variables[name]}"
        return Environment(variables, self.path + other.path, self.libraries + other.libraries)

    def without(self, *names: str) -> "Environment":
        """Return a copy without the named variables."""
        kept = {name: value for name, value in self.variables.items() if name not in names}
        return replace(self, variables=kept)


def require_host(toolchain: Loaded[Toolchain]) -> None:
    """Raise unless the toolchain runs on this machine's OS."""
    if toolchain.spec.runs_on != HOST_OS:
        fix = "Pass --executor wine, or use" if HOST_OS == "linux" else "Use"
        raise PrerequisiteError(
            f"{toolchain.name} runs on {toolchain.spec.runs_on.title()}, and this machine does not.",
            f"{fix} such a machine. Here, --dry-run shows a build and `fetch --bundle` gathers its inputs.",
        )


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    """Find a program on the PATH of `env` alone.

    Windows would search this process's PATH, and `shutil.which` the current directory.
    """
    if os.path.dirname(name):
        directories = [""]
    else:
        directories = [directory for directory in env.get("PATH", "").split(os.pathsep) if directory]
    suffixes = [""]
    if HOST_OS == "windows" and not name.lower().endswith(PROGRAM_SUFFIXES):
        suffixes = list(PROGRAM_SUFFIXES)
    for directory in directories:
        for suffix in suffixes:
            path = os.path.join(directory.strip('"'), name + suffix)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return os.path.abspath(path)
    return None


def prefixes(components: Sequence[LockedComponent], root: str) -> dict[str, str]:
    """Map each component's name to its directory under `root`, or to where the machine has it."""
    by_name = {}
    for component in components:
        prefix = component.spec.installed or f"{root}/{component.folder}"
        by_name[component.name] = prefix.replace("\\", "/")
    return by_name


def environment(
    components: Sequence[LockedComponent], context: Context, root: str, msvc: str = MSVC
) -> Environment:
    """Return the environment of components that are installed under `root`.

    A later component's variables and programs win. `msvc` is the directory that --msvc names.
    """
    tools = {name: msvc if prefix == MSVC else prefix for name, prefix in prefixes(components, root).items()}
    variables: dict[str, str] = {}
    path: list[str] = []
    libraries: list[str] = []
    for component in components:
        prefix = tools[component.name]
        component_context = {**context, "tools": tools, "prefix": prefix}
        for name, template in component.spec.env.items():
            value = render(template, component_context)
            if name in SEARCH_LISTS and name in variables:
                value = f"{value};{variables[name]}"
            variables[name] = value
        path[:0] = [f"{prefix}/{directory}".removesuffix("/.") for directory in component.spec.path]
        libraries[:0] = [f"{prefix}/{directory}" for directory in component.spec.libraries]
    return Environment(variables, tuple(path), tuple(libraries))


def clean_environment(toolchain: Environment) -> dict[str, str]:
    """Return a process environment for this machine in which only the toolchain can be found."""
    basics: dict[str, str] = {}
    if os.name == "nt":
        basics = {name: os.environ[name] for name in _WINDOWS_BASICS if name in os.environ}
    directories = list(toolchain.path)
    system_root = basics.get("SYSTEMROOT")
    if system_root:
        directories += [*toolchain.libraries, f"{system_root}/System32", system_root]
    path = os.pathsep.join(os.path.normpath(directory) for directory in directories)
    return {**basics, **toolchain.variables, "PATH": path}
