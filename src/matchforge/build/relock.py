"""`lock`: brings the locks of toolchains and targets up to date with their specs."""

from matchforge.build.lockable import target_parts
from matchforge.build.system import open_toolchain
from matchforge.compat.check import Combination, ensure
from matchforge.compat.versions import split_target
from matchforge.inputs.locking import update_lock
from matchforge.spec.load import load_executor, load_target, load_toolchain, locating_faults
from matchforge.spec.names import spec_files
from matchforge.toolchain.locked import toolchain_parts


def relock(target: str, toolchain: str, *, refresh: bool) -> dict[str, list[str]]:
    """The changes to each lock file. With no name given, every toolchain and target is locked."""
    everything = not target and not toolchain
    changes = {}
    for name in spec_files("toolchain") if everything else filter(None, [toolchain]):
        loaded = load_toolchain(name)
        ensure(Combination.of_toolchain(loaded.spec))
        with locating_faults(loaded):
            changes[str(loaded.lock_path)] = update_lock(
                loaded, toolchain_parts(loaded.spec), refresh=refresh
            )
    for name in spec_files("executor") if everything else ():
        loaded = load_executor(name)
        changes[str(loaded.lock_path)] = update_lock(loaded, toolchain_parts(loaded.spec), refresh=refresh)
    for name in spec_files("target") if everything else filter(None, [split_target(target)[0]]):
        owner = load_target(name)
        with locating_faults(owner):
            parts = target_parts(owner, map(open_toolchain, spec_files("toolchain")))
            changes[str(owner.lock_path)] = update_lock(owner, parts, refresh=refresh)
    return changes
