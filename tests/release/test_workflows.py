import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml
from support import ROOT
from support.cli import matchforge
from support.s3 import bucket, minio  # noqa: F401  (fixtures)
from support.sample import write
from support.tools import SHARED_CACHE, conda_env

from matchforge.tasks import namespace

WORKFLOWS = {path.stem: yaml.safe_load(path.read_text()) for path in (ROOT / ".github/workflows").iterdir()}
SCRIPTS = sysconfig.get_path("scripts")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux tools")


def lint(*argv):
    result = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@on_linux
def test_actionlint():
    files = (ROOT / ".github/workflows").iterdir()
    lint(conda_env("actionlint") / "bin/actionlint", "-config-file", ".github/actionlint.yaml", *files)


def test_zizmor():
    lint(shutil.which("zizmor", path=SCRIPTS), "--offline", "--strict-collection", ".github/workflows")


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_workflow_is_confined_and_holds_no_logic(name):
    workflow = WORKFLOWS[name]
    triggers = set(workflow[True])  # YAML reads `on` as true.
    assert workflow["permissions"] == {}
    for job in workflow["jobs"].values():
        assert job["timeout-minutes"] and job["permissions"]["contents"] == "read"
        hosted = str(job["runs-on"]).startswith(("ubuntu-", "windows-"))
        assert hosted or triggers <= {"push", "workflow_dispatch"}
        for step in job["steps"]:
            assert re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", step["uses"]) if "uses" in step else step["run"]
            assert not re.search(r"[\n;&|`]|\$[{(]", step.get("run", ""))
            if (words := step.get("run", "").split())[:1] == ["matchforge"]:
                flags = {f"--{argument.names[0]}" for argument in namespace[words[1]].get_arguments()}
                assert {word for word in words if word.startswith("--")} <= flags


class Runner:
    """Runs one job of release.yml in a directory and a cache of its own. Uploads are all that jobs share."""

    def __init__(self, root, checkout, uploads):
        self.folder, self.cache, self.uploads = root / "work", root / "cache", uploads
        shutil.copytree(checkout, self.folder)

    def run(self, job, values):
        def fill(text):
            return re.sub(r"\$\{\{ (.*?) \}\}", lambda expression: values[expression[1]], text)

        said = ""
        for step in WORKFLOWS["release"]["jobs"][job]["steps"]:
            if step.get("run", "").startswith("matchforge"):
                said += self._command(step["run"], {k: fill(v) for k, v in step.get("env", {}).items()})
            elif "-artifact@" in step.get("uses", "") and "if" not in step:
                move = self._upload if "upload" in step["uses"] else self._download
                move(**{k: fill(v) for k, v in step["with"].items() if k in ("name", "pattern", "path")})
        return said

    def _command(self, line, env):
        github = {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": "outputs", "GITHUB_STEP_SUMMARY": "summary"}
        own = {"MATCHFORGE_CACHE": str(self.cache), "PATH": f"{SCRIPTS}:{os.environ['PATH']}"}
        env = os.environ | github | own | env
        result = subprocess.run(
            ["bash", "-c", line], cwd=self.folder, env=env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stderr

    def _upload(self, name, path):
        if (
            self.folder / path
        ).exists():  # As on GitHub, files lose their modes, and hidden ones stay behind.
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(
                self.folder / path, self.uploads / name, copy_function=shutil.copyfile, ignore=hidden
            )

    def _download(self, path, name=None, pattern=None):
        for found in [self.uploads / name] if name else self.uploads.glob(pattern):
            shutil.copytree(found, self.folder / path / ("" if name else found.name))

    def outputs(self):
        return dict(line.split("=", 1) for line in (self.folder / "outputs").read_text().splitlines())

    def lend_downloads(self):
        """Saves the test from fetching and unpacking a compiler again. The compiler cache stays empty."""
        self.cache.mkdir()
        for part in ("files", "conda"):
            (SHARED_CACHE / part).mkdir(parents=True, exist_ok=True)
            (self.cache / part).symlink_to(SHARED_CACHE / part)
        return self


@on_linux
@pytest.mark.toolchain
def test_the_release_workflow_against_minio(project, tmp_path, bucket):  # noqa: F811
    pipeline = {"store": bucket.address, "builds": [{"target": "warp-ctc", "toolchain": "linux-cpu"}]}
    write("pipelines/release.yaml", json.dumps(pipeline))

    def runner(name):
        return Runner(tmp_path / name, project, tmp_path / "uploads")

    def plan(name):
        (planner := runner(name)).run("plan", {"inputs.pipeline || 'release'": "release"})
        return planner.outputs()

    def values(outputs):
        [cell] = json.loads(outputs["matrix"])["include"]
        return {
            "toJSON(matrix)": json.dumps(cell, indent=2),
            "matrix.name": cell["name"],
            "vars.MATCHFORGE_ACCEPT_LICENSES": "",
            "needs.plan.outputs.store": outputs["store"],
        }

    first = values(plan("plan"))
    (builder := runner("build").lend_downloads()).run("build", first)
    assert "built" in (builder.folder / "summary").read_text()
    assert all(key.startswith("compiler-cache/") for key in bucket.contents())
    shutil.rmtree(tmp_path / "uploads" / f"built-{first['matrix.name']}" / "records")  # Smoke must count.
    runner("smoke").run("smoke", first)
    runner("publish").run("publish", first)

    matchforge("pull", "--target", "warp-ctc", "--store", bucket.address, "--dest", "pulled")
    [wheel] = Path("pulled").glob("*.whl")
    assert wheel.read_bytes() == next(builder.folder.glob("artifacts/*/*.whl")).read_bytes()
    assert plan("plan again")["jobs"] == "0"

    pipeline["builds"][0]["build_number"] = 99
    write("pipelines/release.yaml", json.dumps(pipeline))
    said = runner("another build").lend_downloads().run("build", values(plan("plan a rebuild")))
    hits, total = map(int, re.search(r"compiler cache: (\d+) of (\d+) hits", said).groups())
    assert "compiler cache: restored" in said and hits == total > 1
