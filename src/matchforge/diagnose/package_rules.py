"""The rules that `doctor` has for particular packages, and the `Fault` that its checks report."""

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
    """One problem that `doctor` found, with its cause and fix."""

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
        """The library names that the package builds at run time, for this OS and CUDA version."""
        if not cuda:
            return ()
        for releases, names in self.loads.get(os, {}).items():
            if Span.of(cuda).within(spans(releases)):
                return names
        return ()


class Zlib(Model):
    """The zlib DLL, and the range of cuDNN releases that load it."""

    library: str
    cudnn: str

    def needed_by(self, cudnn: str | None) -> bool:
        """Whether this cuDNN may load zlib. A bare major counts if some of its releases do."""
        if not cudnn:
            return False
        return Span.of(numbers(cudnn)).within(spans(self.cudnn)) is not False


class PackageRules(Model):
    """The loader hints of each package, and the rules that apply to all packages."""

    packages: dict[str, LoaderHints]
    probes: tuple[str, ...]  # libraries whose absence is only a warning
    zlib: Zlib


class _DoctorFile(RootModel[dict[str, LoaderHints]]):
    """A target's doctor.yaml, by import name."""


def package_rules() -> PackageRules:
    """The rules in data/packages.yaml, plus the loader hints of each target."""
    return _load_rules(tuple(target_rule_files(DOCTOR_FILE)))


@cache
def _load_rules(target_files: tuple[Path, ...]) -> PackageRules:
    general = validate(PackageRules, read_yaml(Path(__file__).with_name("data") / "packages.yaml"))
    packages = dict(general.packages)
    for document in map(read_yaml, target_files):
        if document.data:
            packages |= validate(_DoctorFile, document).root
    return general.model_copy(update={"packages": packages})
