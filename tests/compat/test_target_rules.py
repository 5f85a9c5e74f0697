"""A team's own target brings its own rules for `check`, `explain` and `doctor`."""

import io
from typing import get_args

import pytest
from support.sample import plan_of, write

from matchforge import api
from matchforge.compat.check import check
from matchforge.compat.combination import Combination
from matchforge.diagnose.explain import explain_stream
from matchforge.diagnose.package_rules import package_rules
from matchforge.errors import IncompatibleError, UsageError
from matchforge.spec.scaffold import new_target
from matchforge.spec.target_rules import Key

DIRECTORY = "pipelines/targets/mine"
COMPAT = """
rules:
  new-gcc:
    keys: [target, gcc]
    needs: {1..: 99..}
    why: it uses a newer C
"""
EXPLAIN = """
- kind: mine-no-model
  match: 'model \\w+ is missing'
  cause: The model was not copied.
  fix: Copy it.
"""


@pytest.fixture(autouse=True)
def mine(project):
    new_target("mine")


def test_with_no_rules_it_is_not_unknown():
    result = api.check("mine", os="linux")
    assert result.verdict == "ok" and "linux-cpu" in result.toolchains


def test_its_version_rules_hold_for_check_and_build_and_for_a_target_that_extends_it():
    write(f"{DIRECTORY}/compat.yaml", COMPAT)
    write("pipelines/targets/other/target.yaml", "extends: mine")
    for name in ("mine", "other"):
        result = api.check(f"{name}==1.0.0", gcc="12")
        assert result.verdict == "refuse" and "it uses a newer C" in result.conflicts[0].reason
        with pytest.raises(IncompatibleError, match="it uses a newer C"):
            plan_of(name)


@pytest.mark.parametrize("key", get_args(Key))
@pytest.mark.parametrize("needed", ["''", "999..", "other"])
def test_any_rule_that_cannot_be_met_gives_a_refusal_with_a_fix(key, needed):
    write(f"{DIRECTORY}/compat.yaml", COMPAT.replace("gcc]", f"{key}]").replace("99..", needed))
    versions = {"cuda": "12.4", "cudnn": "9.1", "tensorrt": "10.4", "arch": ("8.6",), "python": "3.12"}
    versions |= {"driver": "560.94", "torch": "2.6.0+cu124"}
    compiler = {"msvc": "14.39"} if key == "msvc" else {"clang": "16"} if key == "clang" else {"gcc": "12"}
    system = "windows" if key == "msvc" else "linux"
    given = Combination(
        os=system, target="mine", target_version="1.0", compiler="gcc", **versions, **compiler
    )
    [conflict] = [it for it in check(given).conflicts if "it uses a newer C" in it.reason]
    assert conflict.level == "refuse" and conflict.fix


def test_a_shipped_rule_is_waived_by_its_reason_as_in_the_first_release():
    with pytest.raises(IncompatibleError, match="it is built against CUDA"):
        plan_of("pycuda")
    write("pipelines/targets/ours/target.yaml", "extends: pycuda\nneeds: {it is built against CUDA: 'true'}")
    assert plan_of("ours").label.toolchain.name == "linux-cpu"


def test_its_log_rules_reach_explain():
    write(f"{DIRECTORY}/explain.yaml", EXPLAIN)
    [finding] = explain_stream(io.BytesIO(b"start\nerror: model big is missing\n"))
    assert (finding.kind, finding.line, finding.fix) == ("mine-no-model", 2, "Copy it.")


def test_its_hints_reach_doctor():
    write(f"{DIRECTORY}/doctor.yaml", "mine: {strays: [mine.dll]}")
    packages = package_rules().packages
    assert packages["mine"].strays == ("mine.dll",) and "onnxruntime" in packages


def test_the_rules_are_not_in_the_build_key():
    key = plan_of("mine").label.key
    write(f"{DIRECTORY}/explain.yaml", EXPLAIN)
    write(f"{DIRECTORY}/compat.yaml", COMPAT.replace("99", "9"))
    assert plan_of("mine").label.key == key


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("compat", COMPAT.replace("99..", ">=99"), r"compat\.yaml:5: "),
        ("compat", COMPAT.replace("gcc]", "gxx]"), r"compat\.yaml:4: "),
        ("explain", EXPLAIN.replace("model \\w+", "model (\\w+"), r"explain\.yaml:\d: "),
        ("explain", EXPLAIN.replace("fix:", "fixx:"), r"explain\.yaml:\d: "),
        ("doctor", "mine: {stray: []}", r"doctor\.yaml:1: "),
    ],
)
def test_a_mistake_in_them_names_its_line(name, text, message):
    write(f"{DIRECTORY}/{name}.yaml", text)
    commands = {
        "compat": lambda: api.check("mine"),
        "explain": lambda: explain_stream(io.BytesIO(b"a log")),
        "doctor": package_rules,
    }
    with pytest.raises(UsageError, match=message):
        commands[name]()
