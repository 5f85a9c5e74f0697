"""Keeps a release's source inputs in a store, so that it can be built again when their host is gone."""

import logging
from collections.abc import Iterable
from pathlib import Path

from matchforge.errors import UsageError
from matchforge.files import hash_file, locked, remove
from matchforge.inputs import cache
from matchforge.inputs.cache import hold_cache
from matchforge.inputs.fetch import fetch
from matchforge.paths import cache_dir
from matchforge.spec.lock import Input
from matchforge.spec.manifest import PROVENANCE, Manifest
from matchforge.spec.model import parse_json
from matchforge.store.base import Store
from matchforge.store.metadata_archive import required_file

logger = logging.getLogger(__name__)

# Marks the sources in the provenance. Its other inputs are the toolchain's, and are not redistributed.
SOURCE_ANNOTATION = {"role": "source"}


def keep_sources(store: Store, artifact: Path, manifest: Manifest) -> None:
    """Upload the artifact's sources that the store lacks, fetching them first if they are not cached."""
    sources = _sources_of(artifact, manifest)
    for entry in sources:
        if entry.supplied:
            logger.warning(f"{entry.filename} was supplied by the user, and is not kept in the store.")
    missing = [entry for entry in sources if not entry.supplied and store.get(_hash_key(entry)) is None]
    for entry, path in fetch(missing).items():
        logger.info(f"Keeping the source {entry.filename}")
        store.upload(_key(entry), path)
        store.put(_hash_key(entry), hash_file(path).encode())


def take_sources(store: Store, entries: Iterable[Input]) -> None:
    """Copy into the cache the sources that it lacks and the store has."""
    hold_cache()
    for entry in dict.fromkeys(entries):
        if not entry.digest or cache.entry_path(entry).is_file():
            continue
        sha256 = store.get(_hash_key(entry))
        if sha256:
            _download_to_cache(store, entry, sha256.decode(errors="replace"))


def _download_to_cache(store: Store, entry: Input, uploaded_hash: str) -> None:
    draft = cache_dir() / "partial" / f"store-{entry.digest}"
    with locked(draft):
        try:
            if store.download(_key(entry), draft) and hash_file(draft) == uploaded_hash:
                cache.add(entry, draft, store.address)
            else:
                logger.warning(f"the copy of {entry.filename} in {store.address} is damaged.")
        finally:
            remove(draft)


def _key(entry: Input) -> str:
    """Return a source's key. The layout is that of a `files` mirror."""
    return f"sources/{entry.digest}/{entry.filename}"


def _hash_key(entry: Input) -> str:
    """Return the key of the uploaded file's SHA-256, which a Git commit does not give for its archive.

    It is written last, so it also shows that the upload is complete.
    """
    return f"{_key(entry)}.sha256"


def _sources_of(artifact: Path, manifest: Manifest) -> list[Input]:
    """Return the manifest's inputs that the provenance marks as sources."""
    path = required_file(artifact, PROVENANCE)
    try:
        provenance = parse_json(path.read_text("utf-8"), path)
        resources = provenance["predicate"]["buildDefinition"]["resolvedDependencies"]
        marked = [resource for resource in resources if resource.get("annotations") == SOURCE_ANNOTATION]
        digests = {digest for resource in marked for digest in resource.get("digest", {}).values()}
    except (AttributeError, KeyError, TypeError, UnicodeDecodeError):
        raise UsageError(f"{path} is damaged.", "Copy the artifact directory again.") from None
    if not digests:
        raise UsageError(
            f"{artifact.name} was built by an earlier matchforge, which did not note its sources.",
            "Build it again, or leave --sources out.",
        )
    return [entry for entry in manifest.inputs if entry.digest in digests]
