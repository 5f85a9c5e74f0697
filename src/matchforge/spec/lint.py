"""Finds comparisons in a team's spec that can never hold, such as `os == 'linxu'`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from matchforge.errors import did_you_mean
from matchforge.paths import package_data
from matchforge.spec.document import KeyPath
from matchforge.spec.load import Loaded
from matchforge.spec.names import read_layers
from matchforge.spec.target import Target
from matchforge.spec.template import compared_values

_SYSTEMS = ("linux", "windows")
_POSSIBLE = {"os": _SYSTEMS, "host": _SYSTEMS, "compiler": ("gcc", "msvc", "mingw"), "exe": ("", ".exe")}


def impossible_comparisons(loaded: Loaded[Any]) -> Iterator[str]:
    """A message for each. Such a condition is always false, so something is left out with no sign."""
    if loaded.paths[-1].is_relative_to(package_data("pipelines")):
        return
    possible: dict[str, Collection[str]] = dict(_POSSIBLE)
    if isinstance(loaded.spec, Target):
        possible["source"] = list(loaded.spec.sources)
        possible["version"] = [it for source in loaded.spec.sources.values() for it in source.versions]
    for document, _ in loaded.layers or read_layers(loaded.kind, loaded.name):
        if document.path.is_relative_to(package_data("pipelines")):
            continue
        for keys, text in _expressions(document.data, ()):
            for name, value in compared_values(text):
                if name in possible and value not in possible[name]:
                    yield f"{document.where(keys)}: {name} is never '{value}'. {did_you_mean(value, possible[name])}"


def _expressions(data: object, keys: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """Each condition, and each text with `{{ }}`, as a template."""
    if isinstance(data, Mapping | list):
        for key, value in data.items() if isinstance(data, Mapping) else enumerate(data):
            yield from _expressions(value, (*keys, key))
    elif isinstance(data, str) and keys:
        if keys[-1] in ("when", "default") or keys[0] in ("needs", "overlays"):
            yield keys, f"{{{{ {data} }}}}"
        elif "{{" in data:
            yield keys, data
