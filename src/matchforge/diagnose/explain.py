"""Why a build or an import failed, from its log."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from matchforge.diagnose.log_patterns import CompiledRule, all_patterns, compiled, rules
from matchforge.diagnose.log_reader import blocks
from matchforge.errors import UsageError

SURE, GUESS = 80, 50  # weights: one sure finding puts an end to guessing
_REACH = 400  # bytes on each side of a match that count as its line
_QUOTED = 240  # characters


@dataclass(frozen=True)
class Finding:
    kind: str
    line: int  # from 1
    cause: str
    fix: str
    text: str  # that line, or of a long one the part that matched


def explain_file(path: Path, encoding: str = "") -> list[Finding]:
    """Likeliest first. A healthy log gives nothing."""
    if path.is_dir() or not path.exists():
        raise UsageError(f"There is no log file at {path}.", "Check the path, or pipe the log to `--log -`.")
    with path.open("rb") as stream:
        return explain_stream(stream, encoding)


def explain_stream(stream: BinaryIO, encoding: str = "") -> list[Finding]:
    found: dict[CompiledRule, Finding] = {}
    seen: set[str] = set()
    line = 1
    for block in blocks(stream, encoding):
        if present := all_patterns().present(block):
            seen |= present
            _scan(block, line, present, found)
        line += block.count(b"\n")
    return _ranked({rule: finding for rule, finding in found.items() if _in_context(rule, seen)})


def _scan(block: bytes, line: int, present: set[str], found: dict[CompiledRule, Finding]) -> None:
    for rule in rules():
        start = 0
        if rule.cleared_by in present and (rule in found or rule.match in present):
            start = compiled(rf"\C*(?:{rule.cleared_by})").match(block).end()
            found.pop(rule, None)
        if rule.match in present and rule not in found and (finding := _first(rule, block, start, line)):
            found[rule] = finding


def _first(rule: CompiledRule, block: bytes, start: int, line: int) -> Finding | None:
    while match := compiled(rule.match).search(block, start):
        # A match may begin with the white space that ends the line before.
        at = match.end() - len(match[0].lstrip())
        before, after = block[max(at - _REACH, 0) : at], block[at : match.end() + _REACH]
        before, after = before.rpartition(b"\n")[2], after.partition(b"\n")[0]
        if not (rule.vetoed_by and compiled(rule.vetoed_by).search(before + after)):
            name = compiled(rule.library).search(match[0]) if rule.library else None
            cause = rule.cause.replace("{name}", _printable(name[0]) if name else "A library")
            return Finding(
                rule.kind, line + block.count(b"\n", 0, at), cause, rule.fix, _quote(before, after)
            )
        start = max(match.end(), at + len(after))
    return None


def _printable(raw: bytes) -> str:
    return "".join(char if char.isprintable() else " " for char in raw.decode(errors="replace"))


def _quote(before: bytes, after: bytes) -> str:
    head, tail = _printable(before.rpartition(b"\r")[2]).lstrip(), _printable(after).rstrip()
    keep = max(_QUOTED - len(tail), _QUOTED // 4)
    text = f"...{head[-keep:]}{tail}" if len(head) > keep else head + tail
    return f"{text[: _QUOTED + 3]}..." if len(text) > _QUOTED + 3 else text


def _in_context(rule: CompiledRule, seen: set[str]) -> bool:
    return (rule.needs is None or rule.needs in seen) and rule.without not in seen


def _ranked(found: dict[CompiledRule, Finding]) -> list[Finding]:
    """The surest first, and of equals the earliest, since later errors tend to follow from it."""
    floor = GUESS if any(rule.weight >= SURE for rule in found) else 0
    best: dict[str, Finding] = {}
    for rule in sorted(found, key=lambda rule: (-rule.weight, found[rule].line)):
        if rule.weight >= floor:
            best.setdefault(rule.kind, found[rule])
    return list(best.values())


def describe_findings(findings: Sequence[Finding]) -> str:
    parts = (
        f"{one.kind}, line {one.line}: {one.text}\n  cause: {one.cause}\n  fix:   {one.fix}"
        for one in findings
    )
    return "\n\n".join(parts) or "No known fault is in this log."
