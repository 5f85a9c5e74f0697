"""The output of `list`: the available targets, toolchains and pipelines."""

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
        _table("target", targets, ("versions", "sources", "features")),
        _table("toolchain", toolchains, ("compiler", *PRODUCTS, "pythons")),
        table(["pipeline"], ([name] for name in pipelines)),
    ]
    data: dict[str, object] = {"targets": targets, "toolchains": toolchains, "pipelines": pipelines}
    return data, "\n\n".join(sections)


def _summarize_target(name: str) -> dict[str, object]:
    spec = load_target(name).spec
    versions = {Version(version) for source in spec.sources.values() for version in source.versions}
    return {
        "name": name,
        "description": spec.description,
        "versions": sorted(versions, key=lambda version: version.numbers),
        "sources": list(spec.sources),
        "features": list(spec.features),
    }


def _summarize_toolchain(name: str) -> dict[str, object]:
    fields = {"description", "os", "compiler", "pythons", *VERSION_KEYS}
    return {"name": name, **load_toolchain(name).spec.model_dump(mode="json", include=fields)}


def _table(kind: str, rows: list[dict[str, object]], columns: tuple[str, ...]) -> str:
    body = []
    for row in rows:
        body.append([_format_value(row[key]) for key in ("name", *columns)])
    return table([kind, *columns], body)


def _format_value(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    return value or "-"
