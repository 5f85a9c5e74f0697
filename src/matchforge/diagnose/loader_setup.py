"""What a package's Python code does to help the loader, before its first binary is opened."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from matchforge.diagnose.host import Host
from matchforge.diagnose.package_rules import LoaderHints

# A build puts this module into its package. These are the places that it tries, on sys.path.
LOADER = "_matchforge_runtime.py"
LOADER_DIRECTORIES = ("matchforge_runtime", "nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/x86_64")


class LoaderSetup(NamedTuple):
    preloaded: dict[str, Path]  # by name, in lower case
    added: tuple[Path, ...]  # given to os.add_dll_directory
    on_path: tuple[Path, ...]  # put in front of PATH


def loader_setup(host: Host, os: str, home: Path, habits: LoaderHints) -> LoaderSetup:
    directories = [directory for pattern in habits.preloaded for directory in host.python.find(pattern)]
    preloaded = {name: path for directory in directories for name, path in host.files(directory).items()}
    found = list(_found_by_loader(host, os, home))
    if os != "windows":
        return LoaderSetup({path.name.lower(): path for path in found} | preloaded, (), ())
    own = tuple(dict.fromkeys(path.parent for path in found))
    return LoaderSetup(preloaded, (*own, *_added(host, home, habits)), own)


def _found_by_loader(host: Host, os: str, home: Path) -> Iterator[Path]:
    loader = next((path for pattern in (LOADER, f"*/{LOADER}") for path in home.glob(pattern)), None)
    listed = (
        re.search(r"^LIBRARIES\b.*", loader.read_text("utf-8", "replace"), re.MULTILINE) if loader else None
    )
    directories = [
        f for entry in host.python.path for place in LOADER_DIRECTORIES for f in sorted(entry.glob(place))
    ]
    if os == "windows":
        toolkits = [value for name, value in sorted(host.environ.items()) if name.startswith("CUDA_PATH")]
        directories += [Path(toolkit, inner) for toolkit in toolkits for inner in ("bin", "bin/x64")]
        directories += filter(Path.is_absolute, host.folders("PATH"))
    for name in re.findall(r"""['"]([^'"]+)['"]""", listed[0]) if listed else ():
        yield from host.copies(name, directories)[:1]


def _added(host: Host, home: Path, habits: LoaderHints) -> Iterator[Path]:
    """By the package itself, by delvewheel, and by conda's Python."""
    nvcc = host.which("nvcc")
    places = {**host.environ, **({"nvcc": str(nvcc.parent)} if nvcc else {})}
    for template in habits.added:
        with suppress(KeyError):
            yield Path(template.format_map(places))
            break
    yield from home.parent.glob(f"{home.name}*.libs")
    if (host.python.base_prefix / "conda-meta").is_dir():
        yield host.python.base_prefix / "Library" / "bin"
