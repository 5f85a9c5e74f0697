"""The content-addressed cache. A file enters only once verified, and is verified again on each use."""

import logging
import os
from pathlib import Path

from matchforge.errors import Failed
from matchforge.files import hash_file, remove, write_atomic
from matchforge.places import cache_dir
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


def admit(entry: Input, draft: Path, origin: str) -> Path:
    """Move a file into the cache, or delete it if it is not what the lock says."""
    path = entry_path(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    if entry.git:
        write_atomic(path.with_name(ARCHIVE_HASH), hash_file(draft))
    else:
        expected, found = _hashes(entry, draft)
        if expected != found:
            remove(draft)
            raise WrongHash(
                f"{entry.filename} from {origin} has the wrong hash.\n"
                f"  expected {expected}\n  found    {found}",
                "If the file was changed on purpose, put its hash in the spec and run `matchforge lock`.",
            )
    os.replace(draft, path)
    return path


class WrongHash(Failed):
    pass


def _hashes(entry: Input, path: Path) -> tuple[str | None, str]:
    if entry.git:
        note = path.with_name(ARCHIVE_HASH)
        return note.read_text() if note.is_file() else None, hash_file(path)
    return entry.digest, hash_file(path, "sha256" if entry.sha256 else "sha1")
