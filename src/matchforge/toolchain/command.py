"""Runs the user's command with a toolchain in reach."""

import os
import re
import signal
import sys
from collections.abc import Mapping, Sequence

from matchforge import process
from matchforge.errors import BadInput, MachineLacks
from matchforge.toolchain.activation import Activation
from matchforge.toolchain.environment import find_program


def run_command(argv: Sequence[str], activation: Activation, *, keep_stdout_clear: bool = False) -> int:
    """Its exit code, as a shell would report it."""
    env = {**os.environ, **activation.over(os.environ)}
    if not (program := find_program(argv[0], env)):
        raise MachineLacks(f"There is no program '{argv[0]}' in the toolchain or on PATH.", "Check its name.")
    if os.name == "nt":
        require_plain_arguments(program, argv[1:])
    return run_attached([program, *argv[1:]], env, keep_stdout_clear)


def run_attached(argv: Sequence[str], env: Mapping[str, str], keep_stdout_clear: bool) -> int:
    # Ctrl-C reaches the command from the terminal. It decides whether that ends it, as a debugger must.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = process.attach(argv, env=env, stdout=sys.stderr if keep_stdout_clear else None)
    finally:
        signal.signal(signal.SIGINT, previous)
    if os.name == "nt":  # Python can only exit with a signed number.
        return code - (1 << 32) if code >= 1 << 31 else code
    return 128 - code if code < 0 else code


def require_plain_arguments(script: str, arguments: Sequence[str]) -> None:
    """Windows hands a batch file's arguments to cmd, which would expand or run these."""
    if not script.lower().endswith((".bat", ".cmd")):
        return
    for argument in arguments:
        if found := re.search(r'["%&<>^|\r\n]', argument):
            raise BadInput(
                f"{os.path.basename(script)} is a batch file, which cannot take {found[0]!r} as text.",
                "Run the program that it starts, or pass the value in a variable.",
            )
