"""What one smoke test found. Records are added to an artifact folder, and never changed."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from matchforge.spec.machine import Machine
from matchforge.spec.manifest import RECORDS_FOLDER
from matchforge.spec.model import FileName, Model, Sha256, Stored, without_unset


class Check(Model):
    name: str
    passed: bool
    error: float | None = None  # None: the check compares no numbers, or they were not finite
    tolerance: float | None = None
    seconds: float = 0
    detail: str = ""


class SmokeRecord(Stored):
    state: Literal["passed", "failed", "pending"]
    reason: str = ""  # why it failed, or what it waits for
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    files: dict[FileName, Sha256] = {}  # those really tested
    gpu: str | None = None  # the one that the test ran on
    driver: str | None = None
    machine: Machine | None = None
    libraries: tuple[str, ...] = ()  # really loaded
    checks: tuple[Check, ...] = ()
    wine: str | None = None  # its version, if the test ran under Wine and not on Windows

    @model_serializer(mode="wrap")
    def _serialize(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return without_unset(handler(self), "wine")

    def add_to(self, artifact: Path) -> Path:
        """The name is unique, so that the records of several machines can be copied into one folder."""
        name = f"{self.time.astimezone(UTC):%Y%m%dT%H%M%S}-{self.state}-{os.urandom(4).hex()}.json"
        self.write(path := artifact / RECORDS_FOLDER / name)
        return path


def read_records(artifact: Path) -> list[SmokeRecord]:
    """Oldest first."""
    records = map(SmokeRecord.read, sorted((artifact / RECORDS_FOLDER).glob("*.json")))
    return sorted(records, key=lambda record: record.time.timestamp())
