"""Publishes an artifact folder to a store: the files, then the catalogue, then the pages."""

import hashlib
import json
import zipfile
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from matchforge.compat.versions import PRODUCTS
from matchforge.errors import Failed
from matchforge.spec.manifest import PROVENANCE, SBOM, Manifest
from matchforge.spec.report import AuditReport
from matchforge.store.base import Store
from matchforge.store.catalogue import DETAILS, Release, Releases, change_catalogue, file_key, read_catalogue
from matchforge.store.details import pack_details, required_file
from matchforge.store.gate import Admitted
from matchforge.store.pages import refresh_pages
from matchforge.store.wanted import Wanted

_DIFFERENT = {"features", "smoke"}  # keys that mean one thing in a manifest, and another in the catalogue
_METADATA = "METADATA"
_SUPPLIERS: Final = ("archive", "wheel")


class Published(NamedTuple):
    release: Release
    new: bool


def publish(store: Store, artifact: Admitted) -> Published:
    """Safe to repeat, and to run beside other publishers. A rerun completes what a killed one left."""
    folder, manifest = artifact.folder, artifact.manifest
    papers = _papers(folder, manifest)
    catalogue = read_catalogue(store, must_exist=False)
    for row in catalogue.unreadable:
        if taken := next((file.name for file in manifest.files if f'"{file.name}"' in json.dumps(row)), None):
            raise Failed(f"{taken} is in a release that this matchforge cannot read.", "Upgrade matchforge.")
    known = _already_published(manifest, catalogue.releases)
    for file in manifest.files:
        store.keep(file_key(file.name, file.sha256), file, folder)
    if wheel := manifest.file("wheel"):
        papers[_METADATA] = wheel_metadata(folder / wheel.name)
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
    siblings = Wanted(manifest.target, manifest.version, manifest.variant).among(releases)
    return max([manifest.build_number, *(sibling.build_number for sibling in siblings)]) + 1


def name_taken(name: str, number: int) -> Failed:
    return Failed(
        f"{name} is already published with other bytes, and a published file never changes.",
        f"Build it again with --build-number {number}, or set `build_number: {number}` in the target.",
    )


def _papers(folder: Path, manifest: Manifest) -> dict[str, bytes]:
    for file in manifest.files:
        required_file(folder, file.name)
    papers = {name: required_file(folder, name).read_bytes() for name in (SBOM, PROVENANCE)}
    return papers | {DETAILS: pack_details(folder, manifest)}


def _keep_papers(store: Store, release: Release, papers: dict[str, bytes], *, mend_only: bool) -> None:
    """Store those that the release names. A folder published again may have gained records since."""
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
        raise Failed(f"{wheel} is not a wheel: it has no readable METADATA.", "Build it again.") from None


def _entry(artifact: Admitted, hashes: dict[str, str]) -> Release:
    manifest, audit = artifact.manifest, artifact.manifest.audit
    return Release(
        **manifest.model_dump(
            include=Release.model_fields.keys() & Manifest.model_fields.keys() - _DIFFERENT
        ),
        **manifest.toolchain.model_dump(include=set(PRODUCTS)),
        **audit.model_dump(include=AuditReport.model_fields.keys() & Release.model_fields.keys()),
        features=_features(manifest),
        suppliers=tuple(kind for kind in _SUPPLIERS if any(it.supplier == kind for it in manifest.runtime)),
        metadata=hashes.get(_METADATA),
        sbom=hashes[SBOM],
        provenance=hashes[PROVENANCE],
        details=hashes[DETAILS],
        published=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        smoke="passed" if artifact.tested else "untested",
        smoke_note=artifact.note,
    )


def _features(manifest: Manifest) -> tuple[str, ...]:
    """For NVIDIA's products, what the audit found counts, and not what the build was asked for."""
    switched_on = [name for name, on in manifest.features.items() if on and name not in PRODUCTS]
    return tuple(sorted([*switched_on, *(name for name in PRODUCTS if getattr(manifest.audit.needs, name))]))
