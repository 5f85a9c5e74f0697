"""`pull` respects the CUDA, cuDNN and TensorRT that a machine has. Small libraries stand in for NVIDIA's."""

import subprocess
import sys
import tarfile
import venv

import pytest
from support import ROOT
from support.artifacts import make_artifact, make_release
from support.machines import machine, saved
from support.sample import write
from support.smoke import pretend_gpu, set_script

from matchforge.files import hash_file
from matchforge.smoke.run import run_smoke
from matchforge.spec.lock import Input
from matchforge.spec.report import RuntimeLibrary
from matchforge.store.select import Query, ReleaseSpecifier, select_release

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux's loader")


def release(cuda, cudnn, version="1.0", **fields):
    needs = {"cuda": cuda.split(".")[0], "cudnn": cudnn.split(".")[0]}
    return make_release(
        f"cu{cuda}", version=version, cuda=cuda, cudnn=cudnn, needs=needs, sass="8.6", **fields
    )


RELEASES = [release("12.4", "9.1"), release("12.8", "9.10"), release("13.0", "9.17", version="2.0")]


def select(releases=RELEASES, query=None, **installed):
    return select_release(
        releases, machine(arch="8.6", **installed), Query(ReleaseSpecifier("demo"), **query or {})
    )


@pytest.mark.parametrize(
    "installed, variant",
    [
        ({}, "cu13.0"),
        ({"cuda": "12.4", "cudnn": "9.1.0"}, "cu12.4"),
        ({"cuda": "12.6", "cudnn": "9.12"}, "cu12.4"),
        ({"cuda": "11.8 12.9", "cudnn": "8.9.7 9.10.2"}, "cu12.8"),
        ({"cuda": "12.4"}, "cu13.0"),  # Each needs a download, so the newest wins.
        ({"cuda": "12.2", "cudnn": "9.1"}, "cu13.0"),
    ],
)
def test_a_build_that_the_machines_own_libraries_can_load_is_preferred(installed, variant):
    assert select(**installed).release.variant == variant


def test_but_an_untested_one_is_not():
    releases = [release("12.4", "9.1", smoke="untested"), RELEASES[1]]
    assert select(releases, cuda="12.4", cudnn="9.1").release.variant == "cu12.8"


def test_an_sdk_is_rejected_only_for_a_listed_conflict():
    sdk = {"kind": "sdk"}
    none = select(RELEASES[1:], sdk, cuda="12.4")
    assert none.release is None and [reason for _, reason in none.rejected] == [
        "it loads CUDA 13.0, and this has CUDA 12.4; --runtime brings the right one",
        "it loads CUDA 12.8, and this has CUDA 12.4; --runtime brings the right one",
    ]
    assert "this has cuDNN 8.9.7" in select(RELEASES[:1], sdk, cudnn="8.9.7").rejected[0].reason
    assert select(RELEASES[1:], sdk | {"runtime": True}, cuda="12.4").release
    assert select(RELEASES[1:], sdk).release
    static = make_release("cu13", cuda="13.0", sass="8.6", suppliers=[])
    assert select([static], sdk, cuda="11.8").release


@pytest.mark.parametrize("fields", [{"smoke": "untested"}, {"suppliers": []}])
def test_a_build_whose_cuda_the_audit_cannot_name_is_still_for_a_gpu(fields):
    """As PyCUDA is: it has no kernels, and libcurand.so.10 is in CUDA 10 to 13."""
    releases = [make_release("cu130", cuda="13.0", needs={}, **fields)]
    query = Query(ReleaseSpecifier("demo"))
    assert select_release(releases, machine(arch="9.0"), query).release
    assert not select_release(releases, machine(arch="9.0", driver="550.54.15"), query).release
    assert not select_release(releases, machine(), query).release


def with_cudart(project, cuda="12.4", **options):
    runtime = [RuntimeLibrary(library="libcudart.so.12", supplier="wheel", requirement="not-on-any-index")]
    write("matchforge.yaml", "mirrors: {pypi: no-index}")
    return make_artifact(project, cuda=cuda, sass=["9.0"], runtime=runtime, **options)


def test_an_sdk_warns_of_what_is_not_listed_and_runtime_fetches_only_what_is_missing(
    cli, project, empty_cache
):
    cli("publish", "--artifact", with_cudart(project))
    pull = "pull", "--target", "demo", "--dest", "out", "--machine", project / "machine.json"
    saved(project / "machine.json", arch="9.0")
    assert "it loads CUDA 12.4, which the machine does not list" in cli(*pull, "--sdk").err
    assert "not-on-any-index" in cli(*pull, "--runtime", expect=3).err
    saved(project / "machine.json", arch="9.0", cuda="12.6")
    assert "does not list" not in cli(*pull, "--sdk").err
    assert "It uses the machine's own CUDA, /opt/12.6" in cli(*pull, "--runtime").out


def compile_library(path, code, soname=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", path, f"-Wl,-soname,{soname or path.name}"]
    subprocess.run(command, input=code, text=True, check=True)


def loader_for(*libraries):
    loader = (ROOT / "src/matchforge/build/payload/runtime_loader.py").read_text()
    return loader.replace("List[str] = []", f"List[str] = {list(libraries)}")


@pytest.fixture
def python(tmp_path, monkeypatch):
    """An empty environment, on a machine that seems to have a GPU."""
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    pretend_gpu(monkeypatch)
    monkeypatch.setattr("matchforge.client.pull.detect_machine", lambda _: machine(arch="9.0"))
    monkeypatch.setattr("matchforge.smoke.run._SmokeTest._ran_on_gpu", lambda *_: True)
    venv.create(tmp_path / "env", symlinks=True)
    return tmp_path / "env/bin/python"


@on_linux
def test_install_uses_the_machines_cuda_wherever_it_is(cli, project, empty_cache, python, monkeypatch):
    compile_library(project / "cuda/lib64/libcudart.so.12", "int answer() { return 42; }")
    write("cuda/version.txt", "CUDA Version 12.2")
    monkeypatch.setenv("CUDA_HOME", str(project / "cuda"))
    code = loader_for("libcudart.so.12") + "MARK = ctypes.CDLL('libcudart.so.12').answer()"
    cli("publish", "--artifact", with_cudart(project, code=code))
    install = "pull", "--target", "demo", "--install", "--interpreter", python
    assert "not-on-any-index" in cli(*install, expect=1).err  # That one is too old.
    write("cuda/version.txt", "CUDA Version 12.4")
    assert "smoke: passed" in cli(*install).out
    assert subprocess.check_output([python, "-c", "import demo; print(demo.MARK)"], env={}) == b"42\n"


@pytest.fixture
def tensorrt(project):
    """As in NVIDIA's archive, the main library opens a part by its file name, which is not its SONAME."""
    part = "libnvinfer_builder_resource.so.10.9.0"
    compile_library(
        project / "TensorRT/lib" / part, "", soname="do_not_link_against_nvinfer_builder_resource"
    )
    code = f'#include <dlfcn.h>\nint build() {{ return dlopen("{part}", RTLD_NOW) != 0; }}'
    compile_library(project / "TensorRT/lib/libnvinfer.so.10", code)
    write("TensorRT/include/NvInferVersion.h", "#define NV_TENSORRT_MAJOR 10\n#define NV_TENSORRT_MINOR 9\n")
    return project / "TensorRT"


def needing_tensorrt(project, **supplier):
    code = (
        loader_for("libnvinfer.so.10")
        + "MARK = 'ok' if ctypes.CDLL('libnvinfer.so.10').build() else 'broken'"
    )
    runtime = [RuntimeLibrary(library="libnvinfer.so.10", **supplier)]
    return make_artifact(
        project,
        cuda="13.0",
        sass=["6.0", "9.0"],
        toolchain={"tensorrt": "10.9.0"},
        runtime=runtime,
        code=code,
    )


@on_linux
def test_tensorrt_from_an_archive_finds_its_own_parts(cli, project, empty_cache, python, tensorrt):
    with tarfile.open(path := project / "TensorRT.tar", "w") as archive:
        archive.add(tensorrt, "TensorRT")
    entry = Input(name="tensorrt", url=path.as_uri(), sha256=hash_file(path))
    cli("publish", "--artifact", needing_tensorrt(project, supplier="archive", archive=entry))
    assert "smoke: passed" in cli("pull", "--target", "demo", "--install", "--interpreter", python).out


@on_linux
def test_an_installed_tensorrt_is_not_fetched_again(cli, project, empty_cache, python, tensorrt, monkeypatch):
    gone = Input(name="tensorrt", url=(project / "gone.tar").as_uri(), sha256="0" * 64)
    cli("publish", "--artifact", needing_tensorrt(project, supplier="archive", archive=gone))
    monkeypatch.setenv("TENSORRT_ROOT", str(tensorrt))
    assert "smoke: passed" in cli("pull", "--target", "demo", "--install", "--interpreter", python).out


@on_linux
def test_a_build_from_a_tensorrt_directory_asks_the_machine_for_it(
    cli, project, empty_cache, python, tensorrt, monkeypatch
):
    artifact = needing_tensorrt(project, supplier="os")
    cli("publish", "--artifact", artifact)
    install = "pull", "--target", "demo", "--install", "--interpreter", python
    assert "It needs TensorRT 10.9 to be installed" in cli(*install, expect=4).err
    assert run_smoke(artifact).state == "pending"
    assert run_smoke(artifact, library_dirs=[tensorrt / "lib"]).state == "passed"  # as `build` does
    monkeypatch.setenv("TENSORRT_ROOT", str(tensorrt))
    assert "smoke: passed" in cli(*install).out


@on_linux
def test_the_loader_finds_the_tensorrt_that_pip_installs(project):
    compile_library(project / "site/tensorrt_libs/libnvinfer.so.10", "")
    loader = loader_for("libnvinfer.so.10")
    code = f"import sys; sys.path.append('site')\n{loader}\nctypes.CDLL('libnvinfer.so.10')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@on_linux
def test_a_gpu_that_tensorrt_lacks_skips_that_check_and_the_release_says_so(
    cli, project, python, monkeypatch
):
    script = """
        import demo, matchforge_smoke as smoke
        for product, reason in smoke.unsupported.items():
            smoke.skip("TensorRT", reason)
        smoke.check("CUDA", True)
    """
    artifact = set_script(
        make_artifact(project, cuda="12.8", toolchain={"tensorrt": "10.9"}, smoke=None), script
    )
    assert [check.name for check in run_smoke(artifact).checks] == ["CUDA"]
    pretend_gpu(monkeypatch, "6.0")
    skipped, _ = run_smoke(artifact).checks
    assert skipped.skipped and "needs compute capability 7.5 or newer" in skipped.detail
    cli("publish", "--artifact", artifact)
    assert "TensorRT skipped" in (project / "store/catalogue.json").read_text()
    set_script(artifact, "import demo, matchforge_smoke\nmatchforge_smoke.skip('all', 'no')")
    assert "checked nothing" in run_smoke(artifact).reason
