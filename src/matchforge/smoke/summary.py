"""A record, for people."""

from matchforge import console
from matchforge.smoke.record import Check, SmokeRecord


def summarize(record: SmokeRecord) -> str:
    header = ("check", "result", "error", "tolerance", "seconds")
    lines = [console.table(header, map(_row, record.checks))] if record.checks else []
    lines += [f"tested: {name}" for name in record.files]
    if record.gpu:
        lines.append(f"GPU: {record.gpu}, driver {record.driver}")
    if record.wine:
        lines.append(f"under Wine {record.wine}")
    return "\n".join([*lines, f"smoke: {record.state}", record.reason]).strip()


def _row(check: Check) -> tuple[str, ...]:
    error, tolerance = ("" if value is None else f"{value:.1e}" for value in (check.error, check.tolerance))
    return check.name, "ok" if check.passed else "FAILED", error, tolerance, f"{check.seconds:.2f}"
