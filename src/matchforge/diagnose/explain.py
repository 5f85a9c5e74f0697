"""The `explain` command: find why a build or an import failed, from its log."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from matchforge.diagnose.log_patterns import CompiledRule, all_patterns, compiled, rules
from matchforge.diagnose.log_reader import blocks
from matchforge.errors import UsageError

# Rule weights. If any finding weighs SURE or more, those that weigh less than GUESS are dropped.
SURE = 80
GUESS = 50
_CONTEXT_BYTES = 400  # bytes on each side of a match that count as its line
_QUOTE_LENGTH = 240  # characters of that line to show


@dataclass(frozen=True)
class Finding:
    """A known failure found in a log, with its cause and fix."""

    kind: str
    line: int  # from 1
    cause: str
    fix: str
    text: str  # that line, or of a long one the part that matched


def explain_file(path: Path, encoding: str = "") -> list[Finding]:
    """Find the known failures in a log file, likeliest first. A healthy log has none."""
    if path.is_dir() or not path.exists():
        raise UsageError(f"There is no log file at {path}.", "Check the path, or pipe the log to `--log -`.")
    with path.open("rb") as stream:
        return explain_stream(stream, encoding)


def explain_stream(stream: BinaryIO, encoding: str = "") -> list[Finding]:
    """Find the known failures in a binary stream, likeliest first."""
    found: dict[CompiledRule, Finding] = {}
    seen: set[str] = set()
    line = 1
    for block in blocks(stream, encoding):
        present = all_patterns().present(block)
        if present:
            seen |= present
            _scan(block, line, present, found)
        line += block.count(b"\n")
    return _ranked({rule: finding for rule, finding in found.items() if _in_context(rule, seen)})


def _scan(block: bytes, line: int, present: set[str], found: dict[CompiledRule, Finding]) -> None:
    """Update `found` from a block that starts at `line` and contains the patterns in `present`."""
    for rule in rules():
        start = 0
        if rule.cleared_by in present and (rule in found or rule.match in present):
            # Only what follows the last `cleared_by` counts. In RE2, \C matches any byte.
            start = compiled(rf"\C*(?:{rule.cleared_by})").match(block).end()
            found.pop(rule, None)
        if rule.match in present and rule not in found:
            finding = _first_finding(rule, block, start, line)
            if finding:
                found[rule] = finding


def _first_finding(rule: CompiledRule, block: bytes, start: int, line: int) -> Finding | None:
    """The rule's first match, from offset `start`, on a line that the rule does not veto."""
    while match := compiled(rule.match).search(block, start):
        # A match may begin with the white space that ends the line before.
        offset = match.end() - len(match[0].lstrip())
        before = block[max(offset - _CONTEXT_BYTES, 0) : offset].rpartition(b"\n")[2]
        after = block[offset : match.end() + _CONTEXT_BYTES].partition(b"\n")[0]
        vetoed = rule.vetoed_by and compiled(rule.vetoed_by).search(before + after)
        if not vetoed:
            name = compiled(rule.library).search(match[0]) if rule.library else None
            cause = rule.cause.replace("{name}", _printable(name[0]) if name else "A library")
            line_number = line + block.count(b"\n", 0, offset)
            return Finding(rule.kind, line_number, cause, rule.fix, _quote(before, after))
        start = max(match.end(), offset + len(after))
    return None


def _printable(raw: bytes) -> str:
    return "".join(char if char.isprintable() else " " for char in raw.decode(errors="replace"))


def _quote(before: bytes, after: bytes) -> str:
    """Shorten a line around its match, which begins where `after` does."""
    head = _printable(before.rpartition(b"\r")[2]).lstrip()
    tail = _printable(after).rstrip()
    keep = max(_QUOTE_LENGTH - len(tail), _QUOTE_LENGTH // 4)
    text = f"...{head[-keep:]}{tail}" if len(head) > keep else head + tail
    return f"{text[: _QUOTE_LENGTH + 3]}..." if len(text) > _QUOTE_LENGTH + 3 else text


def _in_context(rule: CompiledRule, seen: set[str]) -> bool:
    """Whether the log as a whole meets the rule's `with` and `without` conditions."""
    return (rule.needs is None or rule.needs in seen) and rule.without not in seen


def _ranked(found: dict[CompiledRule, Finding]) -> list[Finding]:
    """Keep one finding of each kind, ordered by weight and then by line.

    Of equal weights the earliest comes first, since later errors tend to follow from it.
    """
    floor = GUESS if any(rule.weight >= SURE for rule in found) else 0
    best: dict[str, Finding] = {}
    for rule in sorted(found, key=lambda rule: (-rule.weight, found[rule].line)):
        if rule.weight >= floor:
            best.setdefault(rule.kind, found[rule])
    return list(best.values())


def describe_findings(findings: Sequence[Finding]) -> str:
    """Format findings for the terminal."""
    parts = (
        f"{finding.kind}, line {finding.line}: {finding.text}\n"
        f"  cause: {finding.cause}\n"
        f"  fix:   {finding.fix}"
        for finding in findings
    )
    return "\n\n".join(parts) or "No known fault is in this log."
