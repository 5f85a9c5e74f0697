"""`doctor --package`. On Linux each answer is held against the real loader, as test_wine.py does too."""

import subprocess
import sys
from importlib.resources import files

import pytest
from audit.samples import elf, fatbin, pe
from support.cli import matchforge

from matchforge.diagnose import loader_setup
from matchforge.errors import PrerequisiteError, UsageError
from matchforge.machine.driver import Driver
from matchforge.spec.machine import Gpu

LOADER = (files("matchforge.build") / "payload/runtime_loader.py").read_text()


def with_loader(home, *libraries):
    (home / loader_setup.LOADER).write_text(
        LOADER.replace("List[str] = []", f"List[str] = {list(libraries)}")
    )
    (home / "__init__.py").write_text(f"from . import {loader_setup.LOADER.removesuffix('.py')}")


def compare(layout, library, package=None):
    """doctor's faults, once it is shown to find the files that the real loader maps."""
    script = f"import {package or 'os'}, ctypes; ctypes.CDLL({str(library)!r})"
    script += "; print(open('/proc/self/maps').read())"
    env = {**layout.environ, "PYTHONPATH": str(layout.site)}
    real = subprocess.run([sys.executable, "-SBc", script], env=env, capture_output=True, text=True)
    examination = layout.examine(package or library)
    assert examination.package_fails == bool(real.returncode), real.stderr
    mapped = {line.split()[-1] for line in real.stdout.splitlines() if str(layout.root) in line}
    found = {str(request.found.resolve()) for request in examination.package.requests if request.found}
    if real.returncode:
        assert examination.package.faults[0].library in real.stderr
    else:
        assert mapped - {str(library)} == {path for path in found if str(layout.root) in path}
    return examination.package.faults


@pytest.mark.parametrize(("tags", "winner"), [("--disable-new-dtags", "own"), ("--enable-new-dtags", "env")])
def test_rpath_beats_the_environment_and_runpath_does_not(linux, tags, winner):
    library = elf(linux.root / "a.so", needs=["libdep.so.1"], flags=[f"-Wl,-rpath,$ORIGIN/own,{tags}"])
    elf(linux.root / "own/libdep.so.1")
    elf(linux.root / "env/libdep.so.1", data=bytes([1]) * 9000)
    linux.set_path(linux.root / "env", variable="LD_LIBRARY_PATH")
    [fault] = compare(linux, library)
    assert fault.kind == "dll-shadowed" and f"finds {linux.root / winner}" in fault.cause


@pytest.mark.parametrize(
    ("tags", "missing"), [("--disable-new-dtags", []), ("--enable-new-dtags", ["libdeep.so"])]
)
def test_only_rpath_is_handed_down(linux, tags, missing):
    library = elf(linux.root / "a.so", needs=["libdep.so"], flags=[f"-Wl,-rpath,$ORIGIN/lib,{tags}"])
    elf(linux.root / "lib/libdep.so", needs=["libdeep.so"])
    elf(linux.root / "lib/libdeep.so")
    assert [fault.library for fault in compare(linux, library)] == missing


def test_an_older_copy_hides_the_one_that_has_the_version(linux):
    for folder, version in (("old", "DEP_1"), ("new", "DEP_2")):
        script = linux.write(f"{folder}/versions", f"{version} {{ global: *; }};")
        dep = elf(
            linux.root / folder / "libdep.so",
            source="void f(void) {}",
            flags=[f"-Wl,--version-script={script}"],
        )
    library = elf(linux.root / "a.so", source="void f(void); void g(void) { f(); }", flags=[dep])
    linux.set_path(linux.root / "old", linux.root / "new", variable="LD_LIBRARY_PATH")
    [fault] = compare(linux, library)
    assert "lacks DEP_2" in fault.cause and f"hides {dep}" in fault.fix


def test_a_damaged_library_is_named(linux):
    linux.set_path(linux.write("lib/libdep.so", "<html>").parent, variable="LD_LIBRARY_PATH")
    assert compare(linux, elf(linux.root / "a.so", needs=["libdep.so"]))[0].kind == "damaged-library"


def test_a_built_package_finds_nvidias_wheels_and_another_does_not(linux):
    library = elf(linux.site / "demo/libdemo.so", needs=["libcudart.so.99"])
    folder = elf(linux.site / "nvidia/cu99/lib/libcudart.so.99").parent
    assert f"It is in {folder}" in compare(linux, library, "demo")[0].fix
    with_loader(library.parent, "libcudart.so.99")
    assert compare(linux, library, "demo") == []
    assert all(f'"{place}"' in LOADER for place in loader_setup.LOADER_DIRECTORIES)


def test_the_command_names_the_library_and_exits_4(tmp_path):
    library = elf(tmp_path / "a.so", needs=["libnvinfer.so.99"])
    [first, *_] = matchforge("doctor", "--package", library, "--json", expect=4).data["findings"]
    assert (first["kind"], first["library"]) == ("missing-tensorrt", "libnvinfer.so.99")
    assert "a.so imports libnvinfer.so.99" in matchforge("doctor", "--package", library, expect=4).stdout


def test_what_cannot_be_examined_is_said(linux):
    with pytest.raises(PrerequisiteError, match="tensorflow is not installed"):
        linux.examine("tensorflow")
    for wrong in (
        linux.root / "nothing.dll",
        linux.write("text.dll", "text"),
        linux.write("pure/a.py").parent,
    ):
        with pytest.raises(UsageError):
            linux.examine(wrong)


@pytest.fixture
def capi(windows):
    folder = windows.site / "onnxruntime/capi"
    providers = ["onnxruntime_providers_cuda.dll", "onnxruntime_providers_tensorrt.dll"]
    pe(folder / "state.pyd", strings=providers)
    pe(folder / providers[0], needs=["cudart64_12.dll", "cudnn64_9.dll"], data=fatbin([75, 86]))
    pe(folder / providers[1], needs=["cudart64_12.dll", "nvinfer_10.dll"])
    return folder


def test_each_missing_library_comes_with_its_source(windows, capi):
    windows.set_path(pe(windows.root / "old/cudnn64_8.dll").parent)
    cudart, cudnn, tensorrt = windows.package_faults("onnxruntime-gpu")
    assert (cudart.severity, cudnn.severity, tensorrt.severity) == ("error", "error", "warning")
    assert 'pip install "nvidia-cuda-runtime-cu12>=12,<13"' in cudart.fix
    assert "cudnn64_8.dll is of another release" in cudnn.cause and "nvidia-cudnn-cu12>=9,<10" in cudnn.fix
    assert "TensorRT 10 for CUDA 12" in tensorrt.fix


def test_a_file_that_pip_installed_is_gone(windows, capi):
    windows.write(windows.site / "onnxruntime_gpu-1.dist-info/RECORD", "onnxruntime/capi/shared.dll,,\n")
    assert "shared.dll was installed, and is gone" in windows.package_faults("onnxruntime")[0].cause


@pytest.mark.parametrize(
    ("driver", "arch", "kinds"),
    [("560.94", "8.9", []), ("560.94", "9.0", ["no-kernel-image"]), ("472.12", "8.6", ["driver-too-old"])],
)
def test_it_may_load_and_not_fit_the_gpu(windows, capi, driver, arch, kinds):
    for name in ("cudart64_12.dll", "cudnn64_9.dll", "nvinfer_10.dll"):
        pe(windows.system32 / name)
    windows.driver = Driver(driver, (Gpu(name="GPU", arch=arch),))
    assert [fault.kind for fault in windows.package_faults("onnxruntime")] == kinds


def test_python_3_8_ignores_path(windows):
    module = pe(windows.site / "demo/demo.pyd", needs=["cudart64_110.dll"])
    windows.set_path(pe(windows.root / "cuda/bin/cudart64_110.dll").parent)
    [fault] = windows.package_faults(module)
    assert "ignores PATH" in fault.fix and "os.add_dll_directory" in fault.fix
    windows.python = "3.7"
    assert windows.package_faults(module) == []


def test_pycuda_adds_the_folder_of_cuda_path(windows):
    pe(windows.site / "pycuda/_driver.pyd", needs=["nvcuda.dll", "curand64_10.dll"])
    home = pe(windows.toolkit("12.4") / "bin/curand64_10.dll").parents[1]
    assert [fault.kind for fault in windows.package_faults("pycuda")] == [
        "missing-driver",
        "missing-cuda-runtime",
    ]
    windows.environ["CUDA_PATH"] = str(home)
    assert [fault.kind for fault in windows.package_faults("pycuda")] == ["missing-driver"]


def test_warpctc_may_use_pytorchs_libraries(windows):
    pe(windows.site / "warpctc_pytorch/_warp_ctc.pyd", needs=["c10.dll", "warpctc.dll"])
    pe(windows.site / "torch/lib/c10.dll")
    assert [fault.library for fault in windows.package_faults("warpctc_pytorch")] == ["warpctc.dll"]


def test_a_cpu_package_on_a_machine_with_a_gpu(windows):
    pe(windows.site / "demo/demo.pyd")
    windows.driver = Driver("560.94", (Gpu(name="GPU", arch="8.6"),))
    assert [fault.kind for fault in windows.package_faults("demo")] == ["cpu-only-package"]
