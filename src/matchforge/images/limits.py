"""How a Windows container is isolated, and how much of the machine a container gets."""

import re
from collections.abc import Mapping
from typing import Any

from matchforge.errors import PrerequisiteError
from matchforge.spec.settings import Images

GIB = 1 << 30
# From Server 2022 on, a host shares its kernel with older images back to that release.
# Source: containerd/platforms, platform_windows_compat.go.
_STABLE_KERNEL = 20348
_MIN_MEMORY_GIB = 2  # what Microsoft asks for to install Build Tools


def isolation(engine: Mapping[str, Any], image: Mapping[str, Any], settings: Images) -> str | None:
    """Choose `process` or `hyperv` isolation for a Windows container. None for a Linux engine.

    Process isolation is preferred where the Windows builds allow it: it is faster, and needs no Hyper-V.
    """
    if engine["OSType"] != "windows":
        return None
    host = _build_number(engine.get("OSVersion") or engine["KernelVersion"])
    guest = _build_number(image["OsVersion"])
    if guest > host:
        raise PrerequisiteError(
            f"The image is Windows build {guest}, and this host's build {host} cannot run a newer one.",
            "Set `images.base.windows` in matchforge.yaml to an image of the host's release.",
        )
    shares_kernel = guest == host or guest >= _STABLE_KERNEL
    if settings.isolation == "process" and not shares_kernel:
        raise PrerequisiteError(
            f"A host of build {host} cannot run an image of build {guest} with process isolation.",
            "Remove `images.isolation` from matchforge.yaml.",
        )
    return "process" if shares_kernel and settings.isolation != "hyperv" else "hyperv"


def memory_gib(engine: Mapping[str, Any], free_gib: float, settings: Images) -> int:
    """Choose a container's memory limit. Under Hyper-V, a container without one gets only 1 GB."""
    usable = min(engine["MemTotal"] / GIB, free_gib)
    return settings.memory_gib or max(_MIN_MEMORY_GIB, int(usable * 0.9))


def _build_number(version: str) -> int:
    """Return the 20348 in `10.0.20348.2700`, or in the `10.0 20348 (...)` of an older engine."""
    match = re.match(r"\d+\.\d+[. ](\d+)", version)
    if match:
        return int(match[1])
    raise PrerequisiteError(f"Cannot read the Windows version {version!r}.", "Upgrade the Docker engine.")
