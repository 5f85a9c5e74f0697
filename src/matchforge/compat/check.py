"""Can these versions work together?"""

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
    level: Verdict
    keys: tuple[str, ...]
    reason: str
    fix: str
    changes: tuple[Change, ...]  # each one, alone, gives a combination that is not refused
    source: str


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    conflicts: tuple[Conflict, ...]  # worst first


def check(combination: Combination) -> Report:
    """The verdict on these versions, and a fix for each conflict."""
    return _check(combination, target_file(combination.target or ""))


@lru_cache(maxsize=1024)
def _check(combination: Combination, _rule_file: str | None) -> Report:
    conflicts = tuple(_with_fix(combination, clash) for clash in violations(combination))
    return Report(conflicts[0].level if conflicts else "ok", conflicts)


def _with_fix(combination: Combination, clash: Violation) -> Conflict:
    changes = () if clash.hint else suggestions(combination, clash)
    fix = clash.hint or in_a_sentence(combination, changes)
    return Conflict(clash.level, clash.keys, clash.reason, fix, changes, clash.source)


def ensure(combination: Combination) -> None:
    """Stop before any download where the versions cannot work; say what is doubtful."""
    report = check(combination)
    if refusals := [conflict for conflict in report.conflicts if conflict.level == "refuse"]:
        raise IncompatibleError("\n".join(conflict.reason for conflict in refusals), refusals[0].fix)
    for conflict in report.conflicts:
        # A version that only the team's own target has is no news to them.
        if conflict.keys != ("target",):
            _warn_once(f"{conflict.reason} {conflict.fix}")


@lru_cache(maxsize=256)
def _warn_once(text: str) -> None:
    logger.warning(text)


def describe_report(report: Report, toolchains: Sequence[str]) -> str:
    lines = [f"verdict: {report.verdict}"]
    for conflict in report.conflicts:
        lines += [f"{conflict.level} ({', '.join(conflict.keys)}): {conflict.reason}", f"  {conflict.fix}"]
    return "\n".join([*lines, f"toolchains that fit: {', '.join(toolchains) or 'none'}"])
