"""Fills in a toolchain that says `detect` from what this machine has installed."""

import logging
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from matchforge.compat.check import check
from matchforge.compat.combination import Combination
from matchforge.diagnose import inventory
from matchforge.diagnose.host import Host
from matchforge.errors import PrerequisiteError
from matchforge.machine.interpreter import Interpreter
from matchforge.paths import HOST_OS
from matchforge.spec.load import Loaded, load_toolchain
from matchforge.spec.machine import Installed
from matchforge.spec.toolchain import Component, Toolchain
from matchforge.toolchain.msvc import is_release

logger = logging.getLogger(__name__)

_LIBRARIES = {"cudnn": "cudnn", "tensorrt": "nvinfer"}


def open_toolchain(name: str) -> Loaded[Toolchain]:
    loaded = load_toolchain(name)
    return replace(loaded, spec=_detected(loaded.spec)) if loaded.spec.detect else loaded


def usable_toolchain(name: str) -> Loaded[Toolchain]:
    """For use by hand, where a clash is a warning: the command may never start the compiler."""
    loaded = open_toolchain(name)
    if loaded.spec.detect:
        for conflict in check(Combination.of_toolchain(loaded.spec)).conflicts:
            logger.warning(f"{conflict.reason} {conflict.fix}")
    return loaded


def _detected(spec: Toolchain) -> Toolchain:
    if HOST_OS not in ("linux", "windows"):
        raise PrerequisiteError(f"matchforge cannot build on {HOST_OS}.", "Use Linux or Windows.")
    host = Host(HOST_OS, os.environ, Interpreter.of(None))
    compiler = "msvc" if HOST_OS == "windows" else "gcc"
    found: dict[str, Installed] = {}
    _choose(found, spec, "cuda", filter(_is_whole, inventory.cuda_toolkits(host)))
    _choose(found, spec, compiler, _compilers(host))
    if "cuda" in found:
        directories = inventory.library_directories(host, (found["cuda"],))
        # Nothing can be linked against a wheel's copy.
        directories = [directory for directory in directories if directory not in host.wheel_folders]
        for name, stem in _LIBRARIES.items():
            _choose(found, spec, name, inventory.products(host, directories, stem))
    facts: dict[str, Any] = {name: item.version for name, item in found.items()}
    if ninja := inventory.tool(host, "ninja") or found.get("msvc"):  # Visual Studio brings its own.
        found["ninja"] = ninja
    components = {
        name: _placed(name, component, Path(found[name].path)) if name in found else component
        for name, component in spec.components.items()
        if name in found or component.installed or component.conda or component.files or component.redist
    }
    facts |= {"os": HOST_OS, "compiler": compiler, "pythons": ("{}.{}".format(*sys.version_info),)}
    return spec.model_copy(update={**facts, "components": components})


def _is_whole(toolkit: Installed) -> bool:
    """Not a directory that only holds a script named nvcc, nor what an uninstaller left."""
    patterns = ("include/cuda_runtime.h", "targets/*/include/cuda_runtime.h")
    return any(any(Path(toolkit.path).glob(pattern)) for pattern in patterns)


def _compilers(host: Host) -> list[Installed]:
    if host.os == "windows":
        return list(inventory.msvc_toolsets())
    return list(filter(None, [inventory.tool(host, "gcc", "-dumpfullversion")]))


def _choose(found: dict[str, Installed], spec: Toolchain, key: str, copies: Iterable[Installed]) -> None:
    """The first copy that suits those chosen so far; else the first, so that the check can say why not."""
    wanted = getattr(spec, key)
    known = [copy for copy in copies if copy.version and (not wanted or is_release(copy.version, wanted))]
    if wanted and not known:
        raise PrerequisiteError(
            f"The toolchain asks for {key} {wanted}, and this machine has none.",
            "`matchforge doctor` lists what it has.",
        )

    def suits(copy: Installed) -> bool:
        versions: dict[str, Any] = {name: item.version for name, item in {**found, key: copy}.items()}
        conflicts = check(Combination(os=HOST_OS, **versions)).conflicts
        return not any(conflict.level == "refuse" and key in conflict.keys for conflict in conflicts)

    if known:
        found[key] = next(filter(suits, known), known[0])


def _placed(name: str, component: Component, path: Path) -> Component:
    """`path` is the toolkit or Visual Studio, a program, or the main library of cuDNN or TensorRT."""
    if name not in _LIBRARIES:
        return component.model_copy(
            update={"installed": str(path.parent if path.is_file() else path.absolute())}
        )
    home = next(
        (directory for directory in path.parents[:3] if (directory / "include").is_dir()), path.parent
    )
    libraries = (path.parent.relative_to(home).as_posix(),)
    return component.model_copy(update={"installed": str(home), "libraries": libraries})
