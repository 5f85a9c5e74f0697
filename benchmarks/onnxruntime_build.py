"""What an onnxruntime build costs: cold, warm, for a further Python, and with nothing to do.

    python benchmarks/onnxruntime_build.py RESULTS [STAGE...]

RESULTS keeps the figures and the artifacts, so stages can be run one by one. The cold stage needs a
MATCHFORGE_CACHE whose compiler cache holds no onnxruntime, and checks that.
"""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

INVOKE = str(Path(sys.executable).with_name("invoke"))
OWN_STEPS = {"fetch", "toolchain", "unpack", "package", "smoke"}  # the others run the target's commands


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(*arguments: str) -> dict:
    wall, cpu = time.perf_counter(), cpu_seconds()
    output = subprocess.run([INVOKE, *arguments], check=True, stdout=subprocess.PIPE).stdout
    build = json.loads(output)["builds"][0] if "--json" in arguments else {}
    return build | {"wall": time.perf_counter() - wall, "cpu": cpu_seconds() - cpu}


def build(out: Path, python: str = "3.12") -> dict:
    choices = [
        "--target",
        "onnxruntime",
        "--toolchain",
        "linux-cpu",
        "--source",
        "debian",
        "--python",
        python,
    ]
    return timed("build", *choices, "--out", str(out), "--json")


def fresh_build(out: Path, python: str = "3.12") -> dict:
    shutil.rmtree(out, ignore_errors=True)
    return build(out, python)


def cold(folder: Path) -> dict:
    result = fresh_build(folder / "cold")
    if result["compiler_cache"]["hits"] > result["compiler_cache"]["misses"] / 20:
        sys.exit("The compiler cache was not cold. Set MATCHFORGE_CACHE to a new directory.")
    return result


def nothing_to_do(folder: Path) -> dict:
    build(folder / "warm")
    pairs = [(build(folder / "warm")["wall"], timed("--version")["wall"]) for _ in range(15)]
    return dict(zip(("wall", "version"), map(statistics.median, zip(*pairs, strict=True)), strict=True))


STAGES = {
    "cold": cold,
    "warm": lambda folder: fresh_build(folder / "warm"),
    "python": lambda folder: fresh_build(folder / "python", "3.11"),
    "nothing": nothing_to_do,
}


def report(results: dict) -> None:
    if first := results.get("cold"):
        # Downloads and the toolchain's one installation are not part of a build's cost.
        wall = first["wall"] - first["timings"]["fetch"] - first["timings"]["toolchain"]
        own = wall - sum(seconds for step, seconds in first["timings"].items() if step not in OWN_STEPS)
        print(f"cold: {first['cpu']:.0f} CPU-s, {wall:.0f} s")
        print(f"matchforge's own share: {own:.0f} s = {own / wall:.1%}")
        if warm := results.get("warm"):
            print(f"warm: {warm['wall']:.0f} s = {wall / warm['wall']:.1f} times faster")
            print(f"warm: {warm['cpu']:.0f} CPU-s = {first['cpu'] / warm['cpu']:.1f} times less")
        if python := results.get("python"):
            print(f"a further Python: {python['cpu']:.0f} CPU-s = {python['cpu'] / first['cpu']:.1%} of cold")
    if idle := results.get("nothing"):
        ratio = idle["wall"] / idle["version"]
        print(f"nothing to do: {idle['wall']:.2f} s = {ratio:.2f} times `invoke --version`")


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for stage in sys.argv[2:] or STAGES:
        (folder / f"{stage}.json").write_text(json.dumps(STAGES[stage](folder), indent=1))
    report({path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")})


if __name__ == "__main__":
    main()
