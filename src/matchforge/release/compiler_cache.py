"""Shares ccache's entries through a store, before and after the executor runs, so the compile has no network.

Builds that differ only in Python or build number share one zip file. It holds what they used, not all that
the machine has. Each save merges with the store's latest copy; of two that cross, the later wins, which
costs some hits and nothing else.
"""

import calendar
import logging
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from matchforge.archives.read import ARCHIVE_ERRORS
from matchforge.errors import MatchforgeError, OperationError
from matchforge.files import atomic_path
from matchforge.inputs.cache import hold_cache
from matchforge.release.prune import CCACHE_ENTRY, ccache_entries
from matchforge.spec.manifest import BuildMetadata
from matchforge.store.base import Store

logger = logging.getLogger(__name__)

MAX_BYTES = 4 << 30
MAX_IDLE_DAYS = 30
_CLOCK_STEP = 2  # seconds; file systems and zip files round times
_DAMAGE = (*ARCHIVE_ERRORS, ValueError)


class _Entry(NamedTuple):
    used: float
    size: int
    open: Callable[[], IO[bytes]]


def cache_key(label: BuildMetadata) -> str:
    return f"compiler-cache/{label.target}-{label.full_version}-{label.os}.zip"


@contextmanager
def sharing(store: Store, label: BuildMetadata, folder: Path) -> Iterator[None]:
    """A failed build saves too, so that its rerun carries on from there on any runner."""
    hold_cache()
    folder.mkdir(parents=True, exist_ok=True)
    key, started = cache_key(label), time.time() - _CLOCK_STEP
    with _harmless("restored"):
        _restore(store, key, folder, started - _CLOCK_STEP)
    save = _harmless("saved")(partial(_save, store, key, folder, started))
    try:
        yield
    except OperationError:
        save()
        raise
    save()


@contextmanager
def _harmless(done: str) -> Iterator[None]:
    """No build fails for the sake of a cache."""
    try:
        yield
    except (MatchforgeError, OSError, *_DAMAGE) as fault:
        logger.warning(f"the shared compiler cache was not {done}: {getattr(fault, 'cause', fault)}")


def _restore(store: Store, key: str, directory: Path, latest: float) -> None:
    with _stored(store, key, directory) as entries:
        # One name is one content, but for a manifest, which only grows.
        new = {name: entry for name, entry in entries.items() if _size(directory / name) < entry.size}
        for name, entry in new.items():
            with atomic_path(directory / name) as draft:
                with entry.open() as source, draft.open("wb") as sink:
                    shutil.copyfileobj(source, sink)
                os.utime(draft, (min(entry.used, latest),) * 2)  # ccache renews the time of what it uses.
    if new:
        logger.info(f"  compiler cache: restored {len(new)} entries from {store.address}")


def _save(store: Store, key: str, directory: Path, started: float) -> None:
    local = ((name, path, path.stat()) for name, path in ccache_entries(directory))
    used = {
        name: _Entry(status.st_mtime, status.st_size, partial(_reader, path))
        for name, path, status in local
        if status.st_mtime >= started
    }
    with _stored(store, key, directory) as stored, TemporaryDirectory(dir=_scratch(directory)) as scratch:
        sound = {name: entry for name, entry in stored.items() if _is_sound(entry)}
        if new := [
            name for name, entry in used.items() if name not in sound or sound[name].size < entry.size
        ]:
            _pack(sound | used, path := Path(scratch, "new.zip"))
            store.upload(key, path)
            logger.info(f"  compiler cache: saved {len(new)} entries to {store.address}")


@contextmanager
def _stored(store: Store, key: str, directory: Path) -> Iterator[dict[str, _Entry]]:
    """Only names of entries count: a path out of the directory, or a ccache.conf, could run a program."""
    with TemporaryDirectory(dir=_scratch(directory)) as scratch, ExitStack() as closing:
        entries: dict[str, _Entry] = {}
        if store.download(key, path := Path(scratch, "stored.zip")):
            with _harmless("read"):  # The next save replaces a damaged file.
                archive = closing.enter_context(zipfile.ZipFile(path))
                entries = {
                    info.filename: _Entry(
                        calendar.timegm((*info.date_time, 0, 0, 0)),
                        info.file_size,
                        partial(archive.open, info),
                    )
                    for info in archive.infolist()
                    if CCACHE_ENTRY.fullmatch(info.filename)
                }
        yield _newest(entries)


def _newest(entries: dict[str, _Entry]) -> dict[str, _Entry]:
    kept, total = {}, 0
    oldest = max((entry.used for entry in entries.values()), default=0) - MAX_IDLE_DAYS * 86400
    for name, entry in sorted(entries.items(), key=lambda item: -item[1].used):
        if entry.used >= oldest and total + entry.size <= MAX_BYTES:
            kept[name] = entry
            total += entry.size
    return kept


def _pack(entries: dict[str, _Entry], path: Path) -> None:
    """Not compressed, as ccache has done that."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, entry in _newest(entries).items():
            info = zipfile.ZipInfo(name, time.gmtime(entry.used)[:6])
            info.file_size = entry.size
            with entry.open() as source, archive.open(info, "w") as sink:
                shutil.copyfileobj(source, sink)


def _is_sound(entry: _Entry) -> bool:
    try:
        with entry.open() as stream:
            while stream.read(1 << 20):
                pass
    except _DAMAGE:
        return False
    return True


def _reader(path: Path) -> IO[bytes]:
    return path.open("rb")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else -1


def _scratch(directory: Path) -> Path:
    """On the cache's disk, which has room for gigabytes, and where pruning finds what a kill leaves."""
    (scratch := directory.parent / "partial").mkdir(exist_ok=True)
    return scratch
