"""Runs a smoke script so that no package of the interpreter can replace the wheel under test."""

from __future__ import annotations

import json
import os
import runpy
import site
import sys
import traceback
from importlib import machinery
from types import ModuleType
from typing import Any

LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


class RestrictedFinder(machinery.FileFinder):
    """Finds only the allowed modules in a directory.

    The directory stays on sys.path, because a wheel looks there for NVIDIA's libraries.
    """

    def __init__(self, folder: str, modules: list[str]) -> None:
        super().__init__(folder, *LOADERS)
        self.modules = modules

    def find_spec(self, name: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        """Find a module, if it is allowed."""
        return super().find_spec(name, target) if name in self.modules else None


def arrange_imports(job: dict[str, Any]) -> None:
    """Put the job's directories on sys.path, then the interpreter's, restricted to the allowed modules."""
    own = [directory for directory in job["interpreter_path"] if directory not in sys.path]
    sys.path[:] = [os.path.dirname(job["script"]), *sys.path, *job["sites"], *own]
    if job["borrowed"] is not None:
        sys.path_importer_cache.update(
            (directory, RestrictedFinder(directory, job["borrowed"])) for directory in own
        )


def main() -> None:
    """Run the script of the job file named on the command line, and save its results."""
    with open(sys.argv[1], encoding="utf-8") as stream:
        job = json.load(stream)
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    import _guards
    import matchforge_smoke

    del sys.path[0]
    arrange_imports(job)
    matchforge_smoke._begin(job)
    _guards.guard_imports(job["modules"], job["undeclared"], job["optional"])
    wait_for_threads = _guards.watch_threads(matchforge_smoke._fail)
    sys.argv = [job["script"]]
    site.setquit()  # Python was started without `site`, which defines exit().
    try:
        if job["borrowed"] is not None and os.path.isdir(job["sites"][0]):
            site.addsitedir(job["sites"][0])  # the wheel's own .pth files
        runpy.run_path(job["script"], run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise
        place = _guards.early_exit(job["script"], leaving.__traceback__)
        if place:
            matchforge_smoke._fail(f"The smoke script left before its end, by sys.exit() at {place}.")
    except Exception as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename != job["script"]:  # Hide our own frames.
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        sys.exit(1)
    finally:
        matchforge_smoke._save()
    wait_for_threads()
    matchforge_smoke._save(finished=True)


if __name__ == "__main__":
    main()
