"""Find comparisons in a team's spec that can never be true, such as `os == 'linxu'`."""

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
    """Yield a message for each comparison with a value that the variable never has.

    Such a condition is always false, so it would silently leave something out. Shipped files are skipped.
    """
    shipped = package_data("pipelines")
    if loaded.paths[-1].is_relative_to(shipped):
        return
    possible = _possible_values(loaded)
    layers = loaded.layers or read_layers(loaded.kind, loaded.name)
    for document, _ in layers:
        if document.path.is_relative_to(shipped):
            continue
        for keys, text in _expressions(document.data, ()):
            for name, value in compared_values(text):
                if name in possible and value not in possible[name]:
                    hint = did_you_mean(value, possible[name])
                    yield f"{document.where(keys)}: {name} is never '{value}'. {hint}"


def _possible_values(loaded: Loaded[Any]) -> dict[str, Collection[str]]:
    """The values that each variable can have, for the variables that have a fixed set."""
    possible: dict[str, Collection[str]] = dict(_POSSIBLE)
    if isinstance(loaded.spec, Target):
        sources = loaded.spec.sources
        possible["source"] = list(sources)
        possible["version"] = [version for source in sources.values() for version in source.all_versions]
    return possible


def _expressions(data: object, keys: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """Yield the keys and text of each template. A condition is wrapped in `{{ }}` to make it one."""
    if isinstance(data, Mapping | list):
        children = data.items() if isinstance(data, Mapping) else enumerate(data)
        for key, value in children:
            yield from _expressions(value, (*keys, key))
    elif isinstance(data, str) and keys:
        if keys[-1] in ("when", "default") or keys[0] in ("needs", "overlays"):
            yield keys, "{{ " + data + " }}"
        elif "{{" in data:
            yield keys, data
