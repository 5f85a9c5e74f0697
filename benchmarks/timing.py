"""Times whole commands. Rivals take turns, so that they meet the same noise."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))  # for `support`

MATCHFORGE = [sys.executable, "-m", "matchforge"]


def seconds(*argv: object, **options: object) -> float:
    started = time.perf_counter()
    done = subprocess.run([str(part) for part in argv], capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - started


def compare(rivals: dict[str, Callable[[], float]], rounds: int) -> None:
    """Print the medians, and the first over the second. One round before them warms the caches."""
    times = [[run() for run in rivals.values()] for _ in range(rounds + 1)][1:]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    for name, median in zip(rivals, medians, strict=True):
        print(f"{name:36} {median:6.2f} s")
    print(f"ratio {medians[0] / medians[1]:.2f}")
