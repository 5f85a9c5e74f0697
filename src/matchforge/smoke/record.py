"""Smoke records: what one test found, whether an artifact has passed, and a summary for people.

Records are added to an artifact directory, and never changed. A failure stands until a passed record names it
in `clears`.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from matchforge import console
from matchforge.files import hash_data
from matchforge.spec.machine import Machine
from matchforge.spec.manifest import RECORDS_DIRECTORY
from matchforge.spec.model import FileName, OpenModel, Sha256, Stored, later_field


class Check(OpenModel):
    """The result of one check in a smoke script."""

    name: str
    passed: bool
    error: float | None = None  # None: the check compares no numbers, or they were not finite
    tolerance: float | None = None
    seconds: float = 0
    detail: str = ""  # why it failed or, if it counts as passed, why it was skipped

    @property
    def skipped(self) -> bool:
        return self.passed and bool(self.detail)


class SmokeRecord(Stored):
    """The result of one smoke test of an artifact, on one machine."""

    state: Literal["passed", "failed", "pending"]
    reason: str = ""  # why it failed, or what it waits for
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    files: dict[FileName, Sha256] = {}  # those really tested
    gpu: str | None = None  # the one that the test ran on
    driver: str | None = None
    machine: Machine | None = None
    libraries: tuple[str, ...] = ()  # really loaded
    checks: tuple[Check, ...] = ()
    wine: str | None = later_field()  # its version, if the test ran under Wine and not on Windows
    clears: tuple[str, ...] = later_field(())  # the ids of the failed records that this pass came after

    @property
    def id(self) -> str:
        return hash_data([self.time.timestamp(), self.state, self.reason, self.files])[:16]

    def after_failures_in(self, artifact: Path, present: Collection[str]) -> Self:
        """Return this record with the artifact's failures that it disproves added to `clears`.

        `present` names the files that the test had. The clocks of two machines cannot order their records,
        but a failure that is already in the directory came first.
        """
        if self.state != "passed":
            return self
        # A pass under Wine does not disprove a failure on Windows.
        disproved = [
            failure.id
            for failure in standing_failures(read_records(artifact))
            if failure.files.keys() <= set(present) and (failure.wine or not self.wine)
        ]
        return self.model_copy(update={"clears": tuple(sorted({*self.clears, *disproved}))})

    def add_to(self, artifact: Path) -> Path:
        """Write this record into an artifact directory, and return its path.

        The name is unique, so that the records of several machines can be copied into one directory.
        """
        name = f"{self.time.astimezone(UTC):%Y%m%dT%H%M%S}-{self.state}-{os.urandom(4).hex()}.json"
        path = artifact / RECORDS_DIRECTORY / name
        self.after_failures_in(artifact, self.files).write(path)
        return path


def read_records(artifact: Path) -> list[SmokeRecord]:
    """Read an artifact's records, oldest first. Clocks differ, so that order is only for display."""
    records = map(SmokeRecord.read, sorted((artifact / RECORDS_DIRECTORY).glob("[!.]*.json")))
    return sorted(records, key=lambda record: record.time.timestamp())


def standing_failures(records: Sequence[SmokeRecord]) -> list[SmokeRecord]:
    """Return the failed records that blame a file and that no pass has cleared."""
    cleared: set[str] = set()
    for record in records:
        if record.state == "passed":
            cleared.update(record.clears)
    failures = [record for record in records if record.state == "failed" and record.files]
    return [failure for failure in failures if failure.id not in cleared]


def has_passed(artifact: Path, hashes: Mapping[str, str], *, accept_wine: bool) -> bool:
    """Whether all these files have passed together, with no failure standing."""
    records = read_records(artifact)
    passes = [record for record in records if record.state == "passed" and record.files == hashes]
    return any(accept_wine or not record.wine for record in passes) and not standing_failures(records)


def summarize(record: SmokeRecord) -> str:
    """Format a record for people: a table of its checks, what was tested, and the result."""
    header = ("check", "result", "error", "tolerance", "seconds")
    lines = [console.table(header, map(_row, record.checks))] if record.checks else []
    lines += [f"tested: {name}" for name in record.files]
    lines += [f"skipped {check.name}: {check.detail}" for check in record.checks if check.skipped]
    if record.gpu:
        lines.append(f"GPU: {record.gpu}, driver {record.driver}")
    if record.wine:
        lines.append(f"under Wine {record.wine}")
    return "\n".join([*lines, f"smoke: {record.state}", record.reason]).strip()


def _row(check: Check) -> tuple[str, ...]:
    result = "ok" if check.passed else "FAILED"
    if check.skipped:
        result = "skipped"
    return check.name, result, _scientific(check.error), _scientific(check.tolerance), f"{check.seconds:.2f}"


def _scientific(value: float | None) -> str:
    return "" if value is None else f"{value:.1e}"
