"""The files of an installed component and their hashes, by which damage to it is found."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from matchforge.files import hash_file, write_atomic

INVENTORY = ".inventory.json"
Inventory = dict[str, list[str]]  # by relative name: a stamp of size and times, and a hash of the content


def find_damage(prefix: Path, *, allow_new: bool = False) -> str | None:
    """The first difference from the inventory, or None. Only files with a new size or time are read.

    A component that has no inventory, as one from an image's scripts, gets one now.
    """
    known = _read(prefix)
    found = _take(prefix, known or {})
    if known is None:
        if damaged := differs_from_packages(prefix, found):
            return f"{damaged[0][0]} was changed"
        _write(prefix, found)
        return None
    for name, (_, content) in known.items():
        if name not in found:
            return f"{name} is missing"
        if found[name][1] != content:
            return f"{name} was changed"
    if added := sorted(found.keys() - known.keys()):
        return None if allow_new else f"{added[0]} was added"
    if found != known:  # Installing another component renews the times of the files that it shares.
        _write(prefix, found)
    return None


def has_inventory(prefix: Path) -> bool:
    return (prefix / INVENTORY).is_file()


def renew_inventory(prefix: Path) -> None:
    """After matchforge itself has changed files of a component that it had just checked."""
    _write(prefix, _take(prefix, _read(prefix) or {}))


def add_to_inventory(prefix: Path, path: Path) -> None:
    """For a file that matchforge itself makes after the installation."""
    if (known := _read(prefix)) is not None:
        known[path.relative_to(prefix).as_posix()] = [_stamp(path.lstat()), _content(path)]
        _write(prefix, known)


def differs_from_packages(prefix: Path, found: Inventory | None = None) -> list[tuple[str, str]]:
    """Each file that is not as its conda package has it, and the name of that package's unpacked copy."""
    found = _take(prefix, {}) if found is None else found
    allowed: dict[str, set[str]] = defaultdict(set)  # Two packages may hold one path.
    owners = {}
    for record in prefix.glob("conda-meta/*.json"):
        for file in json.loads(record.read_bytes()).get("paths_data", {}).get("paths", ()):
            sha256 = file.get("sha256_in_prefix") or file.get("sha256")
            if sha256 and file.get("path_type") == "hardlink" and file["_path"] in found:
                allowed[file["_path"]].add(sha256)
                owners[file["_path"]] = record.stem
    return [(name, owners[name]) for name in allowed if found[name][1].split()[0] not in allowed[name]]


def _take(prefix: Path, known: Inventory) -> Inventory:
    stamps = dict(_stamps(str(prefix), ""))
    changed = [name for name, stamp in stamps.items() if name not in known or known[name][0] != stamp]
    with ThreadPoolExecutor() as pool:
        contents = dict(zip(changed, pool.map(lambda name: _content(prefix / name), changed), strict=True))
    return {name: [stamp, contents.get(name) or known[name][1]] for name, stamp in stamps.items()}


def _stamps(directory: str, relative: str) -> Iterator[tuple[str, str]]:
    with os.scandir(directory) as entries:
        for entry in entries:
            is_ours = not relative and entry.name.startswith(".")
            if is_ours or entry.name == "__pycache__" or entry.name.endswith(".part"):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _stamps(entry.path, f"{relative}{entry.name}/")
            else:
                yield relative + entry.name, _stamp(entry.stat(follow_symlinks=False))


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _content(path: Path) -> str:
    if path.is_symlink():
        return f"link {os.readlink(path)}"
    if not path.is_file():
        return "special"
    return hash_file(path) + (" executable" if path.stat().st_mode & 0o100 else "")


def _read(prefix: Path) -> Inventory | None:
    try:
        return dict(json.loads((prefix / INVENTORY).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _write(prefix: Path, inventory: Inventory) -> None:
    with suppress(PermissionError):  # An image's tools may belong to another user.
        write_atomic(prefix / INVENTORY, json.dumps(inventory))
