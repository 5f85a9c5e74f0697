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
    host: Host
    habits: LoaderHints
    elsewhere: Sequence[Path]  # directories that hold libraries, searched by the loader or not
    cuda: str | None  # the package's major

    def faults(self, request: LoadRequest) -> Iterator[Fault]:
        severity: Severity = "warning" if request.optional else "error"
        if not request.found:
            yield Fault(
                _kind(request.name), severity, self._why_missing(request), self._remedy(request), request.name
            )
        elif not request.binary:
            cause = f"{_wants(request)}, and finds {request.found}, which is damaged or no library."
            yield Fault("damaged-library", severity, cause, self._replace(request), request.name)
        elif lacking := _lacking(request):
            cause = f"{_wants(request)}, and finds {request.found}, which lacks {lacking}."
            kind = "cxx-runtime-too-old" if is_system(request.name) else "dll-shadowed"
            yield Fault(kind, severity, cause, self._replace(request), request.name)
        else:
            yield from _doubts(request, request.found)

    def _why_missing(self, request: LoadRequest) -> str:
        cause = f"{_wants(request)}, which is not where the loader looks."
        if request.foreign:
            return f"{cause} {request.foreign[0]} is for another CPU than {request.wanted_by.linkage.cpu}."
        if other := self._another_release(request.name):
            return f"{cause} {other} is of another release."
        return cause

    def _another_release(self, name: str) -> Path | None:
        if not (wanted := identify(name)):
            return None
        files = (path for directory in self.elsewhere for path in self.host.files(directory).values())
        same = (
            path for path in files if wanted.stem in path.name.lower() and path.name.lower() != name.lower()
        )
        return next(
            (
                p
                for p in same
                if (k := identify(p.name))
                and k.stem == wanted.stem
                and k.majors
                and not k.majors & wanted.majors
            ),
            None,
        )

    def _remedy(self, request: LoadRequest) -> str:
        copies = self.host.copies(request.name, [*self.elsewhere, *self.host.folders("PATH")])
        usable = [copy for copy in copies if copy not in request.foreign]
        if not usable or is_driver(request.name):  # a toolkit's copy of the driver is a stub
            return self._source(request.name)
        directory = usable[0].parent
        if not request.search.variable:
            ignored = "This Python ignores PATH. " if directory in self.host.folders("PATH") else ""
            return f"{ignored}It is in {directory}: call os.add_dll_directory({str(directory)!r}) before the import."
        call = (
            f", or call {self.habits.preload}"
            if self.habits.preload and directory in self.host.wheel_folders
            else ""
        )
        return f"It is in {directory}: add that directory to {request.search.variable}{call}."

    def _replace(self, request: LoadRequest) -> str:
        if request.hidden:
            return f"It hides {request.hidden[0]}. Remove it, or put the other's directory before it."
        return f"Replace it. {self._source(request.name)}"

    def _source(self, name: str) -> str:
        """Where to get it."""
        if is_driver(name):
            return "It comes with NVIDIA's driver: install or update that. In a container, pass --gpus all."
        if known := identify(name):
            return self._nvidia_source(known)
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

    def _nvidia_source(self, known: NvidiaLibrary) -> str:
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
    verb = {"import": "imports", "delay-load": "delay-loads", "by name": "loads, by name,"}[request.how]
    return f"{request.wanted_by.path.name} {verb} {request.name}"


def _kind(name: str) -> str:
    if known := identify(name):
        return _KINDS[known.product]
    if name.lower() == package_rules().zlib.library:
        return "missing-zlibwapi"
    return "missing-driver" if is_driver(name) else "missing-library"


def _lacking(request: LoadRequest) -> str | None:
    """The file is found but is too old: error 127 on Windows, "version not found" on Linux."""
    if not request.binary:
        return None
    wanted, offered = request.wanted_by.linkage, request.binary.linkage
    missing = [name for name in wanted.symbols.get(request.name, ()) if name not in offered.exports]
    if offered.defined_versions:
        missing += [
            name for name in wanted.versions.get(request.name, ()) if name not in offered.defined_versions
        ]
    return f"{missing[0]}{f' and {len(missing) - 1} more' if missing[1:] else ''}" if missing else None


def _doubts(request: LoadRequest, found: Path) -> Iterator[Fault]:
    """It loads, but perhaps it is not the file that was meant."""
    if is_msvc_runtime(request.name):
        version, linker = file_version(found), request.wanted_by.linkage.linker
        if version and linker and "msvcp" in request.name.lower() and numbers(version)[:2] < numbers(linker):
            cause = f"{_wants(request)} {linker} or newer, and finds {version} at {found}. It may crash."
            yield Fault("cxx-runtime-too-old", "warning", cause, _REDISTRIBUTABLE, request.name)
    elif not (is_system(request.name) or is_driver(request.name)):
        for other in [copy for copy in request.hidden if copy.stat().st_size != found.stat().st_size][:1]:
            cause = f"{_wants(request)}, and finds {found}, which hides a different file, {other}."
            fix = "If you meant the hidden one, remove the first or put the other's directory before it."
            yield Fault("dll-shadowed", "warning", cause, fix, request.name)
