"""What a release stored must open in every later one. Add samples here; never change one."""

import json
import shutil
from pathlib import Path

import pytest
from support.sample import plan_of

from matchforge.build.relock import relock
from matchforge.errors import BadInput
from matchforge.inputs.bundle import Bundle
from matchforge.smoke.record import SmokeRecord
from matchforge.spec.load import load_toolchain
from matchforge.spec.lock import Lock
from matchforge.spec.machine import Machine
from matchforge.spec.manifest import Manifest
from matchforge.store.catalogue import Catalogue
from matchforge.toolchain.locked import locked_components

HERE = Path(__file__).parent
MODELS = {
    "bundle": Bundle,
    "catalogue": Catalogue,
    "lock": Lock,
    "machine": Machine,
    "manifest": Manifest,
    "smoke-record": SmokeRecord,
}
each_sample = pytest.mark.parametrize(
    ("model", "name"),
    [(model, f"{kind}-{n}.json") for kind, model in MODELS.items() for n in range(1, model.FORMAT + 1)],
)


def values(data, *keys):
    if not isinstance(data, dict | list):
        return {keys: data}
    children = data.items() if isinstance(data, dict) else enumerate(data)
    return {path: value for key, child in children for path, value in values(child, *keys, key).items()}


@each_sample
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_opens_whole(model, name, encoding):
    text = (HERE / name).read_text(encoding="utf-8")
    opened = model.parse(text.replace("\n", "\r\n").encode(encoding), name)
    assert values(json.loads(text)).items() <= values(opened.model_dump(mode="json")).items()


@each_sample
def test_a_newer_format_is_refused(model, name):
    newer = json.loads((HERE / name).read_bytes()) | {"format": model.FORMAT + 1, "new field": 1}
    with pytest.raises(BadInput, match="Upgrade matchforge"):
        model.parse(json.dumps(newer), name)


def test_an_old_lock_is_not_stale_for_its_spec(project):
    (folder := Path("pipelines/toolchains")).mkdir(parents=True)
    shutil.copy(HERE / "lock-1.yaml", folder / "old.yaml")
    shutil.copy(HERE / "lock-1.json", folder / "old.lock.json")
    pins = {entry.pin for found in locked_components(load_toolchain("old"), "3.12") for entry in found.inputs}
    assert pins == {"sha256", "sha1", "commit", "supplied", "bootstrapper"}


def test_a_machine_file_that_a_person_wrote():
    machine = Machine.parse('{"format": 1.0, "os": "Windows", "python": 3.10}', "machine.json")
    assert (machine.os, machine.python) == ("windows", "3.10")


@pytest.fixture
def released_team(project):
    """Specs that extend the shipped ones, with the locks that the first release wrote for them."""
    shutil.copytree(HERE / "team-1", "pipelines")


@pytest.mark.parametrize(
    ("target", "toolchain", "locked_file"),
    [
        ("warp-ctc", "newer-cuda", "cuda_cccl-windows-x86_64-13.1.0-archive.zip"),
        ("warp-ctc", "fewer-packages", "cuda_cudart-windows-x86_64-13.0.2-archive.zip"),
        ("warp-ctc", "own-installer", "vs_BuildTools.exe"),
        ("warp-ctc", "with-mfc", "vs_BuildTools.exe"),
        ("ort-more==1.32.0", "windows-cuda13", "more.zip"),
        ("ort-more==1.14.1", "windows-cuda11.6", "v1.14.1.tar.gz"),
        ("ort-mirror==1.32.0", "windows-cuda13", "v1.32.0.tar.gz"),
    ],
)
def test_a_teams_lock_from_the_first_release_still_plans(released_team, target, toolchain, locked_file):
    assert locked_file in {entry.filename for entry in plan_of(target, toolchain, msvc="locked").inputs}


def test_locking_again_changes_nothing_of_such_a_lock(released_team):
    for target, toolchain in (("ort-more", ""), ("ort-mirror", ""), ("", "fewer-packages"), ("", "with-mfc")):
        assert not any(relock(target, toolchain, refresh=False).values())


@pytest.mark.parametrize(
    ("model", "name"), [(Manifest, "manifest-1.json"), (SmokeRecord, "smoke-record-1.json")]
)
def test_no_key_is_written_that_the_first_release_would_refuse(model, name):
    written = model.read(HERE / name).dumps()
    assert not {"nuget", "also", "wine"} & {key for path in values(json.loads(written)) for key in path}
