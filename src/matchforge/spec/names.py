"""Finds targets, toolchains and pipelines by name. Light enough for commands that must be quick."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from matchforge.errors import UsageError, did_you_mean
from matchforge.paths import pipeline_directories
from matchforge.spec.document import Document, overlay, read_yaml

Kind = Literal["target", "toolchain", "pipeline", "executor"]
_PATTERNS = {
    "target": "targets/*/target.yaml",
    "toolchain": "toolchains/*.yaml",
    "pipeline": "*.yaml",
    "executor": "executors/*.yaml",
}

# A target's rules for `check`, `explain` and `doctor`. They change no binary, and are not in the build key.
COMPAT_FILE, EXPLAIN_FILE, DOCTOR_FILE = "compat.yaml", "explain.yaml", "doctor.yaml"
_DECIDED_BEFORE_OVERLAYS = ("extends", "overlays", "version", "features", "build_number", "needs")


def spec_files(kind: Kind) -> dict[str, list[Path]]:
    """For each name, the team's own file, then the shipped one."""
    found: dict[str, list[Path]] = {}
    for directory in pipeline_directories():
        for path in directory.glob(_PATTERNS[kind]):
            if not path.name.startswith("."):  # an editor's lock file, or macOS's ._ copy
                found.setdefault(path.parent.name if kind == "target" else path.stem, []).append(path)
    return dict(sorted(found.items()))


def target_rule_files(name: str) -> list[Path]:
    """Each target's file of this name, such as explain.yaml. A team's own come last."""
    directories = (spec.parent for specs in spec_files("target").values() for spec in reversed(specs))
    return [directory / name for directory in directories if (directory / name).is_file()]


def read_spec(kind: Kind, name: str) -> tuple[Document, tuple[Path, ...]]:
    """A spec laid over all that it `extends`, and their files, from the base to the spec itself."""
    layers = read_layers(kind, name)
    return compose(layers, ()), tuple(layer.document.path for layer in layers if not layer.overlay)


class Layer(NamedTuple):
    """One file of a spec. `overlay` is its key under a target's `overlays`, if it is one of those."""

    document: Document
    overlay: str = ""


def compose(layers: Sequence[Layer], active: Collection[str]) -> Document:
    """Lay the files over each other. Of an overlay that is not `active`, only the `sources` count."""
    document = layers[0].document
    for top, name in layers[1:]:
        if name and name not in active:
            sources = {key: value for key, value in top.data.items() if key == "sources"}
            top = Document(top.path, sources, top.places)
        document = overlay(_without_replaced_defines(document, top), top)
    return document


def _without_replaced_defines(base: Document, top: Document) -> Document:
    """A step's `defines` belong to its command, so a file that replaces the command starts without them."""
    try:
        steps = dict(base.data["steps"])
        for name, step in top.data["steps"].items():
            if name in steps and isinstance(step, dict) and step.get("run", [""])[:1] == [None]:
                steps[name] = {key: value for key, value in steps[name].items() if key != "defines"}
    except (AttributeError, KeyError, TypeError, ValueError):  # No steps, or a mistake that the model names.
        return base
    return Document(base.path, base.data | {"steps": steps}, base.places)


def read_layers(kind: Kind, name: str) -> list[Layer]:
    """From the base to the spec itself. A target's overlays follow the file that first names them."""
    layers: list[Layer] = []
    for document in _read_chain(kind, name):
        layers.append(Layer(document))
        overlays = (
            document.data.get("overlays") if kind == "target" and isinstance(document.data, dict) else None
        )
        for file in overlays if isinstance(overlays, dict) else ():
            if all(layer.overlay != file for layer in layers):
                layers.append(Layer(_read_overlay(document.path.parent / file), file))
    return layers


def _read_overlay(path: Path) -> Document:
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise UsageError(f"{path}:1: expected `key: value` lines.", "Write it as a part of target.yaml.")
    for key in _DECIDED_BEFORE_OVERLAYS:
        if key in document.data:
            raise UsageError(
                f"{document.where((key,))}: an overlay cannot set `{key}`.", "Move it to target.yaml."
            )
    return document


def _read_chain(kind: Kind, name: str) -> list[Document]:
    available = spec_files(kind)
    layers: list[Document] = []
    wanted: object = name
    while wanted is not None:
        where = f"{layers[0].where(('extends',))}: " if layers else ""
        if not isinstance(wanted, str) or wanted not in available:
            raise UsageError(
                f"{where}There is no {kind} named '{wanted}'.", did_you_mean(str(wanted), available)
            )
        # A file may extend the shipped one of its own name.
        unread = [path for path in available[wanted] if all(path != layer.path for layer in layers)]
        if not unread:
            raise UsageError(
                f"{where}`extends: {wanted}` leads back to this file.", f"Extend another {kind}."
            )
        layers.insert(0, read_yaml(unread[0]))
        wanted = layers[0].data.get("extends") if isinstance(layers[0].data, dict) else None
    return layers
