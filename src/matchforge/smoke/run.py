"""Tests an artifact's own bytes on this machine."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import metadata
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from matchforge.archives.unpack import unpack
from matchforge.compat.gpu import why_not_runnable
from matchforge.errors import (
    IncompatibleError,
    MatchforgeError,
    OperationError,
    PrerequisiteError,
    UsageError,
)
from matchforge.inputs.resolver import allows_python
from matchforge.machine.detect import describe_machine
from matchforge.machine.driver import Driver, detect_driver
from matchforge.machine.interpreter import Interpreter
from matchforge.smoke import runtime, sandbox, under_wine
from matchforge.smoke.installation import Requirements, WheelRefusedError, pip_install
from matchforge.smoke.record import Check, SmokeRecord
from matchforge.smoke.script import ScriptResult, SmokeJob, explained, run_script
from matchforge.spec.machine import Machine
from matchforge.spec.manifest import ArtifactFile, Manifest, read_manifest
from matchforge.versions import numbers
from matchforge.wine.prefix import Prefix, private_prefix

logger = logging.getLogger(__name__)

_NO_GPU = "It needs a Windows machine with a GPU."
_MOST_CHECKS, _MOST_FAULTS = 10_000, 50  # in a record, which must stay small enough to read


def run_smoke(
    artifact: Path,
    interpreter: Path | None = None,
    require_gpu: bool = False,
    installed: bool = False,
    offline: bool = False,
    executor: str = "host",
    library_dirs: Sequence[Path] = (),
) -> SmokeRecord:
    """Run the test and add its record to the artifact. `installed` tests the interpreter's own copy.

    A faulty artifact gives a failed record. What says nothing about the artifact raises, and leaves none:
    an interpreter that does not fit, or a requirement that cannot be had.
    Under Wine, `library_dirs` may hold NVIDIA's DLLs, which then need no download.
    """
    manifest = read_manifest(artifact)
    _require_executor(executor, manifest)
    with ExitStack() as stack:
        work = Path(stack.enter_context(TemporaryDirectory(prefix="smoke-", ignore_cleanup_errors=True)))
        prefix = stack.enter_context(private_prefix(offline=offline)) if executor == "wine" else None
        if prefix:
            python = under_wine.windows_python(manifest, interpreter, prefix, offline)
            machine = Machine(os="windows", cpu=python.cpu, python=python.version)
        else:
            python = Interpreter.of(interpreter)
            machine = describe_machine(python, detect_driver() if manifest.toolchain.cuda else Driver())
            if not manifest.audit.cpu_level:  # The first release would refuse a record with this key.
                machine = machine.model_copy(update={"cpu_level": None})
        if not prefix and (reason := _waits_for(manifest, machine)):
            record = SmokeRecord(state="pending", reason=reason, machine=machine)
        else:
            _require_fit(manifest, python)
            test = _Test(artifact, manifest, python, machine, work.resolve(), installed, offline, prefix)
            record = test.run(library_dirs)
    if prefix:
        record = record.model_copy(update={"wine": prefix.wine.version})
    present = [file.name for file in manifest.files if (artifact / file.name).exists()]
    record = record.after_failures_in(artifact, present)
    record.add_to(artifact)
    if require_gpu and record.state == "pending":
        raise PrerequisiteError(record.reason, "Run the smoke test on such a machine.")
    return record


def _require_executor(executor: str, manifest: Manifest) -> None:
    if executor not in ("host", "wine"):
        raise UsageError(f"A smoke test cannot run with the executor '{executor}'.", "Choose host or wine.")
    if executor == "wine" and manifest.os != "windows":
        raise UsageError(f"{manifest.folder_name} is for Linux, and needs no Wine.", "Leave --executor out.")


def _waits_for(manifest: Manifest, machine: Machine) -> str | None:
    if manifest.os != machine.os:
        return f"It needs a {manifest.os.title()} machine{' with a GPU' if manifest.toolchain.cuda else ''}."
    if (level := manifest.audit.cpu_level) and level > (machine.cpu_level or 0):
        return f"It needs an x86-64-v{level} CPU."
    if (glibc := manifest.toolchain.glibc) and numbers(glibc) > numbers(machine.glibc or ""):
        return f"It needs glibc {glibc}, and this machine has {machine.glibc or 'none'}."
    if manifest.toolchain.cuda and machine.driver_fault:
        return f"It needs an NVIDIA GPU, and nvidia-smi cannot reach the driver: {machine.driver_fault}"
    if manifest.toolchain.cuda and not machine.gpus:
        return f"It needs an NVIDIA GPU, and this machine has no {'GPU' if machine.driver else 'driver'}."
    return None


def _require_fit(manifest: Manifest, python: Interpreter) -> None:
    if python.cpu != "x86_64":
        raise IncompatibleError(
            f"The files are for x86_64, and {python.executable} is for {python.cpu}.",
            "Give --interpreter the path of a 64-bit x86 Python.",
        )
    needed = f"=={manifest.python}.*" if manifest.python else manifest.requires_python or ">=3.7"
    if manifest.audit.abi3_python:
        needed += f",>={manifest.audit.abi3_python}"
    if python.abi and (manifest.python or manifest.audit.abi3_python):
        raise IncompatibleError(
            f"The wheel is for the usual CPython, and {python.executable} is {python.abi}.",
            "Give --interpreter the path of another Python.",
        )
    if not allows_python(needed, python.version):
        wanted = manifest.python or needed
        raise IncompatibleError(
            f"The wheel is for Python {wanted}, and {python.executable} is {python.version}.",
            f"Give --interpreter the path of a Python {wanted}.",
        )


def _shortened(checks: tuple[Check, ...]) -> tuple[Check, ...]:
    if len(checks) <= _MOST_CHECKS:
        return checks
    return tuple(sorted(checks, key=lambda check: check.passed)[:_MOST_CHECKS])


@dataclass
class _Test:
    artifact: Path
    manifest: Manifest
    python: Interpreter
    machine: Machine
    work: Path
    installed: bool
    offline: bool
    prefix: Prefix | None = None
    notes: list[str] = field(default_factory=list)  # what may explain a failure

    @cached_property
    def files(self) -> dict[str, ArtifactFile]:
        """By kind. Where there is a wheel, the SDK archive may have stayed behind."""
        files = {file.kind: file for file in self.manifest.files}
        if "wheel" in files and "sdk" in files and not (self.artifact / files["sdk"].name).exists():
            del files["sdk"]
        return {str(kind): file for kind, file in files.items()}

    def run(self, library_dirs: Sequence[Path] = ()) -> SmokeRecord:
        try:
            paths = self._verified()
        except OperationError as error:  # These are not the bytes that were built, so no file is blamed.
            return SmokeRecord(state="failed", reason=str(error), machine=self.machine)
        try:
            if self.prefix and self.manifest.toolchain.cuda:
                return self._load_binaries(paths, self.prefix, library_dirs)
            outcome = run_script(self._job(paths))
        except WheelRefusedError as error:
            blamed = {self.files["wheel"].name: self.files["wheel"].sha256}
            return SmokeRecord(state="failed", reason=str(error), files=blamed, machine=self.machine)
        faults = "\n".join(self._faults(outcome))
        return SmokeRecord(
            state="failed" if faults else "passed",
            reason=faults and "\n".join([explained(faults, self.work), *self.notes, *self._misfit()]),
            files={f.name: f.sha256 for kind, f in self.files.items() if faults or kind in outcome.used},
            gpu=(outcome.gpu or self.machine.gpus[0].name) if self._ran_on_gpu(outcome) else None,
            driver=self.machine.driver,
            machine=self.machine,
            libraries=self._libraries(outcome),
            checks=_shortened(outcome.checks),
        )

    def _libraries(self, outcome: ScriptResult) -> tuple[str, ...]:
        work = self.prefix.windows_path(self.work) if self.prefix else str(self.work)
        return tuple(name.replace(work, "<smoke>") for name in outcome.libraries)

    def _load_binaries(self, paths: dict[str, Path], prefix: Prefix, dirs: Sequence[Path]) -> SmokeRecord:
        """Wine has no GPU, so a CUDA build can fail here, but not pass."""
        job = self._job(paths, supply_runtime=not dirs)
        if self.notes:
            return SmokeRecord(
                state="pending", reason="\n".join([_NO_GPU, *self.notes]), machine=self.machine
            )
        binaries = under_wine.list_binaries([self.work / "site", self.work / "sdk"], prefix)
        (self.work / "binaries.json").write_text(json.dumps(list(binaries)))
        script = Path(shutil.copy(under_wine.LOAD_SCRIPT, self.work))
        supplied = [path.parent for path in runtime.packaged_libraries([*job.sites, *self.python.path])]
        outcome = run_script(
            replace(job, script=script, library_dirs=list(dict.fromkeys([*dirs, *supplied])))
        )
        faults = [f"{check.name}: {check.detail}" for check in outcome.checks if not check.passed]
        faults += filter(None, [outcome.fault])
        return SmokeRecord(
            state="failed" if faults else "pending",
            reason="\n".join(faults) or f"{_NO_GPU} Its {len(outcome.checks)} DLLs find what they import.",
            files={file.name: file.sha256 for file in self.files.values()} if faults else {},
            machine=self.machine,
            libraries=self._libraries(outcome),
            checks=outcome.checks,
        )

    def _verified(self) -> dict[str, Path]:
        paths = {kind: file.verify(self.artifact) for kind, file in self.files.items()}
        sandbox.copy_scripts(self.artifact, self.manifest, self.work / "scripts")
        if self.installed and "wheel" in paths:
            paths["site"] = sandbox.check_installed(paths["wheel"], self.manifest, self.python)
        return paths

    def _job(self, paths: dict[str, Path], supply_runtime: bool = True) -> SmokeJob:
        scripts, sdk = self.work / "scripts", self.work / "sdk"
        site = paths.get("site", self.work / "site")
        wheel = self._install(paths["wheel"], site) if "wheel" in paths else None
        declared = wheel and wheel.requires or ()
        imports = sandbox.provide_requirements(
            self.manifest, scripts, self.python, self.offline, declared, prefer_installed=self.installed
        )
        undeclared: list[str] = []
        optional: list[str] = []
        if wheel:
            requirements = Requirements(wheel, imports.distributions, self.machine)
            requirements.check(self.python, offline=self.offline or self.installed)
            undeclared, optional = requirements.hidden_modules()
        if self.installed:  # What this environment has, its user has.
            undeclared = [name for name in (*undeclared, *optional) if name not in imports.borrowed]
            optional = []
        if "sdk" in paths:
            unpack(paths["sdk"], sdk)
        return SmokeJob(
            self.manifest,
            self.python,
            self.work,
            scripts / self.manifest.smoke.script,
            sdk if "sdk" in paths else None,
            [site, *imports.folders, *(self._runtime() if supply_runtime else ())],
            None if self.installed else imports.borrowed,
            sorted(sandbox.wheel_modules(paths["wheel"])) if "wheel" in paths else (),
            self.prefix,
            undeclared=undeclared,
            optional=optional,
        )

    def _install(self, wheel: Path, site: Path) -> metadata.Distribution:
        if not self.installed:
            pip_install(wheel, site, self.python, self.machine)
        found = list(metadata.distributions(name=self.manifest.package or "", path=[str(site)]))
        if not found:
            raise WheelRefusedError(f"{wheel.name} does not hold {self.manifest.package}.")
        return found[0]

    def _runtime(self) -> list[Path]:
        """An installed wheel gets no help: it must work as it is."""
        if self.installed or not (missing := runtime.lacking(self.manifest.runtime, self.python)):
            return []
        names = ", ".join(library.library for library in missing)
        logger.info(f"This machine lacks {names}; using a private copy.")
        try:
            return [runtime.supply(missing, self.python, self.offline, self.manifest.os)]
        except MatchforgeError as error:  # The test may do without: some are loaded only on demand.
            self.notes.append(f"This machine lacks {names}. {error}")
            return []

    def _ran_on_gpu(self, outcome: ScriptResult) -> bool:
        return outcome.gpu is not None and bool(self.machine.gpus)

    def _faults(self, outcome: ScriptResult) -> Iterator[str]:
        failed = [check for check in outcome.checks if not check.passed]
        yield from (f"{check.name}: {check.detail}" for check in failed[:_MOST_FAULTS])
        if len(failed) > _MOST_FAULTS:
            yield f"{len(failed) - _MOST_FAULTS} more checks failed."
        main = "wheel" if "wheel" in self.files else "sdk"
        if outcome.fault:
            yield outcome.fault
        elif not outcome.checks:
            yield "The smoke script checked nothing. Have it call matchforge_smoke.close() or .check()."
        elif main not in outcome.used:
            yield f"The smoke script never {'imported the wheel' if main == 'wheel' else 'used the SDK'}."
        elif self.manifest.toolchain.cuda and not self._ran_on_gpu(outcome):
            yield "This is a CUDA build, and no check of the smoke script ran with a CUDA context."

    def _misfit(self) -> Iterator[str]:
        manifest, audit = self.manifest, self.manifest.audit
        for gpu, code in product(dict.fromkeys(self.machine.gpus), audit.gpu_by_binary or (audit.gpu,)):
            if reason := why_not_runnable(
                os=manifest.os,
                cuda=manifest.toolchain.cuda,
                sass=code.sass,
                ptx=code.ptx,
                driver=self.machine.driver,
                gpu_arch=gpu.arch,
            ):
                yield f"It does not fit the {gpu.name}: {reason}."
