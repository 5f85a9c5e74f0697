"""CPU time of our onnxruntime recipe against upstream's default, which is gcc with no precompiled headers.

    python benchmarks/onnxruntime_default_gcc.py [EVERY]

It configures the build both ways, and compiles every EVERY-th file (default 30) both ways with no compiler
cache. The precompiled headers are added in full. EVERY=1 times the whole build, which takes hours.
"""

import re
import resource
import sys
from dataclasses import replace

from matchforge.build.executors.base import CompileJob
from matchforge.build.executors.host import HostExecutor
from matchforge.build.fetch import fetch_plan
from matchforge.build.plan import BuildPlan, Command, make_plan
from matchforge.build.request import Options, Request
from matchforge.build.resolver import Resolver
from matchforge.build.workspace import fill_work_directory, work_directory
from matchforge.paths import cache_dir

OURS_ONLY = ("CMAKE_PROJECT_onnxruntime_INCLUDE", "--use_binskim_compliant_compile_flags")
BUILD_DIRECTORY = "<work>/build/Release"


def as_upstream(plan: BuildPlan) -> BuildPlan:
    gcc = next(component for component in plan.components if component.name == "gcc")
    compilers = {
        name: f"<tools>/{gcc.folder}/bin/x86_64-conda-linux-gnu-{tool}"
        for name, tool in [("CC", "gcc"), ("CXX", "g++")]
    }
    commands = [
        replace(command, argv=tuple(a for a in command.argv if not a.startswith(OURS_ONLY)), env=compilers)
        for command in plan.commands
    ]
    return replace(plan, commands=tuple(commands))


def compile_times(plan: BuildPlan, every: int) -> tuple[float, int]:
    """The estimated CPU seconds of the whole compile, and the size of the sample."""
    executor = HostExecutor()
    plan, paths = fetch_plan(plan, Options(), executor.needs(plan))
    with work_directory() as work:
        job = CompileJob(plan, Options(), work, cache_dir() / "ccache", work / "log")

        def run(*commands: Command) -> float:
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            executor.run(replace(job, plan=replace(plan, commands=commands)))
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

        def shell(line: str) -> Command:
            return Command("sample", ("bash", "-c", line), BUILD_DIRECTORY, {"CCACHE_DISABLE": "1"})

        executor.prepare(job)
        fill_work_directory(plan, plan.sources, paths, work)
        run(*(command for command in plan.commands if command.name == "configure"))
        run(shell("ninja gen_onnx_proto gen_onnx_data_proto gen_onnx_operators_proto || ninja onnx_proto"))
        run(shell("ninja -t commands > commands"))
        lines = (work / "build/Release/commands").read_text().splitlines()
        headers = [line for line in lines if " -emit-pch " in line]
        files = sorted(
            (line for line in lines if re.search(r" -c \S+$", line) and line not in headers),
            key=lambda line: line.split()[-1],
        )
        sample = files[every // 2 :: every]
        for line in headers + sample:
            (work / "build/Release" / re.findall(r" -o (\S+)", line)[0]).parent.mkdir(
                parents=True, exist_ok=True
            )
        return run(*map(shell, headers)) + run(*map(shell, sample)) * len(files) / len(sample), len(sample)


def main() -> None:
    every = int(sys.argv[1]) if sys.argv[1:] else 30
    plan = make_plan(Resolver().choose(Request("onnxruntime", "linux-cpu", "3.12", source="debian")))
    (ours, count), (upstream, _) = (compile_times(variant, every) for variant in (plan, as_upstream(plan)))
    print(f"from {count} files: ours {ours:.0f} CPU-s, upstream's default {upstream:.0f} CPU-s")
    print(f"ratio {ours / upstream:.2f}")


if __name__ == "__main__":
    main()
