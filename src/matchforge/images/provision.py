"""The lock as the PowerShell scripts read it: one JSON file for each component, beside `scripts/`."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, urlsplit

from packaging.utils import canonicalize_name

from matchforge.errors import UsageError
from matchforge.images.contents import ImageContents
from matchforge.images.defaults import Probe, load_defaults
from matchforge.images.templates import shipped_text
from matchforge.inputs import mirrors
from matchforge.paths import package_data
from matchforge.redaction import redact
from matchforge.spec.lock import Input
from matchforge.spec.settings import Settings, load_settings
from matchforge.spec.toolchain import PYTHON, SEVEN_ZIP, Download, Toolchain
from matchforge.toolchain.components import LockedComponent

FORMAT = 1


def scripts(folder: str = "scripts") -> dict[str, str]:
    """`scripts/` is all that a toolchain needs; `scripts/machine/` makes a machine a GPU runner."""
    names = sorted(path.name for path in package_data(folder).glob("*.ps1"))
    return {f"{folder}/{name}": shipped_text(folder, name) for name in names}


def manifests(
    contents: ImageContents, components: Sequence[LockedComponent], *, downloads: bool
) -> dict[str, str]:
    """Without `downloads` they hold no URL, and every input must be at its place in `input_places`."""
    spec, probes, settings = (
        contents.toolchain.spec,
        load_defaults().probes,
        load_settings() if downloads else None,
    )
    opener = archive_opener(contents)
    return {
        f"components/{component.folder}/component.json": dumps(
            {
                "name": component.name,
                "folder": component.folder,
                "packages": [describe_component(package, settings) for package in component.packages],
                "files": [_placed(download, settings) for download in component.files],
                "write": component.spec.write,
                "remove": component.spec.remove,
                "import_libraries": component.spec.import_libraries,
                "opener": opener and opener.folder if component.private else None,
                "visual_studio": _visual_studio(spec, component),
                "probe": _probe(spec, component, probes.get(component.name)),
            }
        )
        for component in components
    }


def archive_opener(contents: ImageContents) -> LockedComponent | None:
    """What opens all that is not a zip file, such as conda's packages: 7-Zip if it is there, else CMake."""
    seven_zip = [component for component in contents.components if component.name == SEVEN_ZIP]
    cmake = [found for found in contents.components if any(file.name == "cmake" for file in found.files)]
    return next(iter([*seven_zip, *cmake]), None)


def input_paths(components: Sequence[LockedComponent]) -> dict[str, Input]:
    """Where the scripts look for each input before they download it."""
    return {f"components/{c.folder}/{input_path(entry)}": entry for c in components for entry in c.inputs}


def input_path(entry: Input) -> str:
    """In plain letters: Packer's upload puts the path between double quotes in a PowerShell command."""
    name = re.sub(r"[^A-Za-z0-9._+-]", "_", entry.filename)
    return f"{(entry.digest or 'unseen')[:8]}/{name}"


def describe_component(entry: Input, settings: Settings | None) -> dict[str, object]:
    return {
        "file": entry.filename,
        "place": input_path(entry),
        "algorithm": "SHA256" if entry.sha256 else "SHA1",
        "hash": entry.sha256 or entry.sha1 or "",
        "urls": urls(entry, settings) if settings else [],
    }


def urls(entry: Input, settings: Settings) -> list[str]:
    """URLs that another machine can use. These files stay in images, so none that holds a secret."""
    return [url for url in _addresses(entry, settings) if _shareable(url)]


def dumps(data: dict[str, object]) -> str:
    """In ASCII, which Windows PowerShell reads alike under every code page."""
    return json.dumps({"format": FORMAT, **data}, indent=1) + "\n"


def _addresses(entry: Input, settings: Settings) -> Iterator[str]:
    if (mirror := settings.mirrors.get("files")) and entry.digest:
        yield f"{mirrors.as_url(mirror, settings)}/{entry.digest}/{quote(entry.filename)}"
    if entry.conda:
        yield f"{mirrors.conda_channel(settings)}/{quote(entry.conda)}"
    elif entry.pypi:  # The scripts find the file on its project's page.
        yield from (
            f"{index}/{canonicalize_name(entry.name)}/" for index in mirrors.package_indexes(settings)
        )
    elif entry.nuget:
        yield mirrors.nuget_url(entry, settings)
    elif entry.url and not entry.supplied:
        yield mirrors.redirected(entry.url, settings)


def _shareable(url: str) -> bool:
    return urlsplit(url).scheme in ("http", "https") and redact(url) == url


def _placed(download: Download, settings: Settings | None) -> dict[str, object]:
    return {
        **describe_component(download, settings),
        **download.model_dump(include={"into", "subdir", "take", "unpack"}),
    }


def _visual_studio(toolchain: Toolchain, component: LockedComponent) -> dict[str, object] | None:
    if not (studio := component.spec.visual_studio):
        return None
    bootstrappers = [file for file in component.files if not file.filename.endswith(".opc")]
    if len(bootstrappers) != 1 or not component.files[0].version or not toolchain.msvc:
        raise UsageError(
            f"The component {component.name} does not say which Visual Studio to install.",
            "Give it one bootstrapper in `files`, with its `version`, and the toolchain an `msvc`.",
        )
    return {
        "version": studio.release or component.files[0].version,
        "msvc": toolchain.msvc,
        "add": studio.add,
        "sdk": studio.sdk,
    }


def _probe(toolchain: Toolchain, component: LockedComponent, probe: Probe | None) -> dict[str, object] | None:
    locked = next((entry.version for entry in component.inputs if entry.name == PYTHON), "")
    version = locked if component.name == PYTHON else getattr(toolchain, component.name, None)
    if (
        not probe
        or not version
        or any(entry.pin == "supplied" and not entry.version for entry in component.inputs)
    ):
        return None  # Nothing says which version a file given by the user should have.
    numbers = version.split(".")[: len(probe.parts)]
    return {**probe.model_dump(), "parts": probe.parts[: len(numbers)], "expected": ".".join(numbers)}
