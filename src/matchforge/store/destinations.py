"""`publish`: every artifact through the gate, then to each place that was named."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypedDict

from matchforge.errors import UsageError
from matchforge.store.catalogue import read_catalogue
from matchforge.store.gate import VerifiedArtifact, verify_artifacts
from matchforge.store.open import open_store

logger = logging.getLogger(__name__)

DEFAULT_STORE = "store"


class Publication(TypedDict):
    """One artifact in one store or index."""

    name: str
    to: str
    new: bool  # False if it was there already
    smoke: str  # passed or untested
    files: list[dict[str, object]]  # name, sha256 and size


def publish_all(
    places: Iterable[Path], store: str, index: str, untested: bool, *, sources: bool = False
) -> list[Publication]:
    """An empty URL leaves that place out. The store goes first, as it is the one that guards names."""
    from matchforge.store.sources import keep_sources

    if sources and not store:
        raise UsageError("--sources keeps them in a store, and an index takes only wheels.", "Add --store.")
    artifacts = verify_artifacts(places, untested=untested)
    for artifact in artifacts if sources else ():  # First, so that no release is there without them.
        keep_sources(open_store(store), artifact.folder, artifact.manifest)
    rows = list(_to_store(artifacts, store)) if store else []
    if index:
        rows += _to_index(_not_yanked(artifacts, store or DEFAULT_STORE), index)
    return rows


def _not_yanked(artifacts: list[VerifiedArtifact], url: str) -> list[VerifiedArtifact]:
    """An index cannot be told that a wheel is withdrawn."""
    is_there = url != DEFAULT_STORE or Path(url).is_dir()
    releases = read_catalogue(open_store(url), must_exist=False).releases if is_there else ()
    yanked = {file.sha256 for it in releases if it.yanked is not None and (file := it.file("wheel"))}
    kept = []
    for artifact in artifacts:
        wheel = artifact.manifest.file("wheel")
        if wheel and wheel.sha256 in yanked:
            logger.warning(f"{wheel.name} is yanked in {url}, and does not go to the index.")
        else:
            kept.append(artifact)
    return kept


def _to_store(artifacts: list[VerifiedArtifact], url: str) -> Iterator[Publication]:
    from matchforge.store.publish import publish

    store = open_store(url)
    for artifact in artifacts:
        logger.info(f"Publishing {artifact.manifest.folder_name}")
        release, new = publish(store, artifact)
        if release.yanked is not None:
            logger.warning(f"it was yanked, and stays so: {release.yanked}")
        yield _row(artifact, store.address, new, release.smoke == "passed")


def _to_index(artifacts: list[VerifiedArtifact], url: str) -> Iterator[Publication]:
    from matchforge.store.index import Index

    index = Index(url)
    wheels = [(artifact, wheel) for artifact in artifacts if (wheel := artifact.manifest.file("wheel"))]
    if artifacts and not wheels:
        raise UsageError("An index takes only wheels, and there is none here.", "Leave out --index.")
    for artifact, wheel in wheels:
        logger.info(f"Uploading {wheel.name}")
        yield _row(artifact, index.address, index.upload(artifact, wheel), artifact.tested)


def _row(artifact: VerifiedArtifact, url: str, new: bool, tested: bool) -> Publication:
    return {
        "name": artifact.manifest.folder_name,
        "to": url,
        "new": new,
        "smoke": "passed" if tested else "untested",
        "files": [file.model_dump(exclude={"kind"}) for file in artifact.manifest.files],
    }
