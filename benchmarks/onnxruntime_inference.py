"""Inference time of our CPU wheel against the official one, on one thread.

    python benchmarks/onnxruntime_inference.py ARTIFACT MODEL.onnx...

Run it with the Python version that the wheel is for. A model is `onnx/model.onnx` of Xenova/all-MiniLM-L6-v2
on Hugging Face, or what `resnet_to_onnx.py` writes. The two wheels take turns, so that both meet the same
noise. A process keeps the luck of its memory layout, so each is started several times.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

STARTS, PAIRS, WARM_UP = 8, 15, 2
# The cores of a shared machine run at different speeds for seconds on end, so both wheels get the same one.
ON_ONE_CORE = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
WORKER = """
import json, sys, time
sys.path.insert(0, sys.argv[1])
import numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
started = time.process_time()
session = onnxruntime.InferenceSession(sys.argv[2], options)
print(time.process_time() - started, flush=True)
random = numpy.random.default_rng(0)
if session.get_inputs()[0].name == "images":
    feed = dict(images=random.standard_normal((4, 3, 224, 224), numpy.float32))
else:
    tokens = random.integers(1000, 20000, (4, 128))
    feed = dict(input_ids=tokens, attention_mask=tokens * 0 + 1, token_type_ids=tokens * 0)
for _ in sys.stdin:
    started = time.process_time()
    output = session.run(None, feed)[0]
    print(json.dumps([time.process_time() - started, output.ravel()[::49].tolist()]), flush=True)
"""


def install(requirement: str, folder: str) -> None:
    pip = [sys.executable, "-m", "pip", "install", "-q", "--target", folder]
    subprocess.run([*pip, "--no-deps", requirement, "numpy"], check=True)


def worker(folder: str, model: str) -> subprocess.Popen:
    argv = [*ON_ONE_CORE, sys.executable, "-c", WORKER, folder, model]
    return subprocess.Popen(argv, stdin=-1, stdout=-1, text=True)


def infer(process: subprocess.Popen) -> tuple[float, list[float]]:
    print(file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def report(what: str, pairs: list[tuple[float, float]]) -> None:
    ours, official = (statistics.median(side) * 1e3 for side in zip(*pairs, strict=True))
    low, middle, high = statistics.quantiles(a / b for a, b in pairs)
    print(f"  {what}: ours {ours:.1f} ms, official {official:.1f} ms")
    print(f"    median ratio of {len(pairs)} pairs {middle:.3f}, quartiles {low:.3f} and {high:.3f}")


def compare(our_folder: str, official_folder: str, model: str) -> None:
    loads, rounds = [], []
    for _ in range(STARTS):
        with worker(our_folder, model) as ours, worker(official_folder, model) as official:
            loads.append((float(ours.stdout.readline()), float(official.stdout.readline())))
            rounds += [(infer(ours), infer(official)) for _ in range(WARM_UP + PAIRS)][WARM_UP:]
    print(model)
    report("inference", [(mine[0], theirs[0]) for mine, theirs in rounds])
    report("loading", loads)
    difference = max(abs(a - b) for a, b in zip(rounds[0][0][1], rounds[0][1][1], strict=True))
    print(f"  largest difference in the output: {difference:.1e}")


def main() -> None:
    artifact = Path(sys.argv[1])
    version = json.loads((artifact / "manifest.json").read_text())["version"]
    with TemporaryDirectory() as ours, TemporaryDirectory() as official:
        install(str(next(artifact.glob("*.whl"))), ours)
        install(f"onnxruntime=={version}", official)
        for model in sys.argv[2:]:
            compare(ours, official, model)


if __name__ == "__main__":
    main()
