"""`pull --install` and `pull --runtime`. Small real libraries stand in for the vendor's."""

import _ctypes
import shutil
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

import pytest
from support import ROOT, require
from support.artifacts import make_artifact, write_wheel
from support.cli import matchforge

from matchforge.client.pull import pick
from matchforge.errors import PrerequisiteError
from matchforge.files import hash_file
from matchforge.spec.lock import Input
from matchforge.spec.machine import Machine
from matchforge.spec.report import RuntimeLibrary
from matchforge.store.open import open_store
from matchforge.store.select import Query, ReleaseSpecifier

LIBRARIES = ["libfromwheel.so.1", "libfromarchive.so.1"]
MAPPED = "import demo; print(demo.MARK, open('/proc/self/maps').read())"


@pytest.fixture
def python(tmp_path, monkeypatch):
    """An empty environment, which has no pip of its own."""
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    venv.create(tmp_path / "my env", symlinks=True)
    return tmp_path / "my env" / "bin" / "python"


def output(python, code):
    return subprocess.run([python, "-c", code], capture_output=True, text=True, check=True).stdout


def offer(index, name, members, version="1.2"):
    """Put a wheel on a package index in a directory."""
    (folder := index / name).mkdir(parents=True)
    stem = f"{name.replace('-', '_')}-{version}"
    info = {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    wheel = write_wheel(folder / f"{stem}-py3-none-any.whl", members | info)
    (folder / "index.html").write_text(
        f'<!DOCTYPE html><a href="{wheel.name}#sha256={hash_file(wheel)}">{wheel.name}</a>'
    )


@pytest.fixture
def with_runtime(cli, project, empty_cache):
    """A store with a wheel that needs a package, a library from a vendor's wheel, and one from an archive."""
    require(sys.platform == "linux" and hasattr(_ctypes, "__file__"), "needs a shared library to copy")
    library = Path(_ctypes.__file__)
    offer(project / "index", "helper", {"helper.py": ""})
    offer(project / "index", "nvidia-part", {f"nvidia/part/lib/{LIBRARIES[0]}": library.read_bytes()})
    (project / "matchforge.yaml").write_text("mirrors: {pypi: index}")
    with tarfile.open(path := project / "vendor.tar.gz", "w:gz") as archive:
        archive.add(library, f"vendor-1/lib/{LIBRARIES[1]}")
    vendor = Input(name="vendor", url=path.as_uri(), sha256=hash_file(path))
    runtime = [
        RuntimeLibrary(library=LIBRARIES[0], supplier="wheel", requirement="nvidia-part>=1,<2"),
        RuntimeLibrary(library=LIBRARIES[1], supplier="archive", archive=vendor),
        RuntimeLibrary(library="libc.so.6", supplier="os"),
    ]
    loader = (ROOT / "src/matchforge/build/payload/runtime_loader.py").read_text()
    code = "import helper\n" + loader.replace("List[str] = []", f"List[str] = {LIBRARIES}")
    cli("publish", "--artifact", make_artifact(project, code=code, runtime=runtime, requires=["helper"]))


def assert_loads_its_libraries(python):
    mapped = output(python, MAPPED)
    assert f"site-packages/nvidia/part/lib/{LIBRARIES[0]}" in mapped
    assert f"site-packages/matchforge_runtime/{LIBRARIES[1]}" in mapped


def install(cli, python, target="demo", *flags, expect=0):
    return cli(
        "pull",
        "--target",
        target,
        "--cpu",
        "--install",
        "--interpreter",
        python,
        "--json",
        *flags,
        expect=expect,
    )


def test_install_brings_the_runtime_libraries(cli, with_runtime, python):
    assert install(cli, python).data["smoke"] == "passed"
    assert_loads_its_libraries(python)


def test_a_carried_folder_installs_with_no_index(cli, with_runtime, python, project):
    said = cli("pull", "--target", "demo", "--cpu", "--dest", "carried", "--runtime").out
    command = said.partition("in that directory: pip ")[2].splitlines()[0].split()
    pip = [sys.executable, "-m", "pip", "--python", python, *command]
    subprocess.run(pip, cwd=project / "carried", check=True, capture_output=True)
    [site] = python.parents[1].glob("lib/*/site-packages")
    shutil.copytree(project / "carried" / "matchforge_runtime", site / "matchforge_runtime")
    assert_loads_its_libraries(python)


def test_the_sdk_gets_the_libraries_alone(cli, with_runtime, project):
    cli("pull", "--target", "demo", "--cpu", "--dest", "carried", "--runtime", "--sdk")
    files = sorted(path.name for path in (project / "carried").rglob("*") if path.is_file())
    assert files == ["demo-1.0.0+cpu-0-linux-x86_64.zip", *sorted(LIBRARIES)]


def test_a_failed_smoke_test_is_reported_and_a_rollback_replaces_the_build(cli, project, python):
    make_artifact(project / "out")
    make_artifact(project / "out", build_number=1, mark="broken")
    cli("publish", "--artifact", "out")
    failure = install(cli, python, expect=1).data
    assert failure["smoke"] == "failed" and "it has a mark" in failure["reason"]
    assert install(cli, python, "demo==1.0.0", "--build-number", 0).data["smoke"] == "passed"
    assert output(python, MAPPED).startswith("first ")


def test_it_stops_at_a_package_with_the_same_files(cli, project, python):
    [site] = python.parents[1].glob("lib/*/site-packages")
    shutil.unpack_archive(*make_artifact(project, mark="the CPU one").glob("*.whl"), site, "zip")
    before = set(site.rglob("*"))
    cli("publish", "--artifact", make_artifact(project, version="2", package="demo-gpu", conflicts=["demo"]))
    assert "pip uninstall demo`" in install(cli, python, expect=3).err
    assert set(site.rglob("*")) == before


@pytest.mark.parametrize("present, enough", [(None, False), ("14.29.30139", False), ("14.44.35211", True)])
def test_the_visual_cpp_runtime_is_checked(cli, project, machine_file, present, enough):
    cli("publish", "--artifact", make_artifact(project, os="windows", audit={"msvc_runtime": "14.44"}))
    facts = machine_file(os="windows", glibc=None, msvc_runtime=present)
    assert (
        "vc_redist" not in cli("pull", "--target", "demo", "--machine", facts, "--dest", "here").err
    ) == enough
    if not enough:
        with pytest.raises(PrerequisiteError, match="vc_redist"):
            pick(open_store("store"), Machine.read(facts), Query(ReleaseSpecifier("demo"))).install(None)


@pytest.mark.toolchain
def test_build_publish_and_install_warp_ctc(project, python):
    matchforge("build", "--target", "warp-ctc", "--toolchain", "linux-cpu")
    matchforge("publish", "--artifact", "artifacts")
    flags = ("--cpu", "--install", "--interpreter", python, "--json")
    assert matchforge("pull", "--target", "warp-ctc", *flags).data["smoke"] == "passed"
    assert "my env" in output(
        python, "import importlib.util as u; print(u.find_spec('warpctc_pytorch').origin)"
    )
