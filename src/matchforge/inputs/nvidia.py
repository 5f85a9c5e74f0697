"""Reads NVIDIA's redistrib manifests, which give each archive's URL, size and sha256."""

from pathlib import Path
from typing import Any, NamedTuple

from matchforge.errors import OperationError, UsageError, did_you_mean
from matchforge.redaction import redact
from matchforge.spec.document import Document
from matchforge.spec.lock import Input
from matchforge.spec.model import parse_json, validate
from matchforge.spec.settings import Settings

_BASE_URL = "https://developer.download.nvidia.com/compute"
_RENAMED = {"cuda_cccl": "cccl"}  # as in the manifest of CUDA 13.3.1


class RedistRelease(NamedTuple):
    """The packages to lock from one release of an NVIDIA product."""

    product: str
    version: str
    packages: tuple[str, ...]
    os: str
    cuda_major: str  # cuDNN has one archive for each


def archives(release: RedistRelease, settings: Settings) -> list[Input]:
    """Return a lock entry for each package of a release.

    The entries keep NVIDIA's own URL, even where the manifest came from a mirror.
    """
    from matchforge.inputs import http  # Slow to import, and planning needs only `RedistRelease`.
    from matchforge.inputs.mirrors import redirected

    base = f"{_BASE_URL}/{release.product}/redist"
    url = redirected(f"{base}/redistrib_{release.version}.json", settings)
    shown_url = redact(url)
    try:
        content, _ = http.read(url)
        manifest = parse_json(content, shown_url)
        offered = {name: item for name, item in manifest.items() if isinstance(item, dict)}
        entries = []
        for name in release.packages:
            data = _archive(name, offered, release, base)
            entries.append(validate(Input, Document(Path(shown_url), data)))
        return entries
    except http.NotFoundError as error:
        raise UsageError(
            f"NVIDIA has no manifest for {release.product} {release.version}: {error.cause}",
            "Name the release as NVIDIA's manifests do, such as 12.8.1 for CUDA and 9.8.0 for cuDNN.",
        ) from None
    except (AttributeError, KeyError, TypeError):
        raise OperationError(
            f"{shown_url} is not a redistrib manifest.", "Check `mirrors` in matchforge.yaml."
        ) from None


def _archive(name: str, offered: dict[str, Any], release: RedistRelease, base: str) -> dict[str, Any]:
    """Return the fields of one package's lock entry."""
    title = f"{release.product} {release.version}"
    if name not in offered and _RENAMED.get(name) in offered:
        name = _RENAMED[name]
    if name not in offered:
        raise UsageError(f"NVIDIA's {title} has no package '{name}'.", did_you_mean(name, offered))
    builds = offered[name].get(f"{release.os}-x86_64", {})
    # A package has either one archive, or one for each major version of CUDA.
    build = builds if "relative_path" in builds else builds.get(f"cuda{release.cuda_major}")
    if not build:
        raise UsageError(
            f"NVIDIA's {title} has no {name} for {release.os.title()} and CUDA {release.cuda_major}.",
            "Choose another release, or leave the package out.",
        )
    return {
        "name": name,
        "version": offered[name]["version"],
        "url": f"{base}/{build['relative_path']}",
        "sha256": build["sha256"],
        "size": build["size"],
        "pin": "sha256",
    }
