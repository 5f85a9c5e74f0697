"""Measures the cache, and deletes what has not been used for a while."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from matchforge.files import remove
from matchforge.inputs.cache import exclusive_cache
from matchforge.paths import cache_dir
from matchforge.toolchain.directories import tools_dir, work_dir

# In the order of counting: a file that is linked into two parts counts in the first.
PARTS = {
    "files": "downloads",
    "tools": "installed toolchains",
    "ccache": "compiler cache",
    "conda": "unpacked packages",
    "work": "work directories of running and failed builds",
    "wine": "Wine prefixes of running commands",
    "again": "builds that `reproduce` kept",
    "partial": "unfinished downloads",
    "repodata": "package lists, for `lock`",
    "memo": "answers to repeated builds",
}
_BY_AGE = ("files", "tools", "ccache")  # The others go whole: no result depends on them.
# ccache's results and manifests, two to four directories deep. Its settings, counters and locks do not match.
CCACHE_ENTRY = re.compile(r"([0-9a-f]/){2,4}[0-9a-v]{20,64}[MR]?")


def sizes() -> dict[str, int]:
    """Bytes in each part. What matchforge did not put there is `other`."""
    seen: set[tuple[int, int]] = set()
    found = {part: _size(_folder(part), seen) for part in PARTS}
    others = (path for path in cache_dir().glob("*") if path.name not in PARTS)
    return found | {"other": sum(_size(path, seen) for path in others)}


def prune(days: int) -> None:
    cutoff = time.time() - days * 86400
    with exclusive_cache():
        for part in PARTS:
            for path in _items(part):
                leftover = part not in _BY_AGE or path.suffix == ".part"
                if leftover or not days or path.lstat().st_mtime < cutoff:
                    _discard(path)


def ccache_entries(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if CCACHE_ENTRY.fullmatch(name := path.relative_to(folder).as_posix()):
                yield name, path


def _folder(part: str) -> Path:
    """On Windows, two of them may be outside the cache."""
    return {"tools": tools_dir(), "work": work_dir()}.get(part) or cache_dir() / part


def _items(part: str) -> list[Path]:
    """Each is whole in itself, and its time is that of its last use."""
    if part == "ccache":
        return [path for _, path in ccache_entries(_folder(part))]
    return [path for path in _folder(part).glob("*") if path.suffix != ".lock"]


def _discard(path: Path) -> None:
    """A directory loses its name first, so that what a kill leaves of it is never taken for whole."""
    if path.is_dir() and not path.is_symlink():
        path = path.rename(path.with_name(f".{os.urandom(6).hex()}.part"))
    remove(path)


def _size(root: Path, seen: set[tuple[int, int]]) -> int:
    total = 0
    inside = (os.path.join(parent, name) for parent, _, names in os.walk(root) for name in names)
    for path in inside if root.is_dir() else [str(root)]:
        with suppress(OSError):  # A running build deletes files.
            status = os.lstat(path)
            if (status.st_dev, status.st_ino) not in seen:
                total += status.st_size
            if status.st_nlink > 1:
                seen.add((status.st_dev, status.st_ino))
    return total
