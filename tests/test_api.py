"""`matchforge.api`, and the log that it and the commands write."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.artifacts import make_artifact
from support.cli import matchforge

from matchforge import api
from matchforge.spec.scaffold import new_target

pytestmark = pytest.mark.usefixtures("project")
MACHINE = api.Machine(os="linux", glibc="2.36", python="3.12")


@pytest.mark.toolchain
@pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")
def test_from_source_to_a_machine():
    new_target("tiny")
    built = api.build("tiny", toolchain="linux-cpu", out=Path("out"))
    assert (built.cached, built.smoke) == (False, "passed")
    assert api.build("tiny", toolchain="linux-cpu", out="out").cached
    assert api.audit(artifact=built.directory).report.problems == ()
    assert api.smoke(built.directory).state == "passed"
    [published] = api.publish(built.directory, store=Path("shared"))
    assert published["new"] and published["smoke"] == "passed"
    pulled = api.pull("tiny", store="shared", dest="wheels", machine=MACHINE)
    assert pulled.path.read_bytes() == (built.directory / pulled.file.name).read_bytes()


def test_a_refusal_of_check_is_a_result_and_one_of_pull_an_error(project):
    result = api.check(cuda="12.2", msvc="17.11")
    assert result.verdict == "refuse" and result.conflicts[0].keys == ("cuda", "msvc")
    api.publish([make_artifact(project / "out", os="windows")])
    with pytest.raises(api.NothingFitsError) as raised:
        api.pull("demo", dest="wheels", machine=MACHINE)
    assert "windows" in raised.value.rejected[0].reason.lower()
    assert isinstance(raised.value, api.MatchforgeError) and raised.value.exit_code == 3


def test_a_program_gets_log_records_and_no_output(project):
    script = """
import logging, sys
from matchforge import api
api.publish(sys.argv[1])
logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(name)s %(message)s")
api.publish(sys.argv[1])
"""
    argv = [sys.executable, "-c", script, make_artifact(project / "out")]
    result = subprocess.run(argv, capture_output=True, text=True, check=True)
    [line] = result.stdout.splitlines()
    assert line.startswith("matchforge.") and "Publishing demo" in line and result.stderr == ""


def test_pull_loads_nothing_that_only_builds_need(project):
    api.publish(make_artifact(project / "out"))
    script = (
        "import sys; from matchforge import api; api.pull('demo', dest='got', cpu=True); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "matchforge.client.pull" in loaded
    assert {"boto3", "docker", "rattler", "twine", "matchforge.build.plan"}.isdisjoint(loaded)


def test_verbose_shows_each_program_that_is_started():
    assert "$ " not in matchforge("doctor").stderr
    assert f"$ {sys.executable}" in matchforge("doctor", "--verbose", "--interpreter", sys.executable).stderr
