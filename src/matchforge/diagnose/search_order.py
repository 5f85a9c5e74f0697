"""Where each loader looks for a library, in its own order.

Sources: Microsoft's "Dynamic-link library search order", and ld.so(8). Tests hold both to the real loaders.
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
    def opening(self, path: Path, how: Opening) -> Search: ...

    def for_imports(self, module: Module) -> Search: ...

    def for_names(self, module: Module) -> Search: ...

    def candidates(self, name: str, search: Search) -> list[Path]: ...


@dataclass(frozen=True)
class WindowsOrder:
    """The call that opens a DLL fixes the search for all that it imports, however deep."""

    host: Host
    program_folder: Path  # in a virtual environment, still the base interpreter's
    added: tuple[Path, ...]  # through os.add_dll_directory
    path: tuple[Path, ...]

    def opening(self, path: Path, how: Opening) -> Search:
        if how == "python" and numbers(self.host.python.version) >= (3, 8) or self._from_the_store:
            return self._safe(path.parent)
        return self._classic(path.parent)

    def for_imports(self, module: Module) -> Search:
        return module.search

    def for_names(self, module: Module) -> Search:
        return self._safe() if self._from_the_store else self._classic(self.program_folder)

    def candidates(self, name: str, search: Search) -> list[Path]:
        return self.host.copies(name, search.folders)

    @property
    def _from_the_store(self) -> bool:
        """A packaged app never searches PATH."""
        return "WindowsApps" in self.program_folder.parts

    def _safe(self, *own: Path) -> Search:
        return Search((*own, self.program_folder, *self.added, self.host.system32), None)

    def _classic(self, first: Path) -> Search:
        """os.add_dll_directory has no effect here."""
        system = self.host.system32, self.host.windows / "System", self.host.windows
        return Search((first, *system, Path.cwd(), *self.path), "PATH")


@dataclass(frozen=True)
class LinuxOrder:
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
        return distinct(
            [*self.host.copies(name, search.folders), *cached, *self.host.copies(name, self._defaults)]
        )

    @cached_property
    def _defaults(self) -> list[Path]:
        triplet = f"{self.host.python.cpu}-linux-gnu"
        return [Path(top, below) for below in (f"lib/{triplet}", "lib64", "lib") for top in ("/", "/usr")]

    def _rpaths(self, module: Module | None) -> Iterator[Path]:
        while module:
            if not module.linkage.runpath:
                yield from _expand(module, module.linkage.rpath)
            module = module.parent or (self.program if module is not self.program else None)


def _expand(module: Module, entries: tuple[str, ...]) -> list[Path]:
    origin = str(module.path.parent)
    return [Path(entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)) for entry in entries]
