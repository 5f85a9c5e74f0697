"""Check whether a combination of versions can work together, and report what to change."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from matchforge.compat.combination import Combination
from matchforge.compat.facts import target_file
from matchforge.compat.rules import Verdict, Violation, violations
from matchforge.compat.suggest import Change, in_a_sentence, suggestions
from matchforge.errors import IncompatibleError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Conflict:
    """A violated rule, with its fix."""

    level: Verdict
    keys: tuple[str, ...]
    reason: str
    fix: str
    changes: tuple[Change, ...]  # each one, alone, gives a combination that is not refused
    source: str


@dataclass(frozen=True)
class Report:
    """The result of a check: the overall verdict and every conflict."""

    verdict: Verdict
    conflicts: tuple[Conflict, ...]  # worst first


def check(combination: Combination) -> Report:
    """Check a combination, and return the verdict with a fix for each conflict."""
    return _check(combination, target_file(combination.target or ""))


@lru_cache(maxsize=1024)
def _check(combination: Combination, _rule_file: str | None) -> Report:
    """The cached body of `check`. `_rule_file` is only part of the cache key."""
    conflicts = tuple(_with_fix(combination, violation) for violation in violations(combination))
    return Report(conflicts[0].level if conflicts else "ok", conflicts)


def _with_fix(combination: Combination, violation: Violation) -> Conflict:
    changes = () if violation.hint else suggestions(combination, violation)
    fix = violation.hint or in_a_sentence(combination, changes)
    return Conflict(
        level=violation.level,
        keys=violation.keys,
        reason=violation.reason,
        fix=fix,
        changes=changes,
        source=violation.source,
    )


def ensure(combination: Combination) -> None:
    """Raise `IncompatibleError` if the combination is refused, and log lesser conflicts as warnings."""
    report = check(combination)
    refusals = [conflict for conflict in report.conflicts if conflict.level == "refuse"]
    if refusals:
        raise IncompatibleError("\n".join(conflict.reason for conflict in refusals), refusals[0].fix)
    for conflict in report.conflicts:
        # A team's own target may have a version that the rules do not know. That needs no warning.
        if conflict.keys != ("target",):
            _warn_once(f"{conflict.reason} {conflict.fix}")


@lru_cache(maxsize=256)
def _warn_once(text: str) -> None:
    logger.warning(text)


def describe_report(report: Report, toolchains: Sequence[str]) -> str:
    """Format a report, and the names of the toolchains that fit, as text."""
    lines = [f"verdict: {report.verdict}"]
    for conflict in report.conflicts:
        lines.append(f"{conflict.level} ({', '.join(conflict.keys)}): {conflict.reason}")
        lines.append(f"  {conflict.fix}")
    lines.append(f"toolchains that fit: {', '.join(toolchains) or 'none'}")
    return "\n".join(lines)
