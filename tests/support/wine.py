"""Runs Windows programs under Wine. The `wine` fixture gives each test session a machine of its own.

Every directory of this machine is there under Z:, and loopback is the same loopback.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

import pytest

from matchforge.files import remove
from matchforge.wine.install import is_supported
from support import require, wine_setup
from support.tools import SHARED_CACHE, TOOLS
from support.wine_setup import windows_path

# Drive W:, which holds MATCHFORGE_CACHE. Installed tools hold their own path, so only downloads are shared.
# With a long path on Z:, matchforge would build at the top of that drive, which is this machine's root.
CACHE = TOOLS / "wine-drive" / "cache"
# numpy needs Microsoft's C runtime. mscoree stays on, for PowerShell.
_OVERRIDES = "mshtml,winemenubuilder.exe=;ucrtbase=n,b"
_PASSED_ON = ("CI", "AWS_EC2_METADATA_DISABLED", "POWERSHELL_TELEMETRY_OPTOUT", "POWERSHELL_UPDATECHECK")


def _text(value):
    return windows_path(value) if isinstance(value, Path) else str(value)


class Wine:
    """In arguments and variables, a Path becomes its Windows spelling; text is passed as it is."""

    path = staticmethod(windows_path)

    def __init__(self, folder):
        self.prefix = folder / "prefix"
        self.drive_c = self.prefix / "drive_c"
        self.python_exe = wine_setup.ensure_python()
        self.env = {  # No TMPDIR: with it, Debian's Wine aborts.
            **wine_setup.ENV,
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            "HOME": str(folder),
            "WINEPREFIX": str(self.prefix),
            "WINEDLLOVERRIDES": _OVERRIDES,
            "MATCHFORGE_CACHE": "W:\\cache",
        }

    def run(self, program, *args, expect=0, env=None, cwd=None, timeout=300):
        """Run a Windows program and check its exit code. `WINEPATH` in `env` goes in front of PATH."""
        argv = [wine_setup.locked_wine().loader, _text(program), *map(_text, args)]
        variables = self.env | {name: _text(value) for name, value in (env or {}).items()}
        # Files, not pipes, which Wine's own services would keep open.
        with TemporaryFile() as stdout, TemporaryFile() as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            code = subprocess.call(argv, env=variables, cwd=cwd or self.drive_c, timeout=timeout, **streams)
            result = subprocess.CompletedProcess(argv, code, _read(stdout), _read(stderr))
        assert expect is None or code == expect, f"exit code {code}\n{result.stdout}{result.stderr}"
        return result

    def python(self, *args, **options):
        return self.run(self.python_exe, *args, **options)

    def matchforge(self, *args, **options):
        """The real command line. With --json, `.data` is the document."""
        result = self.python("-m", "matchforge", *args, **options)
        assert "Traceback (most recent call last)" not in result.stderr, result.stderr
        result.data = json.loads(result.stdout) if "--json" in args and result.stdout else None
        return result

    def __enter__(self):
        template = wine_setup.ensure_template()
        shutil.copytree(template, self.prefix, symlinks=True, ignore=shutil.ignore_patterns("windows"))
        wine_setup.link_tree(template / "drive_c/windows", self.drive_c / "windows")
        CACHE.mkdir(parents=True, exist_ok=True)
        (self.prefix / "dosdevices/w:").symlink_to(CACHE.parent)
        if not (CACHE / "files").is_symlink():
            (CACHE / "files").symlink_to(SHARED_CACHE / "files")
        # It stays up between commands, and ends by itself should the tests be killed.
        self._server("--persistent=300")
        self.run("wineboot")
        return self

    def __exit__(self, *_):
        self._server("--kill")
        self._server("--wait")
        wine_setup.forget_server(self.prefix)
        remove(self.prefix)

    def _server(self, option):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run([wine_setup.locked_wine().server, option], env=self.env, timeout=60, **quiet)


def _read(stream):
    stream.seek(0)
    return stream.read().decode(errors="replace").replace("\r\n", "\n")


def start(folder):
    """A fresh machine, as a context manager: for a test that changes the registry or drive C:."""
    require(is_supported(), "Wine needs x86-64 Linux")
    return Wine(folder)


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    with start(tmp_path_factory.mktemp("wine")) as machine:
        yield machine
