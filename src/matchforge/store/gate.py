"""What may be published: a clean audit, and a passed smoke test of these very bytes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from matchforge.errors import OperationError, UsageError
from matchforge.smoke.record import SmokeRecord, read_records, standing_failures
from matchforge.spec.manifest import MANIFEST, Manifest, read_manifest
from matchforge.store.catalogue import WHEEL_ONLY

_MAX_DEPTH = 3  # CI puts each job's artifacts in a directory of its own


class VerifiedArtifact(NamedTuple):
    """An artifact that may be published. Whoever sends its files checks them against the manifest."""

    folder: Path
    manifest: Manifest
    tested: bool
    note: str  # where it passed, or what it lacks


def verify_artifacts(places: Iterable[Path], *, untested: bool = False) -> list[VerifiedArtifact]:
    """Judge every artifact in these directories before any is published."""
    directories = dict.fromkeys(directory for place in places for directory in _find(place))
    judged = [_judge(directory) for directory in directories]
    if not untested and (refused := [artifact for artifact in judged if not artifact.tested]):
        raise OperationError(
            "Nothing was published.\n" + "\n".join(f"  {it.folder}: {it.note}" for it in refused),
            "Run `matchforge smoke --artifact DIR` on a machine that it fits, or fix what failed. "
            "--untested publishes it as it is, and the catalogue says so for good.",
        )
    return judged


def _find(place: Path) -> list[Path]:
    if not (found := _artifacts_in(place, _MAX_DEPTH)):
        raise UsageError(
            f"{place} is not an artifact directory, and holds none.",
            "Give the directory that `matchforge build` printed.",
        )
    return found


def _artifacts_in(place: Path, depth: int) -> list[Path]:
    if (place / MANIFEST).is_file():
        return [place]
    # A hidden directory is a build that is still being written.
    inside = sorted(place.glob("[!.]*")) if depth and place.is_dir() else []
    return [directory for child in inside for directory in _artifacts_in(child, depth - 1)]


def _judge(directory: Path) -> VerifiedArtifact:
    manifest = read_manifest(directory)
    manifest.verify_companions(directory)
    records = [record for record in read_records(directory) if _is_about(manifest, record)]
    if lack := _lack(manifest, records):
        return VerifiedArtifact(directory, manifest, False, lack)
    proofs = [record for record in records if _proves(manifest, record)]
    places = "; ".join(sorted({_place(manifest, record) for record in proofs}))
    whole = any(len(record.files) == len(manifest.files) for record in proofs)
    return VerifiedArtifact(directory, manifest, True, places if whole else places + WHEEL_ONLY)


def _is_about(manifest: Manifest, record: SmokeRecord) -> bool:
    """A smoke script must use the wheel, if there is one, but need not use the SDK archive beside it."""
    main = manifest.file("wheel") or manifest.file("sdk")
    hashes = {file.name: file.sha256 for file in manifest.files}
    return bool(main and main.name in record.files) and record.files.items() <= hashes.items()


def _lack(manifest: Manifest, records: list[SmokeRecord]) -> str | None:
    if manifest.audit.problems:
        return f"its audit found: {'; '.join(manifest.audit.problems)}"
    # Only a pass that counts can clear a failure.
    counting = [record for record in records if record.state == "failed" or _proves(manifest, record)]
    if failures := standing_failures(counting):
        files = " and ".join(failures[-1].files)
        return f"a smoke test failed, and no test of {files} has passed since in this directory"
    if counting:
        return None
    return f"these bytes have not passed a smoke test{' on a GPU' if _is_cuda(manifest) else ''}"


def _proves(manifest: Manifest, record: SmokeRecord) -> bool:
    return record.state == "passed" and bool(record.gpu or not _is_cuda(manifest))


def _is_cuda(manifest: Manifest) -> bool:
    audit = manifest.audit
    return bool(manifest.toolchain.cuda or audit.needs.cuda or audit.gpu.sass or audit.gpu.ptx)


def _place(manifest: Manifest, record: SmokeRecord) -> str:
    if _is_cuda(manifest):
        return f"{record.gpu}, driver {record.driver}"
    return f"CPU under Wine {record.wine}" if record.wine else "CPU"
