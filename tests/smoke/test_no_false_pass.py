"""A smoke test passes only what would work on the user's machine."""

import os
import shutil
import sys
import sysconfig
import tracemalloc
import venv

import pytest
from audit.samples import elf
from support.artifacts import make_artifact, write_wheel
from support.sample import write
from support.smoke import set_script

from matchforge.files import hash_file
from matchforge.machine.driver import Driver
from matchforge.smoke.record import read_records
from matchforge.smoke.run import run_smoke
from matchforge.smoke.sandbox import install_wheel
from matchforge.spec.lock import Input
from matchforge.spec.manifest import read_manifest

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="Linux's loader"),
    pytest.mark.usefixtures("project"),
]
PYTHON = f"{sys.version_info[0]}.{sys.version_info[1]}"
HEAD = "import sys, demo, matchforge_smoke as smoke\nsmoke.check('it imports', True)\n"


@pytest.fixture
def artifact(tmp_path):
    """`helper` 1.0 is among the script's requirements."""

    def make(script="", **options):
        folder = make_artifact(tmp_path / os.urandom(4).hex(), smoke=None, **options)
        (folder / "smoke/wheels").mkdir()
        members = {"helper.py": "", "helper-1.0.dist-info/METADATA": "Name: helper\nVersion: 1.0\n"}
        path = write_wheel(folder / "smoke/wheels/helper-1.0-py3-none-any.whl", members)
        locked = [Input(name="helper", pypi=path.name, sha256=hash_file(path))]
        return set_script(folder, HEAD + script, requires=["helper"], wheels={PYTHON: locked})

    return make


def thread(body):
    return f"import threading, time\ndef work():\n    {body}\nthreading.Thread(target=work).start()\n"


POOL = "from concurrent.futures import ThreadPoolExecutor\nfuture = ThreadPoolExecutor().submit(int, 'x')\n"
FAILS = {
    "an exit": ("sys.exit()\nsmoke.check('x', False)", "sys.exit() at line 3"),
    "exit(0) under an if": ("if True: exit(0)\nsmoke.check('x', False)", "left before its end"),
    "an exit inside main": ("def main():\n    sys.exit()\n    assert False\nmain()", "at line 4"),
    "an exit in the last loop": ("for case in (1, 2):\n    sys.exit(0)", "left before its end"),
    "the library exits": ("smoke.check('x', demo.leave())", "__init__.py, line"),
    "a thread": (thread("assert 1 == 2"), "A thread failed"),
    "a thread, after the script's end": (thread("time.sleep(0.3); assert 1 == 2"), "A thread failed"),
    "a check in a late thread": (thread("time.sleep(0.3); smoke.check('late', False)"), "late: it does not"),
    "a thread's exit": (thread("sys.exit('bad')"), "SystemExit: bad"),
    "a pool's task": (POOL, "nothing read its result"),
    "a callback": ("import ctypes\nctypes.CFUNCTYPE(None)(lambda: 1 / 0)()", "ZeroDivisionError"),
}
PASSES = {
    "an exit at the end": "sys.exit(0)",
    "sys.exit(main())": "def main():\n    return 0\nif __name__:\n    sys.exit(\n        main()\n    )",
    "unittest": "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\nunittest.main()",
    "a task whose error is read": POOL + "smoke.check('refused', future.exception())",
    "a thread that works": thread("smoke.check('in a thread', True)"),
}


@pytest.mark.parametrize(("script", "reason"), FAILS.values(), ids=FAILS)
def test_a_script_that_did_not_run_to_its_end_fails(artifact, script, reason):
    record = run_smoke(artifact(script, code="def leave(): raise SystemExit"))
    assert record.state == "failed" and reason in record.reason


@pytest.mark.parametrize("script", PASSES.values(), ids=PASSES)
def test_one_that_did_passes(artifact, script):
    record = run_smoke(artifact(script))
    assert record.state == "passed", record.reason


def test_the_callers_variables_and_libraries_stay_behind(artifact, tmp_path, monkeypatch):
    for name in ("libprivate.so.1", "libcuda.so.1"):
        elf(tmp_path / "lib" / name)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "lib"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for name in ("AWS_SECRET_ACCESS_KEY", "CUDA_VISIBLE_DEVICES", "MATCHFORGE_SMOKE_MODEL"):
        monkeypatch.setenv(name, "1")
    script = f"""
import ctypes, os
smoke.check('no secret', 'AWS_SECRET_ACCESS_KEY' not in os.environ)
smoke.check('no home', os.environ['HOME'] != {os.environ["HOME"]!r})
smoke.check('no programs', {str(tmp_path)!r} not in os.environ['PATH'])
smoke.check('meant for it', os.environ['CUDA_VISIBLE_DEVICES'] == os.environ['MATCHFORGE_SMOKE_MODEL'])
smoke.check('the driver', ctypes.CDLL('libcuda.so.1').answer() == 42)
ctypes.CDLL('libprivate.so.1')
"""
    record = run_smoke(artifact(script))
    assert [check.passed for check in record.checks] == [True] * 6
    assert record.state == "failed" and "libprivate.so.1: cannot open" in record.reason


USES_HELPER = {
    "at import": {"code": "import helper\ndef use(): pass"},
    "in a function": {"code": "def use():\n    from helper import __name__"},
    "through importlib": {"code": "import importlib\ndef use(): importlib.import_module('helper')"},
}


@pytest.mark.parametrize("options", USES_HELPER.values(), ids=USES_HELPER)
def test_the_wheel_gets_only_the_packages_that_it_declares(artifact, options):
    script = "import helper\ndemo.use()"
    assert "does not declare it" in run_smoke(artifact(script, **options)).reason
    assert run_smoke(artifact(script, requires=["helper"], **options)).state == "passed"
    extra = {"requires": ["helper; extra == 'more'"], "metadata": ["Provides-Extra: more"]}
    is_needed_to_import = options["code"].startswith("import helper")
    assert run_smoke(artifact(script, **extra, **options)).state == (
        "failed" if is_needed_to_import else "passed"
    )


def test_so_does_an_extension_module(artifact, tmp_path):
    source = """#include <Python.h>
    static struct PyModuleDef m = {PyModuleDef_HEAD_INIT, "_ext", 0, -1, 0};
    PyMODINIT_FUNC PyInit__ext(void) { return PyImport_ImportModule("helper") ? PyModule_Create(&m) : 0; }"""
    module = elf(tmp_path / "_ext.so", source=source, flags=[f"-I{sysconfig.get_path('include')}"])
    folder = artifact("import helper, demo._ext", members={"demo/_ext.so": module.read_bytes()})
    assert "does not declare it" in run_smoke(folder).reason


def test_an_installed_wheel_gets_what_its_environment_has_and_no_more(artifact, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python, site = tmp_path / "env/bin/python", next((tmp_path / "env").rglob("site-packages"))
    folder = artifact(code="import helper")
    install_wheel(folder / read_manifest(folder).file("wheel").name, site)
    assert "does not declare it" in run_smoke(folder, python, installed=True).reason
    install_wheel(next(folder.glob("smoke/wheels/*.whl")), site)
    assert run_smoke(folder, python, installed=True).state == "passed"


REFUSED = {
    "another Python": ({"metadata": ["Requires-Python: <3"]}, "pip refuses the wheel"),
    "a malformed requirement": ({"requires": ["helper 1.0 or so"]}, "pip refuses"),
    "two projects": ({"members": {"other-1.dist-info/METADATA": "Name: other"}}, "pip refuses the wheel"),
    "a stray .data directory": ({"members": {"demo-1.0.0+cpu.data/nowhere/x": ""}}, "pip refuses the wheel"),
    "a project that is on no index": ({"requires": ["absent"]}, "the package index lacks"),
    "a version that is on no index": ({"requires": ["known>=1", "known<1"]}, "the package index lacks"),
    "a test with another version": ({"requires": ["helper>=2"]}, "would run with 1.0"),
}


@pytest.mark.parametrize(("options", "reason"), REFUSED.values(), ids=REFUSED)
def test_a_wheel_that_pip_refuses_fails(artifact, project, options, reason):
    write("index/known/index.html", '<a href="known-1.0.tar.gz">x</a>')
    write("matchforge.yaml", "mirrors: {pypi: index}")
    record = run_smoke(artifact(**options))
    assert record.state == "failed" and reason in record.reason and len(record.files) == 1


def test_requirements_that_pip_can_satisfy_need_no_download(artifact):
    write("index/known/index.html", '<a href="known-1.0.tar.gz">x</a>')
    write("matchforge.yaml", "mirrors: {pypi: index}")
    assert run_smoke(artifact(requires=["known>=1", "absent; sys_platform == 'win32'"])).state == "passed"


def test_a_wheels_pth_file_works_as_once_installed(artifact):
    folder = artifact("import inner", members={"demo.pth": "demo/more", "demo/more/inner.py": ""})
    assert run_smoke(folder).state == "passed"


def test_much_output_takes_little_memory(artifact):
    folder = artifact("for _ in range(40): sys.stderr.write('chatter\\n' * 2**17)\nsys.exit('the end')")
    tracemalloc.start()
    try:
        run_smoke(artifact("1 / 0"))
        with_little_output = tracemalloc.get_traced_memory()[1]
        assert "the end" in run_smoke(folder).reason
        assert tracemalloc.get_traced_memory()[1] - with_little_output < 10 << 20
    finally:
        tracemalloc.stop()


def test_each_check_is_written_once_and_the_record_stays_readable(artifact):
    script = """
def written(): return int(open('/proc/self/io').read().split()[3])
before = written()
for number in range(12_000): smoke.check(str(number), number != 11_999)
smoke.check('linear', False, written() - before)
"""
    folder = artifact(script)
    run_smoke(folder)
    [record] = read_records(folder)
    assert len(record.checks) == 10_000 and record.checks[0].name == "11999"
    assert int(record.checks[1].detail) < 12_000 * 200


def test_a_failure_stands_until_a_test_with_the_same_files_passes(artifact, tmp_path):
    folder = artifact(
        f"import os\nsmoke.check('SDK', not smoke.sdk or os.path.exists({str(tmp_path / 'ok')!r}))"
    )
    failure = run_smoke(folder)
    sdk = folder / read_manifest(folder).file("sdk").name
    shutil.move(sdk, tmp_path / "aside")
    assert (failure.state, run_smoke(folder).clears) == ("failed", ())
    shutil.move(tmp_path / "aside", sdk)
    (tmp_path / "ok").touch()
    assert run_smoke(folder).clears == (failure.id,)


def test_a_machine_that_cannot_run_it_says_why_and_blames_nothing(artifact, monkeypatch):
    monkeypatch.setattr("matchforge.smoke.run.detect_driver", lambda: Driver(fault="version mismatch"))
    for options, reason in (
        ({"cuda": "13.0"}, "version mismatch"),
        ({"audit": {"cpu_level": 5}}, "x86-64-v5"),
        ({"toolchain": {"glibc": "2.999"}}, "glibc 2.999"),
    ):
        record = run_smoke(artifact(**options))
        assert (record.state, record.files) == ("pending", {}) and reason in record.reason
