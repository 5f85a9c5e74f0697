"""Requirements are solved as pip solves them: the same index is given to both."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.artifacts import write_wheel
from support.sample import write

from matchforge.errors import IncompatibleError, OperationError, UsageError
from matchforge.inputs.fetch import fetch_wheels

pytestmark = pytest.mark.usefixtures("project", "empty_cache")
PYTHON = f"{sys.version_info[0]}.{sys.version_info[1]}"
INDEX = {
    "a-1": [],
    "a-2": [],
    "a-3rc1": [],
    "b-1": ["Requires-Dist: a<2"],
    "c-1": ["Provides-Extra: x", "Requires-Dist: d; extra == 'x'"],
    "c-2": ["Provides-Extra: x", "Requires-Dist: d>5; extra == 'x'"],
    "d-1": [],
    "e-1": ["Requires-Dist: c[x]"],
    "f-1": ["Requires-Dist: a>=2"],
    "g-1": [],
    "g-2": ["Requires-Dist: absent"],
    "g-3": ["Requires-Python: >=4"],
    "h-1": [],
    "h-2": [],  # yanked
    "i-1": ["Requires-Dist: j"],
    "j-1": ["Requires-Dist: i"],
}


@pytest.fixture(autouse=True)
def index(project):
    for stem, lines in INDEX.items():
        name, version = stem.split("-")
        page = Path("index", name, "index.html")
        yanked = 'data-yanked="broken"' if stem == "h-2" else ""
        link = f'<a href="{stem}-py3-none-any.whl" {yanked}>x</a>'
        write(page, (page.read_text() if page.exists() else "<!DOCTYPE html>") + link)
        metadata = "\n".join(["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *lines, ""])
        members = {"METADATA": metadata, "WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n"}
        write_wheel(
            page.with_name(f"{stem}-py3-none-any.whl"),
            {f"{stem}.dist-info/{k}": v for k, v in members.items()},
        )
    write("matchforge.yaml", "mirrors: {pypi: index}")


def pips_choice(requirements):
    flags = ["--isolated", "install", "--dry-run", "--ignore-installed", "--quiet", "--report", "-"]
    argv = [
        sys.executable,
        "-m",
        "pip",
        *flags,
        "--index-url",
        Path("index").resolve().as_uri(),
        *requirements,
    ]
    done = subprocess.run(
        [*argv, "--disable-pip-version-check"], capture_output=True, env={"PIP_CONFIG_FILE": "/dev/null"}
    )
    if done.returncode:
        return None
    return sorted("{name}-{version}".format(**it["metadata"]) for it in json.loads(done.stdout)["install"])


@pytest.mark.parametrize(
    "requirements", ["c e", "a b", "b f", "c[x]", "c[x] c>1", "g<3", "h", "h==2", "a>2", "i", "absent"]
)
def test_the_same_wheels_as_pip(requirements):
    try:
        ours = [f"{it.name}-{it.version}" for it in fetch_wheels(requirements.split(), "linux", PYTHON)]
    except IncompatibleError:
        ours = None
    assert ours == pips_choice(requirements.split())


def test_a_wheels_own_requires_python_counts():
    assert [entry.version for entry in fetch_wheels(["g"], "linux", PYTHON)] == ["1"]


def test_a_conflict_names_both_sides():
    with pytest.raises(IncompatibleError, match=r"a<2 \(which b 1 needs\) and a>=2 \(which f 1 needs\)"):
        fetch_wheels(["b", "f"], "linux", PYTHON)


def test_a_file_that_is_no_wheel_gets_an_error():
    write("index/d/d-1-py3-none-any.whl", "<html>Log in first</html>")
    with pytest.raises(OperationError, match="d-1-py3-none-any.whl is not a wheel"):
        fetch_wheels(["d"], "linux", PYTHON)


def test_a_url_is_not_quietly_replaced_by_the_index():
    with pytest.raises(UsageError, match="by its URL"):
        fetch_wheels(["a @ file:///elsewhere/a-9-py3-none-any.whl"], "linux", PYTHON)
