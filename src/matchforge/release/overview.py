"""The output of `list`: the available targets, toolchains and pipelines."""

import textwrap
from typing import Any

from matchforge.compat.facts import target_facts
from matchforge.console import table
from matchforge.spec.load import load_target, load_toolchain
from matchforge.spec.names import spec_files
from matchforge.spec.toolchain import VERSION_KEYS
from matchforge.versions import PRODUCTS, Version


def overview() -> tuple[dict[str, object], str]:
    """Summarize all targets, toolchains and pipelines, as JSON data and as text tables."""
    targets = [_summarize_target(name) for name in spec_files("target")]
    toolchains = [_summarize_toolchain(name) for name in spec_files("toolchain")]
    pipelines = list(spec_files("pipeline"))
    sections = [
        _targets_text(targets),
        _table("toolchain", toolchains, ("compiler", *PRODUCTS, "pythons")),
        table(["pipeline"], ([name] for name in pipelines)),
    ]
    data: dict[str, object] = {"targets": targets, "toolchains": toolchains, "pipelines": pipelines}
    return data, "\n\n".join(sections)


def _targets_text(targets: list[dict[str, Any]]) -> str:
    """The table of targets. Versions that have never been built follow it, as there may be dozens."""
    rows = [target | {"versions": target["built"] or target["versions"]} for target in targets]
    lines = [_table("target", rows, ("versions", "sources", "features"))]
    for target in targets:
        planned = [version for version in target["versions"] if version not in (target["built"] or [version])]
        if planned:
            text = f"{target['name']} has also been planned, but never built, in: {' '.join(planned)}"
            lines += textwrap.wrap(text, 110, subsequent_indent="  ")
    return "\n".join(lines)


def _summarize_target(name: str) -> dict[str, Any]:
    spec = load_target(name).spec
    versions = {Version(version) for source in spec.sources.values() for version in source.all_versions}
    built = target_facts(name).get("built")
    return {
        "name": name,
        "description": spec.description,
        "versions": sorted(versions, key=lambda version: version.numbers),
        "built": built and list(built),  # None if the target does not say
        "sources": list(spec.sources),
        "features": list(spec.features),
    }


def _summarize_toolchain(name: str) -> dict[str, object]:
    spec = load_toolchain(name).spec
    fields = spec.model_dump(mode="json", include={"description", "os", "compiler", *VERSION_KEYS})
    return {"name": name, **fields, "pythons": list(spec.all_pythons)}


def _table(kind: str, rows: list[dict[str, object]], columns: tuple[str, ...]) -> str:
    body = []
    for row in rows:
        body.append([_format_value(row[key]) for key in ("name", *columns)])
    return table([kind, *columns], body)


def _format_value(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    return value or "-"
