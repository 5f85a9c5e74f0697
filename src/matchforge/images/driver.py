"""The NVIDIA driver for a machine image: a file that the user supplies once, and that is then locked."""

import logging
import re
import shutil
from pathlib import Path

from matchforge.errors import UsageError
from matchforge.files import atomic_path, hash_data, hash_file
from matchforge.inputs import cache
from matchforge.paths import pipeline_directories
from matchforge.spec.document import Document
from matchforge.spec.lock import Group, Input, Lock
from matchforge.spec.model import validate

logger = logging.getLogger(__name__)


def driver_lock() -> Path:
    """Return the path of the lock file that records each toolchain's driver."""
    return pipeline_directories()[0] / "images" / "driver.lock.json"


def locked_driver(toolchain: str) -> Input | None:
    """Return the driver that is locked for a toolchain, if there is one."""
    group = _read_lock().groups.get(toolchain)
    return group.inputs[0] if group and group.inputs else None


def read_driver(path: Path, toolchain: str) -> Input:
    """Describe a driver's installer as an input. Raise if the lock has another file of the same name."""
    if not path.is_file():
        raise UsageError(
            f"There is no file {path}.", "Give --driver the installer that NVIDIA or your cloud offers."
        )
    version = re.search(r"(?<![\d.])\d{3}\.\d{2}(?!\d)", path.name)
    if not version or path.suffix.lower() != ".exe":
        raise UsageError(
            f"{path.name} is not named like a driver's installer.",
            "Keep its own name, which holds the version and ends in .exe, as in 551.61-....exe.",
        )
    data = {
        "name": "nvidia-driver",
        "supplied": "NVIDIA's driver downloads",
        "pin": "supplied",
        "file": path.name,
        "sha256": hash_file(path),
        "size": path.stat().st_size,
        "version": version[0],
    }
    entry = validate(Input, Document(path, data))
    known = locked_driver(toolchain)
    if known and known.filename == entry.filename and known.sha256 != entry.sha256:
        raise cache.HashMismatchError(
            f"{path} is not the file that was locked.\n  expected {known.sha256}\n  found    {entry.sha256}",
            f"Download it again. If it was changed on purpose, remove '{toolchain}' from {driver_lock()}.",
        )
    return entry


def lock_driver(entry: Input, path: Path, toolchain: str) -> None:
    """Record a driver in the lock, and keep a copy in the cache so that later runs need no --driver."""
    if not cache.cached(entry):
        with atomic_path(cache.entry_path(entry)) as draft:
            shutil.copyfile(path, draft)
    if entry != locked_driver(toolchain):
        group = Group(spec=hash_data(entry.filename)[:16], inputs=(entry,))
        Lock(groups={**_read_lock().groups, toolchain: group}).write(driver_lock())
        logger.info(f"Locked {entry.filename} in {driver_lock()}.")


def _read_lock() -> Lock:
    return Lock.read(driver_lock()) if driver_lock().is_file() else Lock()
