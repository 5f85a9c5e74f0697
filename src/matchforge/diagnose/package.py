"""Why a package or a library would fail to load."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matchforge.audit import needs
from matchforge.audit.binary import Binary, Contents
from matchforge.audit.libraries import is_driver, matches
from matchforge.compat.gpu import find_gpu_problem
from matchforge.diagnose import inventory
from matchforge.diagnose.host import Host, distinct
from matchforge.diagnose.load_faults import LoadExplainer
from matchforge.diagnose.loader import Loader, LoadRequest, read_library
from matchforge.diagnose.loader_setup import LoaderSetup, loader_setup
from matchforge.diagnose.package_rules import Fault, LoaderHints, package_rules
from matchforge.diagnose.search_order import LinuxOrder, Module, Opening, Search, SearchOrder, WindowsOrder
from matchforge.errors import PrerequisiteError, UsageError
from matchforge.files import walk_files
from matchforge.spec.machine import Machine
from matchforge.versions import dotted, in_order

_BINARY = re.compile(r".*\.(dll|pyd|so(\.[0-9]+)*)", re.IGNORECASE)
_EXTENSION = re.compile(r".*\.(pyd|(cpython-[^.]+|abi3)\.so)", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    home: Path
    files: list[Path]
    habits: LoaderHints
    is_package: bool


@dataclass(frozen=True)
class Diagnosis:
    requests: list[LoadRequest]
    faults: list[Fault]


def diagnose_package(host: Host, machine: Machine, name: str) -> Diagnosis:
    """`name` is what Python imports, or the path of a library."""
    subject = _locate(host, name)
    walk = _walk(host, subject)
    own = [binary for binary in walk.own.values() if binary]
    cuda = needs.majors(Contents(name, binaries=own)).cuda
    adviser = LoadExplainer(
        host, subject.habits, inventory.library_directories(host, machine.cuda_toolkits), cuda
    )
    by_library: dict[tuple[str, str], Fault] = {}
    for request in sorted(walk.requests, key=lambda request: request.optional):
        for fault in adviser.faults(request):
            by_library.setdefault((fault.kind, request.name.lower()), fault)
    faults = [*_own_files(host, subject, walk), *by_library.values(), *_fit(machine, name, own, cuda)]
    return Diagnosis(walk.requests, faults)


def _locate(host: Host, name: str) -> Subject:
    importable = name.replace("-", "_") if re.fullmatch(r"[\w-]+", name) else None
    packages = package_rules().packages
    importable = next((key for key, habits in packages.items() if name in habits.projects), importable)
    if importable and (homes := [path for path in host.python.find(importable) if path.is_dir()]):
        return _package(homes[0], packages.get(importable, LoaderHints()))
    path = Path(name).absolute()
    if path.is_file():
        optional = tuple(pattern for habits in packages.values() for pattern in habits.optional)
        return Subject(
            path.parent, [path], LoaderHints(optional=() if matches(path.name, optional) else optional), False
        )
    if path.is_dir():
        return _package(path, packages.get(path.name, LoaderHints()))
    if importable:
        raise PrerequisiteError(
            f"{name} is not installed for {host.python.executable}.",
            "Give the name that you import, and with --interpreter the Python that has it.",
        )
    raise UsageError(
        f"There is no file at {name}.", "Give a package's import name, or the path of a library."
    )


def _package(home: Path, habits: LoaderHints) -> Subject:
    files = [path for _, path in walk_files(home) if _BINARY.fullmatch(path.name) and path.is_file()]
    files = distinct(path for path in files if matches(path.name, habits.start))
    if not files:
        raise UsageError(f"{home} holds no library or extension module.", "Name the package that holds them.")
    return Subject(home, sorted(files, key=lambda path: not _EXTENSION.fullmatch(path.name)), habits, True)


def _walk(host: Host, subject: Subject) -> Loader:
    first = next(filter(None, (read_library(path, gpu=False) for path in subject.files)), None)
    if not (first or subject.is_package):
        raise UsageError(
            f"{subject.files[0]} is not a whole PE or ELF file.", "Check the path, or copy it again."
        )
    how: Opening = "python" if _BINARY.fullmatch(subject.files[0].name) else "program"
    os = first.linkage.os if first else host.os
    prepared = loader_setup(host, os, subject.home, subject.habits)
    order = _windows_order(host, subject, prepared, how) if os == "windows" else _linux_order(host, how)
    walk = Loader(host, order, subject.habits, prepared.preloaded)
    walk.run(subject.home, subject.files, how)
    return walk


def _windows_order(host: Host, subject: Subject, prepared: LoaderSetup, how: Opening) -> SearchOrder:
    program = subject.home if how == "program" else host.python.base_prefix
    return WindowsOrder(host, program, prepared.added, (*prepared.on_path, *host.folders("PATH")))


def _linux_order(host: Host, how: Opening) -> SearchOrder:
    python = host.python.executable.resolve()
    binary = read_library(python, gpu=False) if how == "python" else None
    return LinuxOrder(host, Module(python, binary.linkage, Search((), None)) if binary else None)


def _own_files(host: Host, subject: Subject, walk: Loader) -> Iterator[Fault]:
    fix = "Install the package again."
    for path in _recorded(subject.home) if subject.is_package else ():
        if not path.exists():
            yield Fault("missing-library", "error", f"{path} was installed, and is gone.", fix, path.name)
    for path, binary in walk.own.items():
        if not binary:
            yield Fault("damaged-library", "error", f"{path} is damaged, or no library.", fix, path.name)
        elif _EXTENSION.fullmatch(path.name) and binary.linkage.cpu != host.python.cpu:
            cause = f"{path.name} is for {binary.linkage.cpu}, and this Python is for {host.python.cpu}."
            yield Fault("wrong-cpu", "error", cause, "Use a Python and a package for one CPU.", path.name)


def _recorded(home: Path) -> Iterator[Path]:
    """The binaries that pip put into a package. Uninstalling a rival project takes them away."""
    for record in home.parent.glob("*.dist-info/RECORD"):
        lines = record.read_text("utf-8", "replace").splitlines()
        for row in csv.reader(line for line in lines if line.startswith(f"{home.name}/")):
            if _BINARY.fullmatch(row[0]):
                yield home.parent / row[0]


def _fit(machine: Machine, name: str, own: list[Binary], cuda: str | None) -> Iterator[Fault]:
    """It may load, and still not run on this GPU."""
    contents = Contents(name, binaries=own)
    if machine.gpus and not (
        needs.clues(contents, "cuda") or any(map(is_driver, needs.outside_libraries(contents)))
    ):
        fix = "To use the GPU, install a GPU build of it."
        yield Fault("cpu-only-package", "warning", f"{name} does not use CUDA.", fix)
    release = next((dotted(binary.gpu.release) for binary in own if binary.gpu.release), cuda)
    sass = in_order(arch for binary in own for arch in binary.gpu.sass)
    ptx = in_order(arch for binary in own for arch in binary.gpu.ptx)
    for gpu in {gpu.arch: gpu for gpu in machine.gpus}.values():
        problem = find_gpu_problem(
            os=machine.os, cuda=release, sass=sass, ptx=ptx, driver=machine.driver, gpu_arch=gpu.arch
        )
        if problem:
            kind = "driver-too-old" if problem.needs_newer_driver else "no-kernel-image"
            fix = "Update the driver." if kind == "driver-too-old" else f"Get a build for --arch {gpu.arch}."
            yield Fault(kind, "error", f"{name} cannot run on the {gpu.name}: {problem.reason}.", fix)
