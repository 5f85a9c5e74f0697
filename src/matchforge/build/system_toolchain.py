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

_LIBRARIES = {"cudnn": "cudnn", "tensorrt": "nvinfer"}  # the name of each product's main library


def open_toolchain(name: str) -> Loaded[Toolchain]:
    """Load a toolchain, and fill it in from this machine if it says `detect`."""
    loaded = load_toolchain(name)
    return replace(loaded, spec=_detected(loaded.spec)) if loaded.spec.detect else loaded


def usable_toolchain(name: str) -> Loaded[Toolchain]:
    """Open a toolchain for use by hand, and warn of conflicts among detected versions.

    They are not errors, as the user's command may never start the compiler.
    """
    loaded = open_toolchain(name)
    if loaded.spec.detect:
        for conflict in check(Combination.of_toolchain(loaded.spec)).conflicts:
            logger.warning(f"{conflict.reason} {conflict.fix}")
    return loaded


def _detected(spec: Toolchain) -> Toolchain:
    """The spec with the versions and locations of what this machine has installed."""
    if HOST_OS not in ("linux", "windows"):
        raise PrerequisiteError(f"matchforge cannot build on {HOST_OS}.", "Use Linux or Windows.")
    host = Host(HOST_OS, os.environ, Interpreter.of(None))
    compiler = "msvc" if HOST_OS == "windows" else "gcc"
    found: dict[str, Installed] = {}
    _choose(found, spec, "cuda", filter(_has_headers, inventory.cuda_toolkits(host)))
    _choose(found, spec, compiler, _compilers(host))
    if "cuda" in found:
        directories = inventory.library_directories(host, (found["cuda"],))
        # Nothing can be linked against a wheel's copy.
        directories = [directory for directory in directories if directory not in host.wheel_folders]
        for name, stem in _LIBRARIES.items():
            _choose(found, spec, name, inventory.products(host, directories, stem))
    facts: dict[str, Any] = {name: item.version for name, item in found.items()}
    ninja = inventory.tool(host, "ninja") or found.get("msvc")  # Visual Studio brings its own.
    if ninja:
        found["ninja"] = ninja
    components = {}
    for name, component in spec.components.items():
        if name in found:
            components[name] = _located_at(name, component, Path(found[name].path))
        elif component.installed or component.conda or component.files or component.redist:
            components[name] = component
    python = "{}.{}".format(*sys.version_info)
    facts |= {"os": HOST_OS, "compiler": compiler, "pythons": (python,), "extra_pythons": ()}
    return spec.model_copy(update={**facts, "components": components})


def _has_headers(toolkit: Installed) -> bool:
    """Whether this is a real toolkit, and not a lone script named nvcc or what an uninstaller left."""
    patterns = ("include/cuda_runtime.h", "targets/*/include/cuda_runtime.h")
    return any(any(Path(toolkit.path).glob(pattern)) for pattern in patterns)


def _compilers(host: Host) -> list[Installed]:
    if host.os == "windows":
        return list(inventory.msvc_toolsets())
    gcc = inventory.tool(host, "gcc", "-dumpfullversion")
    return [gcc] if gcc else []


def _choose(found: dict[str, Installed], spec: Toolchain, key: str, copies: Iterable[Installed]) -> None:
    """Set `found[key]` to the first copy that is compatible with those chosen so far.

    If none is, take the first, so that the compatibility check can say what is wrong.
    """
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
        found[key] = next((copy for copy in known if suits(copy)), known[0])


def _located_at(name: str, component: Component, path: Path) -> Component:
    """The component, pointed at its installed copy.

    `path` is the toolkit or Visual Studio, a program, or the main library of cuDNN or TensorRT.
    """
    if name not in _LIBRARIES:
        directory = path.parent if path.is_file() else path.absolute()
        return component.model_copy(update={"installed": str(directory)})
    home = _library_home(path)
    libraries = (path.parent.relative_to(home).as_posix(),)
    return component.model_copy(update={"installed": str(home), "libraries": libraries})


def _library_home(library: Path) -> Path:
    """The nearest directory above a library that has `include`; failing that, the library's own."""
    for directory in library.parents[:3]:
        if (directory / "include").is_dir():
            return directory
    return library.parent
