"""Finds why a package or a library would fail to load, or to run on this GPU."""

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
    """The package or single library to diagnose, with the files to open first."""

    home: Path
    files: list[Path]
    habits: LoaderHints
    is_package: bool


@dataclass(frozen=True)
class Diagnosis:
    """The libraries that a package asks for, and the faults found."""

    requests: list[LoadRequest]
    faults: list[Fault]


def diagnose_package(host: Host, machine: Machine, name: str) -> Diagnosis:
    """Simulate loading a package and report its faults. `name` is an import name or a path."""
    subject = _locate(host, name)
    loader = _simulate_loading(host, subject)
    own = [binary for binary in loader.own.values() if binary]
    cuda = needs.majors(Contents(name, binaries=own)).cuda
    directories = inventory.library_directories(host, machine.cuda_toolkits)
    explainer = LoadExplainer(host, subject.habits, directories, cuda)
    # Keep one fault for each kind and library. Required requests come first, so an error beats a warning.
    by_library: dict[tuple[str, str], Fault] = {}
    for request in sorted(loader.requests, key=lambda request: request.optional):
        for fault in explainer.faults(request):
            by_library.setdefault((fault.kind, request.name.lower()), fault)
    faults = [
        *_own_file_faults(host, subject, loader),
        *by_library.values(),
        *_gpu_faults(machine, name, own, cuda),
    ]
    return Diagnosis(loader.requests, faults)


def _locate(host: Host, name: str) -> Subject:
    """Resolve an import name, a project name, or the path of a library or a directory."""
    importable = name.replace("-", "_") if re.fullmatch(r"[\w-]+", name) else None
    packages = package_rules().packages
    for import_name, hints in packages.items():
        if name in hints.projects:
            importable = import_name
            break
    if importable:
        homes = [path for path in host.python.find(importable) if path.is_dir()]
        if homes:
            return _package_subject(homes[0], packages.get(importable, LoaderHints()))
    path = Path(name).absolute()
    if path.is_file():
        optional = tuple(pattern for hints in packages.values() for pattern in hints.optional)
        if matches(path.name, optional):  # A library that the user asks about is not optional.
            optional = ()
        return Subject(path.parent, [path], LoaderHints(optional=optional), is_package=False)
    if path.is_dir():
        return _package_subject(path, packages.get(path.name, LoaderHints()))
    if importable:
        raise PrerequisiteError(
            f"{name} is not installed for {host.python.executable}.",
            "Give the name that you import, and with --interpreter the Python that has it.",
        )
    raise UsageError(
        f"There is no file at {name}.", "Give a package's import name, or the path of a library."
    )


def _package_subject(home: Path, hints: LoaderHints) -> Subject:
    files = [path for _, path in walk_files(home) if _BINARY.fullmatch(path.name) and path.is_file()]
    files = distinct(path for path in files if matches(path.name, hints.start))
    if not files:
        raise UsageError(f"{home} holds no library or extension module.", "Name the package that holds them.")
    extensions_first = sorted(files, key=lambda path: not _EXTENSION.fullmatch(path.name))
    return Subject(home, extensions_first, hints, is_package=True)


def _simulate_loading(host: Host, subject: Subject) -> Loader:
    """Run the loader of the OS that the subject was built for."""
    first = _first_readable(subject.files)
    if not (first or subject.is_package):
        raise UsageError(
            f"{subject.files[0]} is not a whole PE or ELF file.", "Check the path, or copy it again."
        )
    how: Opening = "python" if _BINARY.fullmatch(subject.files[0].name) else "program"
    os = first.linkage.os if first else host.os
    setup = loader_setup(host, os, subject.home, subject.habits)
    order = _windows_order(host, subject, setup, how) if os == "windows" else _linux_order(host, how)
    loader = Loader(host, order, subject.habits, setup.preloaded)
    loader.run(subject.home, subject.files, how)
    return loader


def _first_readable(files: list[Path]) -> Binary | None:
    for path in files:
        binary = read_library(path, gpu=False)
        if binary:
            return binary
    return None


def _windows_order(host: Host, subject: Subject, setup: LoaderSetup, how: Opening) -> SearchOrder:
    program = subject.home if how == "program" else host.python.base_prefix
    return WindowsOrder(host, program, setup.added, (*setup.on_path, *host.folders("PATH")))


def _linux_order(host: Host, how: Opening) -> SearchOrder:
    python = host.python.executable.resolve()
    binary = read_library(python, gpu=False) if how == "python" else None
    program = Module(python, binary.linkage, Search((), None)) if binary else None
    return LinuxOrder(host, program)


def _own_file_faults(host: Host, subject: Subject, loader: Loader) -> Iterator[Fault]:
    """Report the package's own binaries that are missing, damaged or for another CPU."""
    fix = "Install the package again."
    if subject.is_package:
        for path in _recorded_binaries(subject.home):
            if not path.exists():
                yield Fault("missing-library", "error", f"{path} was installed, and is gone.", fix, path.name)
    for path, binary in loader.own.items():
        if not binary:
            yield Fault("damaged-library", "error", f"{path} is damaged or not a library.", fix, path.name)
        elif _EXTENSION.fullmatch(path.name) and binary.linkage.cpu != host.python.cpu:
            cause = f"{path.name} is for {binary.linkage.cpu}, and this Python is for {host.python.cpu}."
            yield Fault("wrong-cpu", "error", cause, "Use a Python and a package for one CPU.", path.name)


def _recorded_binaries(home: Path) -> Iterator[Path]:
    """The binaries that pip installed in a package. Uninstalling a conflicting project deletes them."""
    for record in home.parent.glob("*.dist-info/RECORD"):
        lines = record.read_text("utf-8", "replace").splitlines()
        for row in csv.reader(line for line in lines if line.startswith(f"{home.name}/")):
            if _BINARY.fullmatch(row[0]):
                yield home.parent / row[0]


def _gpu_faults(machine: Machine, name: str, own: list[Binary], cuda: str | None) -> Iterator[Fault]:
    """Report a package that may load but does not use, or cannot run on, this machine's GPUs."""
    contents = Contents(name, binaries=own)
    if machine.gpus and not _uses_cuda(contents):
        fix = "To use the GPU, install a GPU build of it."
        yield Fault("cpu-only-package", "warning", f"{name} does not use CUDA.", fix)
    release = next((dotted(binary.gpu.release) for binary in own if binary.gpu.release), cuda)
    sass = in_order(arch for binary in own for arch in binary.gpu.sass)
    ptx = in_order(arch for binary in own for arch in binary.gpu.ptx)
    gpu_by_arch = {gpu.arch: gpu for gpu in machine.gpus}
    for gpu in gpu_by_arch.values():
        problem = find_gpu_problem(
            os=machine.os, cuda=release, sass=sass, ptx=ptx, driver=machine.driver, gpu_arch=gpu.arch
        )
        if not problem:
            continue
        cause = f"{name} cannot run on the {gpu.name}: {problem.reason}."
        if problem.needs_newer_driver:
            yield Fault("driver-too-old", "error", cause, "Update the driver.")
        else:
            yield Fault("no-kernel-image", "error", cause, f"Get a build for --arch {gpu.arch}.")


def _uses_cuda(contents: Contents) -> bool:
    if needs.clues(contents, "cuda"):
        return True
    return any(is_driver(library) for library in needs.outside_libraries(contents))
