"""The nearest change that works. Every suggestion has been through the rules itself."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from matchforge.compat.combination import Combination, read_value
from matchforge.compat.facts import product_facts, target_file
from matchforge.compat.rules import Violation, rules, violations
from matchforge.versions import Arch, Span, parse_arch, parse_os, parse_torch

Change = dict[str, Any]  # fields of a Combination; None leaves one out


def suggestions(given: Combination, clash: Violation) -> tuple[Change, ...]:
    """For each side of the clash, the least change after which it is gone and nothing is refused."""
    found = [change for key in _sides(given, clash) if (change := _mend(given, clash, key, frozenset()))]
    fewest = min(map(len, found), default=0)
    if clash.level != "refuse":
        return tuple(change for change in found if len(change) == 1)
    return tuple(change for change in found if len(change) <= fewest + 1) or (_leave_out(given),)


def _sides(given: Combination, clash: Violation) -> list[str]:
    """Software before hardware, since it is easier to change."""
    keys = [*clash.keys[1:], clash.keys[0]]
    keys.sort(key=lambda key: key in ("arch", "os"))
    return [*keys, "prebuilt"] if given.prebuilt and "target" in keys and "os" not in keys else keys


def _mend(given: Combination, clash: Violation, key: str, fixed: frozenset[str]) -> Change | None:
    """Change `key` to be rid of `clash`, then whatever else is refused, each key at most once."""
    options = []
    for change in _candidates(given, key):
        left = violations(replace(given, **change))
        level = next((other.level for other in left if set(other.keys) == set(clash.keys)), "ok")
        if level in ("refuse", "unknown", clash.level):
            continue
        refusals = [other for other in left if other.level == "refuse"]
        if not refusals and level == "ok":
            return change
        options.append((refusals, change))
    if not options:
        return None
    refusals, change = min(options, key=lambda option: len(option[0]))
    if not refusals:
        return change
    changed, fixed = replace(given, **change), fixed | {key}
    for other in _sides(changed, refusals[0]) if clash.level == "refuse" else ():
        if other not in fixed and (more := _mend(changed, refusals[0], other, fixed)):
            return change | more
    return None


def _leave_out(given: Combination) -> Change:
    """The last resort: what to drop so that the rest works."""
    change: Change = {}
    while refusals := [c for c in violations(replace(given, **change)) if c.level == "refuse"]:
        key = next(key for key in reversed(refusals[0].keys) if key != "os")
        key = "compiler" if key == "device" else key
        change[key] = () if key == "arch" else None
    return change


def _candidates(given: Combination, key: str) -> Iterator[Change]:
    """Other values for one key, nearest first."""
    windows = bool(given.os) and parse_os(given.os or "") == "windows"
    if key == "prebuilt":
        yield {"prebuilt": False}
    elif key in ("compiler", "device"):  # These follow from the toolchain.
        return
    elif key == "os":
        yield {"os": "linux" if windows else "windows"}
    elif key == "arch":
        yield from ({"arch": arch} for arch in _other_archs(given))
    elif key == "driver":
        yield from ({"driver": driver} for driver in _newer_drivers(given, windows))
    elif key in ("gcc", "clang") and windows:
        yield from ({key: None, "msvc": name} for name in reversed(product_facts("msvc").releases))
    elif key == "target":
        file = target_file(given.target or "")
        if file and given.target_version and product_facts(key, file).releases:
            yield from ({"target_version": name} for name in _nearest(key, given.target_version, file))
    elif key == "torch":
        yield from ({"torch": name} for name in _other_torches(given.torch or ""))
    else:
        yield from ({key: name} for name in _nearest(key, getattr(given, key)))


def _nearest(key: str, text: str, file: str | None = None) -> list[str]:
    releases = product_facts(key, file).releases
    own = read_value(key, text, file).readings[-1]
    assert isinstance(own, Span)
    position = sum(release.low < own.low for release in releases.values())
    ranked = sorted(enumerate(releases), key=lambda entry: abs(entry[0] - position - 0.1))
    return [name for _, name in ranked]


def _other_archs(given: Combination) -> Iterator[tuple[str, ...]]:
    """The list without what is refused; else one architecture near the first."""
    archs = parse_arch(",".join(given.arch))
    usable = tuple(
        arch
        for arch in archs
        if not any(c.level == "refuse" and "arch" in c.keys for c in violations(replace(given, arch=(arch,))))
    )
    if usable:
        yield usable
        return
    for name in _nearest("arch", archs[0]):
        # An older architecture serves a newer GPU through its PTX.
        older = Arch.parse(name).capability < Arch.parse(archs[0]).capability
        yield (f"{name}+PTX" if older and not given.prebuilt else name,)


def _newer_drivers(given: Combination, windows: bool) -> list[str]:
    system = "windows" if windows or given.msvc else "linux"
    tables = (rules("cuda")[f"{kind}-{system}"].needs for kind in ("driver", "ptx-driver"))
    return sorted({floor.removesuffix("..") for table in tables for floor in table.values()})


def _other_torches(text: str) -> Iterator[str]:
    for name in _nearest("torch", text):
        if parse_torch(text)[1] is None:
            yield name
            continue
        release = product_facts("torch").releases[name]
        for builds in rules("libraries")["torch-builds"].needed_by(release):
            for cuda in reversed(builds.split(", ")[1:]) if builds != ".." else ():
                yield f"{name}+cu{cuda.replace('.', '')}"


def in_a_sentence(given: Combination, changes: tuple[Change, ...]) -> str:
    options = [" and ".join(_in_words(given, key, value) for key, value in one.items()) for one in changes]
    text = "; or ".join(options) or "try it on a small build first"
    return f"{text[0].upper()}{text[1:]}."


def _in_words(given: Combination, key: str, value: Any) -> str:
    if key == "prebuilt":
        return "build it from source"
    if not value:
        return f"leave out --{key}"
    if key in ("os", "target_version"):
        return f"use {value.title()}" if key == "os" else f"use {given.target} {value}"
    if key == "arch":
        return (
            f"use a GPU of compute capability {value[0]}"
            if given.prebuilt
            else f"use --arch {','.join(value)}"
        )
    return f"use {product_facts(key).label} {value}{' or newer' * (key == 'driver')}"
