"""Holds a combination of versions against the rules. docs/compatibility.md describes their form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from matchforge.compat.combination import Combination, ParsedCombination, Value, parse_combination, word
from matchforge.compat.facts import facts, product_facts
from matchforge.versions import Span, in_words, spans

Verdict = Literal["ok", "warn", "unknown", "refuse"]
SEVERITY: tuple[Verdict, ...] = ("ok", "warn", "unknown", "refuse")
Values = Mapping[str, Value]
_FLAGS = {"torch_cuda": "torch"}  # keys of rules that are no flag of their own


@dataclass(frozen=True, eq=False)
class VersionRule:
    keys: tuple[str, str]
    needs: dict[str, str]
    conditions: dict[str, str]
    level: Verdict
    why: str
    source: str

    def needed_by(self, reading: Span | str) -> list[str]:
        """What that release asks for. More than one, where it straddles rows; `..` where no row covers it."""
        matches = {needed: match for row, needed in self.needs.items() if (match := _test(reading, row))}
        if matches:
            return list(matches)
        partly = [needed for row, needed in self.needs.items() if _test(reading, row) is None]
        return partly if len(partly) > 1 else [*partly, ".."]


class Violation(NamedTuple):
    level: Verdict
    keys: tuple[str, ...]
    reason: str
    source: str = ""
    hint: str = ""  # the next step, where that is not another version


@cache
def rules(file: str) -> dict[str, VersionRule]:
    return {
        name: VersionRule(
            tuple(rule["keys"]),
            rule["needs"],
            rule.get("if", {}),
            rule.get("level", "refuse"),
            rule["why"],
            rule.get("source", ""),
        )
        for name, rule in facts(file).get("rules", {}).items()
    }


def violations(given: Combination) -> list[Violation]:
    """The worst clash of each pair of keys, worst first."""
    now = parse_combination(given)
    found = [_worst_of_each(_clashes_on(system, now)) for system in now.systems]
    merged = [
        clash if all(_level(other, pair) == clash.level for other in found) else _only_on(system, clash)
        for system, own in zip(now.systems, found, strict=True)
        for pair, clash in own.items()
    ]
    return list(_worst_of_each([*merged, *_unknowns(now)]).values())


def _level(found: Mapping[frozenset[str], Violation], pair: frozenset[str]) -> Verdict:
    return found[pair].level if pair in found else "ok"


def _only_on(system: str, clash: Violation) -> Violation:
    return clash._replace(level="warn", reason=f"On {system.title()}: {clash.reason}", hint="Give --os.")


def _worst_of_each(found: Iterable[Violation]) -> dict[frozenset[str], Violation]:
    worst: dict[frozenset[str], Violation] = {}
    for clash in sorted(found, key=lambda clash: -SEVERITY.index(clash.level)):
        worst.setdefault(frozenset(clash.keys), clash)
    return worst


def _unknowns(now: ParsedCombination) -> Iterator[Violation]:
    for values in (now.values, *now.gpus):
        for key, value in values.items():
            if not value.known:
                hint = product_facts(key).hint if key == "cuda" else ""
                fix = f"Check the version, or see the vendor's release notes. {hint}".strip()
                yield Violation(
                    "unknown", (_FLAGS.get(key, key),), f"The rules do not know {value.shown}.", "", fix
                )


def _clashes_on(system: str, now: ParsedCombination) -> Iterator[Violation]:
    shared = {**now.values, "os": word(system, system.title())}
    with_gpus = [shared | gpu for gpu in now.gpus]
    for file in now.files:
        for rule in _rules_between(file, frozenset(with_gpus[0] if with_gpus else shared)):
            if rule.why not in now.waived:
                yield from _clashes_of(rule, with_gpus if "arch" in rule.keys else [shared])


@lru_cache(maxsize=1024)
def _rules_between(file: str, keys: frozenset[str]) -> list[VersionRule]:
    return [rule for rule in rules(file).values() if keys.issuperset(rule.keys)]


def _clashes_of(rule: VersionRule, cases: Sequence[Values]) -> list[Violation]:
    found = [clash for values in cases if (clash := _apply(rule, values))]
    # A library that lacks one GPU of several does not stop the compiler, and the build serves the others.
    if len(found) < len(cases) and rule.level == "refuse" and "use" not in rule.conditions:
        return [clash._replace(level="warn") for clash in found]
    return found


def _test(reading: Span | str, wanted: str) -> bool | None:
    if isinstance(reading, str):
        return wanted == ".." or reading in wanted.split(", ")
    return reading.within(spans(wanted))


@lru_cache(maxsize=1 << 14)
def _holds(value: Value | None, wanted: str) -> bool | None:
    """None where it depends on which release is meant."""
    if value is None:
        return "absent" in wanted.split(", ")
    outcomes = {_test(reading, wanted) for reading in value.readings}
    return outcomes.pop() if len(outcomes) == 1 else None


@lru_cache(maxsize=1 << 14)
def _needs(rule: VersionRule, asking: Value) -> tuple[str, ...]:
    return tuple(dict.fromkeys(needed for one in asking.readings for needed in rule.needed_by(one)))


def _apply(rule: VersionRule, values: Values) -> Violation | None:
    asking, asked = values[rule.keys[0]], values[rule.keys[1]]
    # Nothing is carried over to a release that the rules do not know.
    if not (asking.known and asked.readings):
        return None
    applies = {key: _holds(values.get(key), wanted) for key, wanted in rule.conditions.items()}
    if False in applies.values():
        return None
    needs = {needed: _holds(asked, needed) for needed in _needs(rule, asking)}
    unmet = [needed for needed, met in needs.items() if not met]
    if not unmet:
        return None
    vague = [key for key, held in applies.items() if held is None]
    vague += [rule.keys[1]] if None in needs.values() else [rule.keys[0]] if len(unmet) < len(needs) else []
    return _clash(rule, values, unmet, vague)


def _clash(rule: VersionRule, values: Values, unmet: list[str], vague: list[str]) -> Violation | None:
    keys = tuple(dict.fromkeys(_FLAGS.get(key, key) for key in rule.keys))
    asking, asked = (values[key].shown for key in rule.keys)
    if vague and rule.level != "refuse":
        return None
    if vague:
        limit = f"Some releases of {asking} need" if vague[0] == rule.keys[0] else f"{asking} needs"
        reason = f"{values[vague[0]].shown} is ambiguous. {limit} {_wanted(rule, unmet[-1])}: {rule.why}."
        return Violation("warn", keys, reason, rule.source, f"Give the exact version in --{vague[0]}.")
    if rule.level == "unknown":
        claim = f"{asking} with {asked}"
    elif unmet == [""]:
        claim = f"{asking} cannot be used with {asked}"
    else:
        newest = ", even at its newest," if len(unmet) > 1 else ""
        claim = f"{asking}{newest} needs {_wanted(rule, unmet[-1])}, not {asked}"
    hint = "Choose another --toolchain." if {"compiler", "device"} & set(keys) else ""
    return Violation(rule.level, keys, f"{claim}: {rule.why}.", rule.source, hint)


def _wanted(rule: VersionRule, needed: str) -> str:
    key = rule.keys[1].removeprefix("torch_")
    if not needed:
        return f"no {product_facts(key).label}"
    return needed.title() if key == "os" else f"{product_facts(key).label} {in_words(needed)}"
