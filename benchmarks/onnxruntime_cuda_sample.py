"""CPU time of onnxruntime's CUDA provider for one architecture: in batches, against a file at a time.

    MATCHFORGE_ACCEPT_LICENSES=1 python benchmarks/onnxruntime_cuda_sample.py [EVERY]

The sample is every EVERY-th (default 3) of the provider's compile commands, in the order of their outputs.
The other side compiles the same source files, as the recipe does with MATCHFORGE_UNITY off. A file that is in
no batch has the same command on both sides, so those rows show the noise. The sides run at the same time.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from configured_tree import BUILD_DIRECTORY, compile_commands, configured, cpu_seconds, without

from matchforge.build.executors.base import CompileJob
from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver

PROVIDER = "CMakeFiles/onnxruntime_providers_cuda.dir/"


def provider_commands(job: CompileJob) -> dict[str, str]:
    """Each command by its source file, from the source's root. The precompiled header is made here."""
    commands = {}
    for output, command in sorted(compile_commands(job).items()):
        if output == f"{PROVIDER}cmake_pch.hxx.pch":
            cpu_seconds(job, command)
        elif output.startswith(PROVIDER):
            source = output.removeprefix(PROVIDER).removesuffix(".o")
            commands[source.rpartition("/src/onnxruntime/")[2]] = command
    return commands


def members(job: CompileJob, source: str) -> list[str]:
    if not source.startswith("unity/"):
        return [source]
    return re.findall("#include <(.+)>", (job.work / BUILD_DIRECTORY / source).read_text())


def main() -> None:
    every = int(sys.argv[1]) if sys.argv[1:] else 3
    plan = make_plan(Resolver().choose(Request("onnxruntime", "linux-cuda13", "3.12", "9.0", "debian")))
    with configured(plan) as batched, configured(without(plan, "MATCHFORGE_UNITY")) as plain:
        batched_commands, plain_commands = provider_commands(batched), provider_commands(plain)
        sample = {source: members(batched, source) for source in list(batched_commands)[every // 2 :: every]}
        groups = [" && ".join(plain_commands[file] for file in files) for files in sample.values()]
        with ThreadPoolExecutor() as pool:
            our_side = pool.submit(cpu_seconds, batched, *(batched_commands[source] for source in sample))
            theirs = cpu_seconds(plain, *groups)
            ours = our_side.result()
    for (source, files), mine, other in zip(sample.items(), ours, theirs, strict=True):
        print(
            f"{Path(source).name:48}{len(files):4} files {mine:6.1f} against {other:6.1f}, {mine / other:.2f}"
        )
    print(f"{sum(map(len, sample.values()))} of {len(plain_commands)} files")
    print(f"{sum(ours):.0f} against {sum(theirs):.0f} CPU-s, {sum(ours) / sum(theirs):.2f}")


if __name__ == "__main__":
    main()
