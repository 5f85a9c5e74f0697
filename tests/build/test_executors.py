"""What it takes to add an executor, as CONTRIBUTING.md describes it."""

import shutil
import sys
from dataclasses import replace
from typing import get_args

import pytest
from support.cli import matchforge

from matchforge import api
from matchforge.build.executors import EXECUTORS, runs_on_host
from matchforge.build.executors.host import HostExecutor
from matchforge.spec.pipeline import Matrix
from matchforge.spec.scaffold import new_target


def test_pipelines_and_the_help_name_every_executor(project):
    names, _ = get_args(Matrix.model_fields["executor"].annotation)
    assert set(get_args(names)) == set(EXECUTORS)
    for command in ("build", "reproduce"):
        flags = matchforge(command, "--help").stdout.split("\n  -")
        [text] = [flag for flag in flags if "-executor=" in flag]
        assert [name for name in EXECUTORS if name not in text] == []


def test_a_dry_run_refuses_an_unknown_executor(project):
    result = matchforge("build", "--target", "warp-ctc", "--executor", "dockr", "--dry-run", expect=2)
    assert "docker" in result.stderr


@pytest.mark.toolchain
@pytest.mark.skipif(sys.platform != "linux", reason="uses linux-cpu")
def test_an_executor_that_wraps_each_command(project, monkeypatch):
    class Nice(HostExecutor):
        def run_command(self, command, toolchain_env, job):
            argv = (shutil.which("nice"), *command.argv)
            super().run_command(replace(command, argv=argv), toolchain_env, job)

    monkeypatch.setitem(EXECUTORS, "nice", Nice)
    new_target("mine")
    result = api.build("mine", toolchain="linux-cpu", executor="nice")
    assert result.smoke == "passed" and "nice cmake" in (result.directory / "build.log").read_text()
    assert [name for name in EXECUTORS if runs_on_host(name)] == ["host", "nice"]
