"""What the benchmarks of onnxruntime's compile share: a configured work directory, and CPU time in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from matchforge.build.executors.base import CompileJob
from matchforge.build.executors.host import HostExecutor
from matchforge.build.fetch import fetch_plan
from matchforge.build.plan import BuildPlan, Command
from matchforge.build.request import Options
from matchforge.build.workspace import fill_work_directory, work_directory

BUILD_DIRECTORY = "build/Release"
GENERATORS = r"gen_proto\.py|bin/protoc |gen_def\.py"


def without(plan: BuildPlan, *prefixes: str) -> BuildPlan:
    """The plan without the arguments that start so."""
    commands = [
        replace(command, argv=tuple(word for word in command.argv if not word.startswith(prefixes)))
        for command in plan.commands
    ]
    return replace(plan, commands=tuple(commands))


def run(job: CompileJob, *commands: Command) -> None:
    HostExecutor().run(replace(job, plan=replace(job.plan, commands=commands)))


@contextmanager
def configured(plan: BuildPlan) -> Iterator[CompileJob]:
    """A job whose configure step has run, with an empty compiler cache."""
    executor = HostExecutor()
    plan, paths = fetch_plan(plan, Options(), executor.needs(plan))
    with work_directory() as work:
        job = CompileJob(plan, Options(), work, work / "tmp/ccache", work / "tmp/log")
        executor.prepare(job)
        fill_work_directory(plan, plan.sources, paths, work)
        run(job, *(command for command in plan.commands if command.name == "configure"))
        yield job


def cpu_seconds(job: CompileJob, *lines: str) -> list[float]:
    """Run shell lines in the build directory. The shell times each, as the other side is running too."""
    times = job.work / "tmp/times"
    times.unlink(missing_ok=True)
    timed = [f"{{ time {{ {line}; }} 2>&1; }} 2>> ../../tmp/times" for line in lines]
    (job.work / "tmp/timed.sh").write_text("\n".join(["set -e", "TIMEFORMAT='%U %S'", *timed]))
    run(job, Command("compile", ("bash", "<work>/tmp/timed.sh"), f"<work>/{BUILD_DIRECTORY}", {}))
    return [sum(map(float, line.split())) for line in times.read_text().splitlines()]


def compile_commands(job: CompileJob) -> dict[str, str]:
    """The command for each object file and precompiled header, with the generated headers in place."""
    build = job.work / BUILD_DIRECTORY
    cpu_seconds(job, "ninja -t commands > commands.txt")
    lines = (build / "commands.txt").read_text().splitlines()
    cpu_seconds(job, *(f"({line})" for line in lines if re.search(GENERATORS, line)))
    commands = {
        re.findall(r" -o (\S+)", line)[0]: line for line in lines if " -c " in line and " -MF " in line
    }
    for output in commands:
        Path(build, output).parent.mkdir(parents=True, exist_ok=True)
    return commands
