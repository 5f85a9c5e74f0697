import hashlib
import json
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, require
from support.cli import COMMAND, matchforge
from support.sample import plan_of, write

from matchforge.errors import OperationError, UsageError
from matchforge.inputs import cache
from matchforge.inputs.bundle import read_bundle, take_from_bundle, write_bundle
from matchforge.spec.lock import Input

SAMPLE = (ROOT / "tests/formats/bundle-1.json").read_text()
HELLO = Input(**json.loads(SAMPLE)["inputs"][0])
ONE = {"target": "one", "toolchain": "plain"}


def sample(index=SAMPLE, content="hello"):
    with zipfile.ZipFile("sample.zip", "w") as archive:
        archive.writestr("bundle.json", index)
        archive.writestr(f"{HELLO.sha256}/hello.txt", content)
    return Path("sample.zip")


@pytest.fixture
def cut_off(run, team, tmp_path, monkeypatch):
    """A bundle of a source, a tool and a file that only the source names; then no server, and no cache."""
    late = team.serve("late.txt", b"late")
    listing = f"late;{late['url']};{hashlib.sha1(b'late').hexdigest()}\n"
    team.target("two")
    team.target(
        "one",
        code="import glob; assert glob.glob('../deps/*/late.txt')",
        files={"top/cmake/deps.txt": listing},
        source={"dependency_list": {"file": "cmake/deps.txt", "into": "deps"}},
        tools={"tool": {"files": [team.serve("tool", b"x") | {"unpack": False}]}},
    )
    team.lock()
    fetched = run("fetch", **ONE, bundle="inputs.zip").data["inputs"]
    assert sorted(entry["name"] for entry in fetched) == ["late.txt", "one.tgz", "tool"]
    shutil.copy(team.folder / "one.tgz", "own.tgz")
    run("fetch", **ONE, source="own.tgz", bundle="for-own.zip")
    shutil.rmtree(team.folder)
    monkeypatch.setenv("MATCHFORGE_CACHE", str(tmp_path / "other cache"))


@pytest.mark.skipif(sys.platform == "win32", reason="a loopback URL, with its colon, is no directory name")
class TestCutOff:
    def test_a_bundle_is_enough(self, run, cut_off):
        said = run("build", **ONE, offline=True, expect=4).said
        assert all(name in said for name in ("late.txt", "one.tgz", "tool"))
        assert run("build", **ONE, offline=True, bundle="inputs.zip").data["builds"][0]["smoke"] == "passed"

    def test_it_holds_what_a_local_source_names(self, run, cut_off):
        assert {entry.filename for entry in read_bundle(Path("for-own.zip")).inputs} == {"late.txt", "tool"}
        run("build", **ONE, source="own.tgz", offline=True, bundle="for-own.zip")

    def test_unpacked_it_is_a_mirror(self, run, cut_off):
        shutil.unpack_archive("inputs.zip", "mirror")
        write("matchforge.yaml", "mirrors: {files: mirror}")
        run("build", **ONE)

    def test_what_a_later_cell_lacks_is_named_before_the_first_starts(self, run, cut_off):
        write("pipelines/ours.yaml", "builds: [{target: [one, two], toolchain: plain}]")
        said = run("build", pipeline="ours", offline=True, bundle="inputs.zip", expect=4).said
        assert "two.tgz" in said and "was made for one-1.0" in said
        assert not Path("artifacts").exists()


def test_another_systems_toolchain_is_fetched_without_visual_studio(run, team):
    installer = team.serve("vs.exe", b"vs") | {"pin": "bootstrapper", "unpack": False}
    components = {
        "msvc": {"visual_studio": {"sdk": "10.0.22621.0", "add": ["x"]}, "files": [installer]},
        "extra": {"optional": True, "files": [team.serve("extra.zip", b"extra")]},
    }
    team.toolchain("far", os="windows", msvc="14.44", components=components)
    team.target("one")
    team.lock()
    assert [entry["name"] for entry in run("fetch", toolchain="far").data["inputs"]] == ["extra.zip"]
    assert [entry["name"] for entry in run("fetch", target="one", toolchain="far").data["inputs"]] == [
        "one.tgz"
    ]
    run("fetch", toolchain="far", python="2.7", expect=3)
    run("fetch", expect=2)


def test_the_default_source_is_the_one_that_was_bundled(run, project, empty_cache):
    source = "upstream"
    main = plan_of("onnxruntime", source=source).sources[0].identity()
    write_bundle(Path("inputs.zip"), {main: write("content", "x")}, [])

    def chosen(**flags):
        planned = run("build", target="onnxruntime", toolchain="linux-cpu", dry_run=True, **flags)
        return planned.data["plans"][0]["source"]

    assert chosen() != source
    assert chosen(bundle="inputs.zip") == source
    shutil.unpack_archive("inputs.zip", empty_cache / "files")
    assert chosen(offline=True) == source


def test_format_1_still_opens_and_a_newer_one_is_refused(project, empty_cache):
    take_from_bundle(sample(), [HELLO])
    assert cache.cached(HELLO).read_text() == "hello"
    with pytest.raises(UsageError, match="Upgrade matchforge"):
        read_bundle(sample(SAMPLE.replace('"format": 1', '"format": 2')))


def test_a_swapped_file_does_not_enter_the_cache(project, empty_cache):
    with pytest.raises(OperationError, match=f"expected {HELLO.sha256}"):
        take_from_bundle(sample(content="HELLO"), [HELLO])
    assert not cache.cached(HELLO)


def test_any_damage_gives_a_message_or_the_right_file(project, empty_cache):
    whole, chance, refused = sample().read_bytes(), random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(whole[: chance.choice([len(whole)] * 9 + [chance.randrange(1, len(whole))])])
        damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        Path("damaged.zip").write_bytes(damaged)
        try:
            take_from_bundle(Path("damaged.zip"), [HELLO])
        except (UsageError, OperationError):
            refused += 1
            assert not cache.entry_path(HELLO).exists()
        else:
            assert cache.entry_path(HELLO).read_text() == "hello"
            cache.entry_path(HELLO).unlink()
    assert refused > 200


@pytest.mark.system
def test_warp_ctc_builds_from_an_empty_cache_with_no_route(project, tmp_path):
    isolated = ["unshare", "--net", "--map-root-user"]
    require(shutil.which("unshare") and not subprocess.call([*isolated, "true"]), "needs network namespaces")
    routes = subprocess.check_output([*isolated, "cat", "/proc/net/route"], text=True)
    assert len(routes.splitlines()) <= 1  # only its heading

    flags = ["--target", "warp-ctc", "--toolchain", "linux-cpu", "--bundle", "inputs.zip"]
    matchforge("fetch", *flags)
    argv = [*isolated, "env", f"MATCHFORGE_CACHE={tmp_path}/empty", *COMMAND, "build", *flags, "--offline"]
    [build] = json.loads(subprocess.check_output([*argv, "--json"]))["builds"]
    assert build["smoke"] == "passed" and not build["cached"]
    shutil.rmtree(tmp_path / "empty")
