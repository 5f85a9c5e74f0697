"""The `upstream` source on Windows. Its dependencies cannot be had here, so CMake's commands are stand-ins.

tests/wine configures the `debian` source with the real MSVC.
"""

import json
import shutil
import subprocess
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT
from support.onnxruntime import configure_step, linux_tools, plan_for, real_tree, run_build_py
from support.sample import write

from matchforge.build.patches import apply_patch
from matchforge.files import walk_files
from matchforge.inputs.fetch import fetch
from matchforge.toolchain.install import extract_input

pytestmark = pytest.mark.toolchain

RECIPE = ROOT / "pipelines/targets/onnxruntime"
VERSION_HEADERS = {
    "10.9": "#define NV_TENSORRT_MAJOR 10\n#define NV_TENSORRT_MINOR 9\n#define NV_TENSORRT_PATCH 0\n",
    "10.13": "".join(
        f"#define TRT_{part}_ENTERPRISE {number}\n#define NV_TENSORRT_{part} TRT_{part}_ENTERPRISE\n"
        for part, number in (("MAJOR", 10), ("MINOR", 13), ("PATCH", 3))
    ),
}
TENSORRT_LIBRARIES = ["lib/nvinfer_10.lib", "lib/nvinfer_plugin_10.lib", "lib/nvonnxparser_10.lib"]


def run(argv, cwd, env):
    result = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    return result.stdout


def link_tree(tree, dest, *copied):
    """A tree in which only the `copied` directories may be written to."""
    dest.mkdir(parents=True)
    for path in tree.iterdir():
        inner = [name.partition("/")[2] for name in copied if name.partition("/")[0] == path.name]
        if not inner:
            (dest / path.name).symlink_to(path)
        elif "" in inner:
            shutil.copytree(path, dest / path.name)
        else:
            link_tree(path, dest / path.name, *inner)


def patch(plan, root):
    shutil.copytree(RECIPE, root / "work/recipe")
    for file in plan.patches:
        apply_patch(root / "work" / file.file, root / "work" / file.directory)
    return plan.patches


def configure_on_windows(plan, root, tensorrt="10.9", without=None):
    """What the real CMake files make of the arguments that the real build.py gives them."""
    if not (root / "work/src").exists():
        link_tree(real_tree(), root / "work/src", "cmake", "onnxruntime/python")
    patch(plan, root)
    for path in (root / "work/src/cmake").rglob("*.cmake"):  # CMake refuses this word in a script.
        path.write_bytes(path.read_bytes().replace(b"CONFIGURE_DEPENDS", b""))
    for file in plan.sources[1:]:
        if file.name != without:
            write(root / "work" / file.into / file.filename, "")
    tools = {component.name: root / "tools" / component.folder for component in plan.components}
    if "cudnn" in tools:  # as in NVIDIA's archives
        for name in ("include/cudnn.h", "include/cudnn_version.h", "lib/x64/cudnn.lib", "bin/cudnn64_9.dll"):
            write(tools["cudnn"] / name, "#define CUDNN_MAJOR 9")
    if "tensorrt" in tools:
        for name in ("include/NvInfer.h", "include/NvInferVersion.h", *TENSORRT_LIBRARIES):
            write(tools["tensorrt"] / name, VERSION_HEADERS[tensorrt])
    cmake, _ = run_build_py(configure_step(plan, root), "windows")[-1]
    defines = [f"-DREPORT={root}/report", f"-DCMAKE_CUDA_COMPILER_VERSION={plan.recipe.product('cuda')}"]
    defines += [argument for argument in cmake if argument.startswith("-D")]
    script = Path(__file__).with_name("onnxruntime_on_windows.cmake")
    run(["cmake", *defines, "-P", script], root / "work/src/cmake", linux_tools("tools"))
    report = defaultdict(list)
    for line in (root / "report").read_text().splitlines():
        name, _, value = line.partition("=")
        report[name] += value.split(";")
    return report, tools


@pytest.mark.parametrize("toolchain", ["windows-cpu", "windows-cuda12"])
def test_the_inputs_are_exactly_what_cmake_fetches_on_windows(toolchain, tmp_path):
    plan = plan_for(toolchain, source="upstream")
    report, _ = configure_on_windows(plan, tmp_path)
    inputs = {
        tmp_path / "work" / file.into / ("" if file.unpack else file.filename)
        for file in plan.sources[1:]
        if file.into != "site"
    }
    assert {Path(origin).resolve() for origin in report["fetched"]} == inputs
    assert any("microsoft/wil" in origin for origin in report["fetched"])


def test_a_dependency_that_was_not_fetched_is_not_downloaded(tmp_path):
    report, _ = configure_on_windows(plan_for("windows-cpu", source="upstream"), tmp_path, without="re2")
    assert "/not-fetched/unskip-in-dependency_list/re2.zip" in report["fetched"]


@pytest.mark.parametrize("version", VERSION_HEADERS)
def test_tensorrt_is_found_in_the_layout_of_its_archive(version, tmp_path):
    report, tools = configure_on_windows(
        plan_for("windows-cuda12", source="upstream"), tmp_path, tensorrt=version
    )
    assert report["TENSORRT_LIBRARY"] == [str(tools["tensorrt"] / name) for name in TENSORRT_LIBRARIES]


def test_other_releases_get_what_newer_tools_need(tmp_path):
    """On 1.21's files, under another number and without its patches, as no other release can be had."""
    plan = replace(plan_for("windows-cuda12", source="upstream"), patches=())
    header = "onnxruntime/core/optimizer/transpose_optimization"
    link_tree(real_tree(), tmp_path / "work/src", "cmake", "onnxruntime/python", header)
    (tmp_path / "work/src/VERSION_NUMBER").unlink()
    write(tmp_path / "work/src/VERSION_NUMBER", "1.22.1\n")
    report, tools = configure_on_windows(plan, tmp_path, tensorrt="10.13")
    assert report["TENSORRT_LIBRARY"] == [str(tools["tensorrt"] / name) for name in TENSORRT_LIBRARIES]
    assert (tmp_path / "work/src" / header / "optimizer_api.h").read_text().startswith("#include <cstdint>\n")


def test_msvc_and_nvcc_get_flags_that_suit_ninja_and_ccache(tmp_path):
    report, _ = configure_on_windows(
        plan_for("windows-cuda12", arch="8.6,9.0+PTX", source="upstream"), tmp_path
    )
    for_nvcc, _, for_msvc = report["CMAKE_CUDA_FLAGS_INIT"][0].partition("-Xcompiler=")
    assert "-DWIN32" in for_nvcc
    assert "/" not in for_nvcc
    assert "/guard:cf /Qspectre" in for_msvc
    assert report["CMAKE_CUDA_ARCHITECTURES"] == ["86-real", "90-real", "90-virtual"]
    assert "Embedded" in report["CMAKE_MSVC_DEBUG_INFORMATION_FORMAT"][0]
    assert f"$<$<COMPILE_LANGUAGE:C,CXX>:/pathmap:{tmp_path}/work=.>" in report["options"]


def test_the_patches_for_cuda_13_apply_to_upstream(tmp_path):
    plan = plan_for("linux-cuda13", source="upstream", features=("tensorrt",))
    link_tree(real_tree(), tmp_path / "work/src", "cmake")
    cutlass = next(file for file in plan.sources if "cutlass" in file.name)
    extract_input(cutlass, fetch([cutlass.identity()])[cutlass.identity()], tmp_path / "work")
    assert len(patch(plan, tmp_path)) == 3


# What matters of 1.3's CMake files, with C++ in the place of CUDA.
OLD_RELEASE = """\
cmake_minimum_required(VERSION 3.13)
set(MSVC ON)
project(onnxruntime C CXX)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/external)
include(pybind11)
string(APPEND CMAKE_CUDA_FLAGS " -gencode=arch=compute_30,code=sm_30 --expt-relaxed-constexpr")
string(APPEND CMAKE_CXX_FLAGS_RELEASE " /Zi")
set(ONNXRUNTIME_PROVIDER_NAMES cpu cuda)
add_library(onnxruntime_providers_cuda STATIC cuda.cc)
set_source_files_properties(cuda.cc PROPERTIES COMPILE_FLAGS "/Yucuda_pch.h /FIcuda_pch.h")
target_include_directories(onnxruntime_providers_cuda PRIVATE ${pybind11_INCLUDE_DIRS})
target_link_options(onnxruntime_providers_cuda PRIVATE /CETCOMPAT)
add_dependencies(onnxruntime_providers_cuda pybind11)
add_library(onnxruntime SHARED cuda.cc)
set_target_properties(onnxruntime PROPERTIES PREFIX "" SUFFIX .dll)
install(DIRECTORY ../include/onnxruntime/core DESTINATION include/onnxruntime)
file(WRITE ${CMAKE_BINARY_DIR}/Release/requirements.txt numpy)
cmake_language(DEFER CALL get_target_property link onnxruntime_providers_cuda LINK_OPTIONS)
cmake_language(DEFER CALL file WRITE ${CMAKE_BINARY_DIR}/final.txt "${CMAKE_CUDA_FLAGS} ${link}")
"""
HEADERS = ["session/onnxruntime_c_api.h", "providers/cuda/cuda_provider_factory.h", "graph/graph.h"]


def test_an_old_release_gets_the_asked_architectures_and_an_sdk(tmp_path):
    source, build, stage = tmp_path / "src/cmake", tmp_path / "build", tmp_path / "stage"
    write(source / "CMakeLists.txt", OLD_RELEASE)
    write(source / "cuda.cc", "")
    write(source / "external/pybind11.cmake", "message(FATAL_ERROR 'it would clone')")
    write(source / "../VERSION_NUMBER", "1.3.1")
    for name in HEADERS:
        write(source / "../include/onnxruntime/core" / name, "")
    env = linux_tools("tools", "gcc") | {
        "CUDAFLAGS": "--use-local-env",
        "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
    }
    hook = [
        f"-DCMAKE_PROJECT_onnxruntime_INCLUDE={RECIPE}/upstream/project.cmake",
        f"-DMATCHFORGE_WORK={tmp_path}",
    ]
    run(["cmake", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", *hook], tmp_path, env)

    flags = json.loads((build / "compile_commands.json").read_text())[0]["command"].split()
    assert {"/Brepro", "/Z7", f"-I{tmp_path}/site/pybind11/include"} <= set(flags)
    assert not {"/Zi", "/Yucuda_pch.h"} & set(flags)
    final = (build / "final.txt").read_text().split()
    assert final == ["--expt-relaxed-constexpr", "--use-local-env", "$<HOST_LINK:/CETCOMPAT>"]
    assert (build / "requirements.txt").read_text() == "numpy"

    write(build / "onnxruntime.dll", "")
    run(["cmake", "--install", build, "--prefix", stage, "--component", "sdk"], tmp_path, env)
    assert {name for name, _ in walk_files(stage)} == {
        "bin/onnxruntime.dll",
        "lib/onnxruntime.dll",  # here in the place of the import library
        "include/onnxruntime/onnxruntime_c_api.h",
        "include/onnxruntime/cuda_provider_factory.h",
        "lib/cmake/onnxruntime/onnxruntimeConfig.cmake",
        "lib/cmake/onnxruntime/onnxruntimeConfigVersion.cmake",
    }
    user = """\
        cmake_minimum_required(VERSION 3.20)
        project(user NONE)
        find_package(onnxruntime 1.3 CONFIG REQUIRED)
        get_target_property(library onnxruntime::onnxruntime IMPORTED_LOCATION)
        message(STATUS "uses ${library}")
        """
    write(tmp_path / "user/CMakeLists.txt", user)
    found = run(["cmake", "user", "-B", "user", f"-DCMAKE_PREFIX_PATH={stage}"], tmp_path, env)
    assert f"uses {stage}/bin/onnxruntime.dll" in found

    write(stage / "lib/onnxruntime_providers_cuda.dll", "")
    run(["cmake", "--install", build, "--prefix", stage], tmp_path, env)
    assert (stage / "bin/onnxruntime_providers_cuda.dll").is_file()
