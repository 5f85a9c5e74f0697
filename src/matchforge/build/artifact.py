"""Turns a finished work directory into an artifact directory: wheel, SDK archive, and what travels with them."""

import shutil
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Literal

from matchforge.archives.write import write_tar, write_zip
from matchforge.audit.libraries import suppliers
from matchforge.audit.policy import judge, merge
from matchforge.audit.scan import inspect
from matchforge.build.plan import BuildPlan
from matchforge.build.staging import stage
from matchforge.build.wheel import stage_wheel, wheel_name, write_wheel
from matchforge.files import hash_file, walk_files
from matchforge.spec.lock import Input
from matchforge.spec.manifest import (
    MANIFEST,
    SBOM,
    SMOKE_DIRECTORY,
    ArtifactFile,
    BuildMetadata,
    Manifest,
    SmokeSetup,
)
from matchforge.spec.report import AuditReport, RuntimeLibrary

Kind = Literal["wheel", "sdk"]


def sdk_name(label: BuildMetadata) -> str:
    return f"{_sdk_folder(label)}.{'zip' if label.os == 'windows' else 'tar.gz'}"


def _sdk_folder(label: BuildMetadata) -> str:
    return f"{label.target}-{label.full_version}-{label.build_number}-{label.os}-x86_64"


def write_artifact(
    plan: BuildPlan, work: Path, paths: Mapping[Input, Path], sbom: bytes, dest: Path
) -> Manifest:
    """The files are final here, and the audit has read those very bytes."""
    label, trees = plan.label, work / "package"
    (dest / SBOM).write_bytes(sbom)
    if label.package:
        stage_wheel(plan, work, trees / "wheel")
    if plan.packaging.sdk_files:
        stage(plan.packaging.sdk_files, work, trees / "sdk")
        stage(plan.packaging.licenses, work, trees / "sdk" / "licenses")
    runtime = _runtime(plan, trees)

    def finish(kind: Kind, name: str, write: Callable[[Path], None]) -> tuple[ArtifactFile, AuditReport]:
        write(path := dest / name)
        file = ArtifactFile(name=name, kind=kind, sha256=hash_file(path), size=path.stat().st_size)
        return file, judge(path, label, plan.expect, runtime)

    with ThreadPoolExecutor() as pool:
        jobs = []
        if label.package:
            write = partial(write_wheel, plan, trees / "wheel", runtime, sbom)
            jobs.append(pool.submit(finish, "wheel", wheel_name(label), write))
        if plan.packaging.sdk_files:
            jobs.append(
                pool.submit(finish, "sdk", sdk_name(label), partial(_write_sdk, label, trees / "sdk"))
            )
        files, reports = zip(*(job.result() for job in jobs), strict=True)
    manifest = Manifest(
        **dict(label),
        files=files,
        inputs=plan.inputs,
        runtime=runtime,
        expect=plan.expect,
        audit=merge(reports),
        smoke=_write_smoke_folder(plan, work, paths, dest / SMOKE_DIRECTORY),
    )
    manifest.write(dest / MANIFEST)
    return manifest


def _runtime(plan: BuildPlan, trees: Path) -> tuple[RuntimeLibrary, ...]:
    libraries = {library for tree in trees.iterdir() for library in inspect(tree).report().libraries}
    archives = {file.name: file.identity() for component in plan.components for file in component.files}
    return suppliers(libraries, plan.label, archives)


def _write_sdk(label: BuildMetadata, tree: Path, dest: Path) -> None:
    files = [(f"{_sdk_folder(label)}/{name}", path) for name, path in walk_files(tree)]
    (write_zip if label.os == "windows" else write_tar)(files, dest)


def _write_smoke_folder(plan: BuildPlan, work: Path, paths: Mapping[Input, Path], dest: Path) -> SmokeSetup:
    script = plan.packaging.smoke_script
    stage([(f"recipe/{script}", "./"), *plan.packaging.smoke_files], work, dest)
    for wheel in plan.smoke_wheels.get(plan.recipe.python, ()):
        if wheel.filename.endswith("-none-any.whl"):  # Small, and good for any Python with no network.
            (dest / "wheels").mkdir(exist_ok=True)
            shutil.copyfile(paths[wheel], dest / "wheels" / wheel.filename)
    return SmokeSetup(
        script=PurePosixPath(script).name,
        files={name: hash_file(path) for name, path in walk_files(dest)},
        requires=plan.packaging.smoke_requires,
        wheels=dict(plan.smoke_wheels),
    )
