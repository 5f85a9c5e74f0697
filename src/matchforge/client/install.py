"""Installs a release into a Python environment, with its runtime libraries, and tests it there."""

import logging
import os
import shutil
import sys
from email.parser import BytesHeaderParser
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from matchforge import console, process
from matchforge.errors import IncompatibleError, OperationError
from matchforge.files import atomic_path, write_atomic
from matchforge.inputs.fetch import fetch, fetch_wheels
from matchforge.inputs.mirrors import certificate_variables, package_indexes
from matchforge.machine.interpreter import Interpreter
from matchforge.redaction import redact
from matchforge.smoke.record import SmokeRecord
from matchforge.smoke.run import run_smoke
from matchforge.smoke.runtime import PRIVATE, unpack_runtime
from matchforge.spec.machine import Machine
from matchforge.spec.manifest import ArtifactFile, Manifest
from matchforge.spec.report import RuntimeLibrary
from matchforge.spec.settings import load_settings
from matchforge.store.base import Store
from matchforge.store.catalogue import Release
from matchforge.store.download import pull_file, pull_metadata
from matchforge.store.publish import wheel_metadata

logger = logging.getLogger(__name__)


def install(store: Store, release: Release, wheel: ArtifactFile, interpreter: Path | None) -> SmokeRecord:
    python = Interpreter.of(interpreter)
    with TemporaryDirectory(prefix="pull-", ignore_cleanup_errors=True) as scratch:
        directory = Path(scratch)
        with console.step("download"):
            manifest = pull_metadata(store, release, directory)
            _refuse_conflicts(manifest, python)
            pull_file(store, wheel, directory)
            fetch(library.archive for library in manifest.runtime if library.archive)  # before any change
        with console.step("install"):
            _install(directory / wheel.name, manifest, python)
        with console.step("smoke"):
            return run_smoke(directory, python.executable, require_gpu=True, installed=True)


def _refuse_conflicts(manifest: Manifest, python: Interpreter) -> None:
    if present := [project for project in manifest.conflicts if _site_of(project, python)]:
        raise IncompatibleError(
            f"{python.executable} has {' and '.join(present)}, and {manifest.package} installs "
            "the same files: each would overwrite the other.",
            f"Run `pip uninstall {' '.join(present)}` in that environment, then pull again.",
        )


def _install(wheel: Path, manifest: Manifest, python: Interpreter) -> None:
    project = manifest.package or ""
    replaces = _site_of(project, python)
    _pip_install(python, wheel, *runtime_requirements(manifest))
    if replaces:  # pip keeps an installed wheel of the same version, whatever its build number.
        _pip_install(python, wheel, "--force-reinstall", "--no-deps")
    # Asked again, as pip may have made the user's site directory just now.
    if not (site := _site_of(project, Interpreter.of(python.executable))):
        raise OperationError(
            f"pip put {project} where {python.executable} does not look.", "Unset pip's `target` or `prefix`."
        )
    unpack_runtime(manifest.runtime, site / PRIVATE)


def _pip_install(python: Interpreter, *arguments: str | Path) -> None:
    """With the environment's own pip where it has one, since ours may be too new for its Python."""
    own = python.find("pip/__main__.py")
    pip: process.Argv = (
        [python.executable, "-m", "pip"]
        if own
        else [sys.executable, "-m", "pip", "--python", python.executable]
    )
    settings = load_settings()
    mirror = {"PIP_INDEX_URL": package_indexes(settings)[0]} if "pypi" in settings.mirrors else {}
    quiet = ["--quiet", "--no-input", "--disable-pip-version-check"]
    env = {**os.environ, **mirror, **certificate_variables()}
    result = process.capture([*pip, "install", *quiet, *arguments], env=env, check=False)
    if result.code:
        raise OperationError(
            f"pip could not install it:\n{redact(result.complaint)}",
            "Fix what pip names, or give --interpreter a virtual environment.",
        )
    if b"dependency conflicts" in result.stderr:  # as when PyTorch pins an older NVIDIA wheel
        logger.info(redact(result.complaint))


def _site_of(project: str, python: Interpreter) -> Path | None:
    found = metadata.distributions(name=project, path=[str(directory) for directory in python.path])
    return next((Path(str(distribution.locate_file(""))) for distribution in found), None)


REQUIREMENTS = "requirements.txt"
_ANY_PYTHON = "3.12"  # NVIDIA's wheels serve every version


def add_runtime(manifest: Manifest, file: ArtifactFile, machine: Machine, dest: Path) -> str:
    """Returns what to do with the directory on the other machine."""
    if file.kind == "sdk":
        unpack_runtime([_as_archive(library, manifest.os) for library in manifest.runtime], dest / PRIVATE)
        variable = "PATH" if manifest.os == "windows" else "LD_LIBRARY_PATH"
        return f"Put its {PRIVATE} directory on {variable}." if (dest / PRIVATE).is_dir() else ""
    _add_wheels(manifest, file, machine.python or _ANY_PYTHON, dest)
    unpack_runtime(manifest.runtime, dest / PRIVATE)
    then = f"\nThen copy its {PRIVATE} directory into site-packages." if (dest / PRIVATE).is_dir() else ""
    return f"To install, run in that directory: pip install --no-index --find-links . -r {REQUIREMENTS}{then}"


def runtime_requirements(manifest: Manifest) -> list[str]:
    return sorted({library.requirement for library in manifest.runtime if library.requirement})


def _add_wheels(manifest: Manifest, wheel: ArtifactFile, python: str, dest: Path) -> None:
    declared = BytesHeaderParser().parsebytes(wheel_metadata(dest / wheel.name)).get_all("Requires-Dist", [])
    needed = fetch_wheels([*runtime_requirements(manifest), *map(str, declared)], manifest.os, python)
    for entry, path in needed.items():
        with atomic_path(dest / entry.filename) as draft:
            shutil.copyfile(path, draft)
    pins = [(manifest.package, manifest.full_version, wheel.sha256)]
    pins += [(entry.name, entry.version, str(entry.sha256)) for entry in needed]
    write_atomic(dest / REQUIREMENTS, "".join("{}=={} --hash=sha256:{}\n".format(*pin) for pin in pins))


def _as_archive(library: RuntimeLibrary, os: str) -> RuntimeLibrary:
    """A C++ program has no use for NVIDIA's wheel, only for the libraries in it."""
    if not library.requirement:
        return library
    project = canonicalize_name(Requirement(library.requirement).name)
    wheels = fetch_wheels([library.requirement], os, _ANY_PYTHON)
    wheel = next(entry for entry in wheels if entry.name == project)
    return library.model_copy(update={"archive": wheel})
