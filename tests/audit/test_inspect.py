import io
import json
import subprocess
import tarfile
import zipfile
from pathlib import Path

import auditwheel
import pytest
from audit.samples import elf, fatbin, pe, wheel
from support.cli import matchforge

from matchforge.audit.libraries import identify, platforms
from matchforge.audit.scan import inspect
from matchforge.versions import numbers


def report(path):
    return inspect(path).report()


@pytest.mark.parametrize(
    ("name", "product", "majors"),
    [
        ("cudart64_90.dll", "cuda", {9}),
        ("cudart64_101.dll", "cuda", {10}),
        ("CUDART64_110.DLL", "cuda", {11}),
        ("cublasLt64_13.dll", "cuda", {13}),
        ("cufft64_10.dll", "cuda", {10, 11}),
        ("cufft64_100.dll", "cuda", {10}),
        ("cufft64_11.dll", "cuda", {12}),
        ("nvrtc64_120_0.dll", "cuda", {12}),
        ("nvJitLink_130_0.dll", "cuda", {13}),
        ("cupti64_2024.1.1.dll", "cuda", set()),
        ("libcudart.so.11.0", "cuda", {11}),
        ("libcudart-9335f6a2.so.12", "cuda", {12}),
        ("libcufft.so.10.0", "cuda", {10}),
        ("libcufft.so.12", "cuda", {13}),
        ("libcurand.so.10", "cuda", {10, 11, 12, 13}),
        ("libcusolver.so.11", "cuda", {11, 12}),
        ("libcusparse.so.12", "cuda", {12, 13}),
        ("libcudart.so", "cuda", set()),
        ("cudnn_ops_infer64_8.dll", "cudnn", {8}),
        ("libcudnn.so.9.1.0", "cudnn", {9}),
        ("nvinfer_plugin_10.dll", "tensorrt", {10}),
        ("nvinfer.dll", "tensorrt", {5, 6, 7, 8}),
    ],
)
def test_a_name_tells_the_release(name, product, majors):
    assert (identify(name).product, identify(name).majors) == (product, majors)


def test_a_dll_shows_imports_delay_imports_strings_and_exports(tmp_path):
    dll = pe(
        tmp_path / "demo.dll",
        needs=["cublas64_12.dll", "MSVCP140.dll"],
        delayed=["nvinfer_10.dll"],
        strings=["nvcuda.dll", "cannot find cudnn64_7.dll", "nvrtc64_%d_0.dll"],
        data="cudnn64_9.dll\0".encode("utf-16-le") + fatbin(sass=[100, 86], ptx=[100]),
        exports=["first", "second"],
    )
    found = matchforge("audit", "--file", dll, "--json").data
    assert found["needs"] == {"cuda": "12", "cudnn": "9", "tensorrt": "10"}
    assert found["gpu"] == {"sass": ["8.6", "10.0"], "ptx": ["10.0"]}
    assert (found["msvc_runtime"], found["problems"]) == ("14.40", [])
    [binary] = found["binaries"]
    assert binary["delay_imports"] == ["nvinfer_10.dll"]
    assert binary["loaded_by_name"] == ["cudnn64_9.dll", "nvcuda.dll"]
    assert binary["exports"] == ["first", "second"]


def test_an_elf_file_reads_as_binutils_reads_it(tmp_path):
    source = "#include <dlfcn.h>\nstatic int hidden; void *load(void) { hidden++; return dlopen(0, 1); }"
    library = elf(
        tmp_path / "libdemo.so", needs=["libcudart.so.13"], strings=["libcudnn.so.9"], source=source
    )
    [binary] = inspect(library).contents.binaries
    defined = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split()
    words = subprocess.check_output(["readelf", "-V", library], text=True).split()
    assert binary.linkage.exports == set(defined) >= {"load", "answer"}
    assert report(library).glibc == max((w[6:] for w in words if w.startswith("GLIBC_")), key=numbers)
    assert report(library).libraries == ("libc.so.6", "libcudart.so.13", "libcudnn.so.9")


def test_of_several_releases_that_are_probed_for_only_the_fitting_one_is_needed(tmp_path):
    dll = pe(tmp_path / "a.dll", needs=["cublas64_13.dll"], strings=["cudart64_12.dll", "cudart64_13.dll"])
    assert (report(dll).libraries, report(dll).problems) == (("cublas64_13.dll", "cudart64_13.dll"), ())


def test_a_name_that_several_majors_share_leaves_the_major_open(tmp_path):
    assert report(pe(tmp_path / "a.dll", needs=["curand64_10.dll"])).needs.cuda is None
    assert report(pe(tmp_path / "b.dll", needs=["cufft64_10.dll", "cusolver64_11.dll"])).needs.cuda == "11"


def test_libraries_that_python_code_loads_count(tmp_path):
    code = 'CDLL("nvinfer_10.dll"); CDLL("libcudnn.so.8"); CDLL("other.dll")'
    found = report(wheel(tmp_path / "a.whl", pe(tmp_path / "a.dll"), **{"demo/preload.py": code}))
    assert found.libraries == ("nvinfer_10.dll",)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("nvcuda.dll", {}, "NVIDIA's driver"),
        ("nvcuda-0123456789abcdef0123456789abcdef.dll", {}, "NVIDIA's driver"),
        ("a.dll", {"needs": ["VCRUNTIME140D.dll"]}, "debug runtime (VCRUNTIME140D.dll)"),
        ("a.pyd", {"needs": ["python312_d.dll"]}, "debug runtime"),
        ("a.dll", {"needs": ["cudart64_110.dll", "cublas64_12.dll"]}, "mixes major versions of CUDA"),
        ("a.dll", {"needs": ["cudart64_13.dll"], "data": fatbin([90], cuda=128)}, "code from nvcc (12)"),
        ("a.dll", {"needs": ["cudnn64_8.dll"], "delayed": ["cudnn64_9.dll"]}, "versions of cuDNN"),
        ("a.dll", {"needs": ["libstdc++-6.dll"]}, "libstdc++-6.dll, which nothing supplies"),
    ],
)
def test_problems_that_need_no_label(tmp_path, name, options, words):
    [problem] = report(wheel(tmp_path / "a.whl", pe(tmp_path / name, **options))).problems
    assert words in problem


def test_a_problem_fails_the_command(tmp_path):
    result = matchforge("audit", "--file", pe(tmp_path / "a.dll", needs=["ucrtbased.dll"]), expect=1)
    assert "problem: a.dll needs a debug runtime" in result.stdout


def test_a_bundled_library_is_not_needed_from_outside(tmp_path):
    files = pe(tmp_path / "a.dll", needs=["HELPER.DLL"]), pe(tmp_path / "helper.dll")
    assert report(wheel(tmp_path / "a.whl", *files)) == report(files[1])


def test_only_origin_may_be_in_an_rpath(tmp_path):
    [problem] = report(elf(tmp_path / "a.so", flags=["-Wl,-rpath,$ORIGIN/../lib:/opt/build/lib"])).problems
    assert "/opt/build/lib" in problem


@pytest.mark.parametrize(
    ("tag", "belied"),
    [
        ("manylinux_2_31", False),
        ("manylinux_2_28", True),
        ("manylinux_2_31_x86_64.manylinux2014", True),
        ("linux", False),
    ],
)
def test_symbol_versions_are_held_against_the_manylinux_tag(tmp_path, tag, belied):
    (tmp_path / "versions").write_text("GLIBCXX_3.4.26 { global: answer; };")
    runtime = elf(tmp_path / "libstdc++.so.6", flags=[f"-Wl,--version-script={tmp_path}/versions"])
    source = "int newer(void); int use(void) { return newer(); }\n#define answer other"
    library = elf(tmp_path / "a.so", source=source, flags=["-Dnewer=answer", runtime])
    problems = report(wheel(tmp_path / f"demo-1-py3-none-{tag}_x86_64.whl", library)).problems
    assert ["GLIBCXX_3.4.26" in problem for problem in problems] == [True] * belied


def test_the_manylinux_table_is_auditwheels():
    for policy in json.loads((Path(auditwheel.__file__).parent / "policy/manylinux-policy.json").read_text())[
        1:
    ]:
        glibc = tuple(map(int, policy["name"].split("_")[1:]))
        ours = [row for start, row in platforms().manylinux.items() if numbers(start) <= glibc][-1]
        for family, version in ours.items():
            theirs = [v for v in policy["symbol_versions"]["x86_64"][family] if v[0].isdigit()]
            assert version == max(theirs, key=numbers), (policy["name"], family)


def test_a_folder_a_zip_and_a_tar_give_one_report(tmp_path):
    folder = tmp_path / "sdk 中文"
    elf(folder / "lib/libcore.so.1.2", needs=["libcudart.so.12"], data=fatbin([90]))
    elf(folder / "lib/libuser.so", needs=["libcore.so.1"])
    (folder / "lib/libcore.so.1").symlink_to("libcore.so.1.2")
    (folder / "notes.txt").write_text("MZ is how a program starts")
    with tarfile.open(tmp_path / "sdk.tar.gz", "w:gz") as tar:
        tar.add(folder, "sdk")
    zipped = wheel(tmp_path / "sdk.zip", *(folder / "lib").iterdir())
    assert report(folder) == report(tmp_path / "sdk.tar.gz") == report(zipped)
    assert (report(folder).needs.cuda, report(folder).problems) == ("12", ())


def test_names_that_lead_outside_write_nothing(tmp_path):
    content = pe(tmp_path / "a.dll", needs=["cudart64_12.dll"]).read_bytes()
    (tmp_path / "inner").mkdir()
    with (
        tarfile.open(tmp_path / "inner/a.tar", "w") as tar,
        zipfile.ZipFile(tmp_path / "inner/a.zip", "w") as zipped,
    ):
        for name in ("../escaped.dll", str(tmp_path / "absolute.dll")):
            info = tarfile.TarInfo(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
            zipped.writestr(name, content)
    assert [report(path).needs.cuda for path in (tmp_path / "inner").iterdir()] == ["12", "12"]
    assert sorted(path.name for path in tmp_path.rglob("*.dll")) == ["a.dll"]
