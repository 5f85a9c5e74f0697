"""Conv + MatMul + Softmax against numpy, on each provider of the build. Where each node ran is read from
the profile: onnxruntime falls back quietly, and lists providers that it cannot load."""

import glob
import json
from pathlib import Path

import matchforge_smoke as smoke
import numpy as np
import onnxruntime

CPU, CUDA, TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
VERSION = tuple(int(number) for number in smoke.manifest["version"].split(".")[:2])
FLOAT32, TF32 = 1e-5, 5e-3  # tolerances; by default a recent GPU multiplies with 10 bits

random = np.random.RandomState(0)
image = random.standard_normal((2, 3, 8, 8)).astype(np.float32)
kernels = (0.2 * random.standard_normal((4, 3, 3, 3))).astype(np.float32)
weights = (0.5 * random.standard_normal((6, 5))).astype(np.float32)


def reference():
    windows = [
        (y, x, image[:, :, y : y + 6, x : x + 6].astype(np.float64)) for y in range(3) for x in range(3)
    ]
    convolved = sum(np.einsum("nchw,kc->nkhw", window, kernels[:, :, y, x]) for y, x, window in windows)
    powers = np.exp(convolved @ weights)
    return powers / powers.sum(axis=-1, keepdims=True)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf, from pairs of a field's number in onnx.proto and its value."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def node(op, inputs, output, *attributes):
    return message(
        *((1, name) for name in inputs), (2, output), (3, op), (4, op), *((5, a) for a in attributes)
    )


def constant(name, array):
    return message(*((1, size) for size in array.shape), (2, 1), (8, name), (9, array.tobytes()))


def port(name, shape):
    dimensions = message(*((1, message((1, size))) for size in shape))
    return message((1, name), (2, message((1, message((1, 1), (2, dimensions))))))


def model():
    """IR version 6 and opset 11, which every release from 1.3 reads."""
    graph = message(
        (1, node("Conv", ["image", "kernels"], "convolved")),
        (1, node("MatMul", ["convolved", "weights"], "logits")),
        (1, node("Softmax", ["logits"], "scores", message((1, "axis"), (3, 3), (20, 2)))),
        (2, "smoke"),
        (5, constant("kernels", kernels)),
        (5, constant("weights", weights)),
        (11, port("image", image.shape)),
        (12, port("scores", reference().shape)),
    )
    return message((1, 6), (7, graph), (8, message((2, 11))))


def check_placement(name, profile, provider):
    nodes = [event["args"] for event in json.loads(Path(profile).read_text()) if event.get("cat") == "Node"]
    ran = {(n["op_name"], n["provider"]) for n in nodes if "provider" in n and "Memcpy" not in n["op_name"]}
    places = ", ".join(f"{op} on {place}" for op, place in sorted(ran)) or "the profile has no nodes"
    smoke.check(f"{name}: every node on {provider}", {place for _, place in ran} == {provider}, places)


def check_provider(provider):
    name = provider.replace("ExecutionProvider", "")
    if provider not in onnxruntime.get_available_providers():
        smoke.check(f"{name}: provider built in", False, f"this wheel was built without {provider}")
        return
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, name
    if provider != CPU and hasattr(options, "add_session_config_entry"):
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    exact = provider == CUDA and VERSION >= (1, 18)
    providers = (
        [(CUDA, {"use_tf32": "0"})] if exact else [TENSORRT, CUDA] if provider == TENSORRT else [provider]
    )
    session = onnxruntime.InferenceSession(model(), options, providers=providers)
    (scores,) = session.run(None, {"image": image})
    smoke.close(f"{name}: numbers", scores, reference(), FLOAT32 if exact or provider == CPU else TF32)
    check_placement(name, session.end_profiling(), provider)


def check_sdk():
    Path("model.onnx").write_bytes(model())
    Path("image.bin").write_bytes(image.tobytes())
    printed = smoke.run("sdk_check", "cuda" if smoke.cuda else "cpu")
    scores = [float(word) for word in printed.split()]
    smoke.close("SDK program: numbers", scores, reference().ravel(), TF32 if smoke.cuda else FLOAT32)
    check_placement("SDK program", glob.glob("sdk_profile*.json")[0], CUDA if smoke.cuda else CPU)


check_provider(CPU)
if smoke.cuda:
    check_provider(CUDA)
if "tensorrt" in smoke.unsupported:
    smoke.skip("TensorRT", smoke.unsupported["tensorrt"])
elif smoke.manifest["toolchain"]["tensorrt"]:
    check_provider(TENSORRT)
if smoke.sdk:
    check_sdk()
