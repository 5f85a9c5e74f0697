"""The smoke command, on small artifacts. The GPU and its driver are stand-ins; tests/gpu has real ones."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import ROOT
from support.artifacts import make_artifact, write_wheel
from support.cli import matchforge
from support.smoke import pretend_gpu, set_script

from matchforge.errors import IncompatibleError, PrerequisiteError, UsageError
from matchforge.files import hash_file
from matchforge.smoke.record import SmokeRecord, read_records
from matchforge.smoke.run import run_smoke
from matchforge.smoke.sandbox import install_wheel
from matchforge.spec.lock import Input
from matchforge.spec.manifest import read_manifest

PYTHON = f"{sys.version_info[0]}.{sys.version_info[1]}"
HERE, ELSEWHERE = ("windows", "linux") if sys.platform == "win32" else ("linux", "windows")
HEAD = "import demo, matchforge_smoke as smoke\n"
DRIVER = """
import ctypes
class Driver:
    def cuCtxGetDevice(self, device): return 0
    def cuDeviceGetName(self, name, size, device): name.value = b"Second GPU"; return 0
ctypes.CDLL = lambda name: Driver()
"""


@pytest.fixture
def artifact(tmp_path):
    def make(script="smoke.check('mark', demo.MARK == 'first')", setup=None, **options):
        folder = make_artifact(tmp_path / "my 项目 $HOME", **{"smoke": None, "os": HERE, **options})
        return set_script(folder, HEAD + script, **(setup or {}))

    return make


@pytest.fixture
def bare_python(tmp_path):
    """An interpreter with no packages, and its site directory."""
    venv.create(tmp_path / "env", symlinks=HERE == "linux")
    python = tmp_path / "env" / ("bin/python" if HERE == "linux" else "Scripts/python.exe")
    return python, next((tmp_path / "env").rglob("site-packages"))


def file_of(folder, kind="wheel"):
    return folder / read_manifest(folder).file(kind).name


def test_the_record_says_what_was_tested_and_how_well(artifact):
    folder = artifact("smoke.close('sum', [[1.0, 200.1]], [[1.0, 200.0]], 1e-3)")
    assert matchforge("smoke", "--artifact", folder, "--json", "--require-gpu").data["smoke"] == "passed"
    (record,) = read_records(folder)
    assert record.files == {file_of(folder).name: hash_file(file_of(folder))}  # It never used the SDK.
    (check,) = record.checks
    assert (check.name, check.error, check.tolerance) == ("sum", pytest.approx(5e-4), 1e-3)
    assert record.machine.python == PYTHON and record.gpu is None
    assert any("libc" in name or "kernel32" in name.lower() for name in record.libraries)


def test_records_are_added_and_the_artifact_is_otherwise_untouched(artifact):
    folder = artifact()
    before = set(folder.rglob("*"))
    records = [run_smoke(folder), run_smoke(folder)]
    assert read_records(folder) == records
    assert {path.relative_to(folder).parts[0] for path in set(folder.rglob("*")) - before} == {"records"}


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("smoke.close('x', 1.1, 1.0, 1e-3)", "x: off by 0.1"),
        ("smoke.close('x', [1.0, float('nan'), 1.0], [1.0] * 3, 1e-3)", "NaN"),
        ("smoke.close('x', 1.0, float('inf'), 1e-3)", "infinity"),
        ("smoke.close('x', 1.0, 1.0, float('nan'))", "x: off by"),
        ("smoke.close('x', [1.0], [1.0, 1.0], 1e-3)", "shape"),
        ("smoke.close('x', [], [], 1e-3)", "not empty"),
        ("smoke.check('x', False, 'why'); smoke.check('y', True)", "x: why"),
        ("", "checked nothing"),
        ("smoke.check('x', True); raise KeyError('late')", "KeyError: 'late'"),
        ("smoke.check('x', True); import os; os._exit(0)", "left before its end"),
        ("smoke.check('x', True); import os; os.abort()", "The smoke script"),
        ("smoke.check('x', True); import sys; del sys.modules['demo']; exit(3)", "The smoke script"),
        (
            "raise ImportError('libcudnn.so.9: cannot open shared object file: No such file')",
            "missing-cudnn, line ",
        ),
    ],
)
def test_what_fails(artifact, script, reason):
    folder = artifact(script)
    record = run_smoke(folder)
    assert record.state == "failed" and reason in record.reason
    assert read_records(folder) == [record]


def test_a_script_that_never_imports_the_wheel_fails(artifact):
    folder = set_script(artifact(), "import matchforge_smoke; matchforge_smoke.check('x', True)")
    assert "never imported the wheel" in matchforge("smoke", "--artifact", folder, expect=1).stdout


def test_a_script_that_hangs_is_ended(artifact, monkeypatch):
    monkeypatch.setattr("matchforge.smoke.script.TIMEOUT", 0.5)
    assert "did not finish" in run_smoke(artifact("import time; time.sleep(600)")).reason


@pytest.mark.parametrize("damaged", ["wheel", "sdk", "script"])
def test_changed_bytes_are_not_run(artifact, damaged):
    folder = artifact()
    with (folder / "smoke/smoke.py" if damaged == "script" else file_of(folder, damaged)).open("a") as stream:
        stream.write("\n")
    record = run_smoke(folder)
    assert (record.state, record.files, record.checks) == ("failed", {}, ())
    assert "not the file that was built" in record.reason


def test_the_sdk_archive_may_be_absent_but_not_the_wheel(artifact):
    folder = artifact("smoke.check('no SDK', smoke.sdk is None)")
    file_of(folder, "sdk").unlink()
    assert run_smoke(folder).state == "passed"
    file_of(folder).unlink()
    assert "is missing" in run_smoke(folder).reason


def test_nothing_of_the_machine_stands_in(artifact, bare_python, tmp_path, monkeypatch):
    python, site = bare_python
    for folder in (site, tmp_path):
        (folder / "demo.py").write_text("MARK = 'wrong'")
        (folder / "stray.py").touch()
    (site / "early.pth").write_text("import demo")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    script = f"""
import importlib.util, os, sys
importlib.invalidate_caches()
smoke.check('ours', demo.MARK == 'first')
smoke.check('no others', not importlib.util.find_spec('stray'))
smoke.check('a loader can search it', {str(site)!r} in sys.path)
"""
    record = run_smoke(artifact(script), python)
    assert record.state == "passed", record.reason


def test_where_requirements_come_from(artifact, bare_python, tmp_path, empty_cache):
    """A pure wheel travels; a compiled one is the interpreter's own, else the locked one."""
    python, site = bare_python

    def wheel(name, tag, origin, folder):
        info = {f"{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1\n"}
        folder.mkdir(exist_ok=True)
        path = write_wheel(folder / f"{name}-1-{tag}.whl", {f"{name}.py": f"FROM = {origin!r}", **info})
        return Input(name=name, url=path.as_uri(), sha256=hash_file(path))

    folder = artifact()
    locked = [
        wheel("pure", "py3-none-any", "artifact", folder / "smoke/wheels"),
        wheel("native", "py3-none-linux_x86_64", "lock", tmp_path / "index"),
    ]
    script = "import pure, native; smoke.check(pure.FROM + ' ' + native.FROM, True)"
    set_script(folder, HEAD + script, requires=["pure", "native"], wheels={PYTHON: locked})
    with pytest.raises(PrerequisiteError, match="native-1"):
        run_smoke(folder, python, offline=True)
    assert not read_records(folder)
    assert run_smoke(folder, python).checks[0].name == "artifact lock"
    for name in ("pure", "native"):
        install_wheel(tmp_path / "own" / wheel(name, "py3-none-any", "own", tmp_path / "own").filename, site)
    assert run_smoke(folder, python, offline=True).checks[0].name == "artifact own"


def test_a_requirement_that_is_not_locked_for_this_python(artifact, bare_python):
    with pytest.raises(PrerequisiteError, match="needs numpy"):
        run_smoke(artifact(setup={"requires": ["numpy>=1"]}), bare_python[0])


def test_installed_means_that_very_wheel(artifact, bare_python):
    python, site = bare_python
    folder = artifact(f"smoke.check('in place', demo.__file__.startswith({str(site)!r}))")
    assert "demo is not installed" in run_smoke(folder, python, installed=True).reason
    install_wheel(file_of(folder), site)
    assert run_smoke(folder, python, installed=True).state == "passed"
    (site / "demo/__init__.py").write_text("MARK = 'other'")
    assert "is not the file that" in run_smoke(folder, python, installed=True).reason


@pytest.mark.parametrize("label", [{"python": "3.7"}, {"requires_python": "<3.9"}])
def test_an_interpreter_that_does_not_fit(artifact, label):
    with pytest.raises(IncompatibleError, match=f"The wheel is for Python .* is {PYTHON}"):
        run_smoke(artifact(**label))


def test_another_os_is_pending(artifact):
    folder = artifact(os=ELSEWHERE, python="3.7")
    assert matchforge("smoke", "--artifact", folder, "--json").data["smoke"] == "pending"
    assert matchforge("smoke", "--artifact", folder, "--json", "--require-gpu", expect=4).data["smoke"]


def test_cuda_with_no_gpu_is_pending(artifact, monkeypatch):
    from matchforge.machine.driver import Driver

    monkeypatch.setattr("matchforge.smoke.run.detect_driver", Driver)
    folder = artifact(cuda="13.0")
    assert (run_smoke(folder).state, read_records(folder)[0].files) == ("pending", {})
    with pytest.raises(PrerequisiteError, match="NVIDIA GPU"):
        run_smoke(folder, require_gpu=True)


def test_a_cuda_build_must_use_the_gpu(artifact, monkeypatch):
    pretend_gpu(monkeypatch)
    folder = artifact(cuda="13.0", sass=["7.5"])
    record = run_smoke(folder)
    assert record.state == "failed" and "CUDA context" in record.reason and record.gpu is None
    assert "no code for compute capability 9.0" in record.reason
    record = run_smoke(set_script(folder, HEAD + DRIVER + "smoke.check('x', True)"))
    assert (record.state, record.gpu, record.driver) == ("passed", "Second GPU", "580.65.06")


@pytest.mark.skipif(HERE != "linux", reason="its program is a shell script")
def test_a_program_runs_with_the_sdk_and_nvidias_libraries(artifact, bare_python, monkeypatch):
    python, site = bare_python
    (site / "nvidia/cu13/lib").mkdir(parents=True)
    (site / "nvidia/cu13/lib/libcudart.so.13").touch()
    pretend_gpu(monkeypatch)
    folder = artifact(cuda="13.0")
    (folder / "smoke/show").write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"; exit $1')  # and not executable
    record = run_smoke(set_script(folder, HEAD + "smoke.check(smoke.run('show', on_gpu=True), True)"), python)
    assert (record.state, record.gpu, len(record.files)) == ("passed", "Test GPU", 2)
    assert f"/sdk/lib:{site}/nvidia/cu13/lib" in record.checks[0].name
    assert "show ended with code 7" in run_smoke(set_script(folder, HEAD + "smoke.run('show', 7)")).reason


def test_not_an_artifact(tmp_path):
    assert "not an artifact directory" in matchforge("smoke", "--artifact", tmp_path, expect=2).stderr


def test_a_stored_record_opens_and_a_newer_one_is_refused(tmp_path):
    sample = ROOT / "tests/formats/smoke-record-1.json"
    assert SmokeRecord.read(sample).checks[0].tolerance == 1e-5
    (tmp_path / "records").mkdir()
    newer = Path(shutil.copy(sample, tmp_path / "records"))
    newer.write_text(newer.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(UsageError, match="format 2"):
        read_records(tmp_path)


def test_a_gpu_machine_needs_no_build_libraries():
    code = (
        "import sys, matchforge.smoke.run; sys.exit(len({'rattler', 'boto3', 'docker'} & set(sys.modules)))"
    )
    assert subprocess.call([sys.executable, "-c", code]) == 0
