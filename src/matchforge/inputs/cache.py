"""The content-addressed cache. A file enters only once verified, and is verified again on each use."""

import itertools
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from matchforge.errors import OperationError, PrerequisiteError
from matchforge.files import hash_file, locked, remove, write_atomic
from matchforge.paths import cache_dir
from matchforge.spec.lock import Input

logger = logging.getLogger(__name__)

# A commit pins a tree, not the bytes of our archive of it; this file beside the archive does that.
ARCHIVE_HASH = "archive.sha256"


def entry_path(entry: Input) -> Path:
    return cache_dir() / "files" / (entry.digest or "unseen") / entry.filename


def cached(entry: Input) -> Path | None:
    path = entry_path(entry)
    if not path.is_file():
        return None
    expected, found = _hashes(entry, path)
    if expected != found:
        logger.info(f"The cached copy of {entry.filename} is damaged; dropping it.")
        remove(path)
        return None
    os.utime(path.parent)  # Pruning goes by last use.
    return path


def add(entry: Input, draft: Path, origin: str) -> Path:
    """Move a file into the cache, or delete it if it is not what the lock says."""
    path = entry_path(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    if entry.git:
        write_atomic(path.with_name(ARCHIVE_HASH), hash_file(draft))
    else:
        expected, found = _hashes(entry, draft)
        if expected != found:
            remove(draft)
            raise HashMismatchError(
                f"{entry.filename} from {origin} has the wrong hash.\n"
                f"  expected {expected}\n  found    {found}",
                "If the file was changed on purpose, put its hash in the spec and run `matchforge lock`.",
            )
    os.replace(draft, path)
    return path


class HashMismatchError(OperationError):
    pass


def _hashes(entry: Input, path: Path) -> tuple[str | None, str]:
    if entry.git:
        note = path.with_name(ARCHIVE_HASH)
        return note.read_text() if note.is_file() else None, hash_file(path)
    return entry.digest, hash_file(path, "sha256" if entry.sha256 else "sha1")


_held: dict[Path, BaseFileLock] = {}
_taking = threading.Lock()


def hold_cache() -> None:
    """From now until this process ends, nothing is pruned."""
    directory = cache_dir() / "leases"
    with _taking:
        if directory not in _held:
            with locked(directory / "gate"):
                free = (_try(directory / f"{number}.lock") for number in itertools.count())
                _held[directory] = next(filter(None, free))


@contextmanager
def exclusive_cache() -> Iterator[None]:
    """Whoever starts to use the cache meanwhile waits for the block to end."""
    directory = cache_dir() / "leases"
    with locked(directory / "gate"):
        for path in directory.glob("[0-9]*.lock"):
            if not (lease := _try(path)):
                raise PrerequisiteError(
                    f"Another matchforge is using {cache_dir()}, so nothing was pruned.",
                    "Run this again when it has finished.",
                )
            lease.release()
        yield


def _try(path: Path) -> BaseFileLock | None:
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock
