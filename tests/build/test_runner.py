"""The whole road with the real toolchain, on the small library that `matchforge new` writes."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from support.cli import COMMAND, matchforge, start
from support.sample import edit, write

from matchforge import process

pytestmark = [pytest.mark.toolchain, pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")]
BUILD = ("build", "--target", "my-lib", "--toolchain", "linux-cpu", "--json")
TARGET = Path("pipelines/targets/my-lib/target.yaml")


@pytest.fixture(autouse=True)
def starter(tmp_path, monkeypatch):
    (folder := tmp_path / "my 项目 $HOME 100%").mkdir()
    monkeypatch.chdir(folder)
    matchforge("new", "--target", "my-lib")


def build(*flags, **options):
    return matchforge(*BUILD, *flags, **options).data["builds"][0]


def add_step(*argv):
    edit(TARGET, "steps:\n", f"steps:\n  first:\n    run: {json.dumps(argv)}\n")


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_artifact_is_whole_and_is_built_only_once():
    first = build()
    folder = Path(first["dir"])
    wheel, sdk = (folder / file["name"] for file in first["files"])
    assert (first["cached"], first["smoke"]) == (False, "passed")
    assert wheel.name == "my_lib-1.0.0+cpu-0-py3-none-manylinux_2_28_x86_64.whl"
    assert {"manifest.json", "build.log", "sbom.cdx.json", "provenance.intoto.json", "records"} < set(
        os.listdir(folder)
    )
    with tarfile.open(sdk) as archive:
        assert [name.split("/", 1)[1] for name in archive.getnames()] == [
            "include/my_lib.h",
            "lib/libmy_lib.so",
        ]
    subprocess.run([sys.executable, "-m", "wheel", "unpack", wheel], check=True)  # verifies RECORD
    assert "my_lib-1.0.0+cpu.dist-info/sboms/sbom.cdx.json" in zipfile.ZipFile(wheel).namelist()

    written = wheel.stat().st_mtime_ns
    assert build()["cached"]
    TARGET.touch()
    assert build()["cached"] and wheel.stat().st_mtime_ns == written

    wheel.write_bytes(b"damaged")
    mended = build()
    assert not mended["cached"] and mended["files"] == first["files"]
    assert mended["compiler_cache"]["hits"] and not mended["compiler_cache"]["misses"]

    edit(TARGET.with_name("code") / "library.c", "a + b", "a - b")
    assert "The smoke test failed" in matchforge(*BUILD, expect=1).stderr
    assert "The smoke test failed" in matchforge(*BUILD, expect=1).stderr


def test_nothing_of_the_machine_leaks_in_and_text_stays_text(tmp_path):
    text = "a 'b' \"c\" $HOME %PATH% `d`\n; e"
    for name in ("cc", "gcc", "nvcc", "cmake"):
        write(tmp_path / "bin" / name, "#!/bin/sh\nexit 9\n").chmod(0o755)
    add_step("bash", "-c", '! command -v nvcc && ! command -v perl && env && printf "<%s>" "$1"', "-", text)
    env = {
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "CC": "false",
        "CFLAGS": "-bad",
        "TOKEN": "hunter2",
    }
    log = Path(build(env=env)["dir"], "build.log").read_text()
    assert f"<{text}>" in log and "hunter2" not in log


def test_a_failure_shows_the_first_error_and_the_log():
    edit(TARGET.with_name("code") / "library.c", "a + b", "a + missing")
    result = matchforge(*BUILD, expect=1)
    (log,) = Path("artifacts").resolve().glob("*.log")
    assert "error: " in result.data["error"]["cause"] and "missing" in result.data["error"]["cause"]
    assert str(log) in result.stderr and "Traceback" not in result.stderr


def test_a_binary_that_belies_its_label_fails_the_build():
    edit(TARGET, '["my_lib_add"]', "[my_lib_subtract]")
    for _ in range(2):
        assert "my_lib_subtract" in matchforge(*BUILD, expect=1).data["error"]["cause"]


def test_ctrl_c_ends_the_whole_tree_and_the_next_run_succeeds(tmp_path):
    started = tmp_path / "pid"
    add_step(
        "bash",
        "-c",
        'set -m; test -e "$0" || { sleep 600 & echo $! > "$0.new"; mv "$0.new" "$0"; wait; }',
        str(started),
    )
    running = start(*BUILD)
    until(started.exists)
    grandchild = psutil.Process(int(started.read_text()))
    running.send_signal(signal.SIGINT)
    assert running.wait() == 130
    until(lambda: not grandchild.is_running() or grandchild.status() == psutil.STATUS_ZOMBIE)
    assert build()["smoke"] == "passed"


@pytest.mark.parametrize(
    "stage",
    [
        "runner.fill_work_directory",
        "host.process.stream",
        "artifact.judge",
        "runner.attest.provenance",
        "runner.run_smoke",
    ],
)
@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), 9)", "open('/dev/full', 'wb', 0).write(b'x')"])
def test_a_kill_or_a_full_disk_leaves_no_partial_artifact(stage, fault):
    script = (
        "import os; from matchforge.build import artifact, runner; from matchforge.cli import main\n"
        "from matchforge.build.executors import host\n"
        f"{stage} = lambda *args, **keywords: {fault}\nmain()"
    )
    broken = subprocess.run([sys.executable, "-c", script, *BUILD], capture_output=True, text=True)
    assert broken.returncode == (-9 if "kill" in fault else 4), broken.stderr
    assert "kill" in fault or "Free some space" in broken.stderr
    again = build()
    assert (again["cached"], again["smoke"]) == (stage == "runner.run_smoke", "passed")
    assert [path.name for path in Path("artifacts").iterdir() if path.is_dir()] == [Path(again["dir"]).name]


def test_builds_at_once_do_not_harm_each_other():
    flags = [(), (), ("--build-number", "1")]
    running = [subprocess.Popen([*COMMAND, *BUILD, *more], stdout=subprocess.PIPE) for more in flags]
    builds = [json.loads(child.communicate()[0])["builds"][0] for child in running]
    assert [found["smoke"] for found in builds] == ["passed"] * 3
    assert sorted(found["cached"] for found in builds) == [False, False, True]


def test_ctrl_c_while_a_step_is_starting_still_ends_it(monkeypatch):
    children = []

    def start_and_interrupt(*arguments, start=subprocess.Popen, **options):
        children.append(start(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)
        return children[0]

    monkeypatch.setattr(subprocess, "Popen", start_and_interrupt)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            process.capture(["sleep", "600"])
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert children[0].poll() == -signal.SIGKILL
