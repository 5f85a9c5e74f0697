"""onnxruntime's smoke script, on Microsoft's own CPU wheel."""

import sys

import pytest
from support import ROOT
from support.artifacts import make_artifact
from support.smoke import pretend_gpu, set_script, set_wheel

from matchforge.inputs.fetch import fetch_wheels
from matchforge.paths import HOST_OS
from matchforge.smoke.run import run_smoke

SCRIPT = (ROOT / "pipelines/targets/onnxruntime/smoke.py").read_text()


@pytest.fixture(scope="module")
def wheel():
    wheels = fetch_wheels(["onnxruntime"], HOST_OS, "{}.{}".format(*sys.version_info))
    return next(path for entry, path in wheels.items() if entry.name == "onnxruntime")


def smoke(tmp_path, wheel, script=SCRIPT, **label):
    folder = make_artifact(tmp_path, target="onnxruntime", version="1.21.0", os=HOST_OS, **label)
    set_wheel(set_script(folder, script, requires=["numpy"]), wheel)
    return run_smoke(folder)


def test_it_passes(tmp_path, wheel):
    record = smoke(tmp_path, wheel)
    assert record.state == "passed", record.reason
    assert any("<smoke>" in name and "pybind11_state" in name for name in record.libraries)


def test_other_numbers_fail(tmp_path, wheel):
    wrong = SCRIPT.replace('constant("weights", weights)', 'constant("weights", weights * 1.001)')
    assert "CPU: numbers: off by" in smoke(tmp_path, wheel, wrong).reason


def test_a_cpu_wheel_in_a_gpu_build_fails(tmp_path, wheel, monkeypatch):
    pretend_gpu(monkeypatch)
    record = smoke(tmp_path, wheel, cuda="13.0", toolchain={"tensorrt": "10.9"})
    assert "without CUDAExecutionProvider" in record.reason and "without TensorrtExec" in record.reason


def test_a_provider_that_is_listed_but_falls_back_fails(tmp_path, wheel, monkeypatch):
    pretend_gpu(monkeypatch)
    pretence = """
import onnxruntime
real = onnxruntime.InferenceSession
onnxruntime.get_available_providers = lambda: ["CPUExecutionProvider", "CUDAExecutionProvider"]
onnxruntime.SessionOptions.add_session_config_entry = lambda *_: None  # as in an old release
onnxruntime.InferenceSession = lambda *args, providers: real(*args, providers=["CPUExecutionProvider"])
"""
    record = smoke(tmp_path, wheel, pretence + SCRIPT, cuda="13.0")
    assert "every node on CUDAExecutionProvider" in record.reason
    assert "Softmax on CPUExecutionProvider" in record.reason
