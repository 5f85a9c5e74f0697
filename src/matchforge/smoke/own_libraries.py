"""Finds this machine's own CUDA, cuDNN and TensorRT, and puts them where a wheel's loader looks.

The loader then finds them with no variable set, as it does downloaded ones.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from matchforge.audit.libraries import identify
from matchforge.diagnose import inventory
from matchforge.diagnose.host import Host
from matchforge.files import atomic_path
from matchforge.machine.interpreter import Interpreter
from matchforge.paths import HOST_OS
from matchforge.smoke.search_shim import add_shims
from matchforge.spec.machine import Machine
from matchforge.spec.manifest import Manifest, ToolchainFacts
from matchforge.spec.report import RuntimeLibrary
from matchforge.versions import Product, Version, can_load

# What CUDA's other libraries and cuDNN load in turn.
_CUDA_DEPENDENCIES = ("cublaslt", "nvjitlink", "nvrtc", "nvrtc-builtins")


def by_product(libraries: Iterable[RuntimeLibrary]) -> dict[Product, list[RuntimeLibrary]]:
    """Group NVIDIA's libraries by product, and leave out all others."""
    groups: dict[Product, list[RuntimeLibrary]] = defaultdict(list)
    for library in libraries:
        known = identify(library.library)
        if known:
            groups[known.product].append(library)
    return dict(groups)


def left_to_machine(runtime: Iterable[RuntimeLibrary], toolchain: ToolchainFacts) -> list[RuntimeLibrary]:
    """The libraries of a TensorRT that was given as a directory. Nothing can download those."""
    tensorrt = by_product(runtime).get("tensorrt", [])
    return [library for library in tensorrt if library.supplier == "os" and toolchain.locked]


def tensorrt_is_missing(manifest: Manifest) -> tuple[str, str]:
    """The cause and the fix, for a machine that lacks what `left_to_machine` names."""
    return (
        f"It needs TensorRT {Version(manifest.toolchain.tensorrt or '').series} to be installed.",
        "Unpack NVIDIA's archive, and set TENSORRT_ROOT to that directory.",
    )


def find_own(
    manifest: Manifest, libraries: Iterable[RuntimeLibrary], python: Interpreter, more: Sequence[Path] = ()
) -> dict[Product, list[Path]]:
    """Return the files of each product that this machine has whole, in a version that the build can use.

    `more` has further directories to look in.
    """
    wanted = by_product(libraries)
    if not wanted:
        return {}
    host = Host(HOST_OS, os.environ, python)
    machine = Machine(os=HOST_OS).model_copy(update=inventory.nvidia_products(host, more))
    found = {}
    for product, needed in wanted.items():
        built_with = getattr(manifest.toolchain, product) or ""
        for copy in machine.installed(product):
            path = Path(copy.path)
            directories = inventory.toolkit_directories(path) if product == "cuda" else [path.parent]
            is_whole = all(host.copies(library.library, directories) for library in needed)
            if is_whole and can_load(product, built_with, copy.version or ""):
                found[product] = _files_to_link(host, directories, product, needed)
                break
    return found


def _files_to_link(
    host: Host, directories: list[Path], product: Product, needed: list[RuntimeLibrary]
) -> list[Path]:
    """All of cuDNN or TensorRT, as they open their own parts by name. Of CUDA, only what is needed."""
    cuda_stems = {known.stem for known in (identify(library.library) for library in needed) if known}
    cuda_stems.update(_CUDA_DEPENDENCIES)
    files: dict[str, Path] = {}
    for directory in directories:
        for name, path in host.files(directory).items():
            known = identify(name)
            if not known or known.product != product or not path.is_file():
                continue
            if product != "cuda" or known.stem in cuda_stems:
                files.setdefault(name, path)
    return list(files.values())


def link_own(files: Iterable[Path], dest: Path) -> None:
    """Link the files into `dest`. On Windows, where a link takes an administrator, copy them."""
    for file in files:
        if file.parent == dest:  # An earlier install put it there.
            continue
        with atomic_path(dest / file.name) as draft:
            if HOST_OS == "windows":
                shutil.copyfile(file, draft)
            else:
                draft.symlink_to(file.absolute())
    add_shims(dest)
