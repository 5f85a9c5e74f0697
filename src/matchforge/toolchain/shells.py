"""An activation as text for a shell or an IDE. Whatever a value holds, it stays text."""

import os
import re
import shlex
from collections.abc import Callable, Iterator

from matchforge.errors import UsageError, did_you_mean
from matchforge.toolchain.activation import Activation

Writer = Callable[[Activation], Iterator[str]]


def _sh(activation: Activation) -> Iterator[str]:
    for name, value in activation.variables.items():
        yield f"export {_sh_name(name)}={shlex.quote(value)}"
    for name, directories in activation.folders.items():
        separator = ":" if name == "PATH" else os.pathsep
        if name == "PATH":  # Git Bash spells C:\x as /c/x in this variable alone.
            directories = [
                _git_bash(directory) if os.name == "nt" else directory for directory in directories
            ]
        yield f'export {name}={shlex.quote(separator.join(directories))}"${{{name}:+{separator}${name}}}"'


def _sh_name(name: str) -> str:
    if not name.isidentifier():
        raise UsageError(f"sh cannot set a variable named {name}.", "Rename it, or use `matchforge run`.")
    return name


def _git_bash(directory: str) -> str:
    return re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", directory).replace("\\", "/")


def _powershell(activation: Activation) -> Iterator[str]:
    for name, value in activation.variables.items():
        yield f"${{env:{name}}} = {_powershell_text(value)}"
    for name, directories in activation.folders.items():
        new = _powershell_text(os.pathsep.join(directories))
        yield f"$env:{name} = (@(({new}), $env:{name}) | Where-Object {{ $_ }}) -join '{os.pathsep}'"


def _powershell_text(value: str) -> str:
    """One line of ASCII: PowerShell reads a program's output in the console's code page, line by line."""

    def by_number(found: re.Match[str]) -> str:
        units = memoryview(found[0].encode("utf-16-le", "surrogatepass")).cast("H")
        return "' + " + "".join(f"[char]{unit} + " for unit in units) + "'"

    return "'" + re.sub(r"[^ -~]+", by_number, value.replace("'", "''")) + "'"


def _cmd(activation: Activation) -> Iterator[str]:
    for name, value in activation.variables.items():
        yield f'@set "{name}={_batch_text(name, value)}"'
    for name, directories in activation.folders.items():
        yield f'@set "{name}={_batch_text(name, ";".join(directories))};%{name}%"'


def _batch_text(name: str, value: str) -> str:
    if os.name == "nt":  # cmd reads a batch file in the console's code page.
        for lost in sorted(set(value) - set(value.encode("oem", "replace").decode("oem"))):
            _without(re.escape(lost), name, value, "cmd's code page")
    return _without(r'["\r\n]', name, value, "cmd").replace("%", "%%")


def _dotenv(activation: Activation) -> Iterator[str]:
    """Unquoted, as readers of these files disagree on backslashes inside quotes."""
    for name, value in activation.over(os.environ).items():
        yield f"{name}=" + _without(r"""^['"\s]|\s$|\s#|\$\{|[\r\n]""", name, value, "dotenv")


def _without(pattern: str, name: str, value: str, shell: str) -> str:
    if found := re.search(pattern, value):
        raise UsageError(
            f"{name} holds {found[0]!r}, which {shell} would not keep.",
            "Use `matchforge run`, or another --shell.",
        )
    return value


_WRITERS: dict[str, Writer] = {"powershell": _powershell, "cmd": _cmd, "sh": _sh, "dotenv": _dotenv}


def writer(shell: str) -> Writer:
    if shell not in _WRITERS:
        raise UsageError(f"There is no shell named '{shell}'.", did_you_mean(shell, _WRITERS))
    return _WRITERS[shell]
