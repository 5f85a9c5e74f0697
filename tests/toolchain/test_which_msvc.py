"""Which MSVC a plan takes, and how two are told apart. Nothing is compiled, so the files are empty."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from support.cli import matchforge
from support.sample import plan_of, write

from matchforge.archives.unpack import unpack
from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.errors import UsageError
from matchforge.files import walk_files
from matchforge.inputs.mirrors import nuget_url
from matchforge.spec.settings import Settings
from matchforge.toolchain.import_libraries import library_name

pytestmark = pytest.mark.usefixtures("project", "empty_cache")

VC, KITS = "VC/Tools/MSVC/14.44.35207", "Windows Kits/10"
PARTS = [
    *(f"{VC}/bin/HostX64/x64/{name}" for name in ("cl.exe", "link.exe", "1033/clui.dll")),
    *(f"{VC}/{name}" for name in ("include/vcruntime.h", "lib/x64/LIBCMT.lib", "lib/x64/oldnames.lib")),
    *(f"{KITS}/Include/10.0.26100.0/{name}" for name in ("um/Windows.h", "ucrt/stdio.h")),
    *(f"{KITS}/Lib/10.0.26100.0/{name}" for name in ("um/x64/kernel32.Lib", "ucrt/x64/ucrt.lib")),
    *(f"{KITS}/bin/10.0.26100.0/x64/{name}" for name in ("rc.exe", "mt.exe")),
    "VC/Auxiliary/Build/vcvars64.bat",
]
BUILD = ("build", "--target", "warp-ctc", "--toolchain", "windows-cpu")


@pytest.fixture
def folder(tmp_path):
    for name in PARTS:
        write(tmp_path / "msvc" / name, "")
    return tmp_path / "msvc"


def plan_with(msvc, toolchain="windows-cpu"):
    return plan_of("warp-ctc", toolchain, msvc=str(msvc))


@pytest.mark.parametrize("toolchain", ["windows-cpu", "windows-cuda12", "windows-cuda13"])
def test_the_default_toolchains_need_no_installer_7zip_or_git(toolchain):
    plan = plan_of("onnxruntime", toolchain)
    assert (plan.label.version, plan.label.source) == ("1.21.0", "debian")
    assert all(component.private for component in plan.components)
    assert not [entry for entry in plan.inputs if entry.git or entry.filename.endswith((".exe", ".msi"))]
    assert sum(entry.filename.endswith((".vsix", ".nupkg")) for entry in plan.inputs) == 10


def test_under_wine_with_a_folder_every_download_is_from_a_registry(folder):
    from matchforge.build.executors.wine import WineExecutor

    plan = plan_of("onnxruntime", "windows-cuda13", msvc=str(folder), features=("tensorrt=off",))
    needed = [*WineExecutor().needs(plan), *plan.sources]
    assert {"wine", "ccache", "nvidia-cuda-nvcc"} <= {entry.name for entry in needed}
    assert [entry.filename for entry in needed if not (entry.conda or entry.pypi or entry.debian)] == []


@pytest.mark.parametrize(
    "name", [f"{VC}/bin/HostX64/x64/cl.exe", f"{VC}/bin/HostX64/x64/c2.dll", *PARTS[3:10:3]]
)
def test_another_compiler_in_a_folder_of_the_same_name_is_another_build(folder, name):
    def identity(plan):
        [entry] = (entry for entry in plan.inputs if entry.name == "msvc")
        return plan.label.key, entry.sha256, plan.environment.variables["CCACHE_COMPILERCHECK"]

    before = identity(plan_with(folder))
    write(folder / name, "an update")
    assert all(old != new for old, new in zip(before, identity(plan_with(folder)), strict=True))


def test_where_the_folder_is_does_not_change_the_key(folder, tmp_path):
    moved = shutil.copytree(folder, tmp_path / "工具 it's {{ here }}")
    assert plan_with(moved).label.key == plan_with(folder).label.key != plan_with("locked").label.key


@pytest.mark.parametrize("name", PARTS)
def test_a_folder_that_lacks_a_part_is_refused_by_its_name(folder, name):
    (folder / name).unlink()
    with pytest.raises(UsageError, match=f"(?is)lacks:.*{Path(name).name}"):
        plan_with(folder)


def test_a_wrong_folder_or_word_gets_the_next_step(folder):
    with pytest.raises(UsageError, match="holds MSVC 14.44.35207, and the toolchain needs 14.29"):
        plan_with(folder, "windows-cuda11.6")
    with pytest.raises(UsageError, match="has no toolset"):
        plan_with(folder / "VC")
    with pytest.raises(UsageError, match="Did you mean 'installed'"):
        plan_with("instaled")


def test_the_flag_wins_over_the_variable_and_the_plan_says_which(folder):
    def said(*flags):
        return matchforge(*BUILD, "--dry-run", *flags, env={"MATCHFORGE_MSVC": folder}).stdout

    assert f"MSVC 14.44: from the directory {folder}" in said()
    assert "MSVC 14.44: locked" in said("--msvc", "locked")
    assert "vcvarsall.bat amd64 10.0.22621.0" in said("--msvc", "installed")


def test_the_locked_msvc_needs_both_licenses_accepted(monkeypatch):
    monkeypatch.delenv("MATCHFORGE_ACCEPT_LICENSES", raising=False)
    said = matchforge(*BUILD, "--executor", "wine", "--offline", expect=2).stderr
    assert "Visual Studio License Terms" in said and "Windows SDK License Terms" in said


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (
            ("--toolchain", "windows-cpu", "--executor", "wine", "--msvc", "installed"),
            4,
            "Pass --msvc DIRECTORY",
        ),
        (("--toolchain", "windows-cuda11.6", "--executor", "wine"), 4, "Pass --msvc DIRECTORY"),
        (("--toolchain", "linux-cpu", "--executor", "wine"), 2, "Wine is for Windows toolchains"),
        (("--toolchain", "windows-cpu", "--executor", "docker", "--msvc", "installed"), 2, "--msvc locked"),
        (("--toolchain", "windows-cpu"), 4, "Pass --executor wine"),
    ],
)
def test_an_executor_that_cannot_run_the_plan_says_so(flags, code, message):
    assert message in matchforge("build", "--target", "warp-ctc", *flags, expect=code).stderr


def test_wine_alone_means_a_windows_toolchain():
    assert make_plan(Resolver(executor="wine").choose(Request("warp-ctc"))).label.os == "windows"


def test_a_matrix_is_planned_without_the_builders_msvc(folder):
    entry = "{target: warp-ctc, toolchain: windows-cpu, executor: wine, msvc: not-here-yet}"
    write("pipelines/ours.yaml", f"builds: [{entry}]")
    [job] = matchforge("matrix", "--pipeline", "ours", "--json").data["include"]
    assert (job["key"], job["runner"]) == (plan_with("locked").label.key, ["self-hosted", "linux"])

    shutil.copytree(folder, "not-here-yet")
    order = ("build", "--from-env", "CELL", "--dry-run", "--json")
    [plan] = matchforge(*order, env={"CELL": json.dumps(job)}).data["plans"]
    assert plan["key"] == plan_with(folder).label.key
    other_source = json.dumps(job | {"key": "0" * 64})
    assert "another build key" in matchforge(*order, env={"CELL": other_source}, expect=2).stderr


def test_a_pipeline_asks_the_executor_what_can_run():
    write("pipelines/ours.yaml", "builds: [{target: warp-ctc, toolchain: linux-cpu}]")
    [cell] = matchforge("build", "--pipeline", "ours", "--executor", "wine", "--json", expect=4).data["cells"]
    assert cell["state"] == "skipped" and "Wine is for Windows toolchains" in cell["reason"]


def package(path, *names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("manifest.json", *names):
            archive.writestr(name, "")
    return path


def test_payloads_are_decoded_and_merged_whatever_their_case(tmp_path):
    unpack(package(tmp_path / "a.vsix", "Contents/bin/Hostx64/c%2B%2B%20x.h"), tmp_path / "out", "Contents")
    unpack(package(tmp_path / "b.nupkg", "c/bin/HostX64/a", "c/BIN/hostx64/b"), tmp_path / "out", "c")
    assert [name for name, _ in walk_files(tmp_path / "out")] == [
        f"bin/Hostx64/{n}" for n in ("a", "b", "c++ x.h")
    ]
    with pytest.raises(UsageError, match="leads outside"):
        unpack(package(tmp_path / "c.vsix", "Contents/%2E%2E/%2E%2E/x"), tmp_path / "out", "Contents")


def test_a_nuget_url_comes_from_the_mirror_or_the_library():
    entry = next(entry for entry in plan_with("locked").inputs if entry.nuget)
    assert nuget_url(entry, Settings()).endswith("/Microsoft.Windows.SDK.CPP/10.0.22621.3233")
    assert nuget_url(entry, Settings(mirrors={"nuget": "https://feed.invalid/flat/"})) == (
        "https://feed.invalid/flat/microsoft.windows.sdk.cpp/10.0.22621.3233/"
        "microsoft.windows.sdk.cpp.10.0.22621.3233.nupkg"
    )


@pytest.mark.parametrize(
    ("dll", "name"),
    [
        ("cublasLt64_13", "cublasLt"),
        ("nvrtc64_130_0", "nvrtc"),
        ("cupti64_2025.3.1", "cupti"),
        ("cudnn_ops64_9", "cudnn_ops"),
        ("nvJitLink_130_0", "nvJitLink"),
    ],
)
def test_an_import_library_has_the_name_that_cmake_looks_for(dll, name):
    assert library_name(f"{dll}.dll") == name
