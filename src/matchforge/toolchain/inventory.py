"""Records the files of an installed component and their hashes, to detect later damage."""

import json
import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from matchforge.files import hash_file, write_atomic

INVENTORY = ".inventory.json"
Inventory = dict[str, list[str]]  # by relative path: [stamp of size and times, fingerprint of the content]


def find_damage(prefix: Path, *, allow_new: bool = False) -> str | None:
    """Describe the first difference from the inventory, or return None.

    Only files with a new size or time are read. A component that has no inventory, such as one
    installed by an image's scripts, gets one here.
    """
    known = _read(prefix)
    found = _scan(prefix, known or {})
    if known is None:
        damaged = differs_from_packages(prefix, found)
        if damaged:
            name, _package = damaged[0]
            return f"{name} was changed"
        _write(prefix, found)
        return None
    for name, (_, fingerprint) in known.items():
        if name not in found:
            return f"{name} is missing"
        if found[name][1] != fingerprint:
            return f"{name} was changed"
    added = sorted(found.keys() - known.keys())
    if added:
        return None if allow_new else f"{added[0]} was added"
    if found != known:  # Installing another component updates the times of the files that it shares.
        _write(prefix, found)
    return None


def has_inventory(prefix: Path) -> bool:
    """Whether the component's files have been recorded."""
    return (prefix / INVENTORY).is_file()


def renew_inventory(prefix: Path) -> None:
    """Record the files again, after matchforge itself has changed a component that it had just checked."""
    _write(prefix, _scan(prefix, _read(prefix) or {}))


def add_to_inventory(prefix: Path, path: Path) -> None:
    """Record a file that matchforge itself made after the installation."""
    known = _read(prefix)
    if known is not None:
        known[path.relative_to(prefix).as_posix()] = [_stamp(path.lstat()), _fingerprint(path)]
        _write(prefix, known)


def differs_from_packages(prefix: Path, found: Inventory | None = None) -> list[tuple[str, str]]:
    """List each file that differs from its conda package, with the name of that package's unpacked copy."""
    if found is None:
        found = _scan(prefix, {})
    allowed: dict[str, set[str]] = defaultdict(set)  # Two packages may hold one path.
    owners = {}
    for record in prefix.glob("conda-meta/*.json"):
        metadata = json.loads(record.read_bytes())
        for file in metadata.get("paths_data", {}).get("paths", ()):
            sha256 = file.get("sha256_in_prefix") or file.get("sha256")
            if sha256 and file.get("path_type") == "hardlink" and file["_path"] in found:
                allowed[file["_path"]].add(sha256)
                owners[file["_path"]] = record.stem
    differing = []
    for name, hashes in allowed.items():
        fingerprint = found[name][1]
        if fingerprint.split()[0] not in hashes:
            differing.append((name, owners[name]))
    return differing


def _scan(prefix: Path, known: Inventory) -> Inventory:
    """Take a component's inventory, reading only the files whose stamp differs from `known`."""
    stamps = dict(_stamps(str(prefix), ""))
    changed = [name for name, stamp in stamps.items() if name not in known or known[name][0] != stamp]
    with ThreadPoolExecutor() as pool:
        fingerprints = pool.map(lambda name: _fingerprint(prefix / name), changed)
        fresh = dict(zip(changed, fingerprints, strict=True))
    return {name: [stamp, fresh.get(name) or known[name][1]] for name, stamp in stamps.items()}


def _stamps(directory: str, relative: str) -> Iterator[tuple[str, str]]:
    """Yield the relative path and the stamp of each file under `directory`."""
    with os.scandir(directory) as entries:
        for entry in entries:
            is_ours = not relative and entry.name.startswith(".")  # markers, and the inventory itself
            if is_ours or entry.name == "__pycache__" or entry.name.endswith(".part"):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _stamps(entry.path, f"{relative}{entry.name}/")
            else:
                yield relative + entry.name, _stamp(entry.stat(follow_symlinks=False))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _fingerprint(path: Path) -> str:
    if path.is_symlink():
        return f"link {os.readlink(path)}"
    if not path.is_file():
        return "special"
    digest = hash_file(path)
    return f"{digest} executable" if path.stat().st_mode & stat.S_IXUSR else digest


def _read(prefix: Path) -> Inventory | None:
    try:
        return dict(json.loads((prefix / INVENTORY).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _write(prefix: Path, inventory: Inventory) -> None:
    with suppress(PermissionError):  # An image's tools may belong to another user.
        write_atomic(prefix / INVENTORY, json.dumps(inventory))
