"""Which releases a command line means."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from matchforge.compat.gpu import why_not_runnable
from matchforge.errors import UsageError
from matchforge.spec.machine import Machine
from matchforge.spec.report import GpuCode
from matchforge.store.catalogue import NEEDS_NEWER, Release
from matchforge.versions import numbers, split_target

_FULL_VERSION = r"([0-9]+(\.[0-9]+)*(\+[\w.+-]+)?)?"


@dataclass(frozen=True)
class ReleaseSpecifier:
    target: str
    version: str | None = None
    variant: str | None = None
    build_number: int | None = None

    @classmethod
    def parse(cls, target: str, build_number: str = "") -> Self:
        """From `--target NAME[==VERSION[+VARIANT]]` and `--build-number N`."""
        name, full_version = split_target(target)
        version, _, variant = full_version.partition("+")
        is_readable = re.fullmatch(r"\w[\w.+-]*", name) and re.fullmatch(_FULL_VERSION, full_version)
        if not is_readable or "==" in target and not version:
            raise UsageError(
                f"Cannot read {target!r} as a target.",
                "Write NAME, NAME==1.2.0 or NAME==1.2.0+VARIANT, as `matchforge list --store` shows them.",
            )
        if not re.fullmatch(r"[0-9]{0,9}", build_number):
            raise UsageError(
                f"Cannot read {build_number!r} as a build number.", "Give a whole number, like 0."
            )
        if build_number and not version:
            raise UsageError("--build-number needs a version.", f"Write --target {name}==VERSION.")
        return cls(name, version or None, variant or None, int(build_number) if build_number else None)

    @property
    def is_exact(self) -> bool:
        return self.variant is not None and self.build_number is not None

    def names(self, release: Release) -> bool:
        return (
            release.target == self.target
            and self.version in (None, release.version)
            and self.variant in (None, release.variant)
            and self.build_number in (None, release.build_number)
        )

    def among(self, releases: Iterable[Release]) -> list[Release]:
        return [release for release in releases if self.names(release)]

    def __str__(self) -> str:
        parts = (("==", self.version), ("+", self.variant), (" build ", self.build_number))
        return self.target + "".join(f"{mark}{part}" for mark, part in parts if part is not None)


_why_not_runnable = lru_cache(maxsize=1024)(why_not_runnable)


@dataclass(frozen=True)
class Query:
    wanted: ReleaseSpecifier
    features: tuple[str, ...] = ()
    kind: str = "wheel"  # or sdk
    cpu: bool = False  # a CPU build, even for a machine with a GPU


class Rejection(NamedTuple):
    name: str
    reason: str


class Selection(NamedTuple):
    release: Release | None
    rejected: list[Rejection]  # the newest first


def select_release(releases: Iterable[Release], machine: Machine, order: Query) -> Selection:
    offered = [release for release in releases if release.target == order.wanted.target]
    offered.sort(key=lambda release: (numbers(release.version), release.build_number), reverse=True)
    judged = [(release, _rejection_reason(release, machine, order)) for release in offered]
    fitting = [release for release, reason in judged if reason is None]
    best = max(fitting, key=lambda release: _sort_key(release, machine), default=None)
    # By file name, since the releases for each Python share one SDK archive.
    rejected = {_shown(release, order): reason or _outranked(release, best) for release, reason in judged}
    if best:
        del rejected[_shown(best, order)]
    return Selection(best, [Rejection(*pair) for pair in rejected.items()])


def _shown(release: Release, order: Query) -> str:
    file = release.file(order.kind)
    return file.name if file else release.name


def _outranked(release: Release, best: Release | None) -> str:
    assert best
    if release.version != best.version:
        return f"it fits, but {best.version} is newer"
    if release.variant == best.variant and release.build_number < best.build_number:
        return f"it fits, but build {best.build_number} is newer"
    return "it is untested" if release.smoke != best.smoke == "passed" else f"{best.variant} fits better"


def _sort_key(release: Release, machine: Machine) -> tuple[object, ...]:
    return (
        numbers(release.version),
        release.smoke == "passed",
        not _needs_ptx(release, machine),
        _major(_cuda(release)) == _major(machine.torch_cuda),
        -len(release.features),  # What was not asked for only adds gigabytes.
        numbers(_cuda(release) or ""),
        release.build_number,
        release.published,
        release.name,
    )


def _rejection_reason(release: Release, machine: Machine, order: Query) -> str | None:
    for judge in _JUDGES:
        if reason := judge(release, machine, order):
            return reason
    return None


def _not_ordered(release: Release, machine: Machine, order: Query) -> str | None:
    if not order.wanted.names(release):
        return f"it is not {order.wanted}"
    if release.requires:
        return f"{NEEDS_NEWER}, for {', '.join(release.requires)}"
    if release.yanked is not None and not order.wanted.is_exact:
        return f"it was yanked: {release.yanked}"
    if not release.file(order.kind):
        return "it has no SDK archive" if order.kind == "sdk" else "it has no wheel; --sdk takes its archive"
    missing = [feature for feature in order.features if feature not in release.features]
    return f"it lacks {', '.join(missing)}" if missing else None


def _wrong_platform(release: Release, machine: Machine, order: Query) -> str | None:
    if release.os != machine.os:
        return f"it is for {release.os}, and this is {machine.os}"
    if machine.cpu != "x86_64":
        return f"it is for x86_64, and this is {machine.cpu}"
    if release.cpu_level and release.cpu_level > (machine.cpu_level or 0):
        level = f"v{machine.cpu_level}" if machine.cpu_level else "not known to be one"
        return f"it needs an x86-64-v{release.cpu_level} CPU, and this is {level}"
    # pip goes by the wheel's tag, which may ask for more than the binaries do.
    tag = re.search(r"-manylinux_(\d{1,3})_(\d{1,3})_", _shown(release, order))
    for glibc in (release.glibc, tag and ".".join(tag.groups())):
        if glibc and numbers(glibc) > numbers(machine.glibc or ""):
            return f"it needs glibc {glibc}, and this has {machine.glibc or 'none'}"
    return None


def _wrong_python(release: Release, machine: Machine, order: Query) -> str | None:
    if order.kind != "wheel":
        return None
    python = ".".join((machine.python or "").split(".")[:2])
    if release.python and release.python != python:
        return f"it is for Python {release.python}, and this has {python or 'none'}"
    if machine.python_abi and (release.python or release.abi3_python):
        return f"it is for the usual CPython, and this has {machine.python_abi}"
    for needed in (release.requires_python, release.abi3_python and f">={release.abi3_python}"):
        if python and needed and not _allows(needed, python):
            return f"it needs Python {needed}, and this has {python}"
    return None


def _wrong_device(release: Release, machine: Machine, order: Query) -> str | None:
    if not release.uses_gpu:
        if order.cpu or order.wanted.variant:
            return None
        if machine.driver_fault:
            return "it is a CPU build, and this machine may have a GPU; --cpu takes it"
        return "it is a CPU build, and this machine has a GPU; --cpu takes it" if machine.gpus else None
    if order.cpu:
        return "it is a CUDA build, and --cpu was given"
    if machine.driver_fault:
        return f"it is a CUDA build, and the NVIDIA driver does not work: {machine.driver_fault}"
    if not machine.gpus:
        return "it is a CUDA build, and this machine has no NVIDIA GPU"
    if not _cuda(release):
        return "it holds GPU code of an unknown CUDA version"
    reasons = (_gpu_misfit(release, machine, code.sass, code.ptx) for code in _gpu_code(release))
    return next(filter(None, reasons), None)


def _clashes_with_torch(release: Release, machine: Machine, order: Query) -> str | None:
    """cuDNN has one file name for every CUDA, so the two cannot each have their own."""
    shares_process = order.kind == "wheel" and release.suppliers and machine.torch_cuda
    if shares_process and _major(_cuda(release)) != _major(machine.torch_cuda):
        return f"it loads the libraries of CUDA {_cuda(release)}, and PyTorch those of {machine.torch_cuda}"
    return None


_JUDGES: tuple[Callable[[Release, Machine, Query], str | None], ...] = (
    _not_ordered,
    _wrong_platform,
    _wrong_python,
    _wrong_device,
    _clashes_with_torch,
)


def _needs_ptx(release: Release, machine: Machine) -> bool:
    """Then the driver compiles it at the first start, which can take minutes."""
    with_ptx = (code for code in _gpu_code(release) if code.ptx)
    return any(not code.sass or _gpu_misfit(release, machine, code.sass, ()) for code in with_ptx)


def _gpu_code(release: Release) -> tuple[GpuCode, ...]:
    """Each binary must run, so the code of one cannot stand in for another's."""
    return release.gpu_by_binary or (release.gpu,)


def _gpu_misfit(
    release: Release, machine: Machine, sass: tuple[str, ...], ptx: tuple[str, ...]
) -> str | None:
    """A program may land on any of the machine's GPUs, so the build must run on all."""
    for gpu in machine.gpus:
        if reason := _why_not_runnable(
            os=release.os,
            cuda=_cuda(release),
            sass=sass,
            ptx=ptx,
            driver=machine.driver,
            gpu_arch=gpu.arch,
        ):
            return reason
    return None


def _cuda(release: Release) -> str | None:
    """The audit finds the major version. The toolchain adds the minor, if the two agree."""
    agree = release.needs.cuda in (None, _major(release.cuda))
    return release.cuda if agree and release.uses_gpu else release.needs.cuda


def _major(version: str | None) -> str | None:
    return version and version.partition(".")[0]


@lru_cache(maxsize=256)
def _allows(specifier: str, python: str) -> bool:
    try:
        return SpecifierSet(specifier).contains(f"{python}.99")
    except InvalidSpecifier:
        return True  # as pip does
