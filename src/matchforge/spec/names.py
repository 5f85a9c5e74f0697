"""Finds targets, toolchains and pipelines by name. Light enough for commands that must be quick."""

from pathlib import Path
from typing import Literal

from matchforge.errors import BadInput, nearest
from matchforge.places import pipeline_folders
from matchforge.spec.document import Document, overlay, read_yaml

Kind = Literal["target", "toolchain", "pipeline", "executor"]
_PATTERNS = {
    "target": "targets/*/target.yaml",
    "toolchain": "toolchains/*.yaml",
    "pipeline": "*.yaml",
    "executor": "executors/*.yaml",
}


def spec_files(kind: Kind) -> dict[str, list[Path]]:
    """For each name, the team's own file, then the shipped one."""
    found: dict[str, list[Path]] = {}
    for folder in pipeline_folders():
        for path in folder.glob(_PATTERNS[kind]):
            if not path.name.startswith("."):  # an editor's lock file, or macOS's ._ copy
                found.setdefault(path.parent.name if kind == "target" else path.stem, []).append(path)
    return dict(sorted(found.items()))


def read_spec(kind: Kind, name: str) -> tuple[Document, tuple[Path, ...]]:
    """A spec laid over all that it `extends`, and their files, from the base to the spec itself."""
    available = spec_files(kind)
    layers: list[Document] = []
    wanted: object = name
    while wanted is not None:
        where = f"{layers[0].where(('extends',))}: " if layers else ""
        if not isinstance(wanted, str) or wanted not in available:
            raise BadInput(f"{where}There is no {kind} named '{wanted}'.", nearest(str(wanted), available))
        # A file may extend the shipped one of its own name.
        unread = [path for path in available[wanted] if all(path != layer.path for layer in layers)]
        if not unread:
            raise BadInput(f"{where}`extends: {wanted}` leads back to this file.", f"Extend another {kind}.")
        layers.insert(0, read_yaml(unread[0]))
        wanted = layers[0].data.get("extends") if isinstance(layers[0].data, dict) else None
    document = layers[0]
    for layer in layers[1:]:
        document = overlay(document, layer)
    return document, tuple(layer.path for layer in layers)
