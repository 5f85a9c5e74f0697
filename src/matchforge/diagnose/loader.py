"""Follows a binary's libraries as the loader would, without loading any."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from matchforge.audit import needs
from matchforge.audit.binary import MAGICS, Binary, Contents, read_binary
from matchforge.audit.libraries import identify, is_driver, is_msvc_runtime, is_system, matches
from matchforge.audit.linkage import CorruptBinaryError
from matchforge.diagnose.host import Host
from matchforge.diagnose.package_rules import LoaderHints, package_rules
from matchforge.diagnose.search_order import Module, Opening, Search, SearchOrder

How = Literal["import", "delay-load", "by name"]


@dataclass(frozen=True)
class LoadRequest:
    """One library that a file asks for, and what the loader makes of it."""

    name: str
    wanted_by: Module
    how: How
    optional: bool
    search: Search
    found: Path | None = None
    binary: Binary | None = None  # None with `found`: the file is no library
    hidden: tuple[Path, ...] = ()  # copies that come later in the search
    foreign: tuple[Path, ...] = ()  # copies for another CPU, which the loader passes over


def read_library(path: Path, *, gpu: bool) -> Binary | None:
    with suppress(OSError, CorruptBinaryError), path.open("rb") as stream:
        return read_binary(path.name, stream, gpu=gpu) if stream.read(4).startswith(MAGICS) else None
    return None


@dataclass
class Loader:
    host: Host
    order: SearchOrder
    habits: LoaderHints
    preloaded: Mapping[str, Path]  # in the process before it starts, by name in lower case
    requests: list[LoadRequest] = field(default_factory=list)
    own: dict[Path, Binary | None] = field(default_factory=dict)  # the package's files that were reached
    _loaded: dict[str, tuple[Path, Binary | None]] = field(default_factory=dict)
    # What is needed goes first, so that a library which both kinds want counts as needed.
    _needed: deque[Callable[[], None]] = field(default_factory=deque)
    _optional: deque[Callable[[], None]] = field(default_factory=deque)
    _home: Path = Path()

    def run(self, home: Path, files: Iterable[Path], how: Opening) -> None:
        """Open each file in turn, with all that it leads to. `home` is the package's directory."""
        self._home = home
        for path in files:
            self._open(path, how, None, False)
            while self._needed:
                self._needed.popleft()()
        while queue := self._needed or self._optional:
            queue.popleft()()

    def _later(self, optional: bool, action: Callable[[], None]) -> None:
        (self._optional if optional else self._needed).append(action)

    def _open(self, path: Path, how: Opening, parent: Module | None, optional: bool) -> None:
        if path in self.own:
            return
        binary = self.own[path] = read_library(path, gpu=True)
        self._loaded.setdefault(path.name.lower(), (path, binary))
        if binary:
            module = Module(path, binary.linkage, self.order.opening(path, how), parent)
            optional = optional or matches(path.name, self.habits.optional)
            self._later(optional, partial(self._follow, module, binary, optional))

    def _follow(self, module: Module, binary: Binary, optional: bool) -> None:
        for name in binary.linked:
            how: How = "delay-load" if name in binary.linkage.delay_imports else "import"
            self._request([name], module, how, optional)
        for names in self._named_libraries(module, binary):
            # A static CUDA runtime names the driver even in a build that can also work on the CPU.
            probe = (
                matches(names[0], package_rules().probes)
                or is_driver(names[0])
                and names[0] in binary.by_name
            )
            self._later(
                optional or probe, partial(self._request, names, module, "by name", optional or probe)
            )
        for name in binary.by_name if module.path in self.own else ():
            for plugin in self.host.copies(name, [module.path.parent]) if not identify(name) else ():
                self._later(optional, partial(self._open, plugin, "path", module, optional))

    def _named_libraries(self, module: Module, binary: Binary) -> Iterator[list[str]]:
        """Each list holds the names of one library in several releases, any of which will do."""
        named = [*needs.outside_libraries(Contents(binary.name, binaries=[binary]))]
        named += [name for name in binary.by_name if name.lower() == package_rules().zlib.library]
        if module.path in self.own:
            named += self.habits.composed_names(binary.linkage.os, binary.gpu.release)
        choices = defaultdict(list)
        for name in dict.fromkeys(named):
            if name not in binary.linked:
                choices[known.stem if (known := identify(name)) else name].append(name)
        return iter(choices.values())

    def _request(self, names: list[str], module: Module, how: How, optional: bool) -> None:
        if self._part_of_windows(names[0], module):
            return
        search = self.order.for_imports(module) if how == "import" else self.order.for_names(module)
        attempts = [self._resolve(LoadRequest(name, module, how, optional, search)) for name in names]
        request = next((attempt for attempt in attempts if attempt.found), attempts[0])
        self.requests.append(request)
        if request.found and request.name.lower() not in self._loaded:
            self._loaded[request.name.lower()] = request.found, request.binary
            self._descend(request, request.found)

    def _part_of_windows(self, name: str, module: Module) -> bool:
        """API sets are no files. The rest cannot be looked for from another OS."""
        if module.linkage.os != "windows" or not is_system(name) or is_msvc_runtime(name):
            return False
        if name.lower().startswith(("api-ms-", "ext-ms-")) or not self.host.copies(
            "ntdll.dll", [self.host.system32]
        ):
            return True
        return bool(self.host.copies(name, [self.host.system32, self.host.python.base_prefix]))

    def _resolve(self, request: LoadRequest) -> LoadRequest:
        first = self.preloaded.get(request.name.lower())
        copies = [first] if first else self.order.candidates(request.name, request.search)
        found, binary = self._loaded.get(request.name.lower(), (None, None))
        foreign = []
        for copy in () if found else copies:
            binary = read_library(copy, gpu=copy.is_relative_to(self._home) and not identify(copy.name))
            if not binary or binary.linkage.cpu == request.wanted_by.linkage.cpu:
                found = copy
                break
            foreign.append(copy)
        hidden = [copy for copy in copies if found and copy not in foreign and not copy.samefile(found)]
        return replace(
            request,
            found=found,
            binary=binary if found else None,
            hidden=tuple(hidden),
            foreign=tuple(foreign),
        )

    def _descend(self, request: LoadRequest, path: Path) -> None:
        if not request.binary or is_system(request.name) or is_driver(request.name):
            return
        if path.resolve().is_relative_to(self._home.resolve()) and not identify(path.name):
            self.own[path] = request.binary
        module = Module(path, request.binary.linkage, request.search, request.wanted_by)
        self._later(request.optional, partial(self._follow, module, request.binary, request.optional))
