"""`catalogue.json`: every release in a store. A release exists from the moment that this file names it."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from matchforge.errors import UsageError
from matchforge.spec.document import Document
from matchforge.spec.manifest import PROVENANCE, SBOM, ArtifactFile
from matchforge.spec.model import Dotted, Name, OpenModel, Sha256, Stored, later_field, parse_json, validate
from matchforge.spec.report import GpuCode, Needs
from matchforge.store.base import Store

CATALOGUE = "catalogue.json"
METADATA_ARCHIVE = "details.zip"  # the artifact directory without the wheel and the SDK archive
NEEDS_NEWER = "it needs a newer matchforge"
WHEEL_ONLY = " (the wheel only)"  # Part of the stored format: never reword it.


def file_key(name: str, sha256: str) -> str:
    """A file's key holds its hash, so no publisher can overwrite another's bytes, or hold a name by dying."""
    return f"files/{sha256[:20]}/{name}"


class Release(OpenModel):
    """One published artifact directory, with all that choosing for a machine needs."""

    target: Name
    version: Dotted
    variant: Name
    build_number: int
    os: Literal["linux", "windows"]
    python: Dotted | None = None
    package: Name | None = None
    requires_python: str | None = None
    key: Sha256
    # What the binary was built with.
    cuda: Dotted | None = None
    cudnn: Dotted | None = None
    tensorrt: Dotted | None = None
    features: tuple[str, ...] = ()
    # What the audit found inside it.
    needs: Needs = Needs()
    gpu: GpuCode = GpuCode()
    suppliers: tuple[Literal["archive", "wheel"], ...] = ()  # of the NVIDIA libraries that it loads
    glibc: Dotted | None = None
    msvc_runtime: Dotted | None = None
    gpu_by_binary: tuple[GpuCode, ...] = later_field(())
    cpu_level: int | None = later_field()
    abi3_python: Dotted | None = later_field()
    # What a client must understand to judge it. A later release names such things; this one knows none.
    requires: tuple[str, ...] = later_field(())
    # What is stored.
    files: tuple[ArtifactFile, ...]
    metadata: Sha256 | None = None
    sbom: Sha256
    provenance: Sha256
    details: Sha256
    # What happened to it.
    published: str
    smoke: Literal["passed", "untested"]
    smoke_note: str  # where it passed, or why the gate would have refused it
    yanked: str | None = None

    @property
    def full_version(self) -> str:
        return f"{self.version}+{self.variant}"

    @property
    def name(self) -> str:
        """The name of its artifact directory."""
        python = f"cp{self.python.replace('.', '')}" if self.python else "py3"
        return f"{self.target}-{self.full_version}-{self.build_number}-{python}-{self.os}"

    @property
    def is_available(self) -> bool:
        """Whether `build` may download it in place of compiling."""
        return self.yanked is None and not self.requires

    @property
    def sdk_was_tested(self) -> bool:
        """Format 1 has no key for this, and says it by the end of `smoke_note`."""
        return self.smoke == "passed" and not self.smoke_note.endswith(WHEEL_ONLY)

    @property
    def uses_gpu(self) -> bool:
        return bool(self.needs.cuda or self.gpu.sass or self.gpu.ptx)

    @property
    def architectures(self) -> str:
        return " ".join([*self.gpu.sass, *(f"PTX-{arch}" for arch in self.gpu.ptx)])

    @property
    def papers(self) -> dict[str, str]:
        """The keys of the small files beside the binaries."""
        hashes = {SBOM: self.sbom, PROVENANCE: self.provenance, METADATA_ARCHIVE: self.details}
        return {name: file_key(name, sha256) for name, sha256 in hashes.items()}

    def file(self, kind: str) -> ArtifactFile | None:
        return next((file for file in self.files if file.kind == kind), None)


Releases = tuple[Release, ...]


class Catalogue(Stored):
    releases: Releases = ()
    # Rows that only a later release can read. They stand among the others in the file, and are kept.
    unreadable: tuple[dict[str, Any], ...] = Field((), exclude=True)

    @classmethod
    def parse(cls, content: str | bytes, name: object) -> Self:
        with suppress(ValidationError):  # Several times quicker than the rest, which explains what is wrong.
            catalogue = cls.model_validate_json(content)
            if catalogue.format <= cls.FORMAT and "format" in catalogue.model_fields_set:
                return catalogue
        data = parse_json(content, name)
        if not isinstance(data, dict) or not isinstance(data.get("releases"), list):
            return super().parse(content, name)
        readable, unreadable = [], []
        for row, as_written in zip(data["releases"], json.loads(content)["releases"], strict=True):
            if _is_readable(row) or not isinstance(row, dict):
                readable.append(as_written if _is_readable(as_written) else row)
            else:
                unreadable.append(as_written)
        catalogue = super().parse(json.dumps(data | {"releases": []}), name)
        releases = validate(cls, Document(Path(str(name)), {"releases": readable})).releases
        return catalogue.model_copy(update={"releases": releases, "unreadable": tuple(unreadable)})

    def dumps(self) -> str:
        """One release on each line."""
        rows = [release.model_dump_json(exclude_defaults=True) for release in self.releases]
        rows += map(json.dumps, self.unreadable)
        return self.json_start("releases") + "[\n" + ",\n".join(rows) + "\n]}\n"


def _is_readable(row: object) -> bool:
    try:
        Release.model_validate(row)
    except ValidationError:
        return False
    return True


def row_name(row: dict[str, Any]) -> str:
    """As much of an unreadable row's name as it shows."""
    return "{}-{}+{}-{}".format(
        *(row.get(key, "?") for key in ("target", "version", "variant", "build_number"))
    )


def _parse(content: bytes | None, store: Store) -> Catalogue:
    return Catalogue() if content is None else Catalogue.parse(content, f"{store.address}/{CATALOGUE}")


def read_catalogue(store: Store, *, must_exist: bool = True) -> Catalogue:
    if (content := store.get(CATALOGUE)) is None and must_exist:
        raise UsageError(
            f"{store.address} is not a store: it has no {CATALOGUE}.",
            "Check the URL after --store, and that you may read it. `matchforge publish` makes a store.",
        )
    return _parse(content, store)


def change_catalogue(store: Store, change: Callable[[Releases], Releases]) -> Catalogue:
    """Apply `change` to the latest catalogue, again if another writer came between, and return the result."""
    result = Catalogue()

    def rewrite(content: bytes | None) -> bytes | None:
        nonlocal result
        before = _parse(content, store)
        result = before.model_copy(update={"releases": change(before.releases)})
        return None if result.releases == before.releases else result.dumps().encode()

    store.update(CATALOGUE, rewrite)
    return result
