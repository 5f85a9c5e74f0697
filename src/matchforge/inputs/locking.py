"""Writes locks. What is already locked stays as it is, unless a refresh is asked for."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from matchforge.archives.unpack import unpack
from matchforge.errors import UsageError
from matchforge.inputs import conda, nvidia
from matchforge.inputs.fetch import download_and_hash, fetch, fetch_wheels, supplied_path
from matchforge.inputs.lock_requests import LockRequest
from matchforge.spec.document import Document, read_bytes
from matchforge.spec.load import Loaded
from matchforge.spec.lock import Group, Input, Lock
from matchforge.spec.model import validate
from matchforge.spec.settings import load_settings

logger = logging.getLogger(__name__)


def update_lock(loaded: Loaded[Any], parts: Iterable[LockRequest], *, refresh: bool = False) -> list[str]:
    """Lock every part, and return the changes as lines for people."""
    own, *inherited = loaded.locks
    groups: dict[str, Group] = {}
    for part in {part.digest: part for part in parts if not part.empty}.values():
        group = part.group_in(loaded)
        if refresh or not group or any(_newly_supplied(entry) for entry in group.inputs):
            logger.info(f"Locking {loaded.name}: {part.name}")
            group = Group(spec=part.digest, inputs=_resolve(part))
        if not any(group in lock.groups.values() for lock in inherited):
            groups[part.name if part.name not in groups else f"{part.name} {part.digest[:6]}"] = group
    if groups != own.groups:
        Lock(groups=groups).write(loaded.lock_path)
    return _changes(own.groups, groups)


def listed_inputs(listing: Path) -> list[Input]:
    """The entries of a `name;url;sha1` file. The commit that holds the file pins them."""
    entries = []
    for number, line in enumerate(read_bytes(listing).decode("utf-8-sig", "replace").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            if len(fields := line.strip().split(";")) != 3:
                raise UsageError(f"{listing}:{number}: expected name;url;sha1.", "Check `dependency_list`.")
            data = dict(zip(("name", "url", "sha1"), fields, strict=True), pin="sha1")
            entries.append(validate(Input, Document(Path(f"{listing}:{number}"), data)))
    return entries


def _resolve(part: LockRequest) -> tuple[Input, ...]:
    entries = [_pinned(entry) for entry in part.files]
    if part.dependency_list and part.listed_in:
        copy = entries[0] if part.listed_in == part.files[0] else _pinned(part.listed_in)
        with TemporaryDirectory() as directory:
            listing = Path(part.dependency_list.file)
            unpack(fetch([copy])[copy], Path(directory), listing.parent.as_posix())
            entries += listed_inputs(Path(directory, listing.name))
    if part.redist:
        entries += nvidia.archives(part.redist, load_settings())
    if part.conda:
        entries += conda.solve(part.conda, part.os)
    if part.wheels:
        for wheel, path in fetch_wheels(part.wheels, part.os, part.python).items():
            entries.append(_pinned(wheel).model_copy(update={"size": path.stat().st_size}))
    return tuple(entries)


def _pinned(entry: Input) -> Input:
    if not entry.digest and (not entry.supplied or _newly_supplied(entry)):
        entry = download_and_hash(entry)
    pin = "commit" if entry.git else "supplied" if entry.supplied else "sha256" if entry.sha256 else "sha1"
    return entry.model_copy(update={"pin": entry.pin or pin, "also": ()})


def _newly_supplied(entry: Input) -> bool:
    return not entry.digest and supplied_path(entry, load_settings()).is_file()


def _changes(before: dict[str, Group], after: dict[str, Group]) -> list[str]:
    lines = []
    for name in sorted(before | after):
        old, new = (set(groups[name].inputs) if name in groups else set() for groups in (before, after))
        lines += sorted(f"{name}: - {entry.filename}" for entry in old - new)
        lines += sorted(f"{name}: + {entry.filename}" for entry in new - old)
    return lines
