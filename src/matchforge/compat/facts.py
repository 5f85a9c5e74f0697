"""The rule files: those in `data/`, and each target's own. Every scalar is read as text, so that 12.10 stays 12.10."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from matchforge.errors import UsageError
from matchforge.paths import package_data, pipeline_directories
from matchforge.spec.document import read_yaml
from matchforge.spec.names import COMPAT_FILE, read_spec, spec_files
from matchforge.versions import Span, numbers, spans

DATA = Path(__file__).parent / "data"
_NOT_TARGETS = ("tensorflow",)  # Nothing builds these, and `check` knows their packages.


class ProductFacts(NamedTuple):
    """Something with versions: CUDA, a compiler, a target."""

    label: str
    releases: dict[str, Span]
    known: tuple[Span, ...]
    hint: str

    @classmethod
    def read(cls, entry: dict[str, str]) -> "ProductFacts":
        names = [name for word in entry.get("releases", "").split() for name in _expand(word)]
        releases = {name: Span.of(numbers(name)) for name in names}
        known = spans(entry["known"]) if "known" in entry else tuple(releases.values())
        return cls(entry["label"], releases, known, entry.get("hint", ""))


def _expand(word: str) -> list[str]:
    """`11.0-2` is 11.0, 11.1 and 11.2."""
    first, _, last = word.partition("-")
    stem, dot, start = first.rpartition(".")
    return [f"{stem}{dot}{number}" for number in range(int(start), int(last or start) + 1)]


@cache
def facts(name: str) -> dict[str, Any]:
    """A rule file: `cuda` or `libraries` from `data/`, or what `target_file` gave."""
    if not name.startswith("targets/"):
        return _read(DATA / f"{name}.yaml")
    target = name.removeprefix("targets/").partition(" in ")[0]
    if target not in spec_files("target"):
        return _read(DATA / f"{target}.yaml")
    # Its own rules lie over those of the targets that it extends.
    merged: dict[str, Any] = {"things": {"target": {"label": target}}, "rules": {}}
    for spec in read_spec("target", target)[1]:
        if (path := spec.with_name(COMPAT_FILE)).is_file():
            own = _read(path) if path.is_relative_to(package_data("pipelines")) else _read_checked(path)
            things = {"target": merged["things"]["target"] | own.get("things", {}).get("target", {})}
            merged |= own | {"things": things, "rules": merged["rules"] | own.get("rules", {})}
    return merged


def _read(path: Path) -> dict[str, Any]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    data: dict[str, Any] = _plain(yaml.compose(path.read_bytes(), loader))
    return data


def _read_checked(path: Path) -> dict[str, Any]:
    """A team's own file, whose mistakes need a message."""
    from matchforge.spec.model import validate
    from matchforge.spec.target_rules import CompatFile

    document = read_yaml(path)
    if document.data is None:
        return {}
    validate(CompatFile, document)
    return dict(document.data)


def _plain(node: Any) -> Any:
    """Our own files need none of the guards and line numbers of `read_yaml`, and `check` must start fast."""
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item) for item in node.value]
    mapping = {key.value: _plain(value) for key, value in node.value}
    return mapping.pop("<<", {}) | mapping


def target_file(name: str) -> str | None:
    """What `facts` takes for a target's rules. `name` is the target's, or one that it lists under `also`."""
    return _target_file(name, pipeline_directories()[0])


@cache
def _target_file(name: str, own_pipelines: Path) -> str | None:
    targets = spec_files("target")
    if name in targets and not targets[name][0].is_relative_to(package_data("pipelines")):
        return f"targets/{name} in {own_pipelines}"  # The caches must not mix up two teams' targets.
    plain = name.lower().replace("_", "-")
    if plain in (*targets, *_NOT_TARGETS):
        return f"targets/{plain}"
    for other in (*_NOT_TARGETS, *targets):
        with suppress(UsageError):  # One broken target must not hide the others.
            if plain in facts(file := _target_file(other, own_pipelines) or "").get("also", ()):
                return file
    return None


@cache
def product_facts(key: str, target: str | None = None) -> ProductFacts:
    file = target if key == "target" and target else "cuda" if key in facts("cuda")["things"] else "libraries"
    return ProductFacts.read(facts(file)["things"][key])
