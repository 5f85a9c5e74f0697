"""Decides which toolchains fit a request, for `build`, `check` and `pull` alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from matchforge.build.config import BuildConfig
from matchforge.compat.combination import Combination, parse_combination
from matchforge.compat.gpu import why_not_runnable
from matchforge.compat.rules import violations
from matchforge.errors import IncompatibleError
from matchforge.spec.load import Loaded
from matchforge.spec.machine import Machine
from matchforge.spec.toolchain import Toolchain
from matchforge.versions import (
    PRODUCTS,
    Arch,
    Numbers,
    numbers,
    parse_cuda,
    parse_cudnn,
    parse_python,
    parse_version,
)

# Gives the build that a toolchain would make, or raises IncompatibleError.
# It gives None if the target has no spec here.
Configure = Callable[[Loaded[Toolchain]], BuildConfig | None]


@dataclass(frozen=True)
class Candidate:
    """A toolchain, the build that it would make, and why that does not fit, if it does not."""

    toolchain: Loaded[Toolchain]
    config: BuildConfig | None
    cuda: str | None  # the version that the build would use
    rejection: str | None


def select_toolchains(
    toolchains: Iterable[Loaded[Toolchain]],
    configure: Configure,
    versions: Combination,
    machine: Machine | None = None,
) -> list[Candidate]:
    """Judge each toolchain by the `versions` asked for, and by the machine that is to run the build.

    With a machine, the best comes first. A machine with a GPU gets a CPU build only if there is no other.
    """
    candidates = [_judge(toolchain, configure, versions, machine) for toolchain in toolchains]
    if not machine:
        return candidates
    wants_gpu = bool(machine.gpus or versions.arch)
    if wants_gpu and any(candidate.cuda for candidate in candidates):
        candidates = [_reject_if_cpu_only(candidate) for candidate in candidates]
    return sorted(candidates, key=lambda candidate: _rank(candidate, machine, wants_gpu), reverse=True)


def _reject_if_cpu_only(candidate: Candidate) -> Candidate:
    if candidate.cuda or candidate.rejection:
        return candidate
    return replace(candidate, rejection="it builds for the CPU only")


def _rank(candidate: Candidate, machine: Machine, wants_gpu: bool) -> tuple[object, ...]:
    """The sort key of a candidate. Higher is better."""
    spec = candidate.toolchain.spec
    cuda = numbers(candidate.cuda or "")
    is_right_kind = bool(candidate.cuda) == wants_gpu
    has_no_unused_cuda = bool(spec.cuda) == bool(candidate.cuda)
    suits_torch = cuda[:1] == numbers(machine.torch_cuda or "")[:1]
    return is_right_kind, has_no_unused_cuda, suits_torch, cuda, spec.runs_on == spec.os


def _judge(
    toolchain: Loaded[Toolchain], configure: Configure, versions: Combination, machine: Machine | None
) -> Candidate:
    spec = toolchain.spec
    rejection = _lacks(spec, versions)
    if rejection:
        return Candidate(toolchain, config=None, cuda=None, rejection=rejection)
    try:
        config = configure(toolchain)
    except IncompatibleError as refusal:
        return Candidate(toolchain, config=None, cuda=None, rejection=refusal.cause)
    cuda = config.product("cuda") if config else spec.cuda
    rejection = _refusal(config.versions) if config else _lacks_python(spec, versions)
    rejection = rejection or _refusal(_with_toolchain(versions, spec, cuda))
    if machine and not rejection:
        rejection = _cannot_run(spec, cuda, config.arch if config else versions.arch, machine)
    return Candidate(toolchain, config, cuda, rejection)


def _lacks(toolchain: Toolchain, asked: Combination) -> str | None:
    """What was asked for that the toolchain has in no binary-compatible version, or None."""
    if toolchain.os not in parse_combination(asked).systems:
        return f"it is for {toolchain.os}"
    if asked.msvc and not toolchain.msvc:
        return "it has no MSVC"
    for product, title in PRODUCTS.items():
        wanted = getattr(asked, product)
        if not wanted:
            continue
        family = _family(product, wanted)
        offered = getattr(toolchain, product)
        if not offered or _family(product, offered)[: len(family)] != family:
            return f"it has no {title} {wanted}"
    return None


def _lacks_python(toolchain: Toolchain, asked: Combination) -> str | None:
    python = parse_python(asked.python)[:2] if asked.python else ()
    if not any(numbers(offered)[: len(python)] == python for offered in toolchain.all_pythons):
        return f"it has no Python {asked.python}"
    return None


def _family(product: str, version: str) -> Numbers:
    """The part of a version that binaries must share. From CUDA 11, that is the major alone."""
    if product == "cuda":
        cuda = parse_cuda(version)
        return cuda[:1] if cuda[0] >= 11 else cuda[:2]
    if product == "cudnn":
        return parse_cudnn(version)[:1]
    return parse_version(version, product, "10.9")[:1]


def _with_toolchain(asked: Combination, toolchain: Toolchain, cuda: str | None) -> Combination:
    """The user's versions with the toolchain's. Their own compiler, if they name one, takes its place."""
    has_own_compiler = asked.msvc or asked.gcc or asked.clang
    return replace(
        asked,
        prebuilt=False,
        os=toolchain.os,
        cuda=cuda,
        cudnn=asked.cudnn and toolchain.cudnn,
        tensorrt=asked.tensorrt and toolchain.tensorrt,
        msvc=asked.msvc if has_own_compiler else toolchain.msvc,
        gcc=asked.gcc if has_own_compiler else toolchain.gcc,
    )


def _refusal(versions: Combination) -> str | None:
    """The first reason for which the compatibility rules refuse these versions, or None."""
    for violation in violations(versions):
        if violation.level == "refuse":
            return violation.reason
    return None


def _cannot_run(
    toolchain: Toolchain, cuda: str | None, arch: tuple[str, ...], machine: Machine
) -> str | None:
    """Why the machine could not run what the toolchain builds, or None."""
    if toolchain.glibc and machine.glibc and numbers(toolchain.glibc) > numbers(machine.glibc):
        return f"it needs glibc {toolchain.glibc}, and the machine has {machine.glibc}"
    codes = [Arch.parse(name) for name in arch]
    sass = [code.name for code in codes]
    ptx = [code.name for code in codes if code.ptx]
    for gpu in machine.gpus:
        reason = why_not_runnable(
            os=machine.os, cuda=cuda, sass=sass, ptx=ptx, driver=machine.driver, gpu_arch=gpu.arch
        )
        if reason:
            return reason
    return None
