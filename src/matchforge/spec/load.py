"""A named target or toolchain, validated, with the files that it came from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from matchforge.errors import UsageError
from matchforge.paths import package_data, pipeline_directories
from matchforge.source_tree import fingerprint, hash_fingerprints, list_tree
from matchforge.spec.document import Document, KeyPath
from matchforge.spec.lock import Group, Lock
from matchforge.spec.model import validate
from matchforge.spec.names import (
    COMPAT_FILE,
    DOCTOR_FILE,
    EXPLAIN_FILE,
    Kind,
    Layer,
    compose,
    read_layers,
    read_spec,
)
from matchforge.spec.target import Target
from matchforge.spec.template import ExpressionError
from matchforge.spec.toolchain import Toolchain

S = TypeVar("S", Target, Toolchain)
_NOT_FOR_STEPS = ("target.yaml", "target.lock.json", ".gitattributes", COMPAT_FILE, EXPLAIN_FILE, DOCTOR_FILE)


@dataclass(frozen=True, eq=False)
class Loaded(Generic[S]):
    kind: Kind
    name: str
    spec: S
    document: Document
    paths: tuple[Path, ...]  # from the base that it extends to its own file
    layers: tuple[Layer, ...] = ()  # those files, with a target's overlays
    _with_overlays: dict[tuple[str, ...], S] = field(default_factory=dict, repr=False)

    def with_overlays(self, active: tuple[str, ...]) -> S:
        """The spec as it is for a build to which these overlays apply."""
        if active and active not in self._with_overlays:
            self._with_overlays[active] = validate(type(self.spec), compose(self.layers, active))
        return self._with_overlays.get(active, self.spec)

    @property
    def lock_path(self) -> Path:
        """Beside the spec; but for a spec inside the installed package, in the team's own directory."""
        beside = self.paths[-1].with_suffix(".lock.json")
        if package_data("pipelines").parent.name == "data" and beside.is_relative_to(
            package_data("pipelines")
        ):
            return pipeline_directories()[0] / beside.relative_to(package_data("pipelines"))
        return beside

    @cached_property
    def locks(self) -> tuple[Lock, ...]:
        """Its own lock, then those of what it extends, whose groups serve wherever it changes nothing."""
        paths = dict.fromkeys(
            [self.lock_path, *(path.with_suffix(".lock.json") for path in reversed(self.paths))]
        )
        return tuple(Lock.read(path) if path.is_file() else Lock() for path in paths)

    def group(self, spec: str) -> Group | None:
        """The locked inputs of the part with this digest."""
        return next(
            (group for lock in self.locks for group in lock.groups.values() if group.spec == spec), None
        )

    @cached_property
    def recipe_files(self) -> dict[str, Path]:
        """A target's patches, scripts and other files; its own win over those that it extends."""
        files = {}
        for path in self.paths:
            for name, (kind, file) in list_tree(path.parent, keep_links=False).items():
                if kind == "file" and name not in _NOT_FOR_STEPS:
                    files[name] = file
        return files

    @cached_property
    def recipe_fingerprints(self) -> dict[str, str]:
        return {name: fingerprint("file", file) for name, file in self.recipe_files.items()}

    @cached_property
    def recipe_digest(self) -> str:
        return hash_fingerprints(self.recipe_fingerprints, for_windows=False)


def load_target(name: str) -> Loaded[Target]:
    """The target of this name, the team's own before a shipped one."""
    layers = read_layers("target", name)
    document = compose(layers, ())
    paths = tuple(layer.document.path for layer in layers if not layer.overlay)
    return Loaded("target", name, validate(Target, document), document, paths, tuple(layers))


def load_toolchain(name: str) -> Loaded[Toolchain]:
    document, paths = read_spec("toolchain", name)
    return Loaded("toolchain", name, validate(Toolchain, document), document, paths)


def load_executor(name: str) -> Loaded[Toolchain]:
    """The programs that an executor needs for itself, which are described and locked as a toolchain is."""
    document, paths = read_spec("executor", name)
    return Loaded("executor", name, validate(Toolchain, document), document, paths)


@contextmanager
def locating_errors(*specs: Loaded[Any]) -> Iterator[None]:
    """Add the file, line and key to the error of an expression that fails inside the block."""
    try:
        yield
    except ExpressionError as fault:
        for loaded in specs:
            for document in (loaded.document, *(layer.document for layer in loaded.layers)):
                if keys := _find(document.data, fault.text, ()):
                    where = f"{document.where(keys)}: {'.'.join(map(str, keys))}"
                    raise UsageError(f"{where}: {fault.cause}", fault.fix) from None
        raise


def _find(data: Any, text: str, keys: KeyPath) -> KeyPath:
    if not isinstance(data, dict | list):
        return keys if data == text else ()
    children = data.items() if isinstance(data, dict) else enumerate(data)
    return next((found for key, value in children if (found := _find(value, text, (*keys, key)))), ())
