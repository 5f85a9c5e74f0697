"""CPU time of our onnxruntime compile against upstream's default: gcc, no batches, no precompiled headers.

    python benchmarks/onnxruntime_default_gcc.py [EVERY]

Our side is the whole compile step, links included, with an empty compiler cache: its batches have no
counterpart that a sample could pair them with. Upstream's side is every EVERY-th of its files (default 8),
scaled to all of them, with no links. EVERY=1 leaves nothing to estimate, and takes over an hour.
The two sides run at the same time, with one job each, so that they meet the same noise.
"""

import math
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from configured_tree import BUILD_DIRECTORY, compile_commands, configured, cpu_seconds, without

from matchforge.build.executors.base import CompileJob
from matchforge.build.plan import BuildPlan, make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.files import hash_file

OURS_ONLY = ("CMAKE_PROJECT_onnxruntime_INCLUDE", "--use_binskim_compliant_compile_flags")
BINARIES = ("libonnxruntime.so", "onnxruntime_pybind11_state.so")


def as_upstream(plan: BuildPlan) -> BuildPlan:
    gcc = next(component for component in plan.components if component.name == "gcc")
    env = {
        name: f"<tools>/{gcc.folder}/bin/x86_64-conda-linux-gnu-{tool}"
        for name, tool in [("CC", "gcc"), ("CXX", "g++")]
    }
    env |= {"CMAKE_C_COMPILER_LAUNCHER": "", "CMAKE_CXX_COMPILER_LAUNCHER": ""}
    commands = [replace(command, env=env) for command in without(plan, *OURS_ONLY).commands]
    return replace(plan, commands=tuple(commands))


def whole(job: CompileJob) -> float:
    (seconds,) = cpu_seconds(job, "ninja -j1")
    for name in BINARIES:  # to compare with another cold build's
        print(hash_file(job.work / BUILD_DIRECTORY / name), name, flush=True)
    return seconds


def estimate(job: CompileJob, every: int) -> tuple[float, float]:
    """The CPU seconds of all files, and the standard error that comes from sampling them."""
    files = sorted(compile_commands(job).values(), key=lambda command: command.split()[-1])
    sample = files[every // 2 :: every]
    times = cpu_seconds(job, *sample)
    print(f"upstream's sample: {len(sample)} of {len(files)} files, {sum(times):.0f} CPU-s", flush=True)
    error = statistics.stdev(times) * math.sqrt(1 / len(sample) - 1 / len(files))
    return statistics.mean(times) * len(files), error * len(files)


def main() -> None:
    every = int(sys.argv[1]) if sys.argv[1:] else 8
    plan = make_plan(Resolver().choose(Request("onnxruntime", "linux-cpu", "3.12", source="debian")))
    with (
        configured(plan) as our_job,
        configured(as_upstream(plan)) as their_job,
        ThreadPoolExecutor() as pool,
    ):
        our_side = pool.submit(whole, our_job)
        upstream, error = estimate(their_job, every)
        ours = our_side.result()
    print(f"ours {ours:.0f} CPU-s; upstream's default {upstream:.0f} CPU-s, standard error {error:.0f}")
    low, high = ours / (upstream + error), ours / (upstream - error)
    print(f"ratio {ours / upstream:.2f}; {low:.2f} to {high:.2f} within one standard error")


if __name__ == "__main__":
    main()
