"""Which releases a command line means."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from matchforge.compat.versions import split_target
from matchforge.errors import BadInput
from matchforge.store.catalogue import Release

_FULL_VERSION = r"([0-9]+(\.[0-9]+)*(\+[\w.+-]+)?)?"


@dataclass(frozen=True)
class Wanted:
    target: str
    version: str | None = None
    variant: str | None = None
    build_number: int | None = None

    @classmethod
    def parse(cls, target: str, build_number: str = "") -> Self:
        """From `--target NAME[==VERSION[+VARIANT]]` and `--build-number N`."""
        name, full_version = split_target(target)
        version, _, variant = full_version.partition("+")
        is_readable = re.fullmatch(r"\w[\w.+-]*", name) and re.fullmatch(_FULL_VERSION, full_version)
        if not is_readable or "==" in target and not version:
            raise BadInput(
                f"Cannot read {target!r} as a target.",
                "Write NAME, NAME==1.2.0 or NAME==1.2.0+VARIANT, as `matchforge list --store` shows them.",
            )
        if not re.fullmatch(r"[0-9]{0,9}", build_number):
            raise BadInput(f"Cannot read {build_number!r} as a build number.", "Give a whole number, like 0.")
        if build_number and not version:
            raise BadInput("--build-number needs a version.", f"Write --target {name}==VERSION.")
        return cls(name, version or None, variant or None, int(build_number) if build_number else None)

    @property
    def is_exact(self) -> bool:
        return self.variant is not None and self.build_number is not None

    def names(self, release: Release) -> bool:
        return (
            release.target == self.target
            and self.version in (None, release.version)
            and self.variant in (None, release.variant)
            and self.build_number in (None, release.build_number)
        )

    def among(self, releases: Iterable[Release]) -> list[Release]:
        return [release for release in releases if self.names(release)]

    def __str__(self) -> str:
        parts = (("==", self.version), ("+", self.variant), (" build ", self.build_number))
        return self.target + "".join(f"{mark}{part}" for mark, part in parts if part is not None)
