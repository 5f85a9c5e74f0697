"""Shows the log and progress. All of it goes to standard error, so that standard output stays data."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from matchforge.redaction import without_logins

logger = logging.getLogger(__name__)

_CLEAR_LINE = "\r\x1b[K"


def _in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def escape_workflow_commands(text: str) -> str:
    """Keep a user's text from being read as a workflow command by a GitHub Actions runner."""
    if not _in_github_actions():
        return text
    lines = text.replace("##[", "## [").replace("\r", "\n").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


class _StderrHandler(logging.Handler):
    """Prints a message on a line of its own, with its level if that is a warning or an error."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print one log record."""
        text = without_logins(record.getMessage())
        if record.levelno >= logging.WARNING:
            text = f"{record.levelname.lower()}: {text}"
        clear_status = _CLEAR_LINE if _can_redraw() else ""
        _write(f"{clear_status}{escape_workflow_commands(text)}\n")


STDERR_HANDLER = _StderrHandler()


def show_log(*, verbose: bool = False) -> None:
    """Send matchforge's log to standard error, as the command line does."""
    package = logging.getLogger("matchforge")
    package.addHandler(STDERR_HANDLER)
    package.setLevel(logging.DEBUG if verbose else logging.INFO)
    package.propagate = False


def _log_is_shown() -> bool:
    """Whether `show_log` is in effect. Without it, a program gets log records and nothing on stderr."""
    return STDERR_HANDLER in logging.getLogger("matchforge").handlers


def _write(text: str) -> None:
    """Write to standard error. A closed pipe or terminal is no reason to stop a build."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send all further output of a broken stream to the null device, so that the flush at exit succeeds."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _can_redraw() -> bool:
    """Whether standard error is a terminal on which a line can be redrawn."""
    return (
        _log_is_shown()
        and sys.stderr.isatty()
        and os.environ.get("TERM") != "dumb"
        and (os.name != "nt" or "WT_SESSION" in os.environ)
    )


@contextmanager
def step(name: str, timings: dict[str, float] | None = None) -> Iterator[None]:
    """Time a block, add its seconds to `timings`, and fold its log in GitHub Actions."""
    folds = _in_github_actions() and _log_is_shown()
    if folds:
        _write(f"::group::{' '.join(name.split())}\n")
    started = time.monotonic()
    try:
        yield
    finally:
        seconds = time.monotonic() - started
        if timings is not None:
            timings[name] = round(timings.get(name, 0) + seconds, 3)
        if folds:
            _write("::endgroup::\n")
    if seconds >= 0.3:
        logger.info(f"  {name:<12} {seconds:7.1f} s")


class Ticker:
    """A status line: redrawn in place on a terminal, printed now and then in a log."""

    def __init__(self) -> None:
        self._last_shown = time.monotonic()

    def show(self, text: str) -> None:
        """Show `text` as the current status."""
        if _can_redraw():
            from shutil import get_terminal_size

            _write(f"{_CLEAR_LINE}  {text}"[: get_terminal_size().columns])
            return
        interval = 5 if sys.stderr.isatty() else 30
        if time.monotonic() - self._last_shown > interval:
            self._last_shown = time.monotonic()
            logger.info(f"  {text}")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Format rows as aligned columns. They are never wrapped, so that they can be searched and pasted."""
    lines = [list(header)]
    for row in rows:
        lines.append([str(cell) for cell in row])
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
