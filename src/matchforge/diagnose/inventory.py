"""Finds what is installed: CUDA toolkits, cuDNN, TensorRT and tools. It only reads."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from matchforge.audit.libraries import identify
from matchforge.audit.pe import file_version
from matchforge.diagnose.host import Host, distinct
from matchforge.spec.machine import Installed
from matchforge.toolchain.msvc import installed_toolsets
from matchforge.versions import dotted, numbers, parse_cuda

HOME_VARIABLES = ("CUDA_PATH", "CUDA_HOME")

_LIBRARY_FOLDERS = ("bin", "bin/x64", "lib64", "lib", "targets/*/lib", "extras/CUPTI/lib*")
_VENDOR_HOMES = ("CUDNN_HOME", "CUDNN_PATH", "TENSORRT_HOME", "TENSORRT_ROOT", "CONDA_PREFIX")
_HEADERS = {
    "cudnn": (("cudnn_version.h", "cudnn.h"), "CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)"),
    "nvinfer": (("NvInferVersion.h",), "(?:NV_TENSORRT|TRT)_(?:MAJOR|MINOR|PATCH)(?:_ENTERPRISE)?"),
}
_VERSION = r"[0-9]{1,4}(?:\.[0-9]{1,6})+"


def nvcc_home(host: Host) -> Path | None:
    nvcc = host.which("nvcc")
    return nvcc.resolve().parent.parent if nvcc else None


def cuda_toolkits(host: Host) -> tuple[Installed, ...]:
    """The one that builds would use comes first."""
    named = [*HOME_VARIABLES, *sorted(name for name in host.environ if name.startswith("CUDA_PATH_V"))]
    homes = [nvcc_home(host), *(Path(host.environ[name]) for name in named if host.environ.get(name))]
    if host.os == "windows":
        homes += _glob(_program_files(host), "NVIDIA GPU Computing Toolkit/CUDA/v*")
    else:
        homes += [*_glob(Path("/usr/local"), "cuda*"), *_glob(Path("/opt"), "cuda*")]
    found = (toolkit_at(host, home) for home in distinct(filter(None, homes)))
    return tuple(filter(None, found))


def toolkit_at(host: Host, home: Path) -> Installed | None:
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
    return [directory for pattern in _LIBRARY_FOLDERS for directory in _glob(home, pattern)]


def library_directories(host: Host, toolkits: tuple[Installed, ...]) -> list[Path]:
    """Every directory that may hold NVIDIA's libraries, whether or not a loader looks there."""
    homes = [Path(toolkit.path) for toolkit in toolkits]
    homes += [Path(host.environ[name]) for name in _VENDOR_HOMES if host.environ.get(name)]
    installer = [f"NVIDIA/CUDNN/v*/bin{below}" for below in ("", "/*", "/*/x64")]
    return distinct(
        [
            *host.library_path,
            *(directory for home in homes for directory in toolkit_directories(home)),
            *(directory for pattern in installer for directory in _glob(_program_files(host), pattern)),
            *host.wheel_folders,
            *host.python.find("tensorrt_libs"),
            *host.python.find("torch/lib"),
        ]
    )


def products(host: Host, folders: list[Path], stem: str) -> tuple[Installed, ...]:
    """Each copy of cuDNN (`cudnn`) or TensorRT (`nvinfer`), by its main library."""
    files = [path for directory in folders for name, path in host.files(directory).items() if stem in name]
    main = [path for path in files if (known := identify(path.name)) and known.stem == stem]
    found: dict[tuple[Path, str], Installed] = {}
    for path in distinct(sorted(filter(os.path.isfile, main), key=lambda path: path.name.endswith(".so"))):
        version = max(_versions(path, stem), key=lambda text: len(numbers(text)), default=None)
        found.setdefault(
            (path.parent, (version or "").partition(".")[0]), Installed(version=version, path=str(path))
        )
    return tuple(found.values())


def _versions(library: Path, stem: str) -> Iterator[str]:
    """What its name, resources, header and wheel say. The name decides the major: a header may be stale."""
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
    site = next((parent.parent for parent in library.parents if parent.name == "nvidia"), None)
    return _glob(site, f"nvidia_{library.parent.parent.name}*.dist-info") if site else []


def _header_version(directory: Path, stem: str) -> str | None:
    names, macros = _HEADERS[stem]
    text = "".join(_text(directory / name) for name in names)
    return ".".join(re.findall(rf"#\s*define\s+{macros}\s+([0-9]{{1,4}})\b", text)[:3]) or None


def tool(host: Host, name: str, flag: str = "--version") -> Installed | None:
    program = host.which(name)
    return (
        Installed(version=_search(f"({_VERSION})", host.output(program, flag)), path=str(program))
        if program
        else None
    )


def msvc_toolsets() -> tuple[Installed, ...]:
    """Newest first, each with the directory of its Visual Studio."""
    return tuple(Installed(version=found.version, path=str(found.studio)) for found in installed_toolsets())


def _program_files(host: Host) -> Path:
    return Path(host.environ.get("PROGRAMFILES", "C:/Program Files"))


def _glob(directory: Path, pattern: str) -> list[Path]:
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
