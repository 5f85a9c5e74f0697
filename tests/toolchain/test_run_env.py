"""`run` and `env`, with the shells that Linux has. test_activation.py has those of Windows."""

import json
import os
import subprocess
import sys

import pytest
from support.cli import matchforge
from support.tools import conda_env
from toolchain.awkward import ONE_LINE, SHOW, TEXT, toolchain

from matchforge.errors import UsageError
from matchforge.toolchain.activation import Activation
from matchforge.toolchain.shells import writer

RUN = ("run", "--toolchain", "odd", "--")


@pytest.fixture(autouse=True)
def odd(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHFORGE_CACHE", str(tmp_path / "it's $HOME `id` 100% 缓存"))
    toolchain(project, "linux", TEXT)


def assert_activated(output, value=TEXT):
    seen = json.loads(output)["env"]
    first, rest = seen["PATH"].split(os.pathsep, 1)
    assert seen["ODD"] == value
    assert first.startswith(os.environ["MATCHFORGE_CACHE"]) and rest.endswith(os.environ["PATH"])
    return seen


def test_run_passes_each_word_and_the_users_variables():
    words = [TEXT, "", "--json", "--help", "--", "*"]
    result = matchforge(*RUN, sys.executable, "-c", SHOW, *words, env={"MINE": "kept"})
    assert json.loads(result.stdout)["argv"] == words
    assert assert_activated(result.stdout)["MINE"] == "kept"


@pytest.mark.parametrize(("script", "code"), [("exit 7", 7), ("kill $$", 143)])
def test_run_ends_as_the_command_does_and_keeps_its_json_apart(script, code):
    result = matchforge("run", "--json", *RUN[1:], "sh", "-c", f"echo said; {script}", expect=code)
    assert (result.data, result.stderr) == ({"exit_code": code}, "said\n")


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (RUN, 2, "no command"),
        ((*RUN, "no-such-program"), 4, "no program 'no-such-program'"),
        (("env", "--toolchain", "odd", "--shell", "powersell"), 2, "Did you mean 'powershell'"),
        (("env", "--toolchain", "windows-cuda12", "--uses", "cuda"), 4, "runs on Windows"),
    ],
)
def test_what_cannot_be_done_is_said(words, code, cause):
    assert cause in matchforge(*words, expect=code).stderr


def test_sh_keeps_text(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    script = matchforge("env", "--toolchain", "odd").stdout
    output = subprocess.check_output(
        ["sh", "-uc", 'eval "$1"; "$2" -c "$3"', "sh", script, sys.executable, SHOW]
    )
    assert (
        ":" not in assert_activated(output)["LD_LIBRARY_PATH"]
    )  # An empty entry means the current directory.


@pytest.mark.system
def test_powershell_keeps_text(tmp_path):
    line = "& $env:PYTHON -m matchforge env --toolchain odd --shell powershell | Invoke-Expression"
    env = {**os.environ, "PYTHON": sys.executable, "SHOW": SHOW, "HOME": str(tmp_path)}
    env["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
    pwsh = [conda_env("powershell") / "bin/pwsh", "-NoProfile", "-Command"]
    assert_activated(subprocess.check_output([*pwsh, f"{line}; & $env:PYTHON -c $env:SHOW"], env=env))


def test_dotenv_holds_whole_values(project):
    toolchain(project, "linux", ONE_LINE)
    lines = matchforge("env", "--toolchain", "odd", "--shell", "dotenv").stdout.splitlines()
    assert_activated(json.dumps({"env": dict(line.split("=", 1) for line in lines)}), ONE_LINE)


@pytest.mark.parametrize(
    ("shell", "value"),
    [("cmd", 'a"b'), ("cmd", "a\nb"), *(("dotenv", text) for text in ("a\nb", "${HOME}", "'a'", "a #b"))],
)
def test_what_a_format_cannot_hold_is_refused(shell, value):
    with pytest.raises(UsageError, match=f"ODD holds .* which {shell} would not keep"):
        list(writer(shell)(Activation({"ODD": value}, {})))
