"""`pull`, from the choice of a release to what the user is told."""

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
from matchforge.store.catalogue import NEEDS_NEWER, Release, read_catalogue, row_name
from matchforge.store.download import pull_file, pull_metadata
from matchforge.store.select import Query, Rejection, select_release
from matchforge.versions import PRODUCTS, numbers, parse_arch

logger = logging.getLogger(__name__)

_SHOWN = 10  # rejections in the text; the JSON has them all


class NothingFitsError(IncompatibleError):
    def __init__(self, cause: str, fix: str, rejected: list[Rejection]) -> None:
        super().__init__("\n".join([cause, *_lines(rejected)]), fix)
        self.rejected = rejected


@dataclass(frozen=True)
class PullResult:
    """What `pull` took, and what it passed over."""

    release: Release
    file: ArtifactFile
    rejected: list[Rejection]  # the newest first
    path: Path | None = None  # the downloaded file
    next_step: str = ""  # how to use the runtime libraries that came with it
    smoke: SmokeRecord | None = None  # of an installed wheel


@dataclass(frozen=True)
class Delivery:
    """A release that fits a machine, and the ways to hand it over."""

    store: Store
    machine: Machine
    release: Release
    file: ArtifactFile
    rejected: list[Rejection]

    def save(self, dest: Path, *, runtime: bool) -> tuple[Path, str]:
        """Download the file. Returns its path, and how to use the `runtime` libraries beside it."""
        if lack := self._msvc_runtime_lack():
            logger.warning(lack)
        path = pull_file(self.store, self.file, dest)
        if not runtime:
            return path, ""
        from matchforge.client.install import add_runtime

        with TemporaryDirectory() as scratch:
            manifest = pull_metadata(self.store, self.release, Path(scratch))
        return path, add_runtime(manifest, self.file, self.machine, dest)

    def install(self, interpreter: Path | None) -> SmokeRecord:
        from matchforge.client.install import install

        if lack := self._msvc_runtime_lack():
            raise lack
        return install(self.store, self.release, self.file, interpreter)

    def _msvc_runtime_lack(self) -> PrerequisiteError | None:
        needed, present = self.release.msvc_runtime, self.machine.msvc_runtime
        if not needed or numbers(needed)[:2] <= numbers(present or "")[:2]:
            return None
        return PrerequisiteError(
            f"{self.file.name} needs Visual C++ runtime {needed}; the machine has {present or 'none'}.",
            "Install Microsoft's latest Visual C++ Redistributable, vc_redist.x64.exe.",
        )


def pick(store: Store, machine: Machine, order: Query) -> Delivery:
    if not (order.cpu or order.wanted.variant and order.wanted.variant.split(".")[0] == "cpu"):
        require_working_driver(machine, "pass --cpu")
    catalogue = read_catalogue(store)
    releases = catalogue.releases
    release, rejected = select_release(releases, machine, order)
    rejected[:0] = [
        Rejection(row_name(row), f"{NEEDS_NEWER}, or its row is damaged")
        for row in catalogue.unreadable
        if row.get("target") == order.wanted.target
    ]
    if release and (file := release.file(order.kind)):
        for line in _lines(rejected):
            logger.info(line)
        _log_remarks(release, machine, order)
        return Delivery(store, machine, release, file, rejected)
    advice = build_advice(machine, order)
    if rejected:
        raise NothingFitsError(f"No build of {order.wanted} fits this machine.", advice, rejected)
    similar = did_you_mean(order.wanted.target, {release.target for release in releases})
    raise NothingFitsError(f"{store.address} has no {order.wanted.target}. {similar}", advice, [])


def _lines(rejected: list[Rejection]) -> list[str]:
    lines = [f"  not {name}: {reason}" for name, reason in rejected[:_SHOWN]]
    return lines + [f"  and {len(rejected) - _SHOWN} more, which --json lists"] * (len(rejected) > _SHOWN)


def _log_remarks(release: Release, machine: Machine, order: Query) -> None:
    if not release.uses_gpu and not machine.gpus:
        if machine.driver_fault:
            logger.warning(f"the NVIDIA driver does not work: {machine.driver_fault}")
        else:
            logger.info(
                f"Taking a CPU build, as the machine has no NVIDIA {'GPU' if machine.driver else 'driver'}."
            )
    if release.smoke == "untested":
        logger.warning(f"{release.name} was published untested: {release.smoke_note}.")
    elif order.kind == "sdk" and not release.sdk_was_tested:
        logger.warning("its smoke test did not use the SDK archive.")
    if release.yanked is not None:
        logger.warning(f"{release.name} was yanked: {release.yanked}")


def build_advice(machine: Machine, order: Query) -> str:
    """The `build` command that would make what the store lacks."""
    from matchforge.build.request import Request
    from matchforge.build.resolver import Resolver  # slow to load, and needed only now

    no_way = "No toolchain builds it for this machine either; `matchforge check` says which versions clash."
    is_supported = machine.os == "windows" or machine.os == "linux" and machine.glibc
    if not is_supported or machine.cpu != "x86_64" or machine.python_abi:
        return no_way
    if order.cpu:
        machine = machine.model_copy(update={"gpus": ()})
    wanted = order.wanted
    arch = parse_arch(",".join(gpu.arch for gpu in machine.gpus))
    request = Request(
        target=f"{wanted.target}=={wanted.version}" if wanted.version else wanted.target,
        python=(machine.python or "") if order.kind == "wheel" else "",
        arch=",".join(arch),
        # `--require` takes cuda and cudnn too, which are no switches of a target.
        features=tuple(name for name in order.features if name not in PRODUCTS or name == "tensorrt"),
    )
    versions = Combination(os=machine.os, target=wanted.target, target_version=wanted.version, arch=arch)
    try:
        candidates = Resolver().candidates(request, versions, machine)
    except UsageError as error:  # such as a feature that the target does not have
        return f"No toolchain builds it either: {error}"
    best = next((it for it in candidates if not it.rejection and (arch or not it.cuda)), None)
    if not best:
        return no_way
    flags = {
        "target": request.target,
        "toolchain": best.toolchain.name,
        "python": request.python,
        "arch": request.arch if best.cuda else "",
        "feature": ",".join(request.features),
    }
    return "To make one: matchforge build " + " ".join(
        f"--{flag} {text}" for flag, text in flags.items() if text
    )
