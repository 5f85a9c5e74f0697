"""The onnxruntime recipe's plans, held against the real files of 1.21."""

import re
import shutil
import subprocess
import sys
import zipfile
from itertools import product

import pytest
from support import ROOT
from support.onnxruntime import configure_step, plan_for, real_tree, run_build_py
from support.sample import plan_of, write

from matchforge.build.lock import update_locks
from matchforge.build.source_choice import sources_for
from matchforge.compat.check import check
from matchforge.errors import IncompatibleError
from matchforge.inputs.fetch import fetch
from matchforge.inputs.locking import listed_inputs

DEFAULTS = {
    "linux-cpu": "1.21.0",
    "linux-cuda12": "1.21.0",
    "linux-cuda13": "1.21.0",
    "windows-cpu": "1.21.0",
    "windows-cuda12": "1.21.0",
    "windows-cuda13": "1.21.0",
    "windows-cuda11.6": "1.14.1",
    "windows-cuda11.3": "1.10.0",
    "windows-cuda10.0": "1.3.1",
}


def plans_of_1_21():
    for toolchain in (name for name, version in DEFAULTS.items() if version == "1.21.0"):
        switches = product(*([f"{name}=on", f"{name}=off"] for name in ("attention", "tensorrt")))
        config = plan_for(toolchain).config
        sources = sources_for(config.target, config.context)
        for source, features in product(sources, switches if "cuda" in toolchain else [()]):
            yield plan_for(toolchain, source=source, features=features)


def defines(argv):
    return [text.partition("=")[0] for text in argv[argv.index("--cmake_extra_defines") + 1 :]]


@pytest.mark.parametrize(("toolchain", "version"), DEFAULTS.items())
def test_each_toolchain_has_a_default_that_fits(toolchain, version):
    recipe = plan_for(toolchain, arch="7.5" if "cuda" in toolchain else "").recipe
    report = check(recipe.versions)
    warnings = [("cuda", "msvc")] if toolchain == "windows-cuda11.3" else []  # Some projects fail with it.
    assert (recipe.version, report.verdict) == (version, "warn" if warnings else "ok"), report.conflicts
    assert [conflict.keys for conflict in report.conflicts] == warnings


@pytest.mark.parametrize(
    ("target", "toolchain", "reason"),
    [
        ("onnxruntime", "windows-mingw", "MinGW"),
        ("onnxruntime", "windows-cuda9.0", "older than 9.1"),
        ("onnxruntime==1.6.0", "linux-cpu", "Visual Studio 2017 and 2019"),
        ("onnxruntime==1.6.0", "windows-cuda11.3", "do not compile with Visual Studio 2019"),
        ("onnxruntime==1.10.0", "windows-cuda11.6", "CUDA 11.6"),
    ],
)
def test_what_cannot_compile_is_refused_with_the_reason(target, toolchain, reason):
    with pytest.raises(IncompatibleError, match=reason):
        plan_for(toolchain, target)


@pytest.mark.parametrize(
    ("version", "toolchain", "passed", "unknown"),
    [
        ("1.3.1", "windows-cuda10.0", "onnxruntime_DEV_MODE=OFF", "--compile_no_warning_as_error"),
        ("1.6.0", "windows-cuda10.0", "--cuda_version=10.0", "onnxruntime_BUILD_UNIT_TESTS=OFF"),
        ("1.10.0", "windows-cuda11.3", "onnxruntime_BUILD_UNIT_TESTS=OFF", "--nvcc_threads=1"),
        ("1.14.1", "windows-cuda11.6", "onnxruntime_USE_FLASH_ATTENTION=OFF", "--use_cache"),
        ("1.32.0", "windows-cuda13", "--no_telemetry", "--allow_running_as_root"),
        ("1.32.0", "linux-cpu", "--skip_pip_install", "--use_cache"),
    ],
)
def test_other_releases_get_their_own_flags(version, toolchain, passed, unknown, tmp_path):
    argv = configure_step(plan_for(toolchain, f"onnxruntime=={version}"), tmp_path)
    assert passed in argv
    assert unknown not in argv


def test_build_py_accepts_every_plan(tmp_path):
    plans = list(plans_of_1_21())
    assert {(plan.label.os, plan.label.source) for plan in plans} == {
        ("linux", "debian"),
        ("linux", "upstream"),
        ("windows", "debian"),
        ("windows", "upstream"),
    }
    for plan in plans:
        argv = configure_step(plan, tmp_path)
        cmake, _ = run_build_py(argv, plan.label.os)[-1]
        assert cmake[cmake.index("-G") + 1] == "Ninja"
        assert "--compile-no-warning-as-error" in cmake
        assert f"-D{argv[-1]}" in cmake
        tensorrt = plan.recipe.features.get("tensorrt", False)
        assert ("-Donnxruntime_USE_TENSORRT=ON" in cmake) == tensorrt


def test_the_parser_is_that_of_windows(tmp_path):
    with pytest.raises(SystemExit):
        run_build_py(configure_step(plan_for("linux-cpu", source="upstream"), tmp_path), "windows")


def test_every_define_is_read_by_the_cmake_files(tmp_path):
    folder = real_tree() / "cmake"
    ours = ROOT / "pipelines/targets/onnxruntime/cmake/project.cmake"
    files = (ours, folder / "CMakeLists.txt", *folder.rglob("*.cmake"))
    text = "\n".join(path.read_text(errors="replace") for path in files)
    contents = re.findall(r"fetchcontent_declare\(\s*(\w+)", text, re.IGNORECASE)
    known = {
        *re.findall(r"\w+", re.sub(r"#.*", "", text)),
        *(f"FETCHCONTENT_SOURCE_DIR_{name.upper()}" for name in contents),
        # CMake's own.
        "CMAKE_CUDA_COMPILER",
        "CMAKE_DISABLE_FIND_PACKAGE_Git",
        "CMAKE_FIND_USE_CMAKE_SYSTEM_PATH",
        "CMAKE_PROJECT_onnxruntime_INCLUDE",
        "CMAKE_SKIP_RPATH",
        "FETCHCONTENT_FULLY_DISCONNECTED",
        "FETCHCONTENT_TRY_FIND_PACKAGE_MODE",
    }
    passed = {name for plan in plans_of_1_21() for name in defines(configure_step(plan, tmp_path))}
    assert len(passed) > 30
    assert passed - known == set()


def test_the_locked_list_is_the_real_one():
    recipe = plan_for("windows-cpu", source="upstream").recipe
    part = recipe.source_part()
    locked = part.locked_in(recipe.target).inputs[len(part.files) :]
    assert list(locked) == listed_inputs(real_tree() / "cmake/deps.txt")


def test_pip_finds_all_that_build_py_installs_on_windows(tmp_path):
    plan = plan_for("windows-cpu", python="{}.{}".format(*sys.version_info))
    (pip, cwd), _ = run_build_py(configure_step(plan, tmp_path), "windows")
    for name, path in fetch(file.identity() for file in plan.sources if file.into == "site").items():
        with zipfile.ZipFile(path) as wheel:
            wanted = (file for file in wheel.namelist() if name.name == "pip" or ".dist-info/" in file)
            wheel.extractall(tmp_path / "site", wanted)
    env = {key: value for key, value in plan.environment.variables.items() if key.startswith("PIP_")}
    env |= {"PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path), "PIP_REQUIRE_VIRTUALENV": "0"}
    env["PIP_BREAK_SYSTEM_PACKAGES"] = "1"  # Debian's Python refuses even a dry run.

    def install():  # -S hides the packages of the Python that runs the tests.
        return subprocess.run([pip[0], "-S", *pip[1:], "--dry-run"], cwd=cwd, env=env, capture_output=True)

    assert install().returncode == 0
    shutil.rmtree(next((tmp_path / "site").glob("sympy-*.dist-info")))
    assert b"No matching distribution found for sympy" in install().stderr


def test_a_team_adds_a_flag_and_takes_back_what_it_needs(project, tmp_path):
    write(
        "pipelines/targets/ort-xnnpack/target.yaml",
        """\
        extends: onnxruntime
        label: xnnpack
        sources:
          debian: null
          upstream:
            dependency_list:
              skip: ["!googlexnnpack", "!fxdiv", "!pthreadpool"]
        steps:
          configure:
            run: [onnxruntime_DISABLE_ML_OPS=ON, --use_xnnpack]
        """,
    )
    assert not any(update_locks("ort-xnnpack", "", refresh=False).values())
    plan = plan_of("ort-xnnpack", "windows-cpu", python="3.12")
    added = {entry.name for entry in plan.inputs} - {
        entry.name for entry in plan_for("windows-cpu", source="upstream").inputs
    }
    needed = re.findall(
        r"^[^#\n]*DEP_URL_(\w+)", (real_tree() / "cmake/external/xnnpack.cmake").read_text(), re.M
    )
    assert added == set(needed) - {"kleidiai"}  # for ARM only
    cmake, _ = run_build_py(configure_step(plan, tmp_path), "windows")[-1]
    assert {"-Donnxruntime_USE_XNNPACK=ON", "-Donnxruntime_DISABLE_ML_OPS=ON"} <= set(cmake)
