"""Fills the cache with locked inputs, in parallel."""

import shutil
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from urllib.parse import quote

from matchforge import console
from matchforge.errors import MatchforgeError, OperationError, PrerequisiteError
from matchforge.files import hash_file, locked, remove
from matchforge.inputs import cache, git, http, mirrors, pypi
from matchforge.inputs.cache import hold_cache
from matchforge.paths import cache_dir
from matchforge.redaction import redact
from matchforge.spec.lock import Input
from matchforge.spec.settings import Settings, load_settings

PARALLEL = 8


class InputGoneError(http.NotFoundError):
    """No location of an input has it any more."""

    def __init__(self, entry: Input, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.entry = entry


def fetch(
    entries: Iterable[Input], *, offline: bool = False, find_git: git.Finder | None = None
) -> dict[Input, Path]:
    """Each input's verified file in the cache. All that cannot be had are named before any download."""
    hold_cache()
    wanted = list(dict.fromkeys(entries))
    settings = load_settings()
    with ThreadPoolExecutor(PARALLEL) as pool:
        found = {
            entry: path for entry, path in zip(wanted, pool.map(cache.cached, wanted), strict=True) if path
        }
    missing = [entry for entry in wanted if entry not in found]
    _require_reachable(missing, settings, offline)
    return found | _download_all(missing, _Downloader(settings, offline, find_git)) if missing else found


def fetch_wheels(requirements: Iterable[str], os: str, python: str) -> dict[Input, Path]:
    """The newest wheels of these requirements and of theirs, for that OS and Python."""
    paths: dict[Input, Path] = {}

    def get(entry: Input) -> tuple[Input, Path]:
        entry = entry if entry.digest else download_and_hash(entry)
        paths.update(fetch([entry]))
        return entry, paths[entry]

    return {
        entry: paths[entry] for entry in pypi.choose_wheels(requirements, os, python, load_settings(), get)
    }


def supplied_path(entry: Input, settings: Settings) -> Path:
    return settings.local(settings.supplied) / entry.filename


def download_and_hash(entry: Input) -> Input:
    """Download a file whose hash is not known yet, and return the entry with it."""
    settings = load_settings()
    draft = cache_dir() / "partial" / f"new-{entry.filename}"
    with locked(draft):
        remove(draft)
        http.download(_origin(entry, settings), draft, lambda _: None)
        seen = entry.model_copy(update={"sha256": hash_file(draft), "size": draft.stat().st_size})
        cache.add(seen, draft, "its origin")
    return seen


def _require_reachable(missing: list[Input], settings: Settings, offline: bool) -> None:
    for entry in missing:
        if (
            entry.supplied
            and not _local_copy(entry, settings)
            and not (entry.digest and "files" in settings.mirrors)
        ):
            raise _ask_for(entry, settings)
        if not entry.digest:
            raise PrerequisiteError(
                f"{entry.filename} is there, but its hash is not locked.", "Run `matchforge lock`."
            )
    if offline and (absent := [entry for entry in missing if not _local_copy(entry, settings)]):
        raise PrerequisiteError(
            "These inputs are not in the cache:\n" + "\n".join(f"  {entry.filename}" for entry in absent),
            "Run `matchforge fetch --bundle FILE` where there is a network, and give that file as --bundle.",
        )


def _ask_for(entry: Input, settings: Settings) -> PrerequisiteError:
    then = "run again" if entry.digest else "run `matchforge lock` to lock its hash"
    return PrerequisiteError(
        f"{entry.filename} cannot be downloaded for you: {entry.supplied}",
        f"Save it as {supplied_path(entry, settings)}, then {then}.",
    )


def _local_copy(entry: Input, settings: Settings) -> Path | None:
    mirror = settings.mirrors.get("files")
    places = [supplied_path(entry, settings)] if entry.supplied else []
    if mirror and "://" not in mirror and entry.digest:
        places.append(settings.local(mirror) / entry.digest / entry.filename)
    return next((path for path in places if path.is_file()), None)


def _origin(entry: Input, settings: Settings) -> str:
    if entry.supplied:
        if not supplied_path(entry, settings).is_file():
            raise _ask_for(entry, settings)
        return supplied_path(entry, settings).resolve().as_uri()
    if entry.conda:
        return f"{mirrors.conda_channel(settings)}/{quote(entry.conda)}"
    if entry.pypi:
        return pypi.locate(entry, settings)
    if entry.debian:
        return f"{mirrors.debian_mirror(settings)}/{quote(entry.debian)}"
    if entry.nuget:
        return mirrors.nuget_url(entry, settings)
    return mirrors.redirected(entry.url or "", settings)


class _Downloader:
    def __init__(self, settings: Settings, offline: bool, find_git: git.Finder | None) -> None:
        self.settings, self.offline, self.find_git = settings, offline, find_git
        self.received: dict[str, int] = {}
        self.stopping = threading.Event()

    def get(self, entry: Input) -> Path:
        partial = cache_dir() / "partial" / str(entry.digest)
        with locked(partial):
            if path := cache.cached(entry):
                return path
            for url in self._copies(entry):
                try:
                    return self._download(entry, url, partial)
                except http.NotFoundError:
                    continue
            failures: list[MatchforgeError] = []
            for location in (None, *entry.also):
                try:
                    return self._from(location, entry, partial)
                except (OperationError, PrerequisiteError) as failure:
                    failures.append(failure)
            raise _combined(entry, failures)

    def _from(self, location: str | None, entry: Input, partial: Path) -> Path:
        """From one of the entry's further locations, or with None from its origin."""
        if entry.git:
            repository = location or entry.git
            git.export(entry.model_copy(update={"git": repository}), partial, self.settings, self.find_git)
            return cache.add(entry, partial, redact(repository))
        url = mirrors.redirected(location, self.settings) if location else _origin(entry, self.settings)
        return self._download(entry, url, partial)

    def _copies(self, entry: Input) -> Iterator[str]:
        if path := _local_copy(entry, self.settings):
            yield path.resolve().as_uri()
        elif (mirror := self.settings.mirrors.get("files")) and not self.offline:
            yield f"{mirrors.as_url(mirror, self.settings)}/{entry.digest}/{quote(entry.filename)}"

    def _download(self, entry: Input, url: str, partial: Path) -> Path:
        def progress(size: int) -> None:
            self.received[entry.filename] = size
            if self.stopping.is_set():
                raise MatchforgeError("Stopped.")

        resumed = partial.exists()
        http.download(url, partial, progress, entry.size)
        try:
            return cache.add(entry, partial, redact(url))
        except cache.HashMismatchError:
            if not resumed:
                raise
        return self._download(entry, url, partial)  # What an earlier run left was damaged.


def _combined(entry: Input, failures: list[MatchforgeError]) -> MatchforgeError:
    """One error for all locations. The first decides its kind: the input is gone, or the network is."""
    first = failures[0]
    cause = "\n".join(failure.cause for failure in failures)
    if isinstance(first, http.NotFoundError):
        return InputGoneError(entry, cause, first.fix)
    return type(first)(cause, first.fix)


def _download_all(entries: list[Input], downloader: _Downloader) -> dict[Input, Path]:
    total = sum(entry.size or 0 for entry in entries)
    _require_space(total)
    ticker = console.Ticker()
    with ThreadPoolExecutor(PARALLEL) as pool:
        largest_first = sorted(entries, key=lambda entry: -(entry.size or 0))
        jobs = {pool.submit(downloader.get, entry): entry for entry in largest_first}
        try:
            while True:
                done, running = wait(jobs, timeout=0.2, return_when=FIRST_EXCEPTION)
                paths = {jobs[job]: job.result() for job in done}
                if not running:
                    return paths
                received = sum(list(downloader.received.values()))
                ticker.show(
                    f"fetch {len(done)}/{len(jobs)} files, {received >> 20}/{max(total, received) >> 20} MiB"
                )
        finally:
            downloader.stopping.set()
            pool.shutdown(cancel_futures=True)


def _require_space(size: int) -> None:
    cache_dir().mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(cache_dir()).free) < size:
        raise PrerequisiteError(
            f"The downloads need {size >> 20} MiB, and {cache_dir()} has {free >> 20} MiB free.",
            "Free some space (`matchforge cache --prune` helps), or move MATCHFORGE_CACHE.",
        )
