"""From real binaries, through the audit and the catalogue, to the machines that they fit."""

import os
import sys

import pytest
from audit.samples import elf, fatbin, label, pe, wheel
from store.test_select import chosen, machine
from support.artifacts import make_artifact
from support.sample import write
from support.tools import conda_env

from matchforge.audit.policy import judge, merge
from matchforge.machine import detect as detection
from matchforge.spec.manifest import Expectations
from matchforge.store.catalogue import read_catalogue
from matchforge.store.open import open_store


@pytest.fixture
def published(cli, project):
    def publish(*binaries, claim=None, **options):
        report = merge([judge(wheel(project / "demo.whl", *binaries), claim or label(), Expectations(), ())])
        audit = report.model_dump(exclude={"problems", "libraries"})
        cli("publish", "--untested", "--artifact", make_artifact(project / "out", audit=audit, **options))
        return read_catalogue(open_store("store")).releases

    return publish


def test_each_binary_must_have_code_for_the_gpu(published, tmp_path):
    one, other = (
        pe(tmp_path / "a.dll", data=fatbin([80, 86])),
        pe(tmp_path / "b.dll", data=fatbin([86], [90])),
    )
    releases = published(one, other, cuda="12.8")
    fits = {arch: bool(chosen(releases, machine(arch, "580.65.06"))) for arch in ("8.0", "8.6", "8.9", "9.0")}
    assert fits == {"8.0": False, "8.6": True, "8.9": True, "9.0": False}


def test_nothing_new_is_written_where_all_binaries_agree(published, tmp_path, project):
    published(
        *(pe(tmp_path / name, data=fatbin([86])) for name in ("a.dll", "b.dll")), pe(tmp_path / "c.dll")
    )
    text = (project / "store/catalogue.json").read_text()
    assert not [key for key in ("gpu_by_binary", "cpu_level", "abi3_python", '"requires"') if key in text]


@pytest.mark.parametrize(("level", "fits"), [(None, False), (2, False), (3, True), (4, True)])
def test_a_declared_cpu_level_must_be_met(published, tmp_path, level, fits):
    fast = elf(tmp_path / "libfast.so", flags=["-march=x86-64-v3", "-mneeded"])
    assert bool(chosen(published(elf(tmp_path / "libplain.so"), fast), machine(cpu_level=level))) == fits


@pytest.mark.parametrize(
    ("dropped", "level"), [("", 4), ("avx512vl", 3), ("movbe", 2), ("popcnt", 1), ("lm", None)]
)
def test_the_machines_cpu_level(tmp_path, monkeypatch, dropped, level):
    flags = [flag for flag in " ".join(detection._CPU_LEVELS).split() if flag != dropped]
    monkeypatch.setattr(
        detection, "_CPU_INFO", write(tmp_path / "info", f"model: 1\nflags\t: {' '.join(flags)}\n")
    )
    assert detection.detect_machine().cpu_level == level


def module(folder, name, **options):
    return pe(folder / name, exports=["PyInit__ext"], **options)


@pytest.mark.parametrize(
    ("name", "needs", "claim", "problem"),
    [
        ("_ext.cp312-win_amd64.pyd", [], {}, "for one Python, in a wheel for all"),
        ("_ext.pyd", [], {}, "for one Python, in a wheel for all"),
        ("_ext.pyd", ["python3.dll"], {}, None),
        ("_ext.pyd", ["python311.dll"], {"python": "3.12"}, "says cp312, but _ext.pyd is for cp311"),
        ("_ext.cpython-313t-x86_64-linux-gnu.so", [], {"python": "3.13"}, "is for cp313t"),
        ("_ext.cpython-37m-x86_64-linux-gnu.so", [], {"python": "3.7"}, None),
        ("_ext.abi3.so", [], {"python": "3.12"}, None),
    ],
)
def test_an_extension_module_must_suit_its_wheels_tag(tmp_path, name, needs, claim, problem):
    claim = label().model_copy(update={"python": None, **claim})
    report = judge(
        wheel(tmp_path / "demo.whl", module(tmp_path, name, needs=needs)), claim, Expectations(), ()
    )
    found = [text for text in report.problems if "nothing supplies" not in text]
    assert problem in found[0] if problem else found == []


def test_a_library_for_another_cpu_fails_the_audit(tmp_path):
    report = judge(
        wheel(tmp_path / "demo.whl", pe(tmp_path / "a.dll", cpu=0xAA64)), label(), Expectations(), ()
    )
    assert "is for aarch64" in report.problems[0]


@pytest.mark.parametrize("os_name", ["linux", "windows"])
def test_an_abi3_module_is_only_for_the_pythons_that_have_its_symbols(published, tmp_path, os_name):
    # Python 3.2 has the first in its stable ABI, and 3.11 added the second.
    symbols = ["PyModule_Create2", "PyType_GetName"]
    source = "int {0}(), {1}(); int PyInit__ext() {{ return {0}() + {1}(); }}".format(*symbols)
    if os_name == "linux":
        binary = elf(tmp_path / "_ext.abi3.so", source=source)
    else:
        binary = module(tmp_path, "_ext.pyd", needs={"python3.dll": symbols})
    releases = published(binary, claim=label().model_copy(update={"python": None}))
    served = [python for python in ("3.10", "3.11", "3.13") if chosen(releases, machine(python=python))]
    assert served == ["3.11", "3.13"]
    assert not chosen(releases, machine(python="3.13", python_abi="cp313t"))


@pytest.mark.toolchain
@pytest.mark.skipif(sys.platform != "linux", reason="conda-forge's Linux build")
def test_a_real_free_threaded_python_gets_only_a_wheel_for_every_python(cli, project):
    python = conda_env("python-freethreading=3.13") / "bin/python3.13t"
    pull = ("pull", "--target", "demo", "--cpu", "--dest", "got", "--interpreter", python)
    cli("publish", "--artifact", make_artifact(project / "out", python="3.13", version="2"))
    assert "this has cp313t" in cli(*pull, expect=3).err
    cli("publish", "--artifact", make_artifact(project / "out"))
    assert "demo-1.0.0" in cli(*pull).out


def test_a_broken_driver_is_not_a_machine_without_a_gpu(cli, project, monkeypatch):
    cli("publish", "--artifact", make_artifact(project / "out"))
    write("bin/nvidia-smi", "#!/bin/sh\necho 'Driver/library version mismatch'; exit 18").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project / 'bin'}:{os.environ['PATH']}")
    detection.detect_machine().write(project / "machine.json")
    for flags in ((), ("--machine", "machine.json")):
        assert "version mismatch" in cli("pull", "--target", "demo", "--dest", "got", *flags, expect=4).err
    assert not chosen(read_catalogue(open_store("store")).releases, detection.detect_machine())
    assert "warning: the NVIDIA driver" in cli("pull", "--target", "demo", "--dest", "got", "--cpu").err
