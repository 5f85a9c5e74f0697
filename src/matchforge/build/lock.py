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
    """Update lock files, and return the changes to each. With no name given, every lock is updated."""
    everything = not target and not toolchain

    changes = {}
    for name in spec_files("toolchain") if everything else _if_given(toolchain):
        loaded = load_toolchain(name)
        ensure(Combination.of_toolchain(loaded.spec))
        with locating_errors(loaded):
            requests = toolchain_lock_requests(loaded.spec)
            changes[str(loaded.lock_path)] = update_lock(loaded, requests, refresh=refresh)
    if everything:
        for name in spec_files("executor"):
            loaded = load_executor(name)
            requests = toolchain_lock_requests(loaded.spec)
            changes[str(loaded.lock_path)] = update_lock(loaded, requests, refresh=refresh)
    for name in spec_files("target") if everything else _if_given(split_target(target)[0]):
        loaded_target = load_target(name)
        with locating_errors(loaded_target):
            toolchains = map(open_toolchain, spec_files("toolchain"))
            target_requests = target_lock_requests(loaded_target, toolchains)
            changes[str(loaded_target.lock_path)] = update_lock(
                loaded_target, target_requests, refresh=refresh
            )
    return changes


def _if_given(name: str) -> list[str]:
    return [name] if name else []


def target_lock_requests(
    target: Loaded[Target], toolchains: Iterable[Loaded[Toolchain]]
) -> Iterator[LockRequest]:
    """The lock requests of every build of the target: each toolchain, source, version and Python."""
    for toolchain, (name, source) in product(toolchains, target.spec.sources.items()):
        for version, python in product(source.versions, toolchain.spec.pythons):
            plain = BuildConfig(target, toolchain, version=version, python=python, source=name)
            if plain.any_python and python != toolchain.spec.pythons[0]:
                continue
            if not evaluate(source.when, plain.context):
                continue
            for switched_on in _feature_sets(plain):
                config = replace(plain, features=dict.fromkeys(switched_on, True))
                if not config.unmet_need():
                    yield from config.parts()


def _feature_sets(config: BuildConfig) -> list[list[str]]:
    """The sets of features to lock for: none, each possible one alone, and all of them."""
    declared = config.target.spec.features
    possible = [name for name, feature in declared.items() if evaluate(feature.when, config.context)]
    each_alone = [[name] for name in possible]
    return [[], *each_alone, possible]
