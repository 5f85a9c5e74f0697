import hashlib
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pip
import psutil
import pytest
from support.sample import tar_of, write
from support.servers import serve_folder

from matchforge.build.lock import update_locks
from matchforge.paths import HOST_OS
from matchforge.tasks import namespace

# The audit wants a binary in every wheel. These are small, and need only the system's libraries.
if HOST_OS == "windows":
    BINARY = Path(pip.__file__).parent / "_vendor/distlib/t64.exe"
else:
    BINARY = next(Path(psutil.__file__).parent.glob("*.so"))


@pytest.fixture
def run(capsys):
    """A command in this process, as with --json. The result has `data` and `said`."""

    def command(name, expect=0, **flags):
        capsys.readouterr()
        try:
            namespace[name].body(None, json=True, **flags)
            code = 0
        except SystemExit as stop:
            code = stop.code
        out, said = capsys.readouterr()
        assert code == expect, said + out
        return SimpleNamespace(data=json.loads(out), said=said)

    return command


class Team:
    """A pipelines directory whose targets come from a loopback server, and build with no compiler."""

    def __init__(self, folder, address):
        self.folder, self.address = folder, address

    def serve(self, name, content):
        """The fields of an input that downloads this file."""
        (self.folder / name).write_bytes(content)
        return {"name": name, "url": f"{self.address}/{name}", "sha256": hashlib.sha256(content).hexdigest()}

    def toolchain(self, name, os=HOST_OS, **fields):
        compiler = "msvc" if os == "windows" else "gcc"
        spec = {"os": os, "compiler": compiler, "pythons": ["3.12", "3.11"], **fields}
        write(f"pipelines/toolchains/{name}.yaml", json.dumps(spec))

    def target(self, name, code="pass", files=None, source=None, **fields):
        """`code` is its one step, run in the source directory."""
        archive = tar_of({"top/module.py": "VALUE = 1\n", **(files or {})})
        packed = ("src/*.py", f"recipe/{BINARY.name}")
        spec = {
            "version": "1.0",
            "sources": {"main": {"versions": {"1.0": self.serve(f"{name}.tgz", archive)}, **(source or {})}},
            "steps": {"make": {"cwd": "src", "run": [sys.executable, "-c", code]}},
            "wheel": {
                "name": name,
                "any_python": True,
                "files": [{"path": p, "to": f"{name}/"} for p in packed],
            },
            "smoke": {"requires": []},
            **fields,
        }
        write(f"pipelines/targets/{name}/target.yaml", json.dumps(spec, indent=1))
        shutil.copy(BINARY, f"pipelines/targets/{name}")
        script = (
            f"import matchforge_smoke, {name}.module as m\nmatchforge_smoke.check('value', m.VALUE == 1)\n"
        )
        write(f"pipelines/targets/{name}/smoke.py", script)

    def lock(self):
        for path in Path("pipelines/toolchains").glob("*.yaml"):
            update_locks("", path.stem, refresh=False)
        for path in Path("pipelines/targets").iterdir():
            update_locks(path.name, "", refresh=False)


@pytest.fixture
def team(project, empty_cache, tmp_path):
    (served := tmp_path / "served").mkdir()
    with serve_folder(served) as address:
        team = Team(served, address)
        team.toolchain("plain")
        yield team
