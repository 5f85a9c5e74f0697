"""Publishes an artifact to a store, and yanks releases.

Publishing writes the files, then the catalogue, then the pages, so nothing refers to a missing file.
"""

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
    Catalogue,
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

# Keys that mean one thing in a manifest, and another in the catalogue.
_NOT_COPIED = {"features", "smoke"}
_METADATA = "METADATA"
_SUPPLIERS: Final = ("archive", "wheel")


class Published(NamedTuple):
    """The result of publishing one artifact."""

    release: Release
    new: bool  # False if it was there already


def publish(store: Store, artifact: VerifiedArtifact) -> Published:
    """Add an artifact to a store.

    It is safe to repeat, and to run beside other publishers. A rerun completes an interrupted one.
    """
    directory = artifact.folder
    manifest = artifact.manifest
    metadata_files = _read_metadata_files(directory, manifest)
    catalogue = read_catalogue(store, must_exist=False)
    _refuse_names_in_unreadable_rows(manifest, catalogue)
    existing = _already_published(manifest, catalogue.releases)

    for file in manifest.files:
        store.keep(file_key(file.name, file.sha256), file, directory)
    wheel = manifest.file("wheel")
    if wheel:
        metadata_files[_METADATA] = wheel_metadata(directory / wheel.name)
    release = existing or _new_release(artifact, metadata_files)
    _upload_metadata_files(store, release, metadata_files, repair_only=bool(existing))

    if not existing:
        catalogue = change_catalogue(store, partial(_add_release, release, manifest))
    refresh_pages(store, catalogue, [release])
    return Published(release, new=not existing)


def yank(store: Store, wanted: ReleaseSpecifier, reason: str, os: str = "") -> list[Release]:
    """Yank the releases that match `wanted`, for one OS or for all. A release keeps its first reason."""
    if wanted.version is None:
        raise UsageError("yank needs a version.", f"Write --target {wanted.target}==VERSION[+VARIANT].")
    matching = wanted.among(read_catalogue(store).releases)
    chosen = [release for release in matching if os in ("", release.os)]
    if not chosen:
        for_os = f" for {os}" if os else ""
        raise IncompatibleError(
            f"{store.address} has no {wanted}{for_os}.", "`matchforge list --store` shows what it has."
        )
    names = {release.name for release in chosen}

    def mark(release: Release) -> Release:
        if release.name in names and release.yanked is None:
            return release.model_copy(update={"yanked": reason})
        return release

    catalogue = change_catalogue(store, lambda releases: tuple(map(mark, releases)))
    refresh_pages(store, catalogue, chosen)
    return chosen


def name_taken(name: str, number: int) -> OperationError:
    """Return the error for a name that is published with other bytes. `number` is a build number to try."""
    return OperationError(
        f"{name} is already published with other bytes, and a published file never changes.",
        f"Build it again with --build-number {number}, or set `build_number: {number}` in the target.",
    )


def wheel_metadata(wheel: Path) -> bytes:
    """Return the content of a wheel's METADATA file."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            [name] = filter(_is_metadata_file, archive.namelist())  # ValueError unless there is exactly one
            return archive.read(name)
    except (zipfile.BadZipFile, ValueError):
        raise OperationError(
            f"{wheel} is not a wheel: it has no readable METADATA.", "Build it again."
        ) from None


def _is_metadata_file(name: str) -> bool:
    return name.endswith(".dist-info/METADATA") and name.count("/") == 1


def _refuse_names_in_unreadable_rows(manifest: Manifest, catalogue: Catalogue) -> None:
    for row in catalogue.unreadable:
        text = json.dumps(row)
        for file in manifest.files:
            if f'"{file.name}"' in text:
                raise OperationError(
                    f"{file.name} is in a release that this matchforge cannot read.", "Upgrade matchforge."
                )


def _add_release(release: Release, manifest: Manifest, releases: Releases) -> Releases:
    """Append the release, unless a concurrent publisher has just added it."""
    return releases if _already_published(manifest, releases) else (*releases, release)


def _already_published(manifest: Manifest, releases: Releases) -> Release | None:
    """Return the release with exactly these files, if any. Raise if a name is published with other bytes."""
    hashes = {file.name: file.sha256 for file in manifest.files}
    for release in releases:
        for file in release.files:
            if file.name in hashes and hashes[file.name] != file.sha256:
                raise name_taken(file.name, _free_build_number(manifest, releases))
    same = next((release for release in releases if release.name == manifest.folder_name), None)
    if same and set(same.files) != set(manifest.files):
        raise name_taken(same.name, _free_build_number(manifest, releases))
    return same


def _free_build_number(manifest: Manifest, releases: Releases) -> int:
    siblings = ReleaseSpecifier(manifest.target, manifest.version, manifest.variant).among(releases)
    taken = [sibling.build_number for sibling in siblings]
    return max([manifest.build_number, *taken]) + 1


def _read_metadata_files(directory: Path, manifest: Manifest) -> dict[str, bytes]:
    """Check that the artifact is complete, and return its attestations and metadata archive by file name."""
    for file in manifest.files:
        required_file(directory, file.name)
    attestations = {name: required_file(directory, name).read_bytes() for name in (SBOM, PROVENANCE)}
    return attestations | {METADATA_ARCHIVE: pack_metadata(directory, manifest)}


def _upload_metadata_files(
    store: Store, release: Release, files: dict[str, bytes], *, repair_only: bool
) -> None:
    """Upload the files that the release refers to. With `repair_only`, skip those that are intact."""
    referenced = release.papers.values()
    uploads = {}
    for name, content in files.items():
        key = file_key(name, _sha256(content))
        # An artifact that is published again may have gained smoke records, which change its archive.
        if key in referenced:
            uploads[key] = content
    wheel = release.file("wheel")
    if wheel:
        # PEP 658: with this beside the wheel, pip and uv resolve without downloading it.
        uploads[f"{file_key(wheel.name, wheel.sha256)}.metadata"] = files[_METADATA]
    for key, content in uploads.items():
        if not repair_only or store.get(key) != content:
            store.put(key, content)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _new_release(artifact: VerifiedArtifact, metadata_files: dict[str, bytes]) -> Release:
    """Make the catalogue's row. Most fields are copied by name from the manifest and its audit."""
    manifest = artifact.manifest
    hashes = {name: _sha256(content) for name, content in metadata_files.items()}
    fields = set(Release.model_fields)
    from_manifest = (fields & set(Manifest.model_fields)) - _NOT_COPIED
    from_audit = fields & set(AuditReport.model_fields)
    suppliers = {library.supplier for library in manifest.runtime}
    return Release(
        **manifest.model_dump(include=from_manifest),
        **manifest.toolchain.model_dump(include={str(name) for name in PRODUCTS}),
        **manifest.audit.model_dump(include=from_audit),
        features=_features(manifest),
        suppliers=tuple(kind for kind in _SUPPLIERS if kind in suppliers),
        metadata=hashes.get(_METADATA),
        sbom=hashes[SBOM],
        provenance=hashes[PROVENANCE],
        details=hashes[METADATA_ARCHIVE],
        published=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        smoke="passed" if artifact.tested else "untested",
        smoke_note=artifact.note,
    )


def _features(manifest: Manifest) -> tuple[str, ...]:
    """List the build's features. An NVIDIA product counts if the audit found it, whatever was requested."""
    switched_on = [name for name, on in manifest.features.items() if on and name not in PRODUCTS]
    products = [name for name in PRODUCTS if getattr(manifest.audit.needs, name)]
    return tuple(sorted([*switched_on, *products]))
