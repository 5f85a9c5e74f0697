"""Writes an activation as text for a shell or an IDE, quoted so that no value is run as code."""

import os
import re
import shlex
from collections.abc import Callable, Iterator

from matchforge.errors import UsageError, did_you_mean
from matchforge.toolchain.activation import Activation

Writer = Callable[[Activation], Iterator[str]]

# A leading quote, space at either end, a comment, a variable reference, or a line break.
_UNSAFE_IN_DOTENV = r"""^['"\s]|\s$|\s#|\$\{|[\r\n]"""


def _sh(activation: Activation) -> Iterator[str]:
    for name, value in activation.variables.items():
        yield f"export {_sh_name(name)}={shlex.quote(value)}"
    for name, directories in activation.folders.items():
        separator = ":" if name == "PATH" else os.pathsep
        if name == "PATH" and os.name == "nt":  # Git Bash spells C:\x as /c/x in this variable alone.
            directories = [_git_bash(directory) for directory in directories]
        new = shlex.quote(separator.join(directories))
        old = f"${{{name}:+{separator}${name}}}"  # as in ${PATH:+:$PATH}: no separator if it is empty
        yield f'export {name}={new}"{old}"'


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
    """Quote a value as one line of ASCII.

    PowerShell reads a program's output in the console's code page, line by line.
    """

    def as_char_codes(found: re.Match[str]) -> str:
        units = memoryview(found[0].encode("utf-16-le", "surrogatepass")).cast("H")
        return "' + " + "".join(f"[char]{unit} + " for unit in units) + "'"

    return "'" + re.sub(r"[^ -~]+", as_char_codes, value.replace("'", "''")) + "'"


def _cmd(activation: Activation) -> Iterator[str]:
    for name, value in activation.variables.items():
        yield f'@set "{name}={_batch_text(name, value)}"'
    for name, directories in activation.folders.items():
        yield f'@set "{name}={_batch_text(name, ";".join(directories))};%{name}%"'


def _batch_text(name: str, value: str) -> str:
    """Escape a value for a batch file, or raise if that cannot be done."""
    if os.name == "nt":  # cmd reads a batch file in the console's code page.
        encodable = set(value.encode("oem", "replace").decode("oem"))
        for character in sorted(set(value) - encodable):
            _reject_match(re.escape(character), name, value, shell="cmd's code page")
    _reject_match(r'["\r\n]', name, value, shell="cmd")
    return value.replace("%", "%%")


def _dotenv(activation: Activation) -> Iterator[str]:
    """Write values unquoted, as readers of these files disagree on backslashes inside quotes."""
    for name, value in activation.over(os.environ).items():
        _reject_match(_UNSAFE_IN_DOTENV, name, value, shell="dotenv")
        yield f"{name}={value}"


def _reject_match(pattern: str, name: str, value: str, shell: str) -> None:
    """Raise if the variable's value matches `pattern`, which describes what `shell` cannot represent."""
    found = re.search(pattern, value)
    if found:
        raise UsageError(
            f"{name} holds {found[0]!r}, which {shell} would not keep.",
            "Use `matchforge run`, or another --shell.",
        )


_WRITERS: dict[str, Writer] = {"powershell": _powershell, "cmd": _cmd, "sh": _sh, "dotenv": _dotenv}


def writer(shell: str) -> Writer:
    """Return the function that writes an activation as lines for the named shell."""
    if shell not in _WRITERS:
        raise UsageError(f"There is no shell named '{shell}'.", did_you_mean(shell, _WRITERS))
    return _WRITERS[shell]
