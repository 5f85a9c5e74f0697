"""An audit as the command shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matchforge.audit.binary import Binary
from matchforge.audit.libraries import identify, is_system
from matchforge.console import table
from matchforge.errors import UsageError
from matchforge.spec.report import AuditReport
from matchforge.versions import PRODUCTS, in_order

_MOST_ROWS = 12


@dataclass(frozen=True)
class AuditSummary:
    report: AuditReport
    binaries: Sequence[Binary]

    def data(self) -> dict[str, object]:
        return {**self.report.model_dump(mode="json"), "binaries": [_details(b) for b in self.binaries]}

    def text(self) -> str:
        report = self.report
        facts = [
            ("SASS", " ".join(report.gpu.sass) or "none"),
            ("PTX", " ".join(report.gpu.ptx) or "none"),
            ("CPU", report.cpu_level and f"x86-64-v{report.cpu_level}"),
            ("glibc", report.glibc and f"{report.glibc} or newer"),
            ("MSVC runtime", report.msvc_runtime and f"{report.msvc_runtime} or newer"),
            (
                "libraries",
                " ".join(name for name in report.libraries if not is_system(name)) or "the OS's only",
            ),
        ]
        head = table(("needs", self._needs()), [row for row in facts if row[1]])
        verdict = "\n".join(f"problem: {problem}" for problem in report.problems) or "No problems."
        return "\n\n".join([head, self._binaries(), verdict])

    def _needs(self) -> str:
        used = {known.product for name in self.report.libraries if (known := identify(name))}
        majors = {product: getattr(self.report.needs, product) for product in PRODUCTS}
        return (
            ", ".join(
                f"{PRODUCTS[product]} {major or '(its names do not tell which)'}"
                for product, major in majors.items()
                if major or product in used
            )
            or "no CUDA, cuDNN or TensorRT"
        )

    def _binaries(self) -> str:
        ordered = sorted(self.binaries, key=lambda binary: (not binary.gpu.sass, binary.path))
        rows = [(b.path, f"{b.linkage.os} {b.linkage.cpu}", len(b.linkage.exports)) for b in ordered]
        more = f"\nand {len(rows) - _MOST_ROWS} more; --json lists all" if len(rows) > _MOST_ROWS else ""
        return (
            table(("binary", "for", "exports"), rows[:_MOST_ROWS]) + more if rows else "It holds no binary."
        )


def _details(binary: Binary) -> dict[str, object]:
    link = binary.linkage
    return {
        "path": binary.path,
        "os": link.os,
        "cpu": link.cpu,
        "imports": link.imports,
        "delay_imports": link.delay_imports,
        "loaded_by_name": binary.by_name,
        "exports": sorted(link.exports),
        "rpath": link.runpath or link.rpath,
        "symbol_versions": binary.symbol_floors,
        "msvc_runtime": binary.msvc_runtime,
        "gpu": {"sass": in_order(binary.gpu.sass), "ptx": in_order(binary.gpu.ptx)},
    }


def audit_file(path: Path) -> AuditSummary:
    from matchforge.audit.scan import inspect

    if (path / "manifest.json").is_file() and any(path.glob("*.whl")):
        return audit_artifact(path)
    inspection = inspect(path)
    return AuditSummary(inspection.report(), inspection.contents.binaries)


def audit_artifact(folder: Path) -> AuditSummary:
    """Repeat the build's own audit, on the files as they are now."""
    from matchforge.audit.policy import merge, verdict
    from matchforge.audit.scan import inspect
    from matchforge.spec.manifest import MANIFEST, Manifest

    if not (folder / MANIFEST).is_file():
        raise UsageError(
            f"{folder} has no {MANIFEST}.", "Give a directory that `build` wrote, or use --file."
        )
    manifest = Manifest.read(folder / MANIFEST)
    inspections = [inspect(file.verify(folder)) for file in manifest.files]
    report = merge(verdict(one, manifest, manifest.expect, manifest.runtime) for one in inspections)
    return AuditSummary(report, [binary for one in inspections for binary in one.contents.binaries])
