"""A Python installation and its packages, read without importing any of them."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matchforge import process
from matchforge.errors import UsageError
from matchforge.machine.payload import ask_python

_CPUS = {"amd64": "x86_64", "win32": "x86", "i686": "x86", "arm64": "aarch64"}


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str  # major.minor
    cpu: str
    base_prefix: Path
    path: tuple[Path, ...]
    full_version: str = ""
    abi: str | None = None  # only an unusual one, such as cp313t

    @classmethod
    def of(cls, program: Path | None) -> "Interpreter":
        """The interpreter at that path or of that name; None is the running one."""
        return cls.from_facts(_ask(program) if program else ask_python.describe())

    @classmethod
    def from_facts(cls, facts: dict[str, Any], to_path: Callable[[str], Path] = Path) -> "Interpreter":
        """From what payload/ask_python.py printed."""
        cpu = facts["platform"].rpartition("-")[2]
        return cls(
            to_path(facts["executable"]),
            facts["version"],
            _CPUS.get(cpu, cpu),
            to_path(facts["base_prefix"]),
            tuple(map(to_path, facts["path"])),
            facts.get("full_version", ""),
            facts.get("abi"),
        )

    def find(self, pattern: str) -> list[Path]:
        """The matches of a glob under each directory of its sys.path, in that order."""
        return [found for directory in self.path for found in sorted(directory.glob(pattern))]

    def torch(self) -> tuple[str | None, str | None]:
        """PyTorch's version and its CUDA's. Importing it takes seconds."""
        text = next((path.read_text("utf-8", "replace") for path in self.find("torch/version.py")), "")
        version = re.search(r"""^__version__\b.*?['"](.+?)['"]""", text, re.MULTILINE)
        cuda = re.search(r"""^cuda\b.*?['"]([0-9]+(?:\.[0-9]+)*)['"]""", text, re.MULTILINE)
        return version and version[1], cuda and cuda[1]


def _ask(program: Path) -> dict[str, Any]:
    fix = "Give the path of a python executable."
    if not (found := shutil.which(str(program))):
        raise UsageError(f"There is no interpreter at {program}.", fix)
    try:
        output = process.capture(
            [found, "-B", "-c", Path(ask_python.__file__).read_text()], timeout=60, check=False
        )
        return dict(json.loads(output.text.strip().rpartition("\n")[2]))
    except (OSError, ValueError, TypeError):
        raise UsageError(f"{program} does not answer as Python 3 does.", fix) from None
