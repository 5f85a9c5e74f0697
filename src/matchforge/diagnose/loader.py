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
    """One library that a file asks for, and how the loader resolves it."""

    name: str
    wanted_by: Module
    how: How
    optional: bool
    search: Search
    found: Path | None = None
    binary: Binary | None = None  # None with `found`: the file is not a library
    hidden: tuple[Path, ...] = ()  # copies that come later in the search
    foreign: tuple[Path, ...] = ()  # copies for another CPU, which the loader skips


def read_library(path: Path, *, gpu: bool) -> Binary | None:
    """Read a PE or ELF file; None if it is unreadable, corrupt or of another format."""
    with suppress(OSError, CorruptBinaryError), path.open("rb") as stream:
        if stream.read(4).startswith(MAGICS):
            return read_binary(path.name, stream, gpu=gpu)
    return None


@dataclass
class Loader:
    """Simulates the dynamic loader, and records each request for a library in `requests`."""

    host: Host
    order: SearchOrder
    habits: LoaderHints
    preloaded: Mapping[str, Path]  # in the process before it starts, by name in lower case
    requests: list[LoadRequest] = field(default_factory=list)
    own: dict[Path, Binary | None] = field(default_factory=dict)  # the package's files that were reached
    _loaded: dict[str, tuple[Path, Binary | None]] = field(default_factory=dict)
    # Two work queues. Required work runs first, so a library that is wanted both ways counts as required.
    _needed: deque[Callable[[], None]] = field(default_factory=deque)
    _optional: deque[Callable[[], None]] = field(default_factory=deque)
    _home: Path = Path()

    def run(self, home: Path, files: Iterable[Path], how: Opening) -> None:
        """Open each file in turn, with all that it leads to. `home` is the package's directory."""
        self._home = home
        for path in files:
            self._open(path, how, parent=None, optional=False)
            while self._needed:
                self._needed.popleft()()
        while self._needed or self._optional:
            queue = self._needed or self._optional
            queue.popleft()()

    def _enqueue(self, optional: bool, action: Callable[[], None]) -> None:
        (self._optional if optional else self._needed).append(action)

    def _open(self, path: Path, how: Opening, parent: Module | None, optional: bool) -> None:
        """Open one of the package's own files by its path, and queue its dependencies."""
        if path in self.own:
            return
        binary = read_library(path, gpu=True)
        self.own[path] = binary
        self._loaded.setdefault(path.name.lower(), (path, binary))
        if binary:
            module = Module(path, binary.linkage, self.order.opening(path, how), parent)
            optional = optional or matches(path.name, self.habits.optional)
            self._enqueue(optional, partial(self._follow, module, binary, optional))

    def _follow(self, module: Module, binary: Binary, optional: bool) -> None:
        """Request a module's imports, then queue the libraries and plugins that it loads by name."""
        for name in binary.linked:
            how: How = "delay-load" if name in binary.linkage.delay_imports else "import"
            self._request([name], module, how, optional)
        for names in self._named_libraries(module, binary):
            may_be_absent = _is_probe(names[0], binary) or optional
            self._enqueue(may_be_absent, partial(self._request, names, module, "by name", may_be_absent))
        if module.path not in self.own:
            return
        for name in binary.by_name:
            if not identify(name):
                for plugin in self.host.copies(name, [module.path.parent]):
                    self._enqueue(optional, partial(self._open, plugin, "path", module, optional))

    def _named_libraries(self, module: Module, binary: Binary) -> Iterator[list[str]]:
        """The libraries that a module loads by name at run time.

        Each list has the names of one library in several releases, any of which will do.
        """
        named = [*needs.outside_libraries(Contents(binary.name, binaries=[binary]))]
        named += [name for name in binary.by_name if name.lower() == package_rules().zlib.library]
        if module.path in self.own:
            named += self.habits.composed_names(binary.linkage.os, binary.gpu.release)
        choices = defaultdict(list)
        for name in dict.fromkeys(named):
            if name not in binary.linked:
                known = identify(name)
                choices[known.stem if known else name].append(name)
        return iter(choices.values())

    def _request(self, names: list[str], module: Module, how: How, optional: bool) -> None:
        """Record the first of these alternative names that is found, or else the first as missing."""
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
        """Whether Windows or Python supplies this DLL, so that it needs no request."""
        if module.linkage.os != "windows" or not is_system(name) or is_msvc_runtime(name):
            return False
        if name.lower().startswith(("api-ms-", "ext-ms-")):  # API sets are not files.
            return True
        if not self.host.copies("ntdll.dll", [self.host.system32]):  # On another OS there is nowhere to look.
            return True
        return bool(self.host.copies(name, [self.host.system32, self.host.python.base_prefix]))

    def _resolve(self, request: LoadRequest) -> LoadRequest:
        """Fill in the file that the loader would take, and the copies that it would not."""
        preloaded = self.preloaded.get(request.name.lower())
        copies = [preloaded] if preloaded else self.order.candidates(request.name, request.search)
        found, binary = self._loaded.get(request.name.lower(), (None, None))
        foreign = []
        if not found:
            for copy in copies:
                is_own = copy.is_relative_to(self._home) and not identify(copy.name)
                binary = read_library(copy, gpu=is_own)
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
        """Queue the dependencies of a library that was found, unless it is the OS's or the driver's."""
        if not request.binary or is_system(request.name) or is_driver(request.name):
            return
        if path.resolve().is_relative_to(self._home.resolve()) and not identify(path.name):
            self.own[path] = request.binary
        module = Module(path, request.binary.linkage, request.search, request.wanted_by)
        self._enqueue(request.optional, partial(self._follow, module, request.binary, request.optional))


def _is_probe(name: str, binary: Binary) -> bool:
    """Whether a binary that loads this library by name can also work without it."""
    if matches(name, package_rules().probes):
        return True
    # A static CUDA runtime names the driver even in a build that can also work on the CPU.
    return is_driver(name) and name in binary.by_name
