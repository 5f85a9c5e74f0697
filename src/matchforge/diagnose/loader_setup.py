"""What a package's Python code does to help the loader, before its first binary is opened."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from matchforge.diagnose.host import Host
from matchforge.diagnose.package_rules import LoaderHints

# A build puts this module into its package. It searches these directories, below each sys.path entry.
LOADER = "_matchforge_runtime.py"
LOADER_DIRECTORIES = (
    "matchforge_runtime",
    "nvidia/*/lib",
    "nvidia/*/bin",
    "nvidia/*/bin/x86_64",
    "tensorrt_libs",
)


class LoaderSetup(NamedTuple):
    """The libraries that a package preloads, and the directories that it adds to the search."""

    preloaded: dict[str, Path]  # by name, in lower case
    added: tuple[Path, ...]  # given to os.add_dll_directory
    on_path: tuple[Path, ...]  # put in front of PATH


def loader_setup(host: Host, os: str, home: Path, habits: LoaderHints) -> LoaderSetup:
    """Work out the loader setup of the package in `home`, without running its code."""
    directories = [directory for pattern in habits.preloaded for directory in host.python.find(pattern)]
    preloaded = {name: path for directory in directories for name, path in host.files(directory).items()}
    found = list(_found_by_loader(host, os, home))
    if os != "windows":
        by_name = {path.name.lower(): path for path in found}
        return LoaderSetup(preloaded=by_name | preloaded, added=(), on_path=())
    found_in = tuple(dict.fromkeys(path.parent for path in found))
    added = (*found_in, *_added_directories(host, home, habits))
    return LoaderSetup(preloaded=preloaded, added=added, on_path=found_in)


def _found_by_loader(host: Host, os: str, home: Path) -> Iterator[Path]:
    """The file that the package's LOADER module would find for each library that it lists."""
    names = _listed_libraries(home)
    directories = []
    for entry in host.python.path:
        for pattern in LOADER_DIRECTORIES:
            directories += sorted(entry.glob(pattern))
    if os == "windows":
        toolkits = [value for name, value in sorted(host.environ.items()) if name.startswith("CUDA_PATH")]
        directories += [Path(toolkit, inner) for toolkit in toolkits for inner in ("bin", "bin/x64")]
        directories += [directory for directory in host.folders("PATH") if directory.is_absolute()]
    for name in names:
        yield from host.copies(name, directories)[:1]


def _listed_libraries(home: Path) -> list[str]:
    """The names on the `LIBRARIES` line of the package's LOADER module, if it has one."""
    loader = next(home.glob(LOADER), None) or next(home.glob(f"*/{LOADER}"), None)
    if not loader:
        return []
    line = re.search(r"^LIBRARIES\b.*", loader.read_text("utf-8", "replace"), re.MULTILINE)
    return re.findall(r"""['"]([^'"]+)['"]""", line[0]) if line else []


def _added_directories(host: Host, home: Path, hints: LoaderHints) -> Iterator[Path]:
    """The DLL directories that the package itself, delvewheel and conda's Python add."""
    nvcc = host.which("nvcc")
    variables = dict(host.environ)
    if nvcc:
        variables["nvcc"] = str(nvcc.parent)
    # Only the first template whose variables are all set applies.
    for template in hints.added:
        with suppress(KeyError):
            yield Path(template.format_map(variables))
            break
    yield from home.parent.glob(f"{home.name}*.libs")
    if (host.python.base_prefix / "conda-meta").is_dir():
        yield host.python.base_prefix / "Library" / "bin"
