"""Sets up the locked Wine, and a Windows CPython that runs matchforge itself."""

import shutil
import subprocess
import tomllib
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from matchforge.archives.unpack import unpack
from matchforge.files import hash_data, link_or_copy, locked, remove
from matchforge.inputs.fetch import fetch_wheels
from matchforge.wine.install import provide_wine
from support import ROOT
from support.tools import SHARED_CACHE, TOOLS, conda_env

TEST_WHEELS = ("pytest", "hypothesis", "numpy", "delvewheel", "wheel")
ENV = {"LC_ALL": "C.UTF-8", "WINEDEBUG": "-all"}


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def link_tree(source, dest):
    """A copy that costs nothing, for files that nobody changes."""
    shutil.copytree(source, dest, symlinks=True, copy_function=link_or_copy, dirs_exist_ok=True)


@contextmanager
def shared_cache():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MATCHFORGE_CACHE", str(SHARED_CACHE))
        patch.setenv("MATCHFORGE_SETTINGS", str(TOOLS / "no-settings.yaml"))
        yield


def windows_wheels(*requirements):
    """The win_amd64 wheels of these requirements and of theirs, for Python 3.12."""
    with shared_cache():
        return list(fetch_wheels(requirements, "windows", "3.12").values())


@cache
def locked_wine():
    with shared_cache(), pytest.MonkeyPatch.context() as patch:
        patch.setenv("MATCHFORGE_WINE", "locked")
        return provide_wine()


def ensure_template():
    """A prefix as Wine makes it. The executor's own has no TEMP, which a user's machine does."""
    return _once(TOOLS / f"wine-prefix-{hash_data(str(locked_wine().loader))[:8]}", _make_template)


def ensure_python():
    """Windows CPython 3.12 that imports this checkout, its dependencies and pytest."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = [*project["dependencies"], *TEST_WHEELS]

    def make(folder):
        link_tree(conda_env("python=3.12", "vc14_runtime", "ucrt", os="windows"), folder)
        (folder / ".complete").unlink()
        for wheel in windows_wheels(*requirements):
            unpack(wheel, folder / "Lib/site-packages")
        (folder / "Lib/site-packages/checkout.pth").write_text(windows_path(ROOT / "src"))

    return _once(TOOLS / f"wine-python-{hash_data([requirements, str(ROOT)])[:8]}", make) / "python.exe"


def forget_server(prefix):
    """Debian's Wine notes its socket's directory in the prefix, and leaves both behind."""
    name = (prefix / "wineserver").read_text()
    for path in (Path("/tmp", name), prefix / "wineserver") if name.startswith("wine-") else ():
        remove(path)


def _once(folder, make):
    with locked(folder):
        if not (folder / ".complete").exists():
            remove(folder)
            folder.mkdir()
            make(folder)
            (folder / ".complete").touch()
    return folder


def _make_template(folder):
    # With no Mono or Gecko to offer, the first start asks nothing.
    env = {**ENV, "WINEPREFIX": str(folder), "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    env["HOME"] = str(folder)
    wine = locked_wine()
    subprocess.run(
        [wine.loader, "wineboot", "--init"], env=env, stdin=subprocess.DEVNULL, check=True, timeout=600
    )
    subprocess.run([wine.server, "--wait"], env=env, check=True, timeout=600)
    forget_server(folder)
