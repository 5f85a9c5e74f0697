"""Describes the lock for the PowerShell scripts: a JSON manifest for each component, beside `scripts/`."""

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
    """Return the PowerShell scripts of one directory, by relative path.

    `scripts/` is all that a toolchain needs; `scripts/machine/` makes a machine a GPU runner.
    """
    names = sorted(path.name for path in package_data(folder).glob("*.ps1"))
    return {f"{folder}/{name}": shipped_text(folder, name) for name in names}


def manifests(
    contents: ImageContents, components: Sequence[LockedComponent], *, downloads: bool
) -> dict[str, str]:
    """Return each component's `component.json`, by relative path.

    Without `downloads` they hold no URL, and every input must be where `input_paths` says.
    """
    toolchain = contents.toolchain.spec
    probes = load_defaults().probes
    settings = load_settings() if downloads else None
    opener = archive_opener(contents)
    files = {}
    for component in components:
        manifest: dict[str, object] = {
            "name": component.name,
            "folder": component.folder,
            "packages": [describe_input(package, settings) for package in component.packages],
            "files": [_describe_download(download, settings) for download in component.files],
            "write": component.spec.write,
            "remove": component.spec.remove,
            "import_libraries": component.spec.import_libraries,
            "opener": opener.folder if opener and component.private else None,
            "visual_studio": _describe_visual_studio(toolchain, component),
            "probe": _describe_probe(toolchain, component, probes.get(component.name)),
        }
        files[f"components/{component.folder}/component.json"] = dumps(manifest)
    return files


def archive_opener(contents: ImageContents) -> LockedComponent | None:
    """Return the component that unpacks archives other than zip files: 7-Zip if present, else CMake."""
    for component in contents.components:
        if component.name == SEVEN_ZIP:
            return component
    for component in contents.components:
        if any(file.name == "cmake" for file in component.files):
            return component
    return None


def input_paths(components: Sequence[LockedComponent]) -> dict[str, Input]:
    """Return every input by the path at which the scripts look for it before they download it."""
    inputs = {}
    for component in components:
        for entry in component.inputs:
            inputs[f"components/{component.folder}/{input_path(entry)}"] = entry
    return inputs


def input_path(entry: Input) -> str:
    """Return an input's path within its component's directory."""
    # Only safe characters: Packer's upload puts the path between double quotes in a PowerShell command.
    name = re.sub(r"[^A-Za-z0-9._+-]", "_", entry.filename)
    digest = entry.digest or "unseen"
    return f"{digest[:8]}/{name}"


def describe_input(entry: Input, settings: Settings | None) -> dict[str, object]:
    """Describe one input for the scripts: its file name, path, hash and, given `settings`, its URLs."""
    return {
        "file": entry.filename,
        "place": input_path(entry),
        "algorithm": "SHA256" if entry.sha256 else "SHA1",
        "hash": entry.sha256 or entry.sha1 or "",
        "urls": urls(entry, settings) if settings else [],
    }


def urls(entry: Input, settings: Settings) -> list[str]:
    """Return the URLs from which another machine can download an input.

    The manifests stay in images, so a URL that holds a secret is left out.
    """
    return [url for url in _candidate_urls(entry, settings) if _is_shareable(url)]


def dumps(data: dict[str, object]) -> str:
    """Serialize a manifest as JSON in ASCII, which Windows PowerShell reads alike under every code page."""
    return json.dumps({"format": FORMAT, **data}, indent=1) + "\n"


def _candidate_urls(entry: Input, settings: Settings) -> Iterator[str]:
    mirror = settings.mirrors.get("files")
    if mirror and entry.digest:
        yield f"{mirrors.as_url(mirror, settings)}/{entry.digest}/{quote(entry.filename)}"
    if entry.conda:
        yield f"{mirrors.conda_channel(settings)}/{quote(entry.conda)}"
    elif entry.pypi:  # The scripts find the file on its project's page.
        for index in mirrors.package_indexes(settings):
            yield f"{index}/{canonicalize_name(entry.name)}/"
    elif entry.nuget:
        yield mirrors.nuget_url(entry, settings)
    elif entry.url and not entry.supplied:
        yield mirrors.redirected(entry.url, settings)


def _is_shareable(url: str) -> bool:
    return urlsplit(url).scheme in ("http", "https") and redact(url) == url


def _describe_download(download: Download, settings: Settings | None) -> dict[str, object]:
    return {
        **describe_input(download, settings),
        **download.model_dump(include={"into", "subdir", "take", "unpack"}),
    }


def _describe_visual_studio(toolchain: Toolchain, component: LockedComponent) -> dict[str, object] | None:
    studio = component.spec.visual_studio
    if not studio:
        return None
    # An .opc file is the installer's engine.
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


def _describe_probe(
    toolchain: Toolchain, component: LockedComponent, probe: Probe | None
) -> dict[str, object] | None:
    """Describe how the scripts check the installed version, or return None if they cannot."""
    version: str | None
    if component.name == PYTHON:
        version = next((entry.version for entry in component.inputs if entry.name == PYTHON), "")
    else:
        version = getattr(toolchain, component.name, None)
    if not probe or not version:
        return None
    if any(entry.pin == "supplied" and not entry.version for entry in component.inputs):
        return None  # Nothing says which version a file given by the user should have.
    numbers = version.split(".")[: len(probe.parts)]
    return {**probe.model_dump(), "parts": probe.parts[: len(numbers)], "expected": ".".join(numbers)}
