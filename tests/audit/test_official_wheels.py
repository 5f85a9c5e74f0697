"""Microsoft's own wheels, old and new, against cuobjdump and objdump."""

import re
import subprocess
import zipfile

import pytest
from audit import official
from audit.test_nvcc import cuobjdump

from matchforge.audit.scan import inspect

pytestmark = pytest.mark.system


def as_elf(dll):
    """cuobjdump for Linux reads no PE file. Hand it the DLL's section, inside an ELF object."""
    section, target = dll.with_suffix(".bin"), dll.with_suffix(".o")
    subprocess.run(["objcopy", "-Obinary", "--only-section=.nv_fatb", dll, section], check=True)
    wrap = ["-Ibinary", "-Oelf64-x86-64", "--rename-section=.data=.nv_fatbin"]
    subprocess.run(["objcopy", *wrap, section, target], check=True)
    section.unlink()
    return target


@pytest.mark.parametrize(
    ("version", "system", "needs", "floor", "named"),
    [
        ("1.11.0", "win", ("11", "8", None), "14.29", {"nvinfer.dll"}),
        ("1.11.0", "manylinux", ("11", "8", "8"), "2.16", {"libcublas.so.11", "libnvinfer.so.8"}),
        ("1.20.2", "win", ("12", "9", "10"), "14.40", {"nvonnxparser_10.dll"}),
        ("1.32.0", "win", ("13", "9", "10"), "14.44", {"cufft64_12.dll", "cudnn64_9.dll"}),
        ("1.32.0", "manylinux", ("13", "9", "10"), "2.28", {"libcuda.so.1", "libnvinfer_plugin.so.10"}),
    ],
)
def test_onnxruntime_gpu(tmp_path, version, system, needs, floor, named):
    path = official.wheel(f"onnxruntime_gpu-{version}", system)
    inspection = inspect(path)
    report = inspection.report()
    assert (report.needs.cuda, report.needs.cudnn, report.needs.tensorrt) == needs
    assert (report.glibc or report.msvc_runtime) == floor
    assert named <= set(report.libraries)
    left_in_rpath = (version, system) == ("1.11.0", "manylinux")
    assert ["/usr/local/cuda-11.4/lib64" in problem for problem in report.problems] == [True] * left_in_rpath

    [provider] = [binary for binary in inspection.contents.binaries if "providers_cuda" in binary.name]
    with zipfile.ZipFile(path) as archive:
        file = tmp_path / archive.extract(provider.path, tmp_path)
    headers = subprocess.check_output(["objdump", "-p", file], text=True)
    assert re.findall(r"(?:DLL Name:|NEEDED) +(\S+)", headers) == list(provider.linkage.imports)
    readable = as_elf(file) if system == "win" else file
    listed = cuobjdump(readable, "13.0" if needs[0] == "13" else "12.8")  # 13 refuses a file with sm_37.
    assert listed == [set(report.gpu.sass), set(report.gpu.ptx)] != [set(), set()]
    for large in {file, readable}:
        large.unlink()
