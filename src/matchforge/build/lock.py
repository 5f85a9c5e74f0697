"""`lock`: brings the locks of toolchains and targets up to date with their specs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from matchforge.build.config import BuildConfig
from matchforge.build.system_toolchain import open_toolchain
from matchforge.compat.check import ensure
from matchforge.compat.combination import Combination
from matchforge.inputs.lock_requests import LockRequest
from matchforge.inputs.locking import update_lock
from matchforge.spec.load import Loaded, load_executor, load_target, load_toolchain, locating_errors
from matchforge.spec.names import spec_files
from matchforge.spec.target import Target
from matchforge.spec.template import evaluate
from matchforge.spec.toolchain import Toolchain
from matchforge.toolchain.components import toolchain_lock_requests
from matchforge.versions import split_target


def update_locks(target: str, toolchain: str, *, refresh: bool) -> dict[str, list[str]]:
    """The changes to each lock file. With no name given, every toolchain and target is locked."""
    everything = not target and not toolchain
    changes = {}
    for name in spec_files("toolchain") if everything else filter(None, [toolchain]):
        loaded = load_toolchain(name)
        ensure(Combination.of_toolchain(loaded.spec))
        with locating_errors(loaded):
            changes[str(loaded.lock_path)] = update_lock(
                loaded, toolchain_lock_requests(loaded.spec), refresh=refresh
            )
    for name in spec_files("executor") if everything else ():
        loaded = load_executor(name)
        changes[str(loaded.lock_path)] = update_lock(
            loaded, toolchain_lock_requests(loaded.spec), refresh=refresh
        )
    for name in spec_files("target") if everything else filter(None, [split_target(target)[0]]):
        owner = load_target(name)
        with locating_errors(owner):
            parts = target_lock_requests(owner, map(open_toolchain, spec_files("toolchain")))
            changes[str(owner.lock_path)] = update_lock(owner, parts, refresh=refresh)
    return changes


def target_lock_requests(
    target: Loaded[Target], toolchains: Iterable[Loaded[Toolchain]]
) -> Iterator[LockRequest]:
    for toolchain, (name, source) in product(toolchains, target.spec.sources.items()):
        for version, python in product(source.versions, toolchain.spec.pythons):
            plain = BuildConfig(target, toolchain, version, python, name)
            if (
                plain.any_python
                and python != toolchain.spec.pythons[0]
                or not evaluate(source.when, plain.context)
            ):
                continue
            features = [
                key for key, feature in target.spec.features.items() if evaluate(feature.when, plain.context)
            ]
            for switched_on in ((), *((feature,) for feature in features), features):
                config = replace(plain, features=dict.fromkeys(switched_on, True))
                if not config.unmet_need():
                    yield from config.parts()
