"""Whether our CPU wheel gives the official one's results, on the operator tests in the `onnx` package.

    python benchmarks/onnxruntime_same_results.py ARTIFACT

It needs the package onnx, and the Python version that the wheel is for. Files that are compiled as one could
pick up each other's functions or macros with no error; this would show it. Exit status 1 means a difference.
"""

import json
import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy
import onnx
from onnx.backend.test.loader import load_model_tests
from onnxruntime_inference import install

KINDS = ("node", "simple", "pytorch-converted", "pytorch-operator")
WORKER = """
import pickle, sys
sys.path.insert(0, sys.argv[1])
import onnxruntime
onnxruntime.set_default_logger_severity(4)
results = {}
for name, (model, inputs) in pickle.load(sys.stdin.buffer).items():
    onnxruntime.set_seed(0)
    try:
        session = onnxruntime.InferenceSession(model)
        results[name] = session.run(None, {i.name: value for i, value in zip(session.get_inputs(), inputs)})
    except Exception as error:
        results[name] = type(error).__name__
pickle.dump(results, sys.stdout.buffer)
"""


def cases() -> dict[str, tuple[str, list[numpy.ndarray]]]:
    """The model and inputs of each test whose inputs are plain tensors."""
    found = {}
    for test in (test for kind in KINDS for test in load_model_tests(kind=kind)):
        model = Path(test.model_dir, "model.onnx")
        if all(value.type.HasField("tensor_type") for value in onnx.load(model).graph.input):
            files = sorted(model.parent.glob("test_data_set_0/input_*.pb"))
            arrays = [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]
            found[test.name] = str(model), arrays
    return found


def results_of(requirement: str, tests: bytes) -> dict:
    with TemporaryDirectory() as directory:
        install(requirement, directory)
        return pickle.loads(subprocess.check_output([sys.executable, "-c", WORKER, directory], input=tests))


def verdict(ours: list | str, official: list | str) -> str:
    if isinstance(ours, str) or isinstance(official, str):
        return "refused by both" if str(ours) == str(official) else "different"
    try:
        numpy.testing.assert_equal(ours, official)
    except AssertionError:
        pairs = zip(ours, official, strict=True)
        is_close = all(numpy.allclose(a, b, rtol=1e-5, atol=1e-6, equal_nan=True) for a, b in pairs)
        return "within 1e-5" if is_close else "different"
    return "equal"


def main() -> int:
    artifact, tests = Path(sys.argv[1]), pickle.dumps(cases())
    version = json.loads((artifact / "manifest.json").read_text())["version"]
    ours = results_of(str(next(artifact.glob("*.whl"))), tests)
    official = results_of(f"onnxruntime=={version}", tests)
    verdicts = {name: verdict(ours[name], official[name]) for name in official}
    print(dict(Counter(verdicts.values())))
    different = [name for name, found in verdicts.items() if found == "different"]
    print(*different, sep="\n")
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
