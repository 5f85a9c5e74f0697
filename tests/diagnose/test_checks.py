"""Each classic fault is found where it is, and gone once it is fixed."""

import pytest
from audit.samples import elf, fatbin, pe

from matchforge.diagnose.doctor import describe_examination
from matchforge.machine.driver import Driver
from matchforge.spec.machine import Gpu, Installed


def add_cudnn(layout, home, version, cuda):
    major, minor, patch = version.split(".")
    header = f"#define CUDNN_MAJOR {major}\n#define CUDNN_MINOR {minor}\n#define CUDNN_PATCHLEVEL {patch}\n"
    layout.write(home / "include/cudnn_version.h", header)
    pe(home / f"bin/cudnn64_{major}.dll")
    pe(home / f"bin/cudnn_ops64_{major}.dll", data=fatbin([70], cuda=cuda) if cuda else b"")


def test_a_healthy_machine_has_no_findings(windows):
    home = windows.toolkit("12.4")
    add_cudnn(windows, home, "9.8.0", 128)
    tensorrt = pe(windows.root / "TensorRT/lib/nvinfer_10.dll").parent
    windows.write(
        "TensorRT/include/NvInferVersion.h", "#define NV_TENSORRT_MAJOR 10\n#define NV_TENSORRT_MINOR 7\n"
    )
    windows.write("VS/MSBuild/Microsoft/VC/v170/BuildCustomizations/CUDA 12.4.props")
    windows.toolsets = [
        Installed(version=v, path=str(windows.root / "VS")) for v in ("14.50.35717", "14.39.33519")
    ]
    windows.environ["CUDA_PATH"] = str(home)
    windows.set_path(home / "bin", tensorrt, windows.write("VS/bin/cl.exe").parent)
    windows.driver = Driver("560.94", (Gpu(name="RTX 3090", arch="8.6"),))
    examination = windows.examine()
    machine = examination.machine
    assert (examination.faults, examination.verdict) == ([], "ok")
    assert [copies[0].version for copies in (machine.cuda_toolkits, machine.cudnn, machine.tensorrt)] == [
        "12.4",
        "9.8.0",
        "10.7",
    ]
    assert "RTX 3090" in describe_examination(examination) and "No faults found" in describe_examination(
        examination
    )


def test_check_runs_over_what_is_installed(windows):
    windows.toolkit("13.0")
    windows.driver = Driver("535.98", (Gpu(name="GTX 1080", arch="6.1"),))
    causes = " ".join(fault.cause for fault in windows.faults("incompatible"))
    assert windows.examine().verdict == "refuse" and "535.98" in causes and "6.1" in causes


@pytest.mark.parametrize(
    ("toolkit", "cudnn", "built_by", "words"),
    [
        ("12.4", "8.9.7", 118, "built for CUDA 11"),
        ("10.1", "7.6.5", 100, "built for CUDA 10.0"),
        ("12.4", "7.6.5", None, "no build for that CUDA"),
        ("11.3", "8.9.7", 118, None),
    ],
)
def test_cudnn_in_another_cudas_folder(windows, toolkit, cudnn, built_by, words):
    add_cudnn(windows, windows.toolkit(toolkit), cudnn, built_by)
    assert [words in fault.cause for fault in windows.faults("cudnn-misplaced")] == [True] * bool(words)


def test_cudnn_in_another_cudas_folder_on_linux(linux):
    linux.write("cuda/include/cuda.h", "#define CUDA_VERSION 12040\n")
    library = elf(linux.root / "cuda/lib64/libcudnn.so.8.9.7", needs=["libcublas.so.11"])
    for name in ("libcudnn.so", "libcudnn.so.8"):
        library.with_name(name).symlink_to(library.name)
    linux.environ["CUDA_HOME"] = str(linux.root / "cuda")
    [fault] = linux.faults("cudnn-misplaced")
    assert "cuDNN 8.9.7" in fault.cause and "built for CUDA 11" in fault.cause


def test_cuda_path_and_nvcc_disagree(windows):
    old, new = windows.toolkit("11.8"), windows.toolkit("12.4")
    windows.environ["CUDA_PATH"] = str(new)
    windows.set_path(old / "bin", new / "bin")
    [fault] = windows.faults("cuda-path-mismatch")
    assert "CUDA_PATH is CUDA 12.4" in fault.cause and "nvcc on PATH is CUDA 11.8" in fault.cause
    windows.set_path(new / "bin", old / "bin")
    assert not windows.faults("cuda-path-mismatch") and not windows.faults("sdk-path-wrong")
    windows.environ["CUDA_PATH"] = str(new / "bin")
    assert windows.faults("sdk-path-wrong")


def test_unexpanded_variables_in_path(windows):
    windows.set_path(r"%CUDA_PATH%\bin", "$CUDA_HOME/bin", "/100%/full", "/a/b$c")
    assert [fault.cause.split()[4] for fault in windows.faults("path-unexpanded")] == [
        "%CUDA_PATH%",
        "$CUDA_HOME",
    ]


def test_cupti_out_of_reach(windows):
    folder = pe(windows.toolkit("11.2") / "extras/CUPTI/lib64/cupti64_2020.3.1.dll").parent
    assert str(folder) in windows.faults("missing-cupti")[0].fix
    windows.set_path(folder)
    assert not windows.faults("missing-cupti")


@pytest.mark.parametrize(("cudnn", "needs_it"), [("8.1.1", False), ("8.9.7", True), ("9.2.0", False)])
def test_zlibwapi_out_of_reach(windows, cudnn, needs_it):
    add_cudnn(windows, windows.toolkit("11.2"), cudnn, 112)
    assert bool(windows.faults("missing-zlibwapi")) == needs_it
    windows.set_path(pe(windows.root / "zlib/ZLIBWAPI.DLL").parent)
    assert not windows.faults("missing-zlibwapi")


def test_no_cl_and_no_cuda_in_msbuild(windows):
    windows.toolkit("12.4")
    assert "Build Tools" in windows.faults("cl-not-on-path")[0].fix
    folder = windows.write("VS/MSBuild/Microsoft/VC/v170/BuildCustomizations/CUDA 11.8.props").parent
    windows.toolsets = [Installed(version="14.39.33519", path=str(windows.root / "VS"))]
    assert "Native Tools" in windows.faults("cl-not-on-path")[0].fix
    assert str(folder) in windows.faults("no-cuda-toolset")[0].fix


def test_strays_in_system32(windows):
    for name in ("OnnxRuntime.dll", "warpctc.dll", "other.dll"):
        pe(windows.system32 / name)
    assert [fault.library for fault in windows.faults("dll-shadowed")] == ["onnxruntime.dll", "warpctc.dll"]


def test_cpu_and_gpu_packages_both_installed(linux):
    for name in ("onnxruntime_gpu-1.21.0+cu130", "onnxruntime_extensions-0.14.0"):
        linux.write(linux.site / f"{name}.dist-info/RECORD")
    assert not linux.faults("packages-conflict")
    linux.write(linux.site / "onnxruntime-1.21.0.dist-info/RECORD")
    assert "pip uninstall onnxruntime onnxruntime-gpu`" in linux.faults("packages-conflict")[0].fix


def test_tools_are_reported_with_their_versions(linux):
    linux.write("bin/docker", "#!/bin/sh\necho 'Docker version 20.10.24+dfsg1, build 297e128'")
    linux.set_path(linux.write("bin/packer", "#!/bin/sh\nexit 1").parent)
    machine = linux.examine().machine
    assert (machine.docker.version, machine.packer.version, machine.gcc) == ("20.10.24", None, None)
