"""Patches are applied with no program. GNU patch says what the result must be."""

import difflib
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.onnxruntime import linux_tools, plan_for
from support.sample import plan_of, write

from matchforge.build.fetch import fetch_plan
from matchforge.build.patches import apply_patch
from matchforge.build.request import Options
from matchforge.build.workspace import fill_work_directory
from matchforge.errors import OperationError
from matchforge.source_tree import hash_tree

LINES = "".join(f"line {number}\n" for number in range(20))


def diff(old, new, name="file.c"):
    rows = difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{name}", f"b/{name}")
    return "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)


def patched(tmp_path, content, patch):
    (tmp_path / "src").mkdir(exist_ok=True)
    (tmp_path / "src/file.c").write_bytes(content.encode())
    (tmp_path / "change.patch").write_bytes(patch.encode())
    apply_patch(tmp_path / "change.patch", tmp_path / "src")
    return (tmp_path / "src/file.c").read_bytes().decode()


texts = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "++ d\n"]), max_size=25).map("".join)


@settings(max_examples=200)
@given(old=texts, new=texts, old_end=st.sampled_from(["", "x"]), new_end=st.sampled_from(["", "y"]))
def test_any_diff_turns_the_old_text_into_the_new(tmp_path_factory, old, new, old_end, new_end):
    old, new = old + old_end, new + new_end
    if old != new:
        assert patched(tmp_path_factory.mktemp("patch"), old, diff(old, new)) == new


@pytest.mark.parametrize(
    "vary",
    [
        lambda text: "moved\n" * 7 + text,
        lambda text: text.replace("line 7\n", "other context\n"),
        lambda text: text.replace("line 9", "line \t 9"),
        lambda text: text.replace("\n", "\r\n"),
    ],
    ids=["offset", "fuzz", "spaces", "crlf"],
)
def test_a_source_that_differs_a_little_is_patched(tmp_path, vary):
    new = LINES.replace("line 10\n", "changed\n")
    assert patched(tmp_path, vary(LINES), diff(LINES, new)) == vary(new)


def test_a_patch_saved_on_windows_gives_the_same_file(tmp_path):
    new = LINES.replace("line 10\n", "changed\n")
    assert patched(tmp_path, LINES, "\ufeff" + diff(LINES, new).replace("\n", "\r\n")) == new


def test_names_may_start_with_a_dot(tmp_path):
    patch = diff(LINES, "new\n").replace("a/file.c", "./file.c.orig").replace("b/file.c", "./file.c")
    assert patched(tmp_path, LINES, patch) == "new\n"


def test_git_can_add_delete_rename_and_make_executable(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", "-C", new, *identity, *arguments])

    old, new = tmp_path / "old", tmp_path / "new"
    for name in ("gone.c", "moved.c", "edited.c", "run.sh"):
        write(old / name, LINES.replace("line", name))
    shutil.copytree(old, new)
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "old")
    (new / "gone.c").unlink()
    (new / "moved.c").rename(new / "renamed.c")
    (new / "edited.c").unlink()
    write(new / "sub/edited.c", LINES.replace("line", "edited.c") + "more\n")
    write(new / "sub/added.c", "new\n")
    write(new / "run.sh", LINES.replace("line", "run.sh") + "more\n").chmod(0o755)
    git("add", "-A")
    (tmp_path / "change.patch").write_bytes(git("diff", "--cached"))
    apply_patch(tmp_path / "change.patch", old)
    assert hash_tree(old) == hash_tree(new)
    assert (old / "run.sh").stat().st_mode & 0o100


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        (diff("other\n", "changed\n"), "Hunk 1 of the patch change.patch does not fit"),
        (diff(LINES, "", name="absent.c"), "there is no such file"),
        (diff("", "x\n", name="../outside.c"), "outside its directory"),
        (diff("", "x\n").replace("a/file.c", "/dev/null"), "which exists"),
        (diff(LINES, "x\n") + "\n\n@@ -1 +1 @@\n-x\n+y\n", "A part of the patch"),
        (
            "diff --git a/file.c b/file.c\n" + diff(LINES, "x\n") + "diff --git a/b b/b\nGIT binary patch\n",
            "a binary",
        ),
        ("*** a/file.c\n--- b/file.c\n***************\n", "not a unified diff"),
    ],
)
def test_a_patch_that_does_not_fit_is_refused(tmp_path, patch, message):
    with pytest.raises(OperationError, match=message):
        patched(tmp_path, LINES, patch)
    assert (tmp_path / "src/file.c").read_text() == LINES


@pytest.mark.system
@pytest.mark.parametrize("target", ["onnxruntime", "warp-ctc"])
def test_the_shipped_patches_give_what_gnu_patch_gives(target, tmp_path):
    features = ("tensorrt",) if target == "onnxruntime" else ()
    plan, paths = fetch_plan(plan_for("linux-cuda13", target, features=features), Options(), [])
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir()
    patched_directories = {patch.directory.split("/")[0] for patch in plan.patches}
    sources = [source for source in plan.sources if source.into in patched_directories]
    fill_work_directory(replace(plan, patches=()), sources, paths, ours)
    shutil.copytree(ours, theirs, symlinks=True)
    before = hash_tree(ours)
    for patch in plan.patches:
        apply_patch(ours / patch.file, ours / patch.directory)
        argv = ["patch", "-p1", "--binary", "-l", "--no-backup-if-mismatch", "-i", theirs / patch.file]
        subprocess.run(argv, cwd=theirs / patch.directory, env=linux_tools("tools"), check=True)
    assert before != hash_tree(ours) == hash_tree(theirs)


def test_a_step_that_runs_patch_gets_the_program_on_windows(project):
    write("pipelines/targets/own/target.yaml", "extends: warp-ctc\nsteps: {mine: {run: [patch, --version]}}")
    names = [component.name for component in plan_of("own", "windows-cpu", msvc="locked").components]
    assert {"patch", "7zip"} <= set(names)
