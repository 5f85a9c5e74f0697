"""Fixtures for the tests of stores and of `pull`."""

import json
import signal
from dataclasses import dataclass

import pytest

from matchforge.cli import _Program
from matchforge.process import STOP_SIGNALS
from matchforge.spec.machine import Gpu, Machine
from matchforge.store.open import open_store
from matchforge.tasks import namespace


@dataclass
class Result:
    out: str
    err: str

    @property
    def data(self):
        return json.loads(self.out)


@pytest.fixture
def cli(project, capsys):
    """The command line, in this process: starting Python would take most of these tests' time."""

    def run(*args, expect=0):
        code, handlers = 0, {number: signal.getsignal(number) for number in STOP_SIGNALS}
        try:
            _Program(namespace=namespace).run(["matchforge", *map(str, args)])
        except SystemExit as end:
            code = end.code
        for number, handler in handlers.items():
            signal.signal(number, handler)
        result = Result(*capsys.readouterr())
        assert code == expect, result
        return result

    return run


class Place:
    """A store of either kind, and a way to see which of its keys get written."""

    def __init__(self, address, contents):
        self.address, self.contents, self.store = address, contents, open_store(address)


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    if request.param == "s3":
        found = request.getfixturevalue("bucket")
        return Place(found.address, found.contents)
    root = tmp_path / "shared 商店"

    def contents():
        files = (path for path in root.rglob("[!.]*") if path.is_file())
        return {p.relative_to(root).as_posix(): (p.stat().st_ino, p.stat().st_mtime_ns) for p in files}

    return Place(str(root), contents)


@pytest.fixture
def machine_file(tmp_path):
    def write(arch=None, **facts):
        gpu = {"driver": "580.65.06", "gpus": [Gpu(name="Test GPU", arch=arch)]} if arch else {}
        usual = {"os": "linux", "glibc": "2.36", "python": "3.12"}
        Machine(**usual | gpu | facts).write(path := tmp_path / "machine.json")
        return path

    return write
