"""Which smoke records count, and what else must be whole, before anything is published."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.artifacts import add_record, make_artifact
from support.servers import serve

from matchforge.spec.manifest import read_manifest
from matchforge.store.gate import verify_artifacts

RUNS = st.tuples(
    st.sampled_from(["passed", "failed", "pending"]),
    st.booleans(),  # with the SDK archive
    st.integers(-1000, 1000),  # the error of that machine's clock, in hours
)


def judged(artifact):
    return verify_artifacts([artifact], untested=True)[0]


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(runs=st.lists(RUNS, max_size=5))
def test_only_the_order_of_the_runs_counts_and_no_clock(tmp_path, runs):
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    artifact = make_artifact(tmp_path / "out", smoke=None)
    files = read_manifest(artifact).files
    broken, passed = set(), set()
    for number, (state, with_sdk, hours) in enumerate(runs):
        tested = {file.name: file.sha256 for file in files[: 1 + with_sdk]}
        add_record(
            artifact, state, files=tested, time=datetime.now(UTC) + timedelta(hours=hours, seconds=number)
        )
        if state == "failed":
            broken |= set(tested)
        elif state == "passed":
            broken, passed = (broken if broken - set(tested) else set()), passed | set(tested)
    assert judged(artifact).tested == bool(passed and not broken)
    assert judged(artifact).note.endswith("(the wheel only)") == (len(passed) == 1 and not broken)


def test_a_pass_on_another_copy_clears_nothing(tmp_path):
    artifact = make_artifact(tmp_path / "a", smoke=None)
    shutil.copytree(artifact, other := tmp_path / "b")
    add_record(artifact, "failed")
    add_record(other)
    shutil.copytree(other / "records", artifact / "records", dirs_exist_ok=True)
    assert not judged(artifact).tested
    add_record(artifact)
    assert judged(artifact).tested


def test_a_pass_that_proves_less_clears_nothing(tmp_path):
    on_windows = make_artifact(tmp_path, smoke="failed", os="windows")
    add_record(on_windows, wine="10.0")
    assert not judged(on_windows).tested
    with_cuda = make_artifact(tmp_path, cuda="13.0")
    add_record(with_cuda, "failed")
    add_record(with_cuda, gpu=None)
    assert not judged(with_cuda).tested


def test_gpu_code_needs_a_gpu_whatever_the_toolchain_says(tmp_path):
    artifact = make_artifact(tmp_path, sass=["8.6"])
    assert judged(artifact).note == "these bytes have not passed a smoke test on a GPU"


@pytest.mark.parametrize("name", ["sbom.cdx.json", "provenance.intoto.json", "smoke/smoke.py", "SHA256SUMS"])
@pytest.mark.parametrize("to", [("--store", "store"), ("--index", "http://127.0.0.1:9/")])
def test_a_changed_companion_file_stops_every_publication(cli, project, name, to):
    make_artifact(project / "out", target="another")
    (make_artifact(project / "out") / name).write_text("{}")
    assert "is not the file that was built" in cli("publish", "--artifact", "out", *to, expect=1).err
    assert not Path("store").exists()


def test_an_artifact_of_the_first_release_has_no_checksums_and_still_publishes(cli, project):
    artifact = make_artifact(project / "out")
    (artifact / "SHA256SUMS").unlink()
    whole = (sbom := artifact / "sbom.cdx.json").read_bytes()
    sbom.write_bytes(whole[:100])
    assert "is damaged" in cli("publish", "--artifact", artifact, expect=1).err
    sbom.write_bytes(whole)
    cli("publish", "--artifact", artifact)


@pytest.mark.parametrize("store", [("--store", "./store"), ()])
def test_a_yanked_release_goes_to_no_index(cli, project, monkeypatch, store):
    uploads = []

    class Index(BaseHTTPRequestHandler):
        def do_POST(self):
            uploads.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

        def do_GET(self):
            self.send_error(404)

    for version in ("1.0", "2.0"):
        make_artifact(project / "out", version=version)
    cli("publish", "--artifact", "out")
    cli("yank", "--target", "demo==1.0")
    for name in ("TWINE_USERNAME", "TWINE_PASSWORD"):
        monkeypatch.setenv(name, "x")
    with serve(Index) as url:
        assert "does not go to the index" in cli("publish", "--artifact", "out", *store, "--index", url).err
    assert [b"demo-2.0" in upload for upload in uploads] == [True]


LATER_ROWS = {
    "a requirement": {"requires": ["signatures"]},
    "an unknown value": {"os": "macos"},
    "another shape": {"gpu": ["9.0"]},
}


@pytest.mark.parametrize("change", LATER_ROWS.values(), ids=LATER_ROWS)
def test_a_row_from_a_later_release_is_passed_over_and_kept(cli, project, machine_file, change):
    for version in ("1.0", "2.0"):
        cli("publish", "--artifact", make_artifact(project / "out", version=version))
    catalogue = json.loads(Path("store/catalogue.json").read_bytes()) | {"mirrors": ["x"]}
    catalogue["releases"][0]["score"] = 0.5
    catalogue["releases"][1] |= change
    Path("store/catalogue.json").write_text(json.dumps(catalogue))

    pulled = cli("pull", "--target", "demo", "--machine", machine_file(), "--dest", "got", "--json").data
    assert pulled["release"].startswith("demo-1.0+")
    assert "needs a newer matchforge" in pulled["rejected"][0]["reason"]
    assert "1.0+cpu" in cli("list", "--store", "store").out
    cli("publish", "--artifact", make_artifact(project / "other", version="2.0", mark="other"), expect=1)
    cli("publish", "--artifact", make_artifact(project / "out", version="3.0"))
    after = json.loads(Path("store/catalogue.json").read_bytes())
    assert after["mirrors"] == ["x"] and all(row in after["releases"] for row in catalogue["releases"])
