"""What an onnxruntime build costs: cold, warm, for a further Python, after an edit, and with nothing to do.

    python benchmarks/onnxruntime_build.py RESULTS [STAGE...]

RESULTS keeps the figures and the artifacts, so stages can be run one by one. The cold stage needs a
MATCHFORGE_CACHE whose compiler cache holds no onnxruntime, and checks that. `edit` adds a line to one file of
a local copy of the source and builds that, for each of EDITED in turn.
"""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from matchforge.archives.unpack import unpack
from matchforge.build.plan import BuildPlan, make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.inputs.fetch import fetch
from matchforge.toolchain.install import install

INVOKE = str(Path(sys.executable).with_name("invoke"))
OWN_STEPS = {"fetch", "toolchain", "unpack", "package", "smoke"}  # the others run the target's commands
EDITED = (
    "core/optimizer/gelu_fusion.cc",  # compiled alone
    "core/session/inference_session.cc",  # in a batch of middling size
    "core/providers/cpu/tensor/concat.cc",  # in the slowest batch
    "core/providers/cpu/math/element_wise_ops.cc",  # the slowest file
)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(*arguments: str) -> dict:
    wall, cpu = time.perf_counter(), cpu_seconds()
    output = subprocess.run([INVOKE, *arguments], check=True, stdout=subprocess.PIPE).stdout
    build = json.loads(output)["builds"][0] if "--json" in arguments else {}
    return build | {"wall": time.perf_counter() - wall, "cpu": cpu_seconds() - cpu}


def plan_for(python: str) -> BuildPlan:
    return make_plan(Resolver().choose(Request("onnxruntime", "linux-cpu", python, source="debian")))


def build(out: Path, python: str = "3.12", source: str = "debian") -> dict:
    choices = ["--target", "onnxruntime", "--toolchain", "linux-cpu", "--source", source, "--python", python]
    return timed("build", *choices, "--out", str(out), "--json")


def fresh_build(out: Path, python: str = "3.12", source: str = "debian") -> dict:
    # In this process, so that downloading and installing a toolchain does not count as the build's CPU time.
    install(plan_for(python).components)
    shutil.rmtree(out, ignore_errors=True)
    return build(out, python, source)


def cold(folder: Path) -> dict:
    result = fresh_build(folder / "cold")
    if result["compiler_cache"]["hits"] > result["compiler_cache"]["misses"] / 10:  # Some files are empty.
        sys.exit("The compiler cache was not cold. Set MATCHFORGE_CACHE to a new directory.")
    return result


def edit(folder: Path) -> dict:
    archive, tree = plan_for("3.12").sources[0].identity(), folder / "source"
    shutil.rmtree(tree, ignore_errors=True)
    unpack(fetch([archive])[archive], tree)
    results = {}
    for name in EDITED:
        file = tree / "onnxruntime" / name
        original = file.read_bytes()
        # A number that no earlier run has left in the compiler cache.
        file.write_bytes(original + f"\nlong edited_at() {{ return {time.time_ns()}; }}\n".encode())
        results[name] = fresh_build(folder / "edit", source=f"debian={tree}")
        file.write_bytes(original)
    return results


def nothing_to_do(folder: Path) -> dict:
    build(folder / "warm")
    pairs = [(build(folder / "warm")["wall"], timed("--version")["wall"]) for _ in range(15)]
    return dict(zip(("wall", "version"), map(statistics.median, zip(*pairs, strict=True)), strict=True))


STAGES = {
    "cold": cold,
    "warm": lambda folder: fresh_build(folder / "warm"),
    "python": lambda folder: fresh_build(folder / "python", "3.11"),
    "edit": edit,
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
        for name, edited in results.get("edit", {}).items():
            share, misses = edited["cpu"] / first["cpu"], edited["compiler_cache"]["misses"]
            print(f"an edit of {name}: {edited['cpu']:.0f} CPU-s = {share:.1%} of cold; {misses} compiled")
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
