"""The unity builds of the onnxruntime recipe: its CMake functions on a small project, and who gets them."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT
from support.onnxruntime import linux_tools, plan_for
from support.sample import plan_of, write

from matchforge.build.lock import update_locks
from matchforge.diagnose.explain import explain_stream

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")

PROJECT = f"""\
cmake_minimum_required(VERSION 3.28)
project(sample CXX)
include("{ROOT.as_posix()}/pipelines/targets/onnxruntime/cmake/unity.cmake")
file(GLOB_RECURSE files RELATIVE "${{PROJECT_SOURCE_DIR}}" code/*.cc)
add_library(sample ${{files}})
target_include_directories(sample PRIVATE code)
set_source_files_properties(code/math/tuned.cc PROPERTIES COMPILE_OPTIONS -mavx2)
combine(sample ROOT "${{PROJECT_SOURCE_DIR}}/code" BATCHES math/ "math/|text/[a-z]+[.]" empty/ ALONE lar.*)
combine(absent ROOT "${{PROJECT_SOURCE_DIR}}/code" BATCHES math/)
"""
FILES = ["math/add", "math/large", "math/scalar", "math/tuned", "text/split", "other/math/join"]


def configure(directory):
    write(directory / "CMakeLists.txt", PROJECT)
    for name in FILES:
        write(directory / f"code/{name}.cc", f"void {Path(name).name}() {{}}\n")
    assert run(directory, "cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON").returncode == 0
    return directory / "build"


def run(directory, *argv):
    env = linux_tools("tools", "gcc", "clang") | {"CMAKE_CXX_COMPILER_LAUNCHER": ""}
    return subprocess.run(argv, cwd=directory, env=env, capture_output=True, text=True)


@pytest.mark.toolchain
def test_each_file_is_compiled_once_in_the_first_batch_that_may_take_it(tmp_path):
    build = configure(tmp_path)
    commands = json.loads((build / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).name for command in commands}
    assert compiled == {"sample_1.cc", "sample_2.cc", "large.cc", "tuned.cc", "join.cc"}
    # No absolute path, which the compiler cache would miss in another work directory.
    assert (build / "unity/sample_1.cc").read_text() == "#include <math/add.cc>\n#include <math/scalar.cc>\n"
    assert (build / "unity/sample_2.cc").read_text() == "#include <text/split.cc>\n"
    assert run(build, "ninja").returncode == 0
    symbols = subprocess.check_output(["nm", "-C", build / "libsample.a"], text=True)
    assert [symbols.count(f" T {Path(name).name}()") for name in FILES] == [1] * len(FILES)


@pytest.mark.toolchain
def test_explain_says_how_to_end_a_clash_in_a_batch(tmp_path):
    build = configure(tmp_path)
    for name in ("add", "scalar"):
        write(tmp_path / f"code/math/{name}.cc", "static int kBlockSize = 4;\n")
    finding = explain_stream(io.BytesIO(run(build, "ninja").stdout.encode()))[0]
    assert "kBlockSize" in finding.cause and "MATCHFORGE_UNITY" in finding.fix


def unity_of(plan):
    words = next(command.argv for command in plan.commands if command.name == "configure")
    return [word.partition("=")[2] for word in words if word.startswith("MATCHFORGE_UNITY=")]


@pytest.mark.parametrize(("defines", "expected"), [("{}", []), ("{MATCHFORGE_UNITY: ON}", ["ON"])])
def test_a_teams_target_gets_batches_only_if_it_asks(project, defines, expected):
    text = f"extends: onnxruntime\nlabel: ours\nsteps: {{configure: {{defines: {defines}}}}}\n"
    write("pipelines/targets/onnxruntime/target.yaml", text)
    assert not any(update_locks("onnxruntime", "", refresh=False).values())
    assert unity_of(plan_of("onnxruntime")) == expected


def test_the_shipped_target_gets_batches_where_they_have_been_built():
    assert unity_of(plan_for("linux-cpu", source="debian")) == ["ON"]
    assert unity_of(plan_for("windows-cpu", source="debian")) == ["ON"]
    assert unity_of(plan_for("linux-cpu", source="upstream")) == []
    assert unity_of(plan_for("windows-cuda13", source="debian")) == []
