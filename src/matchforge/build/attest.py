"""Records what went into a build: a CycloneDX SBOM, and in-toto provenance with a SLSA v1 predicate.

cyclonedx and packageurl are imported inside the functions, so that a build that is up to date skips them.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from matchforge import __version__
from matchforge.inputs.mirrors import public_url
from matchforge.spec.lock import Input
from matchforge.spec.manifest import BuildMetadata, Manifest
from matchforge.store.sources import SOURCE_ANNOTATION

if TYPE_CHECKING:
    from cyclonedx.model.component import Component


def sbom(label: BuildMetadata, inputs: Sequence[Input]) -> bytes:
    """The SBOM of a build, as CycloneDX JSON.

    The same inputs give the same bytes: it goes inside the wheel, which must be reproducible.
    """
    from cyclonedx.model.bom import Bom
    from cyclonedx.output.json import JsonV1Dot6

    bom = Bom(components=[_component(entry) for entry in _distinct(inputs)])
    product = _product(label)
    bom.metadata.component = product
    bom.register_dependency(product, bom.components)
    document = json.loads(JsonV1Dot6(bom).output_as_string())
    del document["serialNumber"], document["metadata"]["timestamp"]
    return _dump(document)


def provenance(
    manifest: Manifest,
    *,
    executor: str,
    started: datetime,
    finished: datetime,
    sources: Collection[Input] = (),
) -> bytes:
    """An unsigned statement of who made these files from what, and when. `sources` are marked as such."""
    definition = {
        "buildType": "urn:matchforge:build:1",
        "externalParameters": manifest.model_dump(
            mode="json", include=set(BuildMetadata.model_fields) - {"key"}
        ),
        "internalParameters": {"executor": executor, "key": manifest.key},
        "resolvedDependencies": [_resource(entry, entry in sources) for entry in _distinct(manifest.inputs)],
    }
    run = {
        "builder": {"id": f"urn:matchforge:executor:{executor}", "version": {"matchforge": __version__}},
        "metadata": {"startedOn": _timestamp(started), "finishedOn": _timestamp(finished)},
    }
    return _dump(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"name": file.name, "digest": {"sha256": file.sha256}} for file in manifest.files],
            "predicateType": "https://slsa.dev/provenance/v1",
            "predicate": {"buildDefinition": definition, "runDetails": run},
        }
    )


def _product(label: BuildMetadata) -> "Component":
    from cyclonedx.contrib.license.factories import LicenseFactory
    from cyclonedx.model.component import Component

    return Component(
        name=label.package or label.target,
        version=label.full_version,
        bom_ref=f"{label.target}@{label.full_version}",
        licenses=[LicenseFactory().make_from_string(label.license)] if label.license else [],
    )


def _component(entry: Input) -> "Component":
    from cyclonedx.model import HashAlgorithm, HashType, Property
    from cyclonedx.model.component import Component
    from packageurl import PackageURL

    hashes = {HashAlgorithm.SHA_256: entry.sha256, HashAlgorithm.SHA_1: entry.sha1}
    notes = {"matchforge:file": entry.filename, "matchforge:pin": entry.pin}
    return Component(
        name=entry.name,
        version=entry.version or entry.commit,
        bom_ref=_reference(entry),
        purl=PackageURL.from_string(_purl(entry)),
        hashes=[HashType(alg=algorithm, content=digest) for algorithm, digest in hashes.items() if digest],
        properties=[Property(name=name, value=value) for name, value in notes.items() if value],
    )


def _resource(entry: Input, is_source: bool) -> dict[str, object]:
    """An input as an in-toto resource descriptor."""
    digests = {"sha256": entry.sha256, "sha1": entry.sha1, "gitCommit": entry.commit}
    known = {algorithm: digest for algorithm, digest in digests.items() if digest}
    resource: dict[str, object] = {"name": entry.filename, "uri": _purl(entry)}
    if known:
        resource["digest"] = known
    if is_source:
        resource["annotations"] = SOURCE_ANNOTATION
    return resource


def _purl(entry: Input) -> str:
    """A package URL, which names a registry's package without naming the registry."""
    from packageurl import PackageURL

    kind = "generic"
    namespace = None
    qualifiers = {}
    if entry.conda:
        kind = "conda"
        qualifiers = {"channel": "conda-forge", "subdir": entry.conda.split("/")[0]}
    elif entry.pypi:
        kind = "pypi"
        qualifiers = {"file_name": entry.pypi}
    elif entry.debian:
        kind = "deb"
        namespace = "debian"
    elif entry.nuget:
        kind = "nuget"
    elif entry.git:
        qualifiers = {"vcs_url": f"git+{public_url(entry.git)}@{entry.commit}"}
    elif entry.url:
        qualifiers = {"download_url": public_url(entry.url)}
    return PackageURL(kind, namespace, entry.name, entry.version or None, qualifiers).to_string()


def _reference(entry: Input) -> str:
    return f"{entry.filename}@{entry.digest}" if entry.digest else entry.filename


def _distinct(inputs: Iterable[Input]) -> list[Input]:
    """The inputs, sorted and without repeats: two components of a toolchain may hold the same package."""
    by_reference = {_reference(entry): entry for entry in inputs}
    return [by_reference[reference] for reference in sorted(by_reference)]


def _timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _dump(document: object) -> bytes:
    return json.dumps(document, indent=1, sort_keys=True).encode() + b"\n"
