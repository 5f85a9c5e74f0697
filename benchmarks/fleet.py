"""How long `fleet` takes for 500 and for 5,000 machines, as the whole command.

    python benchmarks/fleet.py

The machines are drawn at random, with a fixed seed, from real GPUs, drivers, Pythons and PyTorch builds,
so few are alike. The two sizes take turns.
"""

import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

SIZES = (500, 5000)
ROUNDS = 5
GPUS = ["5.2", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "10.3", "12.0"]
DRIVERS = {
    "linux": ["470.256.02", "525.147.05", "535.183.01", "550.54.15", "570.124.06", "575.57.08", "580.65.06"],
    "windows": ["472.12", "537.58", "551.61", "560.94", "566.36", "576.02", "581.15"],
}


def random_machine(draw: random.Random) -> dict:
    os = draw.choice(list(DRIVERS))
    gpus = draw.sample(GPUS, draw.choices([0, 1, 2], weights=[1, 8, 1])[0])
    return {
        "format": 1,
        "os": os,
        "glibc": draw.choice(["2.28", "2.31", "2.35", "2.39"]) if os == "linux" else None,
        "python": draw.choice(["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]),
        "driver": draw.choice(DRIVERS[os]) if gpus else None,
        "gpus": [{"name": "GPU", "arch": arch} for arch in gpus],
        "torch_cuda": draw.choice([None, None, "11.8", "12.1", "12.4", "12.8", "13.0"]),
    }


def timed(target: str, directory: Path) -> tuple[float, dict]:
    started = time.perf_counter()
    command = [
        sys.executable,
        "-m",
        "matchforge",
        "fleet",
        "--target",
        target,
        "--machines",
        directory,
        "--json",
    ]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return time.perf_counter() - started, json.loads(output)


def with_spread(values: list[float]) -> str:
    return f"{statistics.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def main() -> None:
    draw = random.Random(0)
    with TemporaryDirectory() as root:
        directories = [Path(root, str(size)) for size in SIZES]
        for size, directory in zip(SIZES, directories, strict=True):
            directory.mkdir()
            for number in range(size):
                (directory / f"{number}.json").write_text(json.dumps(random_machine(draw)))
        for target in ("warp-ctc", "onnxruntime"):
            rounds = [[timed(target, directory) for directory in directories] for _ in range(ROUNDS)]
            small, large = ([seconds for seconds, _ in column] for column in zip(*rounds, strict=True))
            ratios = [b / a for a, b in zip(small, large, strict=True)]
            _, plan = rounds[0][1]
            print(f"{target}: {len(plan['builds'])} builds, {len(plan['unserved'])} unserved")
            print(f"  seconds for {SIZES[1]}: {with_spread(large)}; under 10")
            print(f"  against {SIZES[0]}: {with_spread(ratios)}")


if __name__ == "__main__":
    main()
