"""Turns what the loader would do into a cause and a fix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from matchforge.audit.libraries import (
    NvidiaLibrary,
    identify,
    is_debug_runtime,
    is_driver,
    is_msvc_runtime,
    is_system,
    requirement,
)
from matchforge.audit.pe import file_version
from matchforge.diagnose.checks import ZLIB_FIX
from matchforge.diagnose.host import Host
from matchforge.diagnose.loader import LoadRequest
from matchforge.diagnose.package_rules import Fault, LoaderHints, Severity, package_rules
from matchforge.versions import PRODUCTS, numbers

_KINDS = {"cuda": "missing-cuda-runtime", "cudnn": "missing-cudnn", "tensorrt": "missing-tensorrt"}
_REDISTRIBUTABLE = (
    "Install the newest Visual C++ Redistributable: https://aka.ms/vs/17/release/vc_redist.x64.exe"
)


@dataclass(frozen=True)
class LoadExplainer:
    """Explains why a library would not load, or might be the wrong one, and how to fix that."""

    host: Host
    habits: LoaderHints
    elsewhere: Sequence[Path]  # directories that hold libraries, searched by the loader or not
    cuda: str | None  # the package's major

    def faults(self, request: LoadRequest) -> Iterator[Fault]:
        """The faults in how one request for a library was resolved."""
        severity: Severity = "warning" if request.optional else "error"
        if not request.found:
            kind = _missing_kind(request.name)
            cause = self._why_missing(request)
            yield Fault(kind, severity, cause, self._fix_for_missing(request), request.name)
        elif not request.binary:
            cause = f"{_wants(request)}, and finds {request.found}, which is damaged or not a library."
            yield Fault("damaged-library", severity, cause, self._fix_for_unusable(request), request.name)
        elif lacking := _missing_symbols(request):
            cause = f"{_wants(request)}, and finds {request.found}, which lacks {lacking}."
            kind = "cxx-runtime-too-old" if is_system(request.name) else "dll-shadowed"
            yield Fault(kind, severity, cause, self._fix_for_unusable(request), request.name)
        else:
            yield from _warnings(request, request.found)

    def _why_missing(self, request: LoadRequest) -> str:
        cause = f"{_wants(request)}, which is not where the loader looks."
        if request.foreign:
            return f"{cause} {request.foreign[0]} is for another CPU than {request.wanted_by.linkage.cpu}."
        other = self._another_release(request.name)
        if other:
            return f"{cause} {other} is of another release."
        return cause

    def _another_release(self, name: str) -> Path | None:
        """Find the same NVIDIA library from a different major release."""
        wanted = identify(name)
        if not wanted:
            return None
        for directory in self.elsewhere:
            for path in self.host.files(directory).values():
                if wanted.stem not in path.name.lower() or path.name.lower() == name.lower():
                    continue
                other = identify(path.name)
                if (
                    other
                    and other.stem == wanted.stem
                    and other.majors
                    and other.majors.isdisjoint(wanted.majors)
                ):
                    return path
        return None

    def _fix_for_missing(self, request: LoadRequest) -> str:
        copies = self.host.copies(request.name, [*self.elsewhere, *self.host.folders("PATH")])
        usable = [copy for copy in copies if copy not in request.foreign]
        if not usable or is_driver(request.name):  # a toolkit's copy of the driver is a stub
            return self._how_to_install(request.name)
        directory = usable[0].parent
        if not request.search.variable:
            ignored = "This Python ignores PATH. " if directory in self.host.folders("PATH") else ""
            call = f"os.add_dll_directory({str(directory)!r})"
            return f"{ignored}It is in {directory}: call {call} before the import."
        fix = f"It is in {directory}: add that directory to {request.search.variable}"
        if self.habits.preload and directory in self.host.wheel_folders:
            fix += f", or call {self.habits.preload}"
        return f"{fix}."

    def _fix_for_unusable(self, request: LoadRequest) -> str:
        if request.hidden:
            return f"It hides {request.hidden[0]}. Remove it, or put the other's directory before it."
        return f"Replace it. {self._how_to_install(request.name)}"

    def _how_to_install(self, name: str) -> str:
        """Say where to get a library."""
        if is_driver(name):
            return "It comes with NVIDIA's driver: install or update that. In a container, pass --gpus all."
        known = identify(name)
        if known:
            return self._how_to_install_nvidia(known)
        if name.lower() == package_rules().zlib.library:
            return ZLIB_FIX
        if is_debug_runtime(name):
            return "It is a debug runtime, which only a developer's machine has. Get a Release build."
        if name.lower().startswith(("python", "libpython")):
            return f"The file was built for another Python. Install the build for {self.host.python.version}."
        if is_msvc_runtime(name):
            return _REDISTRIBUTABLE
        if is_system(name):
            return "It is part of the operating system: install or update it, or get a build for an older OS."
        return "Install the package again, or whatever its documentation says supplies that library."

    def _how_to_install_nvidia(self, known: NvidiaLibrary) -> str:
        """Name the release that has the library and, if there is one, the wheel."""
        majors = [str(major) for major in sorted(known.majors)]
        if known.product == "cuda" and self.cuda in majors:
            majors = [str(self.cuda)]
        cuda = majors[0] if known.product == "cuda" and len(majors) == 1 else self.cuda
        release = f"{PRODUCTS[known.product]} {' or '.join(majors)}".strip()
        built_for = f" for CUDA {cuda}" if cuda and known.product != "cuda" else ""
        wheel = requirement(known, cuda, majors[0]) if cuda and len(majors) == 1 else None
        pip = f', or run `pip install "{wheel}"`' if wheel else ""
        return f"Install {release}{built_for} from NVIDIA{pip}."


def _wants(request: LoadRequest) -> str:
    """The start of a cause, such as "a.dll imports b.dll"."""
    verb = {"import": "imports", "delay-load": "delay-loads", "by name": "loads, by name,"}[request.how]
    return f"{request.wanted_by.path.name} {verb} {request.name}"


def _missing_kind(name: str) -> str:
    known = identify(name)
    if known:
        return _KINDS[known.product]
    if name.lower() == package_rules().zlib.library:
        return "missing-zlibwapi"
    return "missing-driver" if is_driver(name) else "missing-library"


def _missing_symbols(request: LoadRequest) -> str | None:
    """Name the symbols or symbol versions that the found file lacks, if any.

    The file is then too old: error 127 on Windows, "version not found" on Linux.
    """
    if not request.binary:
        return None
    wanted = request.wanted_by.linkage
    offered = request.binary.linkage
    missing = [name for name in wanted.symbols.get(request.name, ()) if name not in offered.exports]
    if offered.defined_versions:
        missing += [
            name for name in wanted.versions.get(request.name, ()) if name not in offered.defined_versions
        ]
    if not missing:
        return None
    if len(missing) == 1:
        return missing[0]
    return f"{missing[0]} and {len(missing) - 1} more"


def _warnings(request: LoadRequest, found: Path) -> Iterator[Fault]:
    """Warn of a library that loads but may not be the one that was meant."""
    if is_msvc_runtime(request.name):
        version = file_version(found)
        linker = request.wanted_by.linkage.linker
        if version and linker and "msvcp" in request.name.lower() and numbers(version)[:2] < numbers(linker):
            cause = f"{_wants(request)} {linker} or newer, and finds {version} at {found}. It may crash."
            yield Fault("cxx-runtime-too-old", "warning", cause, _REDISTRIBUTABLE, request.name)
    elif not (is_system(request.name) or is_driver(request.name)):
        different = [copy for copy in request.hidden if copy.stat().st_size != found.stat().st_size]
        if different:
            cause = f"{_wants(request)}, and finds {found}, which hides a different file, {different[0]}."
            fix = "If you meant the hidden one, remove the first or put the other's directory before it."
            yield Fault("dll-shadowed", "warning", cause, fix, request.name)
