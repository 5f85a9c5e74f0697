"""--cuda, --cudnn and --tensorrt: a toolchain for any stack."""

import json
from pathlib import Path

import pytest
from support.artifacts import write_wheel
from support.sample import edit, write
from support.servers import serve_folder
from toolchain import redist

from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.files import hash_file
from matchforge.spec.load import load_toolchain
from matchforge.toolchain.stack import Stack, derive_toolchain

pytestmark = pytest.mark.usefixtures("project", "empty_cache")
PRODUCTION = "--toolchain", "windows-cpu", "--cuda", "12.4", "--cudnn", "9.1", "--tensorrt", "10.4"


def derived(system="linux", toolchain="", cuda="", cudnn="", tensorrt=""):
    return derive_toolchain(Stack.parse(cuda, cudnn, tensorrt), toolchain, system)


@pytest.mark.parametrize(
    "flags, name",
    [
        ({"cuda": "12.8"}, "linux-cuda12"),
        ({"cuda": "12"}, "linux-cuda12"),
        ({"cuda": "cu118"}, "linux-cuda11.8"),
        ({"cuda": "11.8", "toolchain": "linux-cuda13"}, "linux-cuda11.8"),
        ({"cudnn": "8"}, "linux-cuda11.8"),
        ({"tensorrt": "10.9"}, "linux-cuda12"),
        ({"cuda": "11.3", "system": "windows"}, "windows-cuda11.3"),
        ({"cuda": "13.0", "cudnn": "9", "toolchain": "windows-cpu"}, "windows-cuda13"),
    ],
)
def test_a_shipped_toolchain_that_has_the_stack_is_taken_as_it_is(flags, name):
    toolchain = derived(**flags)
    assert (toolchain.name, toolchain.draft) == (name, "")


@pytest.mark.parametrize(
    "flags, compiler, arch",
    [
        ({"cuda": "12.0"}, "12", "6.0,7.0,7.5,8.0,8.6,8.9,9.0+PTX"),
        ({"cuda": "12.4.1"}, "13.4", "6.0,7.0,7.5,8.0,8.6,8.9,9.0+PTX"),
        ({"cuda": "13.3"}, "13.4", "7.5,8.0,8.6,8.9,9.0,10.0,12.0+PTX"),
        ({"cuda": "12.1", "system": "windows"}, "14.38", "6.0,7.0,7.5,8.0,8.6,8.9,9.0+PTX"),
        ({"cuda": "11.7", "system": "windows"}, "14.38", "5.2,6.0,7.0,7.5,8.0,8.6+PTX"),
        ({"cuda": "12.4", "system": "windows"}, "14.44", "6.0,7.0,7.5,8.0,8.6,8.9,9.0+PTX"),
    ],
)
def test_it_takes_a_compiler_and_architectures_that_this_cuda_accepts(flags, compiler, arch):
    spec = derived(**flags).spec
    assert (spec.msvc or spec.gcc, spec.arch) == (compiler, arch)


def test_a_teams_toolchain_keeps_its_own_parts_but_not_another_cudas_libraries():
    write("pipelines/toolchains/ours.yaml", "extends: linux-cuda12\ncomponents: {tools: {env: {OURS: 1}}}")
    toolchain = derived(toolchain="ours", cuda="13.1")
    assert toolchain.name == "ours-cuda13.1" and toolchain.spec.components["tools"].env["OURS"] == "1"
    assert (toolchain.spec.cudnn, toolchain.spec.tensorrt) == ("9.17", None)


@pytest.mark.parametrize(
    "flags, code, said",
    [
        ("--toolchain linux-cpu --cuda 13.0 --cudnn 8.9", 3, "Use CUDA 12.9; or use cuDNN 9.12."),
        ("--toolchain linux-cpu --cuda 12.4 --arch 12.0", 3, "CUDA 12.8"),
        ("--toolchain linux-cpu --cuda 12.7", 3, "Choose from 11.8, 12.0, 12.1"),
        ("--toolchain linux-cpu --cuda 11.4", 3, "CUDA 11.4 cannot be had for Linux"),
        ("--toolchain windows-cpu --cuda 12.4 --tensorrt 10.3", 3, "Choose from 10.0, 10.4, 10.5"),
        ("--toolchain linux-cpu --cuda 13.1 --tensorrt 11.4", 3, "does not compile with TensorRT 11"),
        ("--toolchain linux-cpu --cuda twelve", 2, "Cannot read 'twelve' as a version for --cuda"),
        ("--toolchain windows-mingw --cuda 12.4", 2, "windows-mingw has no CUDA"),
        ("--toolchain linux-cpu --cuda 12.4 --offline", 2, "linux-cuda12.4, which is not locked yet"),
    ],
)
def test_a_stack_that_cannot_work_is_refused_before_anything_is_written(cli, empty_cache, flags, code, said):
    assert said in cli("build", "--target", "onnxruntime", *flags.split(), expect=code).err
    assert not Path("pipelines").exists() and not empty_cache.exists()


def test_a_dry_run_plans_a_stack_that_is_not_locked_and_writes_nothing(cli, empty_cache):
    flags = "--target", "onnxruntime==1.19.2", *PRODUCTION, "--arch", "7.5", "--python", "3.11"
    [plan] = cli("build", *flags, "--dry-run", "--json").data["plans"]
    assert plan["name"] == "onnxruntime-1.19.2+cu124.cudnn9.trt10.4.sm75-1-cp311-windows"
    assert "cuda: 12.4.1" in plan["new_toolchain"]
    assert any("TensorRT-10.4.0.26.Windows" in entry.get("url", "") for entry in plan["inputs"])
    assert not Path("pipelines").exists() and not empty_cache.exists()


@pytest.fixture
def nvidia(project):
    """NVIDIA's manifest of CUDA 12.4.1 on loopback, and an index with two releases of cuDNN."""
    packages = load_toolchain("windows-cuda12").locks[0].groups["cuda"].inputs
    for package in packages:
        redist.offer(project / "site", "cuda", "12.4.1", package.name, "12.4.131", {"bin/file": ""})
    links = ""
    for version in ("9.1.0.70", "9.2.0.82"):
        name = f"nvidia_cudnn_cu12-{version}-py3-none-win_amd64.whl"
        page = write("index/nvidia-cudnn-cu12/index.html", "")
        wheel = write_wheel(page.with_name(name), {"nvidia/cudnn/include/cudnn.h": version})
        links += f'<a href="{name}#sha256={hash_file(wheel)}">{name}</a>'
        page.write_text(links)
    with serve_folder(project / "site") as url:
        write("matchforge.yaml", json.dumps({"mirrors": {redist.HOME: url, "pypi": "index"}}))
        yield


def test_the_toolchain_and_its_lock_are_written_once(cli, nvidia):
    name = "windows-cuda12.4-cudnn9.1-trt10.4"
    assert "Commit both" in cli("image", *PRODUCTION, "--render", "image").err
    assert sorted(path.name for path in Path("pipelines/toolchains").iterdir()) == [
        f"{name}.lock.json",
        f"{name}.yaml",
    ]
    Path("matchforge.yaml").write_text("mirrors: {pypi: nowhere}")  # Nothing is looked up again.
    by_flags = Request("onnxruntime", "windows-cpu", cuda="12.4", cudnn="9.1", tensorrt="10.4")
    plans = [
        make_plan(Resolver(offline=True).choose(one)) for one in (by_flags, Request("onnxruntime", name))
    ]
    assert plans[0].label == plans[1].label
    versions = {entry.name: entry.version for entry in plans[0].inputs}
    assert [versions[key] for key in ("cuda_nvcc", "nvidia-cudnn-cu12", "tensorrt")] == [
        "12.4.131",
        "9.1.0.70",
        "10.4.0.26",
    ]

    edit(f"pipelines/toolchains/{name}.yaml", "cuda: 12.4.1", "cuda: 12.6.3")
    assert (
        "does not have the versions in its name"
        in cli("image", *PRODUCTION, "--render", "image", expect=2).err
    )


def test_a_cudnn_that_cannot_be_had_lists_those_that_can(cli, nvidia):
    result = cli("fetch", "--toolchain", "windows-cpu", "--cuda", "12.4", "--cudnn", "9.3", expect=3)
    assert "Choose from 9.1.0.70, 9.2.0.82." in result.err and not Path("pipelines").exists()


def test_a_channel_that_lacks_parts_of_a_toolkit(cli, project):
    """It has nvcc of 12.4 to 12.6, no runtime of 12.5, and nothing else of 12.4."""
    cuda = load_toolchain("linux-cuda12").spec.components["cuda"].conda[1:]
    offers = {
        "12.4": ["cuda-nvcc-impl", "cuda-cudart-dev", "cuda-cudart-static"],
        "12.5": ["cuda-nvcc-impl"],
        "12.6": cuda,
    }
    records = [("libcudnn-dev", "9.10.2", [])]
    for version, names in offers.items():
        records.append(("cuda-version", version, []))
        records += [(name, version, [f"cuda-version >={version},<{version}.99"]) for name in names]
    packages = {
        f"{name}-{version}-0.conda": {
            **{"name": name, "version": version, "build": "0", "build_number": 0, "depends": depends},
            **{"subdir": "linux-64", "sha256": "1" * 64, "size": 1},
        }
        for name, version, depends in records
    }
    write("channel/linux-64/repodata.json", json.dumps({"packages.conda": packages}))
    write("channel/noarch/repodata.json", "{}")
    write("matchforge.yaml", f"mirrors: {{conda: '{(project / 'channel').as_uri()}'}}")
    image = "image", "--toolchain", "linux-cpu", "--render", "image", "--cuda"
    assert "Choose from 11.8, 12.4, 12.6, 12.8, 13.0." in cli(*image, "12.5", expect=3).err
    assert not Path("pipelines").exists()
    assert "goes without" not in cli(*image, "12.6").err
    assert "libcusparse-dev for CUDA 12.4. linux-cuda12.4 goes without" in cli(*image, "12.4").err
    locked = load_toolchain("linux-cuda12.4").locks[0].groups["cuda"].inputs
    assert {entry.name for entry in locked} == {"cuda-version", *offers["12.4"]}


def test_a_pipeline_takes_the_same_keys_and_its_jobs_need_the_toolchain_committed(cli, nvidia, monkeypatch):
    write(
        "pipelines/ours.yaml",
        "builds: [{target: warp-ctc, toolchain: windows-cpu, cuda: [12.4, 12.7, 12.8], arch: 7.5}]",
    )
    entries = cli("build", "--pipeline", "ours", "--dry-run", "--json").data["cells"]
    assert [entry["state"] for entry in entries] == ["planned", "refused", "planned"]
    assert "Choose from 9.0, 10.0" in entries[1]["reason"]
    assert "matchforge lock" in cli("matrix", "--pipeline", "ours", expect=2).err
    monkeypatch.setattr("matchforge.build.lock.update_locks", lambda *_, **__: {})  # The rest is locked.
    assert "windows-cuda12.4.yaml" in cli("lock").out
    jobs = cli("matrix", "--pipeline", "ours", "--json").data["include"]
    assert [job["toolchain"] for job in jobs] == ["windows-cuda12.4", "windows-cuda12"]
    monkeypatch.setenv("JOB", json.dumps(jobs[0]))
    assert cli("build", "--from-env", "JOB", "--dry-run", "--json").data["plans"][0]["key"] == jobs[0]["key"]
