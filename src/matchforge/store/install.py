"""Installs a release into a Python environment, with its runtime libraries, and tests it there."""

import logging
import os
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from matchforge import console, process
from matchforge.diagnose.interpreter import Interpreter
from matchforge.errors import Failed, Incompatible
from matchforge.inputs.addresses import certificate_variables, package_indexes, redact
from matchforge.inputs.fetch import fetch
from matchforge.smoke.record import SmokeRecord
from matchforge.smoke.run import run_smoke
from matchforge.smoke.runtime import PRIVATE, unpack_runtime
from matchforge.spec.manifest import ArtifactFile, Manifest
from matchforge.spec.settings import load_settings
from matchforge.store.base import Store
from matchforge.store.carry import runtime_requirements
from matchforge.store.catalogue import Release
from matchforge.store.pull import pull_details, pull_file

logger = logging.getLogger(__name__)


def install(store: Store, release: Release, wheel: ArtifactFile, interpreter: Path | None) -> SmokeRecord:
    python = Interpreter.of(interpreter)
    with TemporaryDirectory(prefix="pull-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        with console.step("download"):
            manifest = pull_details(store, release, folder)
            _refuse_conflicts(manifest, python)
            pull_file(store, wheel, folder)
            fetch(library.archive for library in manifest.runtime if library.archive)  # before any change
        with console.step("install"):
            _install(folder / wheel.name, manifest, python)
        with console.step("smoke"):
            return run_smoke(folder, python.executable, require_gpu=True, installed=True)


def _refuse_conflicts(manifest: Manifest, python: Interpreter) -> None:
    if present := [project for project in manifest.conflicts if _site_of(project, python)]:
        raise Incompatible(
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
    # Asked again, as pip may have made the user's site folder just now.
    if not (site := _site_of(project, Interpreter.of(python.executable))):
        raise Failed(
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
        raise Failed(
            f"pip could not install it:\n{redact(result.complaint)}",
            "Mend what pip names, or give --interpreter a virtual environment.",
        )
    if b"dependency conflicts" in result.stderr:  # as when PyTorch pins an older NVIDIA wheel
        logger.info(redact(result.complaint))


def _site_of(project: str, python: Interpreter) -> Path | None:
    found = metadata.distributions(name=project, path=[str(folder) for folder in python.path])
    return next((Path(str(distribution.locate_file(""))) for distribution in found), None)
