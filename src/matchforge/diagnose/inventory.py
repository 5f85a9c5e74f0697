"""Finds what is installed: CUDA toolkits, cuDNN, TensorRT and tools. It only reads."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from matchforge.audit.libraries import identify
from matchforge.audit.pe import file_version
from matchforge.diagnose.host import Host, distinct
from matchforge.spec.machine import Installed
from matchforge.toolchain.msvc import installed_toolsets
from matchforge.versions import dotted, numbers, parse_cuda

HOME_VARIABLES = ("CUDA_PATH", "CUDA_HOME")

_LIBRARY_DIRECTORIES = ("bin", "bin/x64", "lib64", "lib", "targets/*/lib", "extras/CUPTI/lib*")
_CUDNN_INSTALLER_DIRECTORIES = ("NVIDIA/CUDNN/v*/bin", "NVIDIA/CUDNN/v*/bin/*", "NVIDIA/CUDNN/v*/bin/*/x64")
_VENDOR_HOMES = ("CUDNN_HOME", "CUDNN_PATH", "TENSORRT_HOME", "TENSORRT_ROOT", "CONDA_PREFIX")
# By library stem: the headers that state its version, and the macros that hold the numbers.
_HEADERS = {
    "cudnn": (("cudnn_version.h", "cudnn.h"), "CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)"),
    "nvinfer": (("NvInferVersion.h",), "(?:NV_TENSORRT|TRT)_(?:MAJOR|MINOR|PATCH)(?:_ENTERPRISE)?"),
}
_VERSION = r"[0-9]{1,4}(?:\.[0-9]{1,6})+"


def nvcc_home(host: Host) -> Path | None:
    """The toolkit directory of the nvcc on PATH."""
    nvcc = host.which("nvcc")
    return nvcc.resolve().parent.parent if nvcc else None


def cuda_toolkits(host: Host) -> tuple[Installed, ...]:
    """Find the installed CUDA toolkits. The one that builds would use comes first."""
    versioned = sorted(name for name in host.environ if name.startswith("CUDA_PATH_V"))
    homes = [nvcc_home(host)]
    homes += [Path(host.environ[name]) for name in (*HOME_VARIABLES, *versioned) if host.environ.get(name)]
    if host.os == "windows":
        homes += _glob(_program_files(host), "NVIDIA GPU Computing Toolkit/CUDA/v*")
    else:
        homes += [*_glob(Path("/usr/local"), "cuda*"), *_glob(Path("/opt"), "cuda*")]
    found = (toolkit_at(host, home) for home in distinct(filter(None, homes)))
    return tuple(filter(None, found))


def toolkit_at(host: Host, home: Path) -> Installed | None:
    """The CUDA toolkit in a directory, with its major and minor version; None if there is none."""
    tools = host.files(home / "bin")
    nvcc = tools.get("nvcc.exe") or tools.get("nvcc")
    # The directory's name comes last: it is the easiest to get wrong.
    version = (
        _search(rf'"cuda"\s*:\s*{{[^}}]*"version"\s*:\s*"({_VERSION})', _text(home / "version.json"))
        or _search(rf"CUDA Version ({_VERSION})", _text(home / "version.txt"))
        or _search(r"#\s*define\s+CUDA_VERSION\s+([0-9]{4,5})\b", _text(home / "include" / "cuda.h"))
        or _search(rf"release ({_VERSION})", host.output(nvcc, "--version") if nvcc else "")
        or _search(rf"^(?:v|cuda-)({_VERSION})$", home.resolve().name if tools else "")
    )
    if not (version or nvcc):
        return None
    return Installed(version=version and dotted(parse_cuda(version)[:2]), path=str(home))


def toolkit_directories(home: Path) -> list[Path]:
    """The directories of a toolkit that may contain libraries."""
    return [directory for pattern in _LIBRARY_DIRECTORIES for directory in _glob(home, pattern)]


def library_directories(host: Host, toolkits: tuple[Installed, ...]) -> list[Path]:
    """Every directory that may hold NVIDIA's libraries, whether or not a loader looks there."""
    homes = [Path(toolkit.path) for toolkit in toolkits]
    homes += [Path(host.environ[name]) for name in _VENDOR_HOMES if host.environ.get(name)]
    directories = list(host.library_path)
    for home in homes:
        directories += toolkit_directories(home)
    for pattern in _CUDNN_INSTALLER_DIRECTORIES:
        directories += _glob(_program_files(host), pattern)
    directories += host.wheel_folders
    directories += host.python.find("tensorrt_libs")
    directories += host.python.find("torch/lib")
    return distinct(directories)


def nvidia_products(host: Host, more_directories: Sequence[Path] = ()) -> dict[str, tuple[Installed, ...]]:
    """Find the copies of CUDA, cuDNN and TensorRT, under their keys in a machine file."""
    toolkits = cuda_toolkits(host)
    directories = [*more_directories, *library_directories(host, toolkits)]
    return {
        "cuda_toolkits": toolkits,
        "cudnn": products(host, directories, "cudnn"),
        "tensorrt": products(host, directories, "nvinfer"),
    }


def products(host: Host, folders: list[Path], stem: str) -> tuple[Installed, ...]:
    """Find each copy of cuDNN (`cudnn`) or TensorRT (`nvinfer`) by its main library."""
    libraries = []
    for directory in folders:
        for name, path in host.files(directory).items():
            known = identify(path.name) if stem in name else None
            if known and known.stem == stem and os.path.isfile(path):
                libraries.append(path)
    libraries.sort(key=lambda path: path.name.endswith(".so"))  # Prefer a name that has a version.
    found: dict[tuple[Path, str], Installed] = {}  # one for each directory and major
    for path in distinct(libraries):
        # Take the most precise of the versions.
        version = max(_versions(path, stem), key=lambda text: len(numbers(text)), default=None)
        major = (version or "").partition(".")[0]
        found.setdefault((path.parent, major), Installed(version=version, path=str(path)))
    return tuple(found.values())


def _versions(library: Path, stem: str) -> Iterator[str]:
    """The versions that a library's file name, header, wheel and DLL resources state.

    The file name decides the major, since a header may be stale.
    """
    known = identify(library.resolve().name)
    major = str(known.number) if known and known.number else None
    claims = [
        _search(rf"\.so\.({_VERSION})$", library.resolve().name),
        *(_header_version(parent / "include", stem) for parent in library.parents[1:3]),
        *(_search(rf"-({_VERSION})\.dist-info", path.name) for path in _wheel_records(library)),
        file_version(library) if major and library.suffix.lower() == ".dll" else None,
        major,
    ]
    for claim in filter(None, claims):
        if major in (None, claim.partition(".")[0]):
            yield dotted(numbers(claim)[:3])


def _wheel_records(library: Path) -> list[Path]:
    """The .dist-info directories of the NVIDIA wheel that installed a library."""
    if library.parent.name == "tensorrt_libs":
        return _glob(library.parent.parent, "tensorrt*_libs-*.dist-info")
    for parent in library.parents:
        if parent.name == "nvidia":
            return _glob(parent.parent, f"nvidia_{library.parent.parent.name}*.dist-info")
    return []


def _header_version(directory: Path, stem: str) -> str | None:
    names, _ = _HEADERS[stem]
    return header_version("".join(_text(directory / name) for name in names), stem)


def header_version(text: str, stem: str) -> str | None:
    """The version that a header of cuDNN (`cudnn`) or TensorRT (`nvinfer`) states."""
    _, macros = _HEADERS[stem]
    values = re.findall(rf"#\s*define\s+{macros}\s+([0-9]{{1,4}})\b", text)
    return ".".join(values[:3]) or None


def tool(host: Host, name: str, flag: str = "--version") -> Installed | None:
    """Find a program on PATH and ask it for its version."""
    program = host.which(name)
    if not program:
        return None
    version = _search(f"({_VERSION})", host.output(program, flag))
    return Installed(version=version, path=str(program))


def msvc_toolsets() -> tuple[Installed, ...]:
    """The installed MSVC toolsets, newest first, each with the directory of its Visual Studio."""
    return tuple(Installed(version=found.version, path=str(found.studio)) for found in installed_toolsets())


def _program_files(host: Host) -> Path:
    return Path(host.environ.get("PROGRAMFILES", "C:/Program Files"))


def _glob(directory: Path, pattern: str) -> list[Path]:
    """The matches in reverse order of name, or none if the directory cannot be read."""
    with suppress(OSError):
        return sorted(directory.glob(pattern), reverse=True)
    return []


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text("utf-8", "replace")
    return ""


def _search(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return found[1] if found else None
