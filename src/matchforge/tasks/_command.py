"""What all commands share: `--json`, exit codes, and errors with no traceback."""

import errno
import inspect
import json
import logging
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from invoke import Context, ParserContext, Task

from matchforge import console
from matchforge.errors import INTERRUPTED, MatchforgeError, OperationError, PrerequisiteError, UsageError
from matchforge.tasks._invoke_options import refuse_unused_options

logger = logging.getLogger(__name__)

_COMMON_HELP = {
    "json": "Print one JSON document on standard output.",
    "verbose": "Also show each program that is started, each request, and the output of each step.",
}


class Reply(NamedTuple):
    data: Mapping[str, object]
    text: str
    exit_code: int = 0


def command(
    help: Mapping[str, str], *, name: str | None = None, iterable: Sequence[str] = ()
) -> Callable[[Callable[..., Reply]], Task[Any]]:
    """Make a task of a function whose parameters, all with defaults, are its flags."""

    def decorate(function: Callable[..., Reply]) -> Task[Any]:
        def body(context: Context, json: bool = False, verbose: bool = False, **flags: object) -> None:
            console.show_log(verbose=verbose)

            def act() -> Reply:
                refuse_unused_options(context, ParserContext(task.name, args=task.get_arguments()))
                return function(**flags)

            _finish(_attempt(act), json)

        keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD
        body.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                inspect.Parameter("context", keyword),
                *inspect.signature(function).parameters.values(),
                inspect.Parameter("json", keyword, default=False),
                inspect.Parameter("verbose", keyword, default=False),
            ]
        )
        body.__doc__ = function.__doc__
        body.__name__ = name or function.__name__
        task: Task[Any] = Task(
            body,
            help={**help, **_COMMON_HELP},
            iterable=iterable,
            auto_shortflags=False,
        )
        return task

    return decorate


def required(value: str, flag: str, example: str) -> str:
    if not value:
        raise UsageError(f"--{flag} is needed.", f"For example: --{flag} {example}")
    return value


def _attempt(act: Callable[[], Reply]) -> Reply:
    # A cancelled CI job and a closed terminal clean up as Ctrl-C does. nohup's wish is kept.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        return act()
    except KeyboardInterrupt:
        error = MatchforgeError("Interrupted.", "Run the same command again to carry on.")
        error.exit_code = INTERRUPTED
    except MatchforgeError as expected:
        error = expected
    except OSError as fault:
        error = _from_os_error(fault)
    return error_reply(error)


def error_reply(error: MatchforgeError) -> Reply:
    """Show an error, and make the JSON and the exit code that go with it."""
    logger.error(error)
    return Reply({"error": {"cause": error.cause, "fix": error.fix}}, "", error.exit_code)


def _from_os_error(fault: OSError) -> MatchforgeError:
    where = f": {fault.filename}" if fault.filename else ""
    cause = f"{fault.strerror or fault}{where}"
    if fault.errno in (errno.ENOSPC, errno.EDQUOT):
        return PrerequisiteError(
            cause,
            "Free some space (`matchforge cache --prune` helps) or move MATCHFORGE_CACHE, and run again.",
        )
    if isinstance(fault, PermissionError) or fault.errno == errno.EROFS:
        return PrerequisiteError(cause, "Choose a place that you may write to, or fix its permissions.")
    return OperationError(cause, "Check that path, and run again.")


def _finish(reply: Reply, as_json: bool) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # A Windows code page lacks most characters.
    text = (
        json.dumps(reply.data, indent=2, default=str)
        if as_json
        else console.escape_workflow_commands(reply.text)
    )
    try:
        if text:
            print(text, flush=True)
    except OSError as fault:
        console.discard(sys.stdout)
        if not isinstance(fault, BrokenPipeError):  # A reader such as `head` has seen all that it wants.
            logger.error(f"Cannot write the result: {fault.strerror}.\nSend the output elsewhere.")
            sys.exit(reply.exit_code or PrerequisiteError.exit_code)
    if reply.exit_code:
        sys.exit(reply.exit_code)
