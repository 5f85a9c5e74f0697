"""Publishes an artifact directory to a store: the files, then the catalogue, then the pages."""

import hashlib
import json
import zipfile
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from matchforge.errors import IncompatibleError, OperationError, UsageError
from matchforge.spec.manifest import PROVENANCE, SBOM, Manifest
from matchforge.spec.report import AuditReport
from matchforge.store.base import Store
from matchforge.store.catalogue import (
    METADATA_ARCHIVE,
    Release,
    Releases,
    change_catalogue,
    file_key,
    read_catalogue,
)
from matchforge.store.gate import VerifiedArtifact
from matchforge.store.metadata_archive import pack_metadata, required_file
from matchforge.store.pages import refresh_pages
from matchforge.store.select import ReleaseSpecifier
from matchforge.versions import PRODUCTS

_DIFFERENT = {"features", "smoke"}  # keys that mean one thing in a manifest, and another in the catalogue
_METADATA = "METADATA"
_SUPPLIERS: Final = ("archive", "wheel")


class Published(NamedTuple):
    release: Release
    new: bool


def publish(store: Store, artifact: VerifiedArtifact) -> Published:
    """Safe to repeat, and to run beside other publishers. A rerun completes what a killed one left."""
    directory, manifest = artifact.folder, artifact.manifest
    papers = _papers(directory, manifest)
    catalogue = read_catalogue(store, must_exist=False)
    for row in catalogue.unreadable:
        if taken := next((file.name for file in manifest.files if f'"{file.name}"' in json.dumps(row)), None):
            raise OperationError(
                f"{taken} is in a release that this matchforge cannot read.", "Upgrade matchforge."
            )
    known = _already_published(manifest, catalogue.releases)
    for file in manifest.files:
        store.keep(file_key(file.name, file.sha256), file, directory)
    if wheel := manifest.file("wheel"):
        papers[_METADATA] = wheel_metadata(directory / wheel.name)
    release = known or _entry(artifact, {name: _sha256(content) for name, content in papers.items()})
    _keep_papers(store, release, papers, mend_only=bool(known))
    if not known:
        catalogue = change_catalogue(store, partial(_with, release, manifest))
    refresh_pages(store, catalogue, [release])
    return Published(release, new=not known)


def _with(release: Release, manifest: Manifest, releases: Releases) -> Releases:
    return releases if _already_published(manifest, releases) else (*releases, release)


def _already_published(manifest: Manifest, releases: Releases) -> Release | None:
    """The release with these very bytes, if any. Refuses a name that other bytes hold."""
    hashes = {file.name: file.sha256 for file in manifest.files}
    for file in (file for release in releases for file in release.files):
        if hashes.get(file.name, file.sha256) != file.sha256:
            raise name_taken(file.name, _free_number(manifest, releases))
    same = next((release for release in releases if release.name == manifest.folder_name), None)
    if same and set(same.files) != set(manifest.files):
        raise name_taken(same.name, _free_number(manifest, releases))
    return same


def _free_number(manifest: Manifest, releases: Releases) -> int:
    siblings = ReleaseSpecifier(manifest.target, manifest.version, manifest.variant).among(releases)
    return max([manifest.build_number, *(sibling.build_number for sibling in siblings)]) + 1


def name_taken(name: str, number: int) -> OperationError:
    return OperationError(
        f"{name} is already published with other bytes, and a published file never changes.",
        f"Build it again with --build-number {number}, or set `build_number: {number}` in the target.",
    )


def _papers(directory: Path, manifest: Manifest) -> dict[str, bytes]:
    for file in manifest.files:
        required_file(directory, file.name)
    papers = {name: required_file(directory, name).read_bytes() for name in (SBOM, PROVENANCE)}
    return papers | {METADATA_ARCHIVE: pack_metadata(directory, manifest)}


def _keep_papers(store: Store, release: Release, papers: dict[str, bytes], *, mend_only: bool) -> None:
    """Store those that the release names. A directory published again may have gained records since."""
    named = release.papers.values()
    keyed = {
        key: content for name, content in papers.items() if (key := file_key(name, _sha256(content))) in named
    }
    if wheel := release.file("wheel"):
        # PEP 658: with this beside the wheel, pip and uv resolve without downloading it.
        keyed[f"{file_key(wheel.name, wheel.sha256)}.metadata"] = papers[_METADATA]
    for key, content in keyed.items():
        if not mend_only or store.get(key) != content:
            store.put(key, content)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def wheel_metadata(wheel: Path) -> bytes:
    try:
        with zipfile.ZipFile(wheel) as archive:
            [name] = (
                n for n in archive.namelist() if n.endswith(".dist-info/METADATA") and n.count("/") == 1
            )
            return archive.read(name)
    except (zipfile.BadZipFile, ValueError):
        raise OperationError(
            f"{wheel} is not a wheel: it has no readable METADATA.", "Build it again."
        ) from None


def _entry(artifact: VerifiedArtifact, hashes: dict[str, str]) -> Release:
    manifest, audit = artifact.manifest, artifact.manifest.audit
    return Release(
        **manifest.model_dump(
            include=Release.model_fields.keys() & Manifest.model_fields.keys() - _DIFFERENT
        ),
        **manifest.toolchain.model_dump(include={str(name) for name in PRODUCTS}),
        **audit.model_dump(include=AuditReport.model_fields.keys() & Release.model_fields.keys()),
        features=_features(manifest),
        suppliers=tuple(kind for kind in _SUPPLIERS if any(it.supplier == kind for it in manifest.runtime)),
        metadata=hashes.get(_METADATA),
        sbom=hashes[SBOM],
        provenance=hashes[PROVENANCE],
        details=hashes[METADATA_ARCHIVE],
        published=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        smoke="passed" if artifact.tested else "untested",
        smoke_note=artifact.note,
    )


def _features(manifest: Manifest) -> tuple[str, ...]:
    """For NVIDIA's products, what the audit found counts, and not what the build was asked for."""
    switched_on = [name for name, on in manifest.features.items() if on and name not in PRODUCTS]
    return tuple(sorted([*switched_on, *(name for name in PRODUCTS if getattr(manifest.audit.needs, name))]))


def yank(store: Store, wanted: ReleaseSpecifier, reason: str, os: str = "") -> list[Release]:
    """Yank all that `wanted` names, for one OS or for all. A release keeps its first reason."""
    if wanted.version is None:
        raise UsageError("yank needs a version.", f"Write --target {wanted.target}==VERSION[+VARIANT].")
    chosen = [r for r in wanted.among(read_catalogue(store).releases) if os in ("", r.os)]
    if not chosen:
        raise IncompatibleError(
            f"{store.address} has no {wanted}{f' for {os}' if os else ''}.",
            "`matchforge list --store` shows what it has.",
        )
    names = {release.name for release in chosen}

    def marked(release: Release) -> Release:
        withdraw = release.name in names and release.yanked is None
        return release.model_copy(update={"yanked": reason}) if withdraw else release

    refresh_pages(store, change_catalogue(store, lambda releases: tuple(map(marked, releases))), chosen)
    return chosen
