import os
import sys
from pathlib import Path

import pytest

from matchforge.diagnose import inventory
from matchforge.diagnose.doctor import examine_host
from matchforge.diagnose.host import Host
from matchforge.machine.driver import Driver
from matchforge.machine.interpreter import Interpreter


class Layout:
    """A machine made of directories, which doctor examines in place of this one."""

    def __init__(self, root, system):
        self.root, self.os = root, system
        self.site, self.system32 = root / "python/site-packages", root / "Windows/System32"
        self.environ = {"SYSTEMROOT": str(root / "Windows"), "PROGRAMFILES": str(root / "Program Files")}
        self.python, self.driver, self.toolsets = "3.12", Driver(), []

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    def toolkit(self, version):
        home = f"Program Files/NVIDIA GPU Computing Toolkit/CUDA/v{version}"
        self.write(f"{home}/version.json", f'{{"cuda": {{"name": "CUDA SDK", "version": "{version}.1"}}}}')
        return self.write(f"{home}/bin/nvcc.exe").parents[1]

    def set_path(self, *folders, variable="PATH"):
        self.environ[variable] = os.pathsep.join(map(str, folders))

    def examine(self, package=""):
        home = self.root / "python"
        python = Interpreter(Path(sys.executable), self.python, "x86_64", home, (self.site,))
        return examine_host(Host(self.os, self.environ, python), self.driver, str(package))

    def faults(self, kind):
        return [fault for fault in self.examine().faults if fault.kind == kind]

    def package_faults(self, package):
        return self.examine(package).package.faults


@pytest.fixture
def windows(tmp_path, monkeypatch):
    layout = Layout(tmp_path, "windows")
    monkeypatch.setattr(inventory, "msvc_toolsets", lambda: tuple(layout.toolsets))
    return layout


@pytest.fixture
def linux(tmp_path):
    return Layout(tmp_path, "linux")
