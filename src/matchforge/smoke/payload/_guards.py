"""Catches the ways in which a smoke script could pass although the wheel did not work."""

from __future__ import annotations

import ast
import builtins
import importlib
import sys
import threading
import traceback
from concurrent.futures import Future
from types import FrameType, TracebackType
from typing import Any, Callable, Iterator

_MAY_EXIT = ("_sitebuiltins", "unittest.main")  # exit() and unittest.main() end a script on its behalf


def guard_imports(wheel: list[str], undeclared: list[str], optional: list[str]) -> None:
    """Stop the wheel from importing modules that only the script asked for: its users will not have them.

    `optional` come from its extras, so it may use them once it has been imported.
    """

    def guarded(real: Callable[..., Any]) -> Callable[..., Any]:
        def import_unless_undeclared(name: str, *args: Any, **keywords: Any) -> Any:
            top = name.partition(".")[0]
            # `level` is the fifth parameter of __import__.
            is_relative = keywords.get("level") or any(args[3:4])
            if not is_relative and (top in undeclared or top in optional):
                callers = list(_callers(sys._getframe(1)))
                is_loading = any(loading and module in wheel for module, loading in callers)
                if callers and callers[0][0].partition(".")[0] in wheel and (top in undeclared or is_loading):
                    problem = "the wheel imports it, and does not declare it under `wheel.requires`"
                    raise ModuleNotFoundError(f"No module named {top!r}: {problem}", name=top)
            return real(name, *args, **keywords)

        return import_unless_undeclared

    if undeclared or optional:
        builtins.__import__ = guarded(builtins.__import__)
        importlib.import_module = guarded(importlib.import_module)


def _callers(frame: FrameType | None) -> Iterator[tuple[str, bool]]:
    """Innermost first: each module on the stack, and whether it is being loaded.

    An extension module has no frame of its own, so only the loader's frame shows it.
    """
    while frame:
        if not frame.f_code.co_filename.startswith("<frozen importlib"):
            yield frame.f_globals.get("__name__", ""), False
        elif frame.f_code.co_name == "_load_unlocked":
            yield frame.f_locals["spec"].name, True
        frame = frame.f_back


def watch_threads(report: Callable[[str], None]) -> Callable[[], None]:
    """Report the errors that Python would only print, or drop. Call the result when the script has ended."""
    start, set_exception = threading.Thread.start, Future.set_exception
    unread: dict[Future[Any], BaseException] = {}

    def start_watched(thread: threading.Thread) -> None:
        run = thread.run

        def run_watched() -> None:
            try:
                run()
            except BaseException as error:
                if not isinstance(error, SystemExit) or error.code:
                    report(f"A thread failed:\n{_formatted(error)}")
                raise

        thread.run = run_watched  # type: ignore[method-assign]
        start(thread)

    def set_unread_exception(future: Future[Any], error: BaseException | None) -> None:
        if error:
            unread[future] = error
        set_exception(future, error)

    def marking_read(method: Callable[..., Any]) -> Callable[..., Any]:
        def read(future: Future[Any], *args: Any, **keywords: Any) -> Any:
            try:
                return method(future, *args, **keywords)
            finally:
                unread.pop(future, None)

        return read

    def finish() -> None:
        threading._shutdown()  # type: ignore[attr-defined]  # Waits for threads and pools, as an exit does.
        for error in unread.values():
            report(f"A task failed, and nothing read its result:\n{_formatted(error)}")

    threading.Thread.start = start_watched  # type: ignore[method-assign, assignment]
    Future.set_exception = set_unread_exception  # type: ignore[method-assign, assignment]
    for name in ("result", "exception"):
        setattr(Future, name, marking_read(getattr(Future, name)))
    # From a destructor, a ctypes callback or a thread that `threading` did not start. Python 3.8 has it.
    sys.unraisablehook = lambda it: report(f"An error was ignored:\n{_formatted(it.exc_value)}")
    return finish


def _formatted(error: BaseException | None) -> str:
    return "".join(traceback.format_exception(type(error), error, error.__traceback__)) if error else ""


def early_exit(script: str, trace: TracebackType | None) -> str | None:
    """Where `sys.exit()` skipped the rest of the script, or None if nothing was left to run."""
    with open(script, "rb") as stream:
        tree = ast.parse(stream.read())
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    bodies = [tree.body, *(node.body for node in statements if isinstance(node, ast.FunctionDef))]
    last = {statement for body in bodies for statement in _last_statements(body)}
    is_in_script = False
    for frame, line in traceback.walk_tb(trace):
        file = frame.f_code.co_filename
        if file == script:
            is_in_script = True
            earlier = [node for node in statements if node.lineno <= line]
            if max(earlier, key=lambda node: (node.lineno, node.col_offset)) not in last:
                return f"line {line}"
        elif is_in_script and frame.f_globals.get("__name__") not in _MAY_EXIT:
            return f"{file}, line {line}"
    return None


def _last_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the last statement of a block and, if it is an if, with or try, those of its branches."""
    for statement in body[-1:]:
        yield statement
        if isinstance(statement, (ast.If, ast.With, ast.Try)):
            handlers = [handler.body for handler in getattr(statement, "handlers", ())]
            others = [getattr(statement, name, []) for name in ("orelse", "finalbody")]
            for block in (statement.body, *handlers, *others):
                yield from _last_statements(block)
