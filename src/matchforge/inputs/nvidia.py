"""Reads NVIDIA's redistrib manifests, which give each archive's URL, size and sha256."""

from pathlib import Path
from typing import Any, NamedTuple

from matchforge.errors import OperationError, UsageError, did_you_mean
from matchforge.inputs import http
from matchforge.inputs.mirrors import redirected
from matchforge.redaction import redact
from matchforge.spec.document import Document
from matchforge.spec.lock import Input
from matchforge.spec.model import parse_json, validate
from matchforge.spec.settings import Settings

_HOME = "https://developer.download.nvidia.com/compute"
_RENAMED = {"cuda_cccl": "cccl"}  # as in the manifest of CUDA 13.3.1


class RedistRelease(NamedTuple):
    product: str
    version: str
    packages: tuple[str, ...]
    os: str
    cuda_major: str  # cuDNN has one archive for each


def archives(release: RedistRelease, settings: Settings) -> list[Input]:
    """Entries that keep NVIDIA's own URL, even where the manifest came from a mirror."""
    base = f"{_HOME}/{release.product}/redist"
    url = redirected(f"{base}/redistrib_{release.version}.json", settings)
    where = redact(url)
    try:
        manifest = parse_json(http.read(url)[0], where)
        offered = {name: item for name, item in manifest.items() if isinstance(item, dict)}
        found = (_archive(name, offered, release, base) for name in release.packages)
        return [validate(Input, Document(Path(where), data)) for data in found]
    except http.NotFoundError as error:
        raise UsageError(
            f"NVIDIA has no manifest for {release.product} {release.version}: {error.cause}",
            "Name the release as NVIDIA's manifests do, such as 12.8.1 for CUDA and 9.8.0 for cuDNN.",
        ) from None
    except (AttributeError, KeyError, TypeError):
        raise OperationError(
            f"{where} is not a redistrib manifest.", "Check `mirrors` in matchforge.yaml."
        ) from None


def _archive(name: str, offered: dict[str, Any], release: RedistRelease, base: str) -> dict[str, Any]:
    whole = f"{release.product} {release.version}"
    if name not in offered and _RENAMED.get(name) in offered:
        name = _RENAMED[name]
    if name not in offered:
        raise UsageError(f"NVIDIA's {whole} has no package '{name}'.", did_you_mean(name, offered))
    builds = offered[name].get(f"{release.os}-x86_64", {})
    if not (build := builds if "relative_path" in builds else builds.get(f"cuda{release.cuda_major}")):
        raise UsageError(
            f"NVIDIA's {whole} has no {name} for {release.os.title()} and CUDA {release.cuda_major}.",
            "Choose another release, or leave the package out.",
        )
    url, version = f"{base}/{build['relative_path']}", offered[name]["version"]
    pinned = {"sha256": build["sha256"], "size": build["size"], "pin": "sha256"}
    return {"name": name, "version": version, "url": url, **pinned}
