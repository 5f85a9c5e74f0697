"""The no-op cache: answers a repeated `build` without planning it again, as the planner is slow to load.

It compares file times, as make does. On a miss the build key decides, which compares contents.
"""

import json
import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from matchforge.files import hash_data, write_atomic
from matchforge.paths import cache_dir, driver_files, pipeline_directories, settings_file


class NoOpCache:
    """The stored result of one command line. Keep only a build that does not depend on the machine."""

    def __init__(self, flags: dict[str, Any]) -> None:
        # A path in place of a named source, and a driver that has been installed since, change the plan.
        self._has_driver = any(map(os.path.exists, driver_files()))
        machine = [os.path.exists(flags.get("source", "")), self._has_driver, sys.version]
        key = [flags, machine, os.getcwd(), str(settings_file()), list(map(str, pipeline_directories()))]
        self._path = cache_dir() / "memo" / hash_data(key)[:24]
        # Taken before the build, so that an edit made during it counts as a change.
        own_package = Path(__file__).parents[1]
        self._inputs_stamp = _stamp([*pipeline_directories(), settings_file(), own_package])

    def recall(self) -> dict[str, Any] | None:
        """The stored result, or None if the specs, the settings, matchforge or the artifact have changed."""
        try:
            kept = json.loads(self._path.read_bytes())
            fresh = kept["stamps"] == [self._inputs_stamp, _stamp([Path(kept["build"]["dir"])])]
        except (OSError, ValueError, KeyError, TypeError):
            return None
        if not fresh:
            return None
        result: dict[str, Any] = kept["build"]
        return result | {"cached": True, "timings": {}, "compiler_cache": {}}

    def keep(self, build: dict[str, Any]) -> None:
        """Store a build's result, unless its smoke test is pending and this machine has an NVIDIA driver."""
        if build["smoke"] == "passed" or not self._has_driver:
            stamps = [self._inputs_stamp, _stamp([Path(build["dir"])])]
            write_atomic(self._path, json.dumps({"stamps": stamps, "build": build}))


def _stamp(roots: Iterable[Path]) -> str:
    """A hash of the sizes and times of all files under these paths. Links are followed."""
    found = []
    visited = set()
    pending = [str(root) for root in roots]
    while pending:
        path = pending.pop()
        try:
            status = os.stat(path)
        except OSError:
            continue
        if not stat.S_ISDIR(status.st_mode):
            found.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
            continue
        found.append((path, status.st_ino, 0, 0, 0))
        real = os.path.realpath(path)
        if real not in visited:
            visited.add(real)
            pending += [
                os.path.join(path, name) for name in sorted(os.listdir(path)) if name != "__pycache__"
            ]
    return hash_data(found)
