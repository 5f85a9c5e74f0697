"""An old name is the same object as the new one, however it is reached."""

import pickle
import subprocess
import sys
from unittest import mock

import pytest
from support.sample import plan_of

from matchforge import errors
from matchforge.build import runner
from matchforge.build.request import Request
from matchforge.build.resolver import Resolver
from matchforge.store.select import ReleaseSpecifier


def test_old_errors_catch_new_ones():
    with pytest.raises(errors.BadInput):
        Resolver().target("absent")
    assert not hasattr(errors, "NoSuchError")


def test_a_patch_of_an_old_path_reaches_the_code_that_runs():
    with mock.patch("matchforge.build.road.executor_named", "patched"):
        assert runner.get_executor == "patched"
    assert callable(runner.get_executor)


def test_an_old_pickle_opens():
    assert pickle.loads(b"cmatchforge.store.wanted\nWanted\n.") is ReleaseSpecifier


def test_a_program_written_for_the_first_release(tmp_path):
    script = """
from matchforge.build import road
from matchforge.errors import *
from matchforge.store.choose import *
from matchforge.console import say
import matchforge.diagnose.payload.ask_python
say(f"{BadInput.exit_code} {Order.__name__} {sorted(road.EXECUTORS)[0]}")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert result.stderr == "2 Query docker\n"


def test_the_wrappers_give_what_the_functions_gave(monkeypatch):
    from matchforge.build.choose import Chooser, combination, usable_sources
    from matchforge.build.label import make_label
    from matchforge.release.handover import hand_over, take_over

    chooser, plan = Chooser(), plan_of("onnxruntime")
    recipe = chooser.choose(Request("onnxruntime", "linux-cpu"))
    assert chooser.knows_debian and list(usable_sources(recipe)) == ["debian", "upstream"]
    assert combination(recipe).target_version == "1.21.0"
    assert make_label(recipe).folder_name == plan.label.folder_name
    monkeypatch.setenv("CELL", hand_over(plan, "shared").model_dump_json())
    _, taken, store = take_over("CELL", chooser)
    assert (taken.label.key, store) == (plan.label.key, "shared")
