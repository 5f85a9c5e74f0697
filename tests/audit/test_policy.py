import pytest
from audit.samples import elf, fatbin, label, pe, wheel
from packaging.requirements import Requirement
from support.cli import matchforge

from matchforge.audit.libraries import suppliers
from matchforge.audit.policy import judge, merge
from matchforge.audit.scan import inspect
from matchforge.files import hash_file
from matchforge.spec.lock import Input
from matchforge.spec.manifest import ArtifactFile, Expectations, Manifest, SmokeSetup

CUDA = {"cuda": "12.8", "cudnn": "9.8.0", "msvc": "14.40", "arch": ("8.6", "9.0+PTX")}
GOOD = {"needs": ["cudart64_12.dll", "cudnn64_9.dll", "MSVCP140.dll"], "data": fatbin([86, 90], [90])}
EXPECT = Expectations(files=("*provider.dll",), exports=("answer",))


def problems(path, claim, expect=EXPECT):
    return judge(path, claim, expect, suppliers(inspect(path).report().libraries, claim, {})).problems


def built(folder, name="provider.dll", **changes):
    return wheel(folder / "demo.whl", pe(folder / name, **GOOD | changes))


def test_a_build_that_is_what_it_says_passes(tmp_path):
    assert problems(built(tmp_path), label(**CUDA)) == ()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"needs": ["cudart64_13.dll"], "data": fatbin([86, 90], [90], 130)}, "says CUDA 12.8, but"),
        ({"needs": [], "data": fatbin([86, 90], [90], 118)}, "code from nvcc (11)"),
        ({"needs": ["cudnn64_8.dll"]}, "says cuDNN 9.8.0, but provider.dll needs cudnn64_8.dll"),
        ({"needs": ["nvinfer_10.dll"]}, "says no TensorRT"),
        ({"data": fatbin([90], [90])}, "no code for architecture 8.6; it has 9.0"),
        ({"data": fatbin([86, 90])}, "no PTX for architecture 9.0"),
        ({"data": fatbin([75, 86, 90], [90])}, "7.5, which the label does not list"),
        ({"data": b""}, "holds no GPU code"),
        ({"data": fatbin([86, 90], [90])[:-30] + b"\xff" * 30, "name": "other.dll"}, "lacks *provider.dll"),
        ({"exports": ["other"]}, "exports answer"),
        ({"needs": ["libgomp-1.dll"]}, "libgomp-1.dll, which nothing supplies"),
        ({"needs": ["MSVCP140D.dll"]}, "debug runtime"),
        ({"linker": (14, 44)}, "says MSVC 14.40, but provider.dll was linked by 14.44"),
    ],
)
def test_each_disagreement_with_the_label_is_named(tmp_path, changes, words):
    assert words in "\n".join(problems(built(tmp_path, **changes), label(**CUDA)))


def test_a_cpu_build_may_hold_nothing_of_cuda(tmp_path):
    assert any("holds GPU code" in problem for problem in problems(built(tmp_path, needs=[]), label()))
    assert "needs nvcuda.dll" in problems(built(tmp_path, needs=["nvcuda.dll"], data=b""), label())[0]
    assert problems(built(tmp_path, needs=["KERNEL32.dll"], data=b""), label()) == ()


def test_a_tensorrt_build_must_use_it(tmp_path):
    [problem] = problems(built(tmp_path), label(**CUDA, tensorrt="10.9"))
    assert "says TensorRT, but nothing" in problem


def test_a_build_with_no_kernels_must_still_call_cuda(tmp_path):
    expect, claim = Expectations(gpu_code=False), label(**CUDA)
    assert problems(built(tmp_path, needs=["nvcuda.dll", "curand64_10.dll"], data=b""), claim, expect) == ()
    assert "never calls CUDA" in problems(built(tmp_path, needs=[], data=b""), claim, expect)[0]


def test_no_library_of_nvidias_is_bundled(tmp_path):
    path = wheel(tmp_path / "a.whl", pe(tmp_path / "provider.dll", **GOOD), pe(tmp_path / "cudart64_12.dll"))
    [problem] = problems(path, label(**CUDA))
    assert "cudart64_12.dll is NVIDIA's library" in problem


def test_glibc_and_the_os_are_held_against_the_label(tmp_path):
    source = "#include <sys/random.h>\nlong draw(void *to) { return getrandom(to, 1, 0); }"  # glibc 2.25
    path, expect = wheel(tmp_path / "a.whl", elf(tmp_path / "a.so", source=source)), Expectations()
    assert problems(path, label("linux", glibc="2.28"), expect) == ()
    assert "says glibc 2.17, but a.so needs 2.25" in problems(path, label("linux", glibc="2.17"), expect)[0]
    assert "a.so is for linux" in problems(path, label("windows"), expect)[0]
    assert "holds no binary" in problems(wheel(tmp_path / "empty.whl", a="text"), label(), expect)[0]


def test_merged_reports_keep_the_strictest_needs_and_notice_a_difference(tmp_path):
    old = inspect(pe(tmp_path / "a.dll", **GOOD, linker=(14, 9))).report()
    new = inspect(pe(tmp_path / "b.dll", needs=["MSVCP140.dll"], data=fatbin([120], cuda=130))).report()
    assert merge([old, old]) == old
    both = merge([old, new])
    assert (both.gpu.sass, both.msvc_runtime, both.needs.cudnn) == (("8.6", "9.0", "12.0"), "14.40", "9")
    assert "different versions of CUDA: 12 and 13" in both.problems[0]


def test_an_artifact_folder_is_held_against_its_manifest(tmp_path):
    path, claim = built(tmp_path), label(**CUDA)
    report = inspect(path).report()
    manifest = Manifest(
        **dict(claim),
        files=[ArtifactFile(name=path.name, kind="wheel", sha256=hash_file(path), size=path.stat().st_size)],
        inputs=(),
        runtime=suppliers(report.libraries, claim, {}),
        audit=report,
        smoke=SmokeSetup(script="smoke.py", files={}),
    )
    manifest.write(tmp_path / "manifest.json")
    assert matchforge("audit", "--artifact", tmp_path, "--json").data["problems"] == []
    manifest.model_copy(update={"arch": ("8.6", "9.0", "12.0")}).write(tmp_path / "manifest.json")
    assert "no code for architecture 12.0" in matchforge("audit", "--file", tmp_path, expect=1).stdout


@pytest.mark.parametrize(
    ("cuda", "library", "wanted", "a_release"),
    [
        ("13.0", "libcudart.so.13", "nvidia-cuda-runtime>=13.0,<14", "13.0.96"),
        ("13.0", "libcublasLt.so.13", "nvidia-cublas>=13.0,<14", "13.1.0.3"),
        ("13.0", "libcufft.so.12", "nvidia-cufft>=12,<13", "12.0.0.61"),
        ("13.0", "curand64_10.dll", "nvidia-curand>=10,<11", "10.4.0.35"),
        ("13.0", "libcudnn.so.9", "nvidia-cudnn-cu13>=9.17,<10", "9.19.0.56"),
        ("12.8.1", "cublas64_12.dll", "nvidia-cublas-cu12>=12.8,<13", "12.8.4.1"),
        ("12.8.1", "cufft64_11.dll", "nvidia-cufft-cu12>=11,<12", "11.3.3.83"),
        ("12.8.1", "nvrtc64_120_0.dll", "nvidia-cuda-nvrtc-cu12>=12.8,<13", "12.8.93"),
        ("11.8", "cudart64_110.dll", "nvidia-cuda-runtime-cu11>=11.8,<12", "11.8.89"),
    ],
)
def test_a_wheel_supplies_what_it_can(cuda, library, wanted, a_release):
    [found] = suppliers([library], label(cuda=cuda, cudnn="9.17.1"), {})
    assert (found.supplier, found.requirement) == ("wheel", wanted)
    assert a_release in Requirement(wanted).specifier


def test_archives_the_driver_and_the_os_supply_the_rest():
    archives = {
        name: Input(name=name, supplied="by hand", file=f"{name}.zip")
        for name in ("cuda", "libcublas", "cudnn", "tensorrt")
    }
    names = [
        "cudart64_110.dll",
        "cublas64_11.dll",
        "cudnn64_8.dll",
        "nvinfer.dll",
        "nvcuda.dll",
        "KERNEL32.dll",
    ]
    claim = label(cuda="11.6", cudnn="8.9.7", tensorrt="8.6")
    found = suppliers([*names, "cudart64_12.dll", "other.dll", "ucrtbased.dll"], claim, archives)
    by_name = {entry.library: entry.archive.name if entry.archive else entry.supplier for entry in found}
    assert by_name == dict(
        zip(names, ["cuda", "libcublas", "cudnn", "tensorrt", "driver", "os"], strict=True)
    )
    assert suppliers(names[:4], claim, {}) == ()


def test_a_runtime_archive_is_named_without_its_login():
    archive = Input(name="tensorrt", url="https://ci:hunter2@vendor.invalid/get?file=trt.zip")
    [found] = suppliers(["nvinfer.dll"], label(cuda="11.6", tensorrt="8.6"), {"tensorrt": archive})
    assert found.archive.url == "https://vendor.invalid/get?file=trt.zip"


def test_the_machines_own_toolchain_relies_on_the_machines_libraries():
    assert suppliers(["libgomp.so.1"], label("linux"), {}) == ()
    assert suppliers(["libgomp.so.1"], label("linux", locked=False), {})[0].supplier == "os"
