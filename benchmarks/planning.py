"""Planning 1,000 cells against 100, as `matrix` does it. Every cell is another build.

python benchmarks/planning.py
"""

import json
import time
from itertools import combinations, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from timing import compare

from matchforge.build.resolver import Resolver
from matchforge.release.matrix import plan_pipeline

ARCHITECTURES = ("7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "10.0", "12.0")
PYTHONS = ["3.10", "3.11", "3.12", "3.13"]


def plan(folder: Path, count: int) -> float:
    """In this process: Python's start would hide how the planner grows."""
    choices = (",".join(some) for size in range(1, 9) for some in combinations(ARCHITECTURES, size))
    arch = list(islice(choices, count // len(PYTHONS)))
    matrix = {"target": "onnxruntime", "toolchain": "linux-cuda13", "python": PYTHONS, "arch": arch}
    (folder / "many.yaml").write_text(json.dumps({"builds": [matrix]}))
    started = time.perf_counter()
    cells, _ = plan_pipeline("many", Resolver())
    took = time.perf_counter() - started
    assert len({cell.plan.label.key for cell in cells}) == count
    return took


if __name__ == "__main__":
    with TemporaryDirectory() as name, mock.patch.dict("os.environ", MATCHFORGE_PIPELINES=name):
        rivals = {f"{count} cells": lambda count=count: plan(Path(name), count) for count in (1000, 100)}
        compare(rivals, rounds=3)
