"""What `doctor` knows about particular packages, and the form of what it finds."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import RootModel

from matchforge.spec.document import read_yaml
from matchforge.spec.model import Model, validate
from matchforge.spec.names import DOCTOR_FILE, target_rule_files
from matchforge.versions import Span, numbers, spans

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Fault:
    kind: str
    severity: Severity
    cause: str
    fix: str
    library: str | None = None


class LoaderHints(Model):
    """How a package loads its libraries. docs/troubleshooting.md explains the keys."""

    projects: tuple[str, ...] = ()
    strays: tuple[str, ...] = ()
    start: tuple[str, ...] = ("*",)
    optional: tuple[str, ...] = ()
    preloaded: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    loads: dict[str, dict[str, tuple[str, ...]]] = {}
    preload: str = ""

    def composed_names(self, os: str, cuda: tuple[int, ...]) -> tuple[str, ...]:
        rows = self.loads.get(os, {}).items() if cuda else ()
        return next((names for releases, names in rows if Span.of(cuda).within(spans(releases))), ())


class Zlib(Model):
    library: str
    cudnn: str

    def needed_by(self, cudnn: str | None) -> bool:
        """True also for a bare major, some of whose releases need it."""
        return bool(cudnn) and Span.of(numbers(cudnn or "")).within(spans(self.cudnn)) is not False


class PackageRules(Model):
    packages: dict[str, LoaderHints]
    probes: tuple[str, ...]
    zlib: Zlib


class _DoctorFile(RootModel[dict[str, LoaderHints]]):
    """A target's doctor.yaml, by import name."""


def package_rules() -> PackageRules:
    """The general hints, with those of each target."""
    return _knowledge_in(tuple(target_rule_files(DOCTOR_FILE)))


@cache
def _knowledge_in(target_files: tuple[Path, ...]) -> PackageRules:
    general = validate(PackageRules, read_yaml(Path(__file__).with_name("data") / "packages.yaml"))
    packages = dict(general.packages)
    for document in map(read_yaml, target_files):
        if document.data:
            packages |= validate(_DoctorFile, document).root
    return general.model_copy(update={"packages": packages})
