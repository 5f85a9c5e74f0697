"""What is compiled is what was hashed: with edits, stale caches, damage and steps that live on."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from support.cli import COMMAND, matchforge
from support.sample import edit, plan_of, tar_of, write
from support.tools import SHARED_CACHE

from matchforge.build import runner
from matchforge.build.plan import Placeholders
from matchforge.build.request import Options
from matchforge.errors import OperationError
from matchforge.inputs.fetch import fetch
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.install import install

pytestmark = [pytest.mark.toolchain, pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")]
BUILD = ("build", "--target", "tiny", "--toolchain", "linux-cpu", "--json")
RECIPE = Path("pipelines/targets/tiny")
TARGET, CODE = RECIPE / "target.yaml", RECIPE / "code"


@pytest.fixture(autouse=True)
def starter(project):
    matchforge("new", "--target", "tiny")


def build(*flags, **options):
    return matchforge(*BUILD, *flags, **options).data["builds"][0]


def add_step(*argv, before="  configure:\n"):
    edit(TARGET, before, f"  extra:\n    run: {json.dumps(list(map(str, argv)))}\n{before}")


def one_plus_one(built):
    shutil.rmtree("site", ignore_errors=True)
    zipfile.ZipFile(Path(built["dir"], built["files"][0]["name"])).extractall("site")
    return float(
        subprocess.check_output([sys.executable, "-c", "import tiny; print(tiny.add(1, 1))"], cwd="site")
    )


def add_bias(include="#include <config.h>"):
    """add(1, 1) becomes 2 + BIAS. The path keeps other tests' results out of it."""
    body = "double tiny_add(double a, double b) { return a + b + (a == 1 ? BIAS : 0); }"
    write(CODE / "library.c", f'{include}\nconst char *place = "{Path.cwd()}";\n{body}\n')
    write(CODE / "defaults/config.h", "#define BIAS 0\n")
    with (CODE / "CMakeLists.txt").open("a") as file:
        file.write("target_include_directories(tiny PRIVATE override ${CMAKE_BINARY_DIR} defaults)\n")
    write(CODE / "override/README.md", "")


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("mode", ["", "env: {CCACHE_DEPEND: 1}\n"], ids=["usual", "depend mode"])
def test_a_new_header_is_never_hidden_by_the_compiler_cache(mode):
    edit(TARGET, "steps:", f"{mode}steps:")
    add_bias('#include <config.h>\n#if __has_include("more.h")\n#include "more.h"\n#endif')
    assert one_plus_one(build()) == 2
    assert build("--build-number", "1")["compiler_cache"]["misses"] == 0
    with (CODE / "CMakeLists.txt").open("a") as file:
        file.write('file(WRITE ${CMAKE_BINARY_DIR}/config.h "#define BIAS 10\\n")\n')
    assert one_plus_one(build()) == 12
    write(CODE / "override/config.h", "#define BIAS 100\n")
    assert one_plus_one(build()) == 102
    write(CODE / "more.h", "#undef BIAS\n#define BIAS 1000\n")
    assert one_plus_one(build()) == 1002


def test_the_compiler_cache_knows_a_targets_own_compiler():
    def check():
        return plan_of("tiny").environment.variables["CCACHE_COMPILERCHECK"]

    edit(TARGET, "steps:", "tools: {assembler: {write: {as: one}}}\nsteps:")
    before = check()
    edit(TARGET, "as: one", "as: two")
    assert check() not in (before, "content")
    edit(TARGET, "steps:", 'env: {CC: "{{ recipe }}/cc.sh"}\nsteps:')
    assert check() == "content"


@pytest.mark.parametrize("changed", ["source", "recipe", "archive", "new file"])
def test_an_edit_after_planning_stops_the_build(changed):
    shutil.copytree(CODE, "elsewhere")
    archive = Path("tiny.tar.gz")
    archive.write_bytes(tar_of({"a": "1"}))
    plan = plan_of("tiny", source=str(archive) if changed == "archive" else "elsewhere")
    archive.write_bytes(tar_of({"a": "2"}))
    paths = {"source": "elsewhere/library.c", "recipe": RECIPE / "smoke.py", "new file": "elsewhere/new.h"}
    write(paths.get(changed, "unrelated"), "other")
    with pytest.raises(OperationError, match="changed after the build was planned"):
        runner.build(plan, Options())


def test_a_failed_rebuild_hides_the_old_artifact_and_loses_nothing():
    first = build()
    edit(CODE / "library.c", "a + b", "a + typo")
    for _ in range(2):
        matchforge(*BUILD, expect=1)
    assert "holds none" in matchforge("publish", "--artifact", "artifacts", expect=2).stderr
    edit(CODE / "library.c", "a + typo", "a + b")
    restored = build()
    assert restored["cached"] and restored["files"] == first["files"]
    matchforge("publish", "--artifact", "artifacts")


@pytest.mark.parametrize("name", ["sbom.cdx.json", "provenance.intoto.json", "smoke/smoke.py"])
def test_building_again_repairs_any_file_of_an_artifact(name):
    path = Path(build()["dir"], name)
    path.write_text("{}")
    assert (
        "is not the file that was built" in matchforge("publish", "--artifact", "artifacts", expect=1).stderr
    )
    assert not build()["cached"]
    matchforge("publish", "--artifact", "artifacts")


def is_alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_step_that_outlives_a_killed_build_is_ended(project, ending):
    pid_file = project / "pid"
    add_step(
        "bash", "-c", 'test -e "$0" || { echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 600; }', pid_file
    )
    # A cache of its own for the work directories, so that the next build takes the same one.
    (project / "cache").mkdir()
    own_cache = {"MATCHFORGE_CACHE": str(project / "cache")}
    install(plan_of("tiny").components)
    for part in ("files", "conda"):
        (project / "cache" / part).symlink_to(SHARED_CACHE / part)
    reset = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    running = subprocess.Popen([*COMMAND, *BUILD], env=os.environ | own_cache, preexec_fn=reset)
    until(pid_file.exists)
    running.send_signal(ending)
    running.wait()
    step = int(pid_file.read_text())
    assert is_alive(step) == (ending == signal.SIGKILL)
    build(env=own_cache)
    assert not is_alive(step)


def test_what_a_step_leaves_running_is_ended_before_packaging(project):
    add_step("bash", "-c", 'sleep 600 & echo $! > "$0"', project / "pid")
    build()
    assert not is_alive(int((project / "pid").read_text()))


@pytest.fixture
def small_tool(project):
    """A component of one conda package and one archive, which no other test uses."""
    Path("supplied").mkdir()
    Path("supplied/sdk.tar.gz").write_bytes(tar_of({"top/v.h": "#define BIAS 0\n", "top/name": str(project)}))
    archive = "{name: sdk, supplied: us, file: sdk.tar.gz, into: include}"
    tool = f"{{when: os == 'linux', conda: [nlohmann_json], files: [{archive}]}}"
    edit(TARGET, "steps:", f"tools: {{sdk: {tool}}}\nsteps:")
    matchforge("lock", "--target", "tiny")
    return plan_of("tiny").components[-1]


def overwrite_in_place(path):
    """The same size and time, and the same file, so that its hard links change too."""
    status = path.stat()
    with path.open("r+b") as file:
        file.write(b"!")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_damaged_component_is_installed_again(small_tool, empty_cache):
    fetch(small_tool.inputs)
    prefix = tools_dir() / small_tool.folder

    def contents():
        install([small_tool], offline=True)
        return {path: path.read_bytes() for path in prefix.glob("include/**/*") if path.is_file()}

    whole = contents()
    for damage in (
        lambda: overwrite_in_place(prefix / "include/v.h"),
        lambda: overwrite_in_place(prefix / "include/nlohmann/json.hpp"),
        lambda: (prefix / "include/nlohmann/json.hpp").unlink(),
        lambda: write(prefix / "include/stdio.h", ""),
        # As the first release left it, with no inventory.
        lambda: [
            (prefix / ".inventory.json").unlink(),
            overwrite_in_place(prefix / "include/nlohmann/json.hpp"),
        ],
    ):
        damage()
        assert contents() == whole
    (prefix / ".kept").touch()
    os.utime(prefix / "include/v.h")
    assert contents() == whole and (prefix / ".kept").exists()


def test_a_tool_that_changes_during_the_compile_fails_the_build(small_tool):
    add_step("bash", "-c", 'echo "#define BIAS 1" > "$0/include/v.h"', "{{ tools.sdk }}")
    with pytest.raises(OperationError, match="include/v.h was changed"):
        runner.build(plan_of("tiny"), Options(compiler_cache="ccache"))
    assert not list(Path("artifacts").glob("*/manifest.json"))
    assert not [path for path in Path("ccache").glob("?/?/*") if path.is_file()]


def test_debug_information_names_no_directory_of_the_build():
    edit(TARGET, "=Release", "=RelWithDebInfo")
    write(CODE / "library.c", "#include <stdio.h>\nFILE *file;\n" + (CODE / "library.c").read_text())
    one_plus_one(build())
    library = Path("site/tiny/libtiny.so").read_bytes()
    assert b".debug_info" in library and os.fsencode(SHARED_CACHE) not in library


def test_text_that_looks_like_a_placeholder_stays_as_typed():
    text = "<work> <tools> <base> <jobs> <ccache> <msvc> <nvcc_threads> <prefix_map> <lt> <<lt>base>"
    step = {"run": ["echo", f"{text} {{{{ jobs }}}}"], "env": {"A": text}, "cwd": "<base>"}
    edit(TARGET, "steps:\n", f"env: {json.dumps({'B': text})}\nsteps:\n  say: {json.dumps(step)}\n")
    plan, slots = plan_of("tiny"), Placeholders("/w", "/t", "/c", "/b", 7, 1)
    command = plan.commands[0].filled(slots)
    assert (command.argv[1], command.env["A"], command.cwd) == (f"{text} 7", text, "/w/<base>")
    assert plan.filled_environment(slots).variables["B"] == text


@pytest.fixture
def locked_source():
    """A target that does not depend on this machine, so that `build` may repeat its answer."""
    Path("supplied").mkdir()
    shutil.make_archive("supplied/tiny", "gztar", RECIPE, "code")
    shutil.rmtree(CODE)
    edit(TARGET, "{folder: code}", "{name: tiny, supplied: us, file: tiny.tar.gz}")
    matchforge("lock", "--target", "tiny")


def was_planned(built):
    return "smoke" in built["timings"]


def test_a_repeated_answer_follows_specs_behind_links(locked_source):
    RECIPE.rename("elsewhere")
    RECIPE.symlink_to(Path("elsewhere").absolute())
    first = build()
    assert not was_planned(build())
    edit(TARGET, "The tiny library", "Other words")
    assert build()["key"] != first["key"]


def test_a_repeated_answer_ends_when_a_driver_appears(locked_source, project):
    flags = ("build", "--target", "tiny", "--json")
    matchforge(*flags)
    assert not was_planned(matchforge(*flags).data["builds"][0])
    write("bin/nvidia-smi", "#!/bin/sh\necho 'Driver/library version mismatch'; exit 18").chmod(0o755)
    refusal = matchforge(*flags, env={"PATH": f"{project / 'bin'}:{os.environ['PATH']}"}, expect=4)
    assert "version mismatch" in refusal.stderr


def test_no_answer_is_repeated_for_a_detected_toolchain_under_any_name(locked_source):
    write("pipelines/toolchains/ours.yaml", "extends: system")
    flags = ("build", "--target", "tiny", "--toolchain", "ours", "--json")
    edit(TARGET, TARGET.read_text().partition("steps:")[2].partition("wheel:")[0], STEPS_WITH_GCC)
    assert [was_planned(matchforge(*flags).data["builds"][0]) for _ in range(2)] == [True, True]


STEPS_WITH_GCC = """
  directory: {run: [mkdir, "{{ stage }}/lib"]}
  compile: {run: [gcc, -shared, -fPIC, "{{ src }}/library.c", -o, "{{ stage }}/lib/libtiny.so"]}
"""
