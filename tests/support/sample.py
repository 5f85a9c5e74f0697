"""A team's own `pipelines/` directory, for tests."""

import io
import tarfile
from pathlib import Path
from textwrap import dedent

from matchforge.build.plan import make_plan
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def tar_of(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


def plan_of(target, toolchain="linux-cpu", **choices):
    return make_plan(Resolver().choose(Request(target, toolchain, **choices)))


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")
