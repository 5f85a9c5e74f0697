"""Sources that outlive their host."""

import shutil
from pathlib import Path

import pytest
from support.sample import edit, plan_of, tar_of, write

from matchforge.files import remove, walk_files
from matchforge.spec.manifest import read_manifest

SPEC = "pipelines/targets/one/target.yaml"
BUILD = {"target": "one", "toolchain": "plain"}


@pytest.fixture
def published(run, team, empty_cache):
    """A release with its sources. Then their host is gone, and this is another machine."""
    team.toolchain("plain", components={"vendor": {"files": [team.serve("vendor.tgz", tar_of({"a/b": ""}))]}})
    team.target("one")
    team.lock()
    run("build", **BUILD)
    remove(empty_cache / "files")  # The publisher need not be the builder.
    run("publish", artifact=["artifacts"], sources=True)
    shutil.move(team.folder / "one.tgz", team.folder / "moved.tgz")
    for path in (empty_cache, Path("artifacts")):
        remove(path)
    return team


def test_the_store_keeps_the_source_and_never_the_toolchain(run, published):
    assert sorted(path.name for path in Path("store/sources").glob("*/*")) == ["one.tgz", "one.tgz.sha256"]
    [build] = run("build", **BUILD, store="store", build_number="1").data["builds"]
    assert (build["smoke"], build["downloaded"]) == ("passed", False)


def test_a_source_that_is_gone_names_the_ways_out(run, published):
    error = run("build", **BUILD, expect=1).data["error"]
    assert "The source one.tgz is gone" in error["cause"] and "404" in error["cause"]
    assert all(way in error["fix"] for way in ("`also`", "`mirrors`", "publish --sources", "--source PATH"))


def test_a_damaged_copy_in_the_store_is_not_used(run, published):
    next(Path("store/sources").glob("*/one.tgz")).write_bytes(tar_of({"top/module.py": "VALUE = 1"}))
    assert "is damaged" in run("build", **BUILD, store="store", build_number="1", expect=1).said


def test_a_further_location_needs_no_new_lock_and_only_the_right_hash_counts(run, published):
    wrong = published.serve("wrong.tgz", b"other bytes")["url"]
    before = plan_of("one", "plain").label.key
    edit(
        SPEC,
        '"name": "one.tgz",',
        f'"name": "one.tgz", "also": ["{wrong}", "{published.address}/moved.tgz"],',
    )
    [build] = run("build", **BUILD).data["builds"]
    assert (build["smoke"], build["key"]) == ("passed", before)


def test_the_login_in_an_inputs_url_is_not_published(run, team, empty_cache):
    vendor = team.serve("vendor.tgz", tar_of({"a/b": ""}))
    vendor["url"] = vendor["url"].replace("://", "://ci:hunter2@")
    team.toolchain("plain", components={"vendor": {"files": [vendor]}})
    team.target("one")
    edit(SPEC, "http://", "http://ci:hunter2@")
    team.lock()
    run("build", **BUILD)
    run("publish", artifact=["artifacts"], sources=True)
    [directory] = Path("artifacts").glob("one-*")
    urls = {entry.url for entry in read_manifest(directory).inputs}
    assert urls == {f"{team.address}/one.tgz", f"{team.address}/vendor.tgz"}
    assert list(Path("store/sources").glob("*/one.tgz"))
    assert not [name for name, path in walk_files(directory) if b"hunter2" in path.read_bytes()]


def test_sources_go_only_to_a_store(run, published):
    said = run("publish", artifact=["artifacts"], index="https://index.invalid", sources=True, expect=2).said
    assert "Add --store" in said


def test_a_teams_change_to_a_source_that_is_not_taken_is_pointed_out(project, caplog):
    write(
        "pipelines/targets/own/target.yaml", "extends: warp-ctc\nsources: {upstream: {patches: [{file: x}]}}"
    )
    plan_of("warp-ctc")
    assert "WARNING" not in caplog.text
    plan_of("own")
    assert "pass --source upstream" in caplog.text
