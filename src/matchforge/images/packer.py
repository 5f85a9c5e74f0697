"""Drives Packer: `init`, `validate` and `build`."""

import json
import logging
import os
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from matchforge import console, process
from matchforge.errors import OperationError, PrerequisiteError, UsageError
from matchforge.images.machine import PLUGINS, RESULT

logger = logging.getLogger(__name__)

# On Windows, Ctrl-C goes to a console, and Packer has its own. This script attaches to it and sends one.
_PRESS_CTRL_C = (
    "import ctypes, sys; k = ctypes.windll.kernel32; k.FreeConsole(); "
    "k.AttachConsole(int(sys.argv[1])) or sys.exit(1); "
    "k.SetConsoleCtrlHandler(None, 1); k.GenerateConsoleCtrlEvent(0, 0)"
)


def find_packer() -> str:
    """Return the path of the `packer` program, or raise."""
    program = shutil.which("packer")
    if program:
        return program
    raise PrerequisiteError(
        "Packer is not on PATH.", "Install Packer 1.9 or later, or only write its files with --render."
    )


def variable_flags(variables: Sequence[str]) -> list[str]:
    """Check the values of --var, and return them as Packer's flags."""
    for variable in variables:
        name, equals, _ = variable.partition("=")
        if not (name and equals):
            raise UsageError(f"Cannot read --var {variable}.", "Write it as NAME=VALUE.")
        if name == "password":
            raise UsageError(
                "A password in --var would show in the list of processes.", "Set PKR_VAR_password."
            )
    return [f"-var={variable}" for variable in variables]


def run_packer(folder: Path, flags: Sequence[str], log: Path) -> str:
    """Build the template in `folder`, and return Packer's artifact id."""
    packer = find_packer()
    env = {**os.environ, "CHECKPOINT_DISABLE": "1", "PACKER_NO_COLOR": "1"}

    def run(action: str, *options: str) -> int:
        argv = [packer, action, *options, "."]
        with console.step(action), _forwarding_interrupts():
            return process.stream(argv, log, cwd=folder, env=env, on_line=logger.info)

    log.write_text("")
    if (folder / PLUGINS).is_file() and run("init") != 0:
        raise PrerequisiteError(
            "Packer could not install its Amazon plugin.", "Check that GitHub can be reached."
        )
    if run("validate", *flags) != 0:
        raise UsageError(
            "Packer refused the template's variables.", "Give what it asks for above as --var NAME=VALUE."
        )
    code = run("build", *flags)
    if code != 0:
        raise OperationError(f"packer build ended with code {code}.", f"The whole log is {log}.")
    manifest = json.loads((folder / RESULT).read_bytes())
    return str(manifest["builds"][-1]["artifact_id"])


@contextmanager
def _forwarding_interrupts() -> Iterator[None]:
    """Pass Ctrl-C on and wait, since a Packer that is killed leaves its GPU instance running."""
    interrupted = False
    earlier_children = psutil.Process().children()

    def on_signal(_number: int, _frame: object) -> None:
        nonlocal interrupted
        if interrupted:
            logger.info("Not waiting. Look for an instance that Packer has left running.")
            raise KeyboardInterrupt
        interrupted = True
        for child in psutil.Process().children():
            if child not in earlier_children:
                _interrupt(child.pid)

    previous = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if interrupted:
        raise KeyboardInterrupt


def _interrupt(pid: int) -> None:
    if sys.platform == "win32":
        process.capture([sys.executable, "-c", _PRESS_CTRL_C, str(pid)], check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGINT)
