"""Load the rule files: those in `data/`, and each target's own.

Every scalar is read as a string, so that 12.10 stays 12.10.
"""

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
_NOT_TARGETS = ("tensorflow",)  # These cannot be built, but `check` has rules for their packages.


class ProductFacts(NamedTuple):
    """What the rules know about one product, such as CUDA, a compiler or a target."""

    label: str  # its name in messages
    releases: dict[str, Span]
    known: tuple[Span, ...]  # the versions that the rules cover
    hint: str  # advice for a version that they do not cover

    @classmethod
    def read(cls, entry: dict[str, str]) -> "ProductFacts":
        """Parse one entry under a rule file's `products`."""
        releases = {}
        for word in entry.get("releases", "").split():
            for name in _expand(word):
                releases[name] = Span.of(numbers(name))
        known = spans(entry["known"]) if "known" in entry else tuple(releases.values())
        return cls(entry["label"], releases, known, entry.get("hint", ""))


def _expand(word: str) -> list[str]:
    """Expand a run of releases: `11.0-2` is 11.0, 11.1 and 11.2."""
    first, _, last = word.partition("-")
    stem, dot, start = first.rpartition(".")
    return [f"{stem}{dot}{number}" for number in range(int(start), int(last or start) + 1)]


@cache
def facts(name: str) -> dict[str, Any]:
    """Load a rule file. `name` is `cuda`, `libraries`, or a result of `target_file`."""
    if not name.startswith("targets/"):
        return _read_shipped(DATA / f"{name}.yaml")
    target = name.removeprefix("targets/").partition(" in ")[0]
    if target not in spec_files("target"):
        return _read_shipped(DATA / f"{target}.yaml")
    return _target_facts(target)


def target_facts(name: str) -> dict[str, Any]:
    """The contents of a target's compat.yaml; nothing for an unknown target."""
    file = target_file(name)
    return facts(file) if file else {}


def _target_facts(target: str) -> dict[str, Any]:
    """Merge a target's compat.yaml over those of the targets that it extends."""
    merged: dict[str, Any] = {"products": {"target": {"label": target}}, "rules": {}}
    _, spec_paths = read_spec("target", target)
    for spec_path in spec_paths:
        path = spec_path.with_name(COMPAT_FILE)
        if not path.is_file():
            continue
        shipped = path.is_relative_to(package_data("pipelines"))
        own = _read_shipped(path) if shipped else _read_validated(path)
        product = merged["products"]["target"] | own.get("products", {}).get("target", {})
        rules = merged["rules"] | own.get("rules", {})
        merged |= own | {"products": {"target": product}, "rules": rules}
    return merged


def _read_shipped(path: Path) -> dict[str, Any]:
    """Read a shipped rule file. It skips the checks of `read_yaml`, because `check` must start fast."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    data: dict[str, Any] = _to_data(yaml.compose(path.read_bytes(), loader))
    return data


def _read_validated(path: Path) -> dict[str, Any]:
    """Read and validate a team's own rule file, so that a mistake gets a clear message."""
    from matchforge.spec.model import validate
    from matchforge.spec.target_rules import CompatFile

    document = read_yaml(path)
    if document.data is None:
        return {}
    validate(CompatFile, document)
    return dict(document.data)


def _to_data(node: Any) -> Any:
    """Turn a YAML node into strings, lists and dicts."""
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_to_data(item) for item in node.value]
    mapping = {key.value: _to_data(value) for key, value in node.value}
    return mapping.pop("<<", {}) | mapping


def target_file(name: str) -> str | None:
    """The name under which `facts` loads a target's rules, or None for an unknown target.

    `name` is the target's own name, or one that it lists under `also`.
    """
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
            file = _target_file(other, own_pipelines) or ""
            if plain in facts(file).get("also", ()):
                return file
    return None


@cache
def product_facts(key: str, target: str | None = None) -> ProductFacts:
    """Look up a product by its key in the rules. For the key `target`, `target` names the rule file."""
    if key == "target" and target:
        file = target
    elif key in facts("cuda")["products"]:
        file = "cuda"
    else:
        file = "libraries"
    return ProductFacts.read(facts(file)["products"][key])
