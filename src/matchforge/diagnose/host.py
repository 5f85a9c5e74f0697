"""The directories and variables of the machine that is being examined."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from matchforge import process
from matchforge.errors import MatchforgeError
from matchforge.machine.interpreter import Interpreter


@dataclass(frozen=True)
class Host:
    """The machine under examination: its OS, environment variables and Python."""

    os: str
    environ: Mapping[str, str]
    python: Interpreter
    _listings: dict[Path, dict[str, Path]] = field(default_factory=dict, init=False)

    def entries(self, variable: str) -> list[str]:
        """The non-empty entries of a PATH-like variable, as written."""
        return [entry for entry in self.environ.get(variable, "").split(os.pathsep) if entry]

    def folders(self, variable: str) -> list[Path]:
        """The directories in a PATH-like variable."""
        return [Path(entry) for entry in self.entries(variable)]

    def which(self, program: str) -> Path | None:
        """Find a program on the host's PATH."""
        names = (f"{program}.exe", program) if self.os == "windows" else (program,)
        for name in names:
            found = shutil.which(name, path=self.environ.get("PATH", ""))
            if found:
                return Path(found)
        return None

    def files(self, folder: Path) -> dict[str, Path]:
        """A directory's entries by their name in lower case; none if it cannot be read."""
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError, ValueError):
                self._listings[folder] = {path.name.lower(): path for path in sorted(folder.iterdir())}
        return self._listings[folder]

    def copies(self, name: str, folders: Iterable[Path]) -> list[Path]:
        """Each distinct file of that name, in the order of the directories. Only DLL names ignore case."""
        case_sensitive = ".so" in name
        found = []
        for directory in folders:
            path = self.files(directory).get(name.lower())
            if path and os.path.isfile(path) and (path.name == name or not case_sensitive):
                found.append(path)
        return distinct(found)

    def output(self, *argv: str | Path) -> str:
        """Run a program and return what it prints, or "" if it fails."""
        env = {**self.environ, "CHECKPOINT_DISABLE": "1"}  # stops Packer from checking for updates
        with suppress(MatchforgeError, OSError):
            return process.capture(argv, env=env, timeout=20).text
        return ""

    @property
    def windows(self) -> Path:
        return Path(self.environ.get("SYSTEMROOT", "C:/Windows"))

    @property
    def system32(self) -> Path:
        return self.windows / "System32"

    @cached_property
    def linker_cache(self) -> dict[str, list[Path]]:
        """The paths that ld.so.cache lists for each library name."""
        ldconfig = self.which("ldconfig") or shutil.which("ldconfig", path="/sbin:/usr/sbin")
        listing = self.output(ldconfig, "-p") if ldconfig and self.os != "windows" else ""
        cache: dict[str, list[Path]] = {}
        for name, path in re.findall(r"^\s+(\S+) \(.*\) => (.+)$", listing, re.MULTILINE):
            cache.setdefault(name, []).append(Path(path))
        return cache

    @cached_property
    def library_path(self) -> list[Path]:
        """The directories in which any program finds a library by name."""
        if self.os == "windows":
            return [self.python.base_prefix, self.system32, self.windows, *self.folders("PATH")]
        cached = dict.fromkeys(path.parent for paths in self.linker_cache.values() for path in paths)
        return [*self.folders("LD_LIBRARY_PATH"), *cached]

    @cached_property
    def wheel_folders(self) -> list[Path]:
        """Where NVIDIA's wheels, and the archives that `pull` unpacks, keep their libraries."""
        roots = [root for name in ("matchforge_runtime", "nvidia") for root in self.python.find(name)]
        directories = []
        for root in roots:
            for directory, _, names in sorted(os.walk(root)):
                if any(name.lower().endswith(".dll") or ".so" in name for name in names):
                    directories.append(Path(directory))
        return directories


def distinct(paths: Iterable[Path]) -> list[Path]:
    """Drop each path that resolves to the same file as an earlier one."""
    first: dict[str, Path] = {}
    for path in paths:
        first.setdefault(os.path.normcase(os.path.realpath(path)), path)
    return list(first.values())
