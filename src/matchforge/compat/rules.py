"""Evaluate the version rules against a combination. docs/compatibility.md describes the rule files."""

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
_FLAGS = {"torch_cuda": "torch"}  # the flag for each rule key that has no flag of its own


@dataclass(frozen=True, eq=False)
class VersionRule:
    """A table: for each range of the first key's product, the range that the second must lie in."""

    keys: tuple[str, str]
    needs: dict[str, str]
    conditions: dict[str, str]  # the rule applies only where each of these keys lies in its range
    level: Verdict
    why: str
    source: str

    def needed_by(self, reading: Span | str) -> list[str]:
        """The ranges that a release of the first product requires of the second.

        There are several if the release spans several rows. `..` (anything) stands for no row.
        """
        matches = [needed for row, needed in self.needs.items() if _in_range(reading, row)]
        if matches:
            return list(dict.fromkeys(matches))
        partial = [needed for row, needed in self.needs.items() if _in_range(reading, row) is None]
        return partial if len(partial) > 1 else [*partial, ".."]


class Violation(NamedTuple):
    """A rule that a combination breaks, or a version that the rules do not know."""

    level: Verdict
    keys: tuple[str, ...]
    reason: str
    source: str = ""
    hint: str = ""  # the next step, where that is not another version


@cache
def rules(file: str) -> dict[str, VersionRule]:
    """The rules in a rule file, by name."""
    return {
        name: VersionRule(
            keys=tuple(rule["keys"]),
            needs=rule["needs"],
            conditions=rule.get("if", {}),
            level=rule.get("level", "refuse"),
            why=rule["why"],
            source=rule.get("source", ""),
        )
        for name, rule in facts(file).get("rules", {}).items()
    }


def violations(given: Combination) -> list[Violation]:
    """Find the worst violation for each pair of keys, and return them worst first."""
    parsed = parse_combination(given)
    by_system = [_worst_of_each(_violations_on(system, parsed)) for system in parsed.systems]
    merged = []
    for system, found in zip(parsed.systems, by_system, strict=True):
        for pair, violation in found.items():
            same_everywhere = all(_level(other, pair) == violation.level for other in by_system)
            merged.append(violation if same_everywhere else _only_on(system, violation))
    merged.extend(_unknown_versions(parsed))
    return list(_worst_of_each(merged).values())


def _level(found: Mapping[frozenset[str], Violation], pair: frozenset[str]) -> Verdict:
    return found[pair].level if pair in found else "ok"


def _only_on(system: str, violation: Violation) -> Violation:
    """Reduce a violation to a warning, because it depends on an operating system that was not given."""
    return violation._replace(
        level="warn", reason=f"On {system.title()}: {violation.reason}", hint="Give --os."
    )


def _worst_of_each(found: Iterable[Violation]) -> dict[frozenset[str], Violation]:
    """Keep the worst violation for each set of keys, worst first."""
    worst: dict[frozenset[str], Violation] = {}
    for violation in sorted(found, key=lambda violation: -SEVERITY.index(violation.level)):
        worst.setdefault(frozenset(violation.keys), violation)
    return worst


def _unknown_versions(parsed: ParsedCombination) -> Iterator[Violation]:
    for values in (parsed.values, *parsed.gpus):
        for key, value in values.items():
            if value.known:
                continue
            advice = product_facts(key).hint if key == "cuda" else ""
            yield Violation(
                level="unknown",
                keys=(_FLAGS.get(key, key),),
                reason=f"The rules do not know {value.shown}.",
                hint=f"Check the version, or see the vendor's release notes. {advice}".strip(),
            )


def _violations_on(system: str, parsed: ParsedCombination) -> Iterator[Violation]:
    """Apply every relevant rule on one operating system. A rule about `arch` is applied to each GPU."""
    shared = {**parsed.values, "os": word(system, system.title())}
    per_gpu = [shared | gpu for gpu in parsed.gpus]
    given_keys = frozenset(per_gpu[0] if per_gpu else shared)
    for file in parsed.files:
        for rule in _rules_between(file, given_keys):
            if rule.why not in parsed.waived:
                cases = per_gpu if "arch" in rule.keys else [shared]
                yield from _violations_of(rule, cases)


@lru_cache(maxsize=1024)
def _rules_between(file: str, keys: frozenset[str]) -> list[VersionRule]:
    """The rules in a file whose two keys are both among `keys`."""
    return [rule for rule in rules(file).values() if keys.issuperset(rule.keys)]


def _violations_of(rule: VersionRule, cases: Sequence[Values]) -> list[Violation]:
    found = []
    for values in cases:
        violation = _apply(rule, values)
        if violation:
            found.append(violation)
    # A library that lacks one GPU of several does not stop the compiler, and the build serves the others.
    if len(found) < len(cases) and rule.level == "refuse" and "use" not in rule.conditions:
        return [violation._replace(level="warn") for violation in found]
    return found


def _in_range(reading: Span | str, wanted: str) -> bool | None:
    """Whether one release or keyword is in the range `wanted`. None if it is partly inside."""
    if isinstance(reading, str):
        return wanted == ".." or reading in wanted.split(", ")
    return reading.within(spans(wanted))


@lru_cache(maxsize=1 << 14)
def _evaluate(value: Value | None, wanted: str) -> bool | None:
    """Whether a value is in the range `wanted`. None if that depends on which release is meant."""
    if value is None:
        return "absent" in wanted.split(", ")
    outcomes = {_in_range(reading, wanted) for reading in value.readings}
    return outcomes.pop() if len(outcomes) == 1 else None


@lru_cache(maxsize=1 << 14)
def _required_ranges(rule: VersionRule, value: Value) -> tuple[str, ...]:
    """The distinct ranges that the rule requires, over every release that `value` may mean."""
    ranges = []
    for reading in value.readings:
        ranges += rule.needed_by(reading)
    return tuple(dict.fromkeys(ranges))


def _apply(rule: VersionRule, values: Values) -> Violation | None:
    """Apply one rule. Return its violation, or None if it is satisfied or does not apply."""
    subject_key, dependency_key = rule.keys
    subject = values[subject_key]
    dependency = values[dependency_key]
    # A rule is not extrapolated to a release that the rules do not know.
    if not (subject.known and dependency.readings):
        return None
    conditions = {key: _evaluate(values.get(key), wanted) for key, wanted in rule.conditions.items()}
    if False in conditions.values():
        return None
    results = {needed: _evaluate(dependency, needed) for needed in _required_ranges(rule, subject)}
    unmet = [needed for needed, met in results.items() if not met]
    if not unmet:
        return None
    # The keys whose exact version would decide the outcome.
    ambiguous = [key for key, met in conditions.items() if met is None]
    if None in results.values():
        ambiguous.append(dependency_key)
    elif len(unmet) < len(results):
        ambiguous.append(subject_key)
    return _make_violation(rule, values, unmet, ambiguous)


def _make_violation(
    rule: VersionRule, values: Values, unmet: list[str], ambiguous: list[str]
) -> Violation | None:
    """Word the violation of a rule. Ambiguity turns a refusal into a warning, and drops a lesser level."""
    keys = tuple(dict.fromkeys(_FLAGS.get(key, key) for key in rule.keys))
    subject = values[rule.keys[0]].shown
    dependency = values[rule.keys[1]].shown
    if ambiguous and rule.level != "refuse":
        return None
    if ambiguous:
        key = ambiguous[0]
        needs = f"Some releases of {subject} need" if key == rule.keys[0] else f"{subject} needs"
        reason = f"{values[key].shown} is ambiguous. {needs} {_requirement(rule, unmet[-1])}: {rule.why}."
        return Violation("warn", keys, reason, rule.source, hint=f"Give the exact version in --{key}.")
    if rule.level == "unknown":
        claim = f"{subject} with {dependency}"
    elif unmet == [""]:  # An empty range allows no version at all.
        claim = f"{subject} cannot be used with {dependency}"
    else:
        newest = ", even at its newest," if len(unmet) > 1 else ""
        claim = f"{subject}{newest} needs {_requirement(rule, unmet[-1])}, not {dependency}"
    hint = "Choose another --toolchain." if "compiler" in keys or "device" in keys else ""
    return Violation(rule.level, keys, f"{claim}: {rule.why}.", rule.source, hint)


def _requirement(rule: VersionRule, needed: str) -> str:
    """A required range in words, such as `CUDA 12.0 or newer`."""
    key = rule.keys[1].removeprefix("torch_")
    if not needed:
        return f"no {product_facts(key).label}"
    return needed.title() if key == "os" else f"{product_facts(key).label} {in_words(needed)}"
