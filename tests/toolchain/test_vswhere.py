import pytest
from support.sample import write

from matchforge.toolchain.msvc import installed_toolsets


@pytest.fixture
def vswhere(tmp_path, monkeypatch):
    """Writes a stand-in, whose Visual Studio is the directory $0.studio."""
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    program = tmp_path / "Microsoft Visual Studio/Installer/vswhere.exe"
    for name in ("Auxiliary/Build/vcvarsall.bat", "Tools/MSVC/14.16.27023/bin/Hostx64/x64/cl.exe"):
        write(f"{program}.studio/VC/{name}", "")
    return lambda script: write(program, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_an_early_vswhere_is_asked_without_utf8(vswhere):
    vswhere('case "$*" in *-utf8*) exit 87;; esac; echo "$0.studio"')
    assert [toolset.version for toolset in installed_toolsets()] == ["14.16.27023"]


def test_a_broken_vswhere_is_a_warning(vswhere, caplog):
    vswhere("echo Class not registered; exit 1")
    assert installed_toolsets() == []
    assert "ended with code 1: Class not registered" in caplog.text
