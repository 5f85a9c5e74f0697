"""Where each loader looks for a library, in its own order.

Sources: Microsoft's "Dynamic-link library search order", and ld.so(8). Tests compare with the real loaders.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from matchforge.audit.linkage import Linkage
from matchforge.diagnose.host import Host, distinct
from matchforge.versions import numbers

# How a file is opened: by Python (import or ctypes), by native code with its full path, or as a program.
Opening = Literal["python", "path", "program"]


class Search(NamedTuple):
    """The directories in which the loader looks for a library, in order."""

    folders: tuple[Path, ...]
    variable: str | None  # the environment variable that adds to it; None where only Python code can


@dataclass(frozen=True)
class Module:
    """A file that is loaded."""

    path: Path
    linkage: Linkage
    search: Search  # of the call that loaded it
    parent: "Module | None" = None


class SearchOrder(Protocol):
    """The search rules of one OS's loader."""

    def opening(self, path: Path, how: Opening) -> Search:
        """The search that is in effect when a file is opened by its path."""

    def for_imports(self, module: Module) -> Search:
        """The search for the libraries that a module imports."""

    def for_names(self, module: Module) -> Search:
        """The search for the libraries that a module delay-loads, or loads by name at run time."""

    def candidates(self, name: str, search: Search) -> list[Path]:
        """Each file of that name, in the order in which the loader would try them."""


@dataclass(frozen=True)
class WindowsOrder:
    """The DLL search order of Windows.

    The call that opens a DLL sets the search for all that it imports, however deep.
    """

    host: Host
    program_folder: Path  # in a virtual environment, still the base interpreter's
    added: tuple[Path, ...]  # through os.add_dll_directory
    path: tuple[Path, ...]

    def opening(self, path: Path, how: Opening) -> Search:
        # From 3.8 on, Python opens extension modules without searching PATH.
        ignores_path = how == "python" and numbers(self.host.python.version) >= (3, 8)
        if ignores_path or self._is_store_app:
            return self._safe(path.parent)
        return self._classic(path.parent)

    def for_imports(self, module: Module) -> Search:
        return module.search

    def for_names(self, module: Module) -> Search:
        return self._safe() if self._is_store_app else self._classic(self.program_folder)

    def candidates(self, name: str, search: Search) -> list[Path]:
        return self.host.copies(name, search.folders)

    @property
    def _is_store_app(self) -> bool:
        """Whether the program is a Microsoft Store app, which never searches PATH."""
        return "WindowsApps" in self.program_folder.parts

    def _safe(self, *own: Path) -> Search:
        """The search that leaves out PATH and the working directory."""
        return Search((*own, self.program_folder, *self.added, self.host.system32), None)

    def _classic(self, first: Path) -> Search:
        """The standard search, on which os.add_dll_directory has no effect."""
        system = self.host.system32, self.host.windows / "System", self.host.windows
        return Search((first, *system, Path.cwd(), *self.path), "PATH")


@dataclass(frozen=True)
class LinuxOrder:
    """The search order of ld.so: RPATH, LD_LIBRARY_PATH, RUNPATH, its cache, then the defaults."""

    host: Host
    program: Module | None  # its RPATH serves every library that has no RUNPATH

    def opening(self, path: Path, how: Opening) -> Search:
        return Search((), "LD_LIBRARY_PATH")

    def for_imports(self, module: Module) -> Search:
        inherited = () if module.linkage.runpath else self._rpaths(module)
        own = _expand(module, module.linkage.runpath)
        return Search((*inherited, *self.host.folders("LD_LIBRARY_PATH"), *own), "LD_LIBRARY_PATH")

    def for_names(self, module: Module) -> Search:
        return self.for_imports(module)

    def candidates(self, name: str, search: Search) -> list[Path]:
        cached = [path for path in self.host.linker_cache.get(name, ()) if path.exists()]
        searched = self.host.copies(name, search.folders)
        defaults = self.host.copies(name, self._defaults)
        return distinct([*searched, *cached, *defaults])

    @cached_property
    def _defaults(self) -> list[Path]:
        triplet = f"{self.host.python.cpu}-linux-gnu"
        return [Path(top, below) for below in (f"lib/{triplet}", "lib64", "lib") for top in ("/", "/usr")]

    def _rpaths(self, module: Module | None) -> Iterator[Path]:
        """The RPATH of a module, of each module that led to it, and last of the program."""
        while module:
            if not module.linkage.runpath:
                yield from _expand(module, module.linkage.rpath)
            if module.parent:
                module = module.parent
            elif module is self.program:
                return
            else:
                module = self.program


def _expand(module: Module, entries: tuple[str, ...]) -> list[Path]:
    """Replace $ORIGIN in RPATH or RUNPATH entries with the module's directory."""
    origin = str(module.path.parent)
    return [Path(entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)) for entry in entries]
