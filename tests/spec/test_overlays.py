"""A target's overlays and `defines`, and the warning about a condition that can never hold."""

from pathlib import Path

import pytest
from support.cli import matchforge
from support.sample import plan_of, write

from matchforge.errors import UsageError
from matchforge.spec.lint import impossible_comparisons
from matchforge.spec.load import load_target

pytestmark = pytest.mark.usefixtures("project")
BASE = """
version: 1.0
sources: {main: {versions: {1.0: {folder: code}, 2.0: {folder: code}}}}
steps:
  configure:
    run: [cmake, .]
    defines: {A: one, B: two, C: {value: three, when: os == 'windows'}}
sdk: {files: [{path: src/*, to: ./}]}
smoke: {requires: []}
"""


def target(name, text):
    write(f"pipelines/targets/{name}/code/a.c", "")
    write(f"pipelines/targets/{name}/smoke.py", "")
    return write(f"pipelines/targets/{name}/target.yaml", text)


def command(name):
    return " ".join(plan_of(name).commands[0].argv)


def test_a_target_that_extends_another_overrides_its_defines_by_name():
    target("base", BASE)
    assert command("base") == "cmake . -DA=one -DB=two"
    target("mine", "extends: base\nsteps: {configure: {defines: {A: other, B: null, D: '{{ os }}'}}}")
    assert command("mine") == "cmake . -DA=other -DD=linux"


def test_a_replaced_command_starts_without_the_old_defines():
    target("base", BASE)
    target("mine", "extends: base\nsteps: {configure: {run: [null, make]}}")
    assert command("mine") == "make"


def test_a_shipped_define_is_overridden_and_an_appended_one_still_comes_last():
    step = "{defines: {CMAKE_SKIP_RPATH: OFF}, run: [onnxruntime_DISABLE_ML_OPS=ON]}"
    write("pipelines/targets/onnxruntime/target.yaml", f"extends: onnxruntime\nsteps: {{configure: {step}}}")
    argv = plan_of("onnxruntime").commands[0].argv
    assert [word for word in argv if "SKIP_RPATH" in word] == ["CMAKE_SKIP_RPATH=OFF"]
    assert argv[-1] == "onnxruntime_DISABLE_ML_OPS=ON"


def test_an_overlay_applies_under_its_condition_and_below_a_target_that_extends():
    target("base", f"{BASE}overlays: {{new.yaml: version >= '2'}}")
    write(
        "pipelines/targets/base/new.yaml", "steps: {configure: {run: [--fresh], defines: {A: new, B: new}}}"
    )
    assert command("base==1.0") == "cmake . -DA=one -DB=two"
    assert command("base==2.0") == "cmake . --fresh -DA=new -DB=new"
    target("mine", "extends: base\nsteps: {configure: {defines: {A: mine}}}")
    assert command("mine==2.0") == "cmake . --fresh -DA=mine -DB=new"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nversion: 2.0", r"new\.yaml:2: an overlay cannot set `version`"),
        ("\n\nstep: {}", r"new\.yaml:3: .*Did you mean 'steps'"),
        ("- a list", r"new\.yaml:1: expected"),
        (None, r"Cannot read .*new\.yaml"),
    ],
)
def test_a_mistake_in_an_overlay_names_its_line(text, message):
    target("base", f"{BASE}overlays: {{new.yaml: version >= '2'}}")
    if text:
        write("pipelines/targets/base/new.yaml", text)
    with pytest.raises(UsageError, match=f"(?s){message}"):
        plan_of("base==2.0")


@pytest.mark.parametrize(
    ("condition", "warning"),
    [
        ("os == 'linxu'", "os is never 'linxu'. Did you mean 'linux'?"),
        ("compiler in ['gcc', 'MSVC']", "compiler is never 'MSVC'"),
        ("source != 'mian'", "Did you mean 'main'?"),
        ("version == '1'", "version is never '1'"),
        ("os == 'linux' and version >= '1' and source == 'main'", None),
    ],
)
def test_a_comparison_that_can_never_hold_gets_a_warning(condition, warning):
    path = target("base", BASE.replace("os == 'windows'", f'"{condition}"'))
    found = list(impossible_comparisons(load_target("base")))
    if warning:
        assert len(found) == 1 and found[0].startswith(f"{Path(path).absolute()}:7: ") and warning in found[0]
    else:
        assert found == []


def test_build_shows_that_warning():
    target("base", BASE.replace("windows", "widnows"))
    shown = matchforge("build", "--target", "base", "--toolchain", "linux-cpu", "--dry-run").stderr
    assert "warning: " in shown and "os is never 'widnows'" in shown
