"""The variables and search paths that put a toolchain's components in reach."""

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
    variables: Mapping[str, str]
    path: tuple[str, ...]
    libraries: tuple[str, ...]

    def joined(self, other: "Environment") -> "Environment":
        """With the variables of `other` on top, and its directories after these."""
        both = [name for name in SEARCH_LISTS if name in self.variables and name in other.variables]
        lists = {name: f"{self.variables[name]};{other.variables[name]}" for name in both}
        variables = {**self.variables, **other.variables, **lists}
        return Environment(variables, self.path + other.path, self.libraries + other.libraries)

    def without(self, *names: str) -> "Environment":
        return replace(self, variables={k: v for k, v in self.variables.items() if k not in names})


def require_host(toolchain: Loaded[Toolchain]) -> None:
    if toolchain.spec.runs_on != HOST_OS:
        wine = "Pass --executor wine, or use" if HOST_OS == "linux" else "Use"
        raise PrerequisiteError(
            f"{toolchain.name} runs on {toolchain.spec.runs_on.title()}, and this machine does not.",
            f"{wine} such a machine. Here, --dry-run shows a build and `fetch --bundle` gathers its inputs.",
        )


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    """On the PATH of `env` alone. Windows would search our own, and `shutil.which` the current directory."""
    directories = [""] if os.path.dirname(name) else filter(None, env.get("PATH", "").split(os.pathsep))
    suffixes = [""]
    if HOST_OS == "windows" and not name.lower().endswith(PROGRAM_SUFFIXES):
        suffixes = list(PROGRAM_SUFFIXES)
    paths = (
        os.path.join(directory.strip('"'), name + suffix) for directory in directories for suffix in suffixes
    )
    return next((os.path.abspath(p) for p in paths if os.path.isfile(p) and os.access(p, os.X_OK)), None)


def prefixes(components: Sequence[LockedComponent], root: str) -> dict[str, str]:
    return {c.name: (c.spec.installed or f"{root}/{c.folder}").replace("\\", "/") for c in components}


def environment(
    components: Sequence[LockedComponent], context: Context, root: str, msvc: str = MSVC
) -> Environment:
    """For components installed under `root`. A later component's variables and programs win.

    `msvc` is the directory that --msvc names.
    """
    tools = {name: msvc if prefix == MSVC else prefix for name, prefix in prefixes(components, root).items()}
    variables: dict[str, str] = {}
    path: list[str] = []
    libraries: list[str] = []
    for component in components:
        prefix = tools[component.name]
        own = {**context, "tools": tools, "prefix": prefix}
        for name, text in component.spec.env.items():
            earlier = [variables[name]] if name in SEARCH_LISTS and name in variables else []
            variables[name] = ";".join([render(text, own), *earlier])
        path[:0] = [f"{prefix}/{directory}".removesuffix("/.") for directory in component.spec.path]
        libraries[:0] = [f"{prefix}/{directory}" for directory in component.spec.libraries]
    return Environment(variables, tuple(path), tuple(libraries))


def clean_environment(toolchain: Environment) -> dict[str, str]:
    """A process environment for this machine in which only the toolchain can be found."""
    basics = {name: os.environ[name] for name in _WINDOWS_BASICS if os.name == "nt" and name in os.environ}
    directories = list(toolchain.path)
    if root := basics.get("SYSTEMROOT"):
        directories += [*toolchain.libraries, f"{root}/System32", root]
    return {**basics, **toolchain.variables, "PATH": os.pathsep.join(map(os.path.normpath, directories))}
