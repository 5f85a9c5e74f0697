"""onnxruntime for the CPU with MSVC under Wine: cold against Linux, warm against cold, and its inference.

    MATCHFORGE_MSVC=DIRECTORY python benchmarks/onnxruntime_msvc.py RESULTS MODEL.onnx [STAGE...]

RESULTS keeps the figures, the artifacts and the compiler caches, so stages can be run one by one, and again:
each run adds a sample. A cold stage starts from an empty compiler cache. Downloads and the toolchains' one
installation are left out of the times. The model is `onnx/model.onnx` of Xenova/all-MiniLM-L6-v2.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from onnxruntime_inference import ON_ONE_CORE, WORKER, infer

from matchforge.archives.unpack import unpack
from matchforge.build import runner
from matchforge.build.plan import make_plan
from matchforge.build.request import Options, Request, default_msvc
from matchforge.build.resolver import Resolver
from matchforge.files import remove
from matchforge.inputs.fetch import fetch_wheels
from matchforge.smoke.under_wine import windows_python
from matchforge.spec.manifest import read_manifest
from matchforge.toolchain.environment import Environment
from matchforge.wine.prefix import private_prefix

EXECUTORS = {"linux-cpu": "host", "windows-cpu": "wine"}
ROUNDS = 120
# Windows counts CPU time in steps of 10 ms or more.
WINDOWS_WORKER = WORKER.replace("process_time", "perf_counter")


def build(results: Path, toolchain: str, *, cold: bool) -> dict:
    out, ccache, executor = results / toolchain, results / f"ccache-{toolchain}", EXECUTORS[toolchain]
    for directory in (out, ccache) if cold else (out,):
        remove(directory)
    request = Request("onnxruntime==1.21.0", toolchain, "3.12", source="debian", msvc=default_msvc())
    options = Options(str(out), executor, accept_licenses=True, compiler_cache=str(ccache))
    started = time.perf_counter()
    outcome = runner.build(make_plan(Resolver(executor=executor).choose(request)), options)
    seconds = time.perf_counter() - started - outcome.timings["fetch"] - outcome.timings["toolchain"]
    return {"seconds": seconds, **outcome.as_json()}


def inference(results: Path, model: Path) -> dict:
    """The two wheels take turns, so that both meet the same noise."""
    [artifact] = (results / "windows-cpu").glob("onnxruntime-*/")
    wheels = {
        entry.name: path for entry, path in fetch_wheels(["onnxruntime==1.21.0"], "windows", "3.12").items()
    }
    sites = {"ours": next(artifact.glob("*.whl")), "official": wheels["onnxruntime"]}
    with private_prefix() as prefix:
        python = windows_python(read_manifest(artifact), None, prefix, offline=False)
        workers = []
        for name, wheel in sites.items():
            remove(site := results / name)
            unpack(wheel, site)
            unpack(wheels["numpy"], site)
            argv = [
                prefix.windows_path(python.executable),
                "-c",
                WINDOWS_WORKER,
                *map(prefix.windows_path, (site, model)),
            ]
            start = prefix.launch(argv, "C:/", Environment({}, (), ()))
            argv = [*ON_ONE_CORE, *start.argv]
            workers.append(
                subprocess.Popen(argv, cwd=start.cwd, env=start.env, stdin=-1, stdout=-1, text=True)
            )
        rounds = [[infer(worker) for worker in workers] for _ in range(ROUNDS + 3)][3:]
    (_, ours), (_, official) = rounds[0]
    return {
        "seconds": [[seconds for seconds, _ in pair] for pair in rounds],
        "values": len(ours),
        "difference": max(abs(a - b) for a, b in zip(ours, official, strict=True)),
    }


def report(samples: dict[str, list[dict]]) -> None:
    times = {
        stage: [sample["seconds"] for sample in samples[stage]] for stage in samples.keys() - {"inference"}
    }
    for stage, seconds in sorted(times.items()):
        print(f"{stage}: {', '.join(f'{value:.0f} s' for value in seconds)}")
    for slow, fast in (("cold", "linux"), ("cold", "warm")):
        if ratios := [a / b for a in times.get(slow, ()) for b in times.get(fast, ())]:
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{slow} / {fast}: {statistics.median(ratios):.2f} ({spread})")
    if "cold" in samples and "warm" in samples:
        print(f"warm gives the bytes of cold: {samples['cold'][-1]['files'] == samples['warm'][-1]['files']}")
    for sample in samples.get("inference", ()):
        low, middle, high = statistics.quantiles(ours / official for ours, official in sample["seconds"])
        ours, official = (statistics.median(side) * 1e3 for side in zip(*sample["seconds"], strict=True))
        spread = f"quartiles {low:.3f} and {high:.3f}"
        print(f"inference: {ours:.0f} ms / {official:.0f} ms: {middle:.3f} ({spread})")
        print(f"largest difference among {sample['values']} output values: {sample['difference']:.1e}")


def main() -> None:
    results, model = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    stages = {
        "linux": lambda: build(results, "linux-cpu", cold=True),
        "cold": lambda: build(results, "windows-cpu", cold=True),
        "warm": lambda: build(results, "windows-cpu", cold=False),
        "inference": lambda: inference(results, model),
    }
    results.mkdir(parents=True, exist_ok=True)
    for stage in sys.argv[3:] or stages:
        sample = stages[stage]()
        with (results / f"{stage}.jsonl").open("a") as file:
            print(json.dumps(sample), file=file)
    report(
        {path.stem: list(map(json.loads, path.read_text().splitlines())) for path in results.glob("*.jsonl")}
    )


if __name__ == "__main__":
    main()
