"""A source or a TensorRT that the user gives as a path, in place of the locked one."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from matchforge.archives.read import members
from matchforge.build.config import LocalInput
from matchforge.diagnose.inventory import header_version
from matchforge.errors import UsageError
from matchforge.files import hash_file
from matchforge.paths import user_path
from matchforge.source_tree import hash_tree
from matchforge.spec.load import Loaded
from matchforge.spec.lock import DIRECTORY_SUFFIX, Input
from matchforge.spec.toolchain import Toolchain

_VERSION_HEADER = "include/NvInferVersion.h"


def local_input(name: str, text: str, *, for_windows: bool) -> LocalInput:
    """Hash a directory or archive that the user gave, and describe it as an input."""
    path = user_path(text)
    if path.is_dir():
        sha256 = hash_tree(path, for_windows=for_windows)
        file = f"{name}{DIRECTORY_SUFFIX}"
    elif path.is_file():
        sha256 = hash_file(path)
        file = path.name
    else:
        raise UsageError(f"There is no directory or archive {path}.", "Check the path.")
    entry = Input(name=name, supplied="given by the user", file=file, sha256=sha256, pin="supplied")
    return LocalInput(entry, path)


def is_tensorrt_path(text: str) -> bool:
    """Whether a value of --tensorrt is a path. One that does not exist is a version if it looks like one."""
    looks_like_version = text.lstrip("vV").replace(".", "").removesuffix("x").isdigit()
    return bool(text) and (os.path.exists(user_path(text)) or not looks_like_version)


def tensorrt_version(path: Path) -> str:
    """Read the version of the TensorRT in a directory or an archive."""
    if not path.exists():
        raise UsageError(f"There is no directory or archive {path}.", "Check the path.")
    version = header_version(_version_header(path).decode("utf-8", "replace"), "nvinfer")
    if not version:
        raise UsageError(
            f"{path} is not a TensorRT: it has no {_VERSION_HEADER} that states a version.",
            "Give NVIDIA's archive, or the directory in it that holds include/ and lib/.",
        )
    return version


def _version_header(path: Path) -> bytes:
    if path.is_dir():
        header = path / _VERSION_HEADER
        return header.read_bytes() if header.is_file() else b""
    with members(path) as found:
        for member in found:
            name = PurePosixPath(member.name)
            # An archive may have one directory around its contents.
            if member.chunks and name.match(_VERSION_HEADER) and len(name.parts) <= 3:
                return b"".join(member.chunks())
    return b""


def with_own_tensorrt(
    toolchain: Loaded[Toolchain], version: str, installed: str | None = None
) -> Loaded[Toolchain]:
    """The toolchain with another TensorRT version, for which it downloads nothing."""
    component = toolchain.spec.components.get("tensorrt")
    if not component:
        return toolchain
    no_inputs = {"conda": (), "files": (), "redist": None, "wheel": None, "installed": installed}
    components = {**toolchain.spec.components, "tensorrt": component.model_copy(update=no_inputs)}
    spec = toolchain.spec.model_copy(update={"tensorrt": version, "components": components})
    return replace(toolchain, spec=spec)
