"""The `pull` command: picks a release, then downloads or installs it, or advises how to build one.

The installer and the planner are slow to load, so they are imported only where they are used.
"""

import logging
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from matchforge.compat.combination import Combination
from matchforge.errors import IncompatibleError, PrerequisiteError, UsageError, did_you_mean
from matchforge.machine.detect import require_working_driver
from matchforge.smoke.record import SmokeRecord
from matchforge.spec.machine import Machine
from matchforge.spec.manifest import ArtifactFile
from matchforge.store.base import Store
from matchforge.store.catalogue import NEEDS_NEWER, Catalogue, Release, read_catalogue, row_name
from matchforge.store.download import pull_file, pull_metadata
from matchforge.store.select import Query, Rejection, select_release
from matchforge.versions import PRODUCTS, numbers, parse_arch

logger = logging.getLogger(__name__)

_MAX_REJECTIONS_SHOWN = 10  # in the text; the JSON has them all
_NO_TOOLCHAIN = (
    "No toolchain builds it for this machine either; `matchforge check` says which versions clash."
)


def pick(store: Store, machine: Machine, order: Query) -> "Delivery":
    """Pick the store's best release for a machine and a query. Raise NothingFitsError if there is none."""
    if not _asks_for_cpu(order):
        require_working_driver(machine, "pass --cpu")
    catalogue = read_catalogue(store)
    selection = select_release(catalogue.releases, machine, order)
    rejected = _unreadable_rows(catalogue, order.wanted.target) + selection.rejected
    release = selection.release
    file = release.file(order.kind) if release else None
    if release is None or file is None:
        advice = build_advice(machine, order)
        if rejected:
            raise NothingFitsError(f"No build of {order.wanted} fits this machine.", advice, rejected)
        similar = did_you_mean(order.wanted.target, {other.target for other in catalogue.releases})
        raise NothingFitsError(f"{store.address} has no {order.wanted.target}. {similar}", advice, [])

    for line in _rejection_lines(rejected):
        logger.info(line)
    _log_caveats(release, machine, order)
    return Delivery(store, machine, release, file, rejected)


def _asks_for_cpu(query: Query) -> bool:
    variant = query.wanted.variant or ""
    return query.cpu or variant.split(".")[0] == "cpu"


def _unreadable_rows(catalogue: Catalogue, target: str) -> list[Rejection]:
    return [
        Rejection(row_name(row), f"{NEEDS_NEWER}, or its row is damaged")
        for row in catalogue.unreadable
        if row.get("target") == target
    ]


def _rejection_lines(rejected: list[Rejection]) -> list[str]:
    lines = [f"  not {name}: {reason}" for name, reason in rejected[:_MAX_REJECTIONS_SHOWN]]
    hidden = len(rejected) - _MAX_REJECTIONS_SHOWN
    if hidden > 0:
        lines.append(f"  and {hidden} more, which --json lists")
    return lines


def _log_caveats(release: Release, machine: Machine, query: Query) -> None:
    """Tell the user if the release is a CPU build for lack of a GPU, is untested, or is yanked."""
    if not release.uses_gpu and not machine.gpus:
        if machine.driver_fault:
            logger.warning(f"the NVIDIA driver does not work: {machine.driver_fault}")
        else:
            missing = "GPU" if machine.driver else "driver"
            logger.info(f"Taking a CPU build, as the machine has no NVIDIA {missing}.")
    if release.smoke == "untested":
        logger.warning(f"{release.name} was published untested: {release.smoke_note}.")
    elif query.kind == "sdk" and not release.sdk_was_tested:
        logger.warning("its smoke test did not use the SDK archive.")
    if release.yanked is not None:
        logger.warning(f"{release.name} was yanked: {release.yanked}")


@dataclass(frozen=True)
class Delivery:
    """A release that fits a machine, ready to be downloaded or installed."""

    store: Store
    machine: Machine
    release: Release
    file: ArtifactFile
    rejected: list[Rejection]

    def save(self, dest: Path, *, runtime: bool) -> tuple[Path, str]:
        """Download the file. Return its path and, with `runtime`, how to use the libraries beside it."""
        error = self._msvc_runtime_error()
        if error:
            logger.warning(error)
        path = pull_file(self.store, self.file, dest)
        if not runtime:
            return path, ""
        from matchforge.client.install import add_runtime

        with TemporaryDirectory() as scratch:
            manifest = pull_metadata(self.store, self.release, Path(scratch))
        return path, add_runtime(manifest, self.file, self.machine, dest)

    def install(self, interpreter: Path | None) -> SmokeRecord:
        """Install the wheel into the interpreter's environment, and smoke-test it there."""
        from matchforge.client.install import install

        error = self._msvc_runtime_error()
        if error:
            raise error
        return install(self.store, self.release, self.file, interpreter)

    def _msvc_runtime_error(self) -> PrerequisiteError | None:
        """Return an error if the machine's Visual C++ runtime is missing or too old for the release."""
        needed = self.release.msvc_runtime
        present = self.machine.msvc_runtime
        if not needed or numbers(needed)[:2] <= numbers(present or "")[:2]:
            return None
        return PrerequisiteError(
            f"{self.file.name} needs Visual C++ runtime {needed}; the machine has {present or 'none'}.",
            "Install Microsoft's latest Visual C++ Redistributable, vc_redist.x64.exe.",
        )


@dataclass(frozen=True)
class PullResult:
    """The release that `pull` downloaded or installed, and those that it rejected."""

    release: Release
    file: ArtifactFile
    rejected: list[Rejection]  # the newest first
    path: Path | None = None  # the downloaded file
    next_step: str = ""  # how to use the runtime libraries that came with it
    smoke: SmokeRecord | None = None  # of an installed wheel


class NothingFitsError(IncompatibleError):
    """No release in the store fits the machine. `rejected` has the reason for each."""

    def __init__(self, cause: str, fix: str, rejected: list[Rejection]) -> None:
        super().__init__("\n".join([cause, *_rejection_lines(rejected)]), fix)
        self.rejected = rejected


def build_advice(machine: Machine, order: Query) -> str:
    """Suggest the `build` command that would make what the store lacks, or say that there is none."""
    from matchforge.build.request import Request
    from matchforge.build.resolver import Resolver

    if not _is_supported(machine):
        return _NO_TOOLCHAIN
    if order.cpu:
        machine = machine.model_copy(update={"gpus": ()})
    wanted = order.wanted
    arch = parse_arch(",".join(gpu.arch for gpu in machine.gpus))
    request = Request(
        target=f"{wanted.target}=={wanted.version}" if wanted.version else wanted.target,
        python=(machine.python or "") if order.kind == "wheel" else "",
        arch=",".join(arch),
        # `--require` also takes cuda and cudnn, which are not features that a target can switch.
        features=tuple(name for name in order.features if name not in PRODUCTS or name == "tensorrt"),
    )
    versions = Combination(os=machine.os, target=wanted.target, target_version=wanted.version, arch=arch)
    try:
        candidates = Resolver().candidates(request, versions, machine)
    except UsageError as error:  # such as a feature that the target does not have
        return f"No toolchain builds it either: {error}"
    for candidate in candidates:
        if candidate.rejection or (candidate.cuda and not arch):
            continue
        command = _build_command(
            target=request.target,
            toolchain=candidate.toolchain.name,
            python=request.python,
            arch=request.arch if candidate.cuda else "",
            feature=",".join(request.features),
        )
        return f"To make one: {command}"
    return _NO_TOOLCHAIN


def _is_supported(machine: Machine) -> bool:
    """Whether matchforge builds for this kind of machine: x86-64 Windows or glibc Linux, standard CPython."""
    is_supported_os = machine.os == "windows" or (machine.os == "linux" and bool(machine.glibc))
    return is_supported_os and machine.cpu == "x86_64" and not machine.python_abi


def _build_command(**flags: str) -> str:
    """Format a `matchforge build` command line, leaving out the empty flags."""
    arguments = " ".join(f"--{flag} {value}" for flag, value in flags.items() if value)
    return f"matchforge build {arguments}"
