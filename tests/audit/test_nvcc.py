"""What nvcc really writes, against what cuobjdump reads."""

import os
import re
import shutil
import subprocess

import pytest
from support import require
from support.tools import conda_env

from matchforge.audit.scan import inspect

pytestmark = pytest.mark.toolchain

KERNEL = "__global__ void twice(float *x) { *x *= 2; }\nvoid launch(float *x) { twice<<<1, 1>>>(x); }"


def cuobjdump(path, cuda="13.0"):
    """The architectures that it lists, as audit names them."""
    program = conda_env(f"cuda-cuobjdump={cuda}") / "bin/cuobjdump"
    listing = subprocess.run([program, "-lelf", "-lptx", path], capture_output=True, text=True).stdout
    found = re.findall(r"sm_([0-9]+)([0-9])([af]?)\.(cubin|ptx)", listing)
    return [
        {f"{a}.{b}{suffix}" for a, b, suffix, kind in found if kind == wanted} for wanted in ("cubin", "ptx")
    ]


def compile_library(folder, source, suffix, *flags):
    require(shutil.which("g++"), "needs g++")
    tools = conda_env("cuda-nvcc-impl=13.0") / "bin"
    (folder / f"a{suffix}").write_text(source)
    argv = [tools / "nvcc", "-shared", "-Xcompiler=-fPIC,-s", *flags, f"a{suffix}", "-o", "liba.so"]
    subprocess.run(argv, cwd=folder, check=True, env={**os.environ, "CCACHE_DISABLE": "1"})
    return folder / "liba.so"


@pytest.mark.parametrize(
    ("code", "compression", "sass", "ptx"),
    [
        (["80,code=[sm_80,sm_86]", "90a,code=sm_90a"], "none", ("8.0", "8.6", "9.0a"), ()),
        (["100f,code=[sm_100f,compute_100f]"], "size", ("10.0f",), ("10.0f",)),
        (["120,code=[sm_120,compute_120]"], "speed", ("12.0",), ("12.0",)),
        (["75,code=compute_75"], "default", (), ("7.5",)),
    ],
)
def test_gpu_code_and_its_cuda_are_read_with_a_static_runtime(tmp_path, code, compression, sass, ptx):
    flags = [f"--compress-mode={compression}", *(f"-gencode=arch=compute_{entry}" for entry in code)]
    flags += ["-Xfatbin=-compress-all"] if compression != "none" else []
    library = compile_library(tmp_path, KERNEL, ".cu", *flags)
    inspection = inspect(library)
    report = inspection.report()
    assert (report.gpu.sass, report.gpu.ptx) == (sass, ptx)
    assert cuobjdump(library) == [{arch.rstrip("f") for arch in sass}, set(ptx)]  # its file names omit that f
    assert inspection.contents.binaries[0].gpu.release == ((13, 0) if sass else ())
    assert report.needs.cuda == "13"
    assert [name for name in report.libraries if "cuda" in name] == ["libcuda.so.1"]


def test_a_static_runtime_tells_its_cuda_with_no_kernel(tmp_path):
    source = "#include <cuda_runtime_api.h>\nint count(int *n) { return cudaGetDeviceCount(n); }"
    report = inspect(compile_library(tmp_path, source, ".c", "--no-device-link")).report()
    assert (report.needs.cuda, report.gpu.sass) == ("13", ())
