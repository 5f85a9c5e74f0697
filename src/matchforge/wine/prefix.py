"""A private Wine prefix: a Windows environment that lasts for one build, test or command."""

import glob
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path, PureWindowsPath

from matchforge import process
from matchforge.errors import OperationError
from matchforge.files import find_ignoring_case, link_or_copy, remove
from matchforge.paths import cache_dir
from matchforge.toolchain.environment import PROGRAM_SUFFIXES, Environment
from matchforge.toolchain.install import cached_directory
from matchforge.wine.install import Wine, provide_wine

# Nothing may offer to download Mono or Gecko, write a menu or debug a crash.
# numpy needs Microsoft's C runtime.
_OVERRIDES = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b"
# Wine reads these from WINEPATH and so on, as Linux has its own variables of the same names.
_RENAMED = ("PATH", "HOME", "TEMP", "TMP")
_ENVIRONMENT_KEYS = (
    r"HKCU\Environment",
    r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment",
)
_TEMP = dict.fromkeys(("TEMP", "TMP"), r"C:\windows\temp")
_IDLE_SECONDS = 60  # The server stays up between commands, and ends by itself should matchforge be killed.


@dataclass(frozen=True)
class Launch:
    """A Windows command as Linux starts it."""

    argv: list[str]
    cwd: Path
    env: dict[str, str]


@dataclass
class Prefix:
    """A Wine prefix: its directory, its drives, and the means to run Windows programs in it."""

    wine: Wine
    directory: Path
    mounts: dict[str, Path] = field(default_factory=dict)  # by drive, such as T:

    def mount(self, drive: str, directory: Path) -> None:
        """Mount a directory as a drive, so that its path is short, plain and the same on every machine.

        A link would not do, as CMake and Python would resolve it.
        """
        (self.directory / "dosdevices" / drive.lower()).symlink_to(directory.absolute())
        self.mounts[drive] = directory.absolute()

    @property
    def _drives(self) -> dict[str, Path]:
        return {"C:": self.directory / "drive_c", **self.mounts, "Z:": Path("/")}

    def windows_path(self, path: Path) -> str:
        """Translate a Linux path to the path that Windows programs see."""
        path = path.absolute()
        # Z: is the Linux root and comes last, so some drive always matches.
        drives = self._drives
        drive = next(drive for drive, root in drives.items() if path.is_relative_to(root))
        return str(PureWindowsPath(f"{drive}/", path.relative_to(drives[drive])))

    def linux_path(self, windows_path: str) -> Path:
        """Translate a Windows path to a Linux path. On an unknown drive, that path does not exist."""
        path = PureWindowsPath(windows_path)
        root = self._drives.get(path.drive.upper(), self.directory / "no-such-drive")
        return root.joinpath(*path.parts[1:])

    def find_program(self, name: str, cwd: str, search_path: Sequence[str]) -> str | None:
        """Find a program as Windows would, but only in `search_path` and Windows' own directories."""
        has_directory = PureWindowsPath(name).name != name
        directories = [cwd] if has_directory else [*search_path, "C:/windows/system32", "C:/windows"]
        suffixes = [""] if name.lower().endswith(PROGRAM_SUFFIXES) else PROGRAM_SUFFIXES
        for directory in directories:
            for suffix in suffixes:
                candidate = PureWindowsPath(directory, name + suffix)
                if self._is_file(candidate):
                    return str(candidate)
        return None

    def _is_file(self, path: PureWindowsPath) -> bool:
        pattern = glob.escape("/".join(path.parts[1:]))
        return any(found.is_file() for found in find_ignoring_case(self.linux_path(path.anchor), pattern))

    def launch(self, argv: Sequence[str], cwd: str, environment: Environment) -> Launch:
        """Return the Linux command that starts a Windows one. `argv` and `cwd` are as Windows sees them."""
        directories = (*environment.path, *environment.libraries)
        search_path = ";".join(str(PureWindowsPath(directory)) for directory in directories)
        variables = {**_TEMP, **environment.variables, "PATH": search_path}
        env = {f"WINE{name}" if name in _RENAMED else name: value for name, value in variables.items()}
        env.pop("TMPDIR", None)  # Debian's Wine aborts if it is set.
        return Launch(
            argv=[str(self.wine.loader), *argv], cwd=self.linux_path(cwd), env={**env, **self.variables}
        )

    def capture(
        self,
        argv: Sequence[str],
        cwd: Path,
        environment: Environment,
        *,
        timeout: float | None = None,
        check: bool = True,
        tail: int = 0,
    ) -> process.Output:
        """Run a short command, as `process.capture` does."""
        launch = self.launch(argv, self.windows_path(cwd), environment)
        output = process.capture(
            launch.argv, cwd=launch.cwd, env=launch.env, timeout=timeout, check=False, tail=tail
        )
        if check and output.code:
            raise OperationError(f"{argv[0]} ended with code {output.code} under Wine:\n{output.complaint}")
        return output

    @property
    def variables(self) -> Mapping[str, str]:
        """The environment variables that Wine itself reads."""
        return {
            "HOME": str(self.directory),
            "LC_ALL": "C.UTF-8",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": _OVERRIDES,
            "WINEPREFIX": str(self.directory),
        }

    def start(self) -> None:
        """Start the prefix's wineserver, and boot it."""
        env = {**self.variables, "PATH": os.defpath}  # A distribution's `wine` may be a script.
        process.capture([self.wine.server, f"--persistent={_IDLE_SECONDS}"], env=env, timeout=60)
        process.capture([self.wine.loader, "wineboot"], cwd=self.directory, env=env, timeout=900)

    def stop(self) -> None:
        """End every program of this prefix. Wine detaches them, so they cannot be found as our children."""
        for option in ("--kill", "--wait"):
            process.capture([self.wine.server, option], env=self.variables, timeout=60, check=False)
        socket_record = self.directory / "wineserver"  # Debian's Wine names its socket's directory here.
        if socket_record.is_file():
            socket_directory = socket_record.read_text()
            if socket_directory.startswith("wine-"):
                remove(Path("/tmp", socket_directory))
            remove(socket_record)


@contextmanager
def private_prefix(*, offline: bool = False) -> Iterator[Prefix]:
    """Yield a running prefix. Afterwards none of its processes or files is left."""
    wine = provide_wine(offline=offline)
    template = _template(wine)
    prefix = Prefix(wine, cache_dir() / "wine" / os.urandom(4).hex())
    try:
        # Making a prefix takes many seconds, and most of a gigabyte in DLLs that nothing changes.
        shutil.copytree(template, prefix.directory, symlinks=True, copy_function=_share_binaries)
        prefix.start()
        yield prefix
    finally:
        prefix.stop()
        remove(prefix.directory)


def _share_binaries(source: str, dest: str) -> None:
    if source.endswith((".dll", ".exe", ".sys", ".drv")):
        link_or_copy(Path(source), Path(dest))
    else:
        shutil.copy2(source, dest)


def _template(wine: Wine) -> Path:
    """Return the cached prefix of which each private prefix is a copy."""

    def boot(directory: Path) -> None:
        prefix = Prefix(wine, directory)
        try:
            prefix.start()
            # These would override the temporary directory that a build sets.
            for key, name in product(_ENVIRONMENT_KEYS, ("TEMP", "TMP")):
                delete = ["reg", "delete", key, "/v", name, "/f"]
                prefix.capture(delete, directory, Environment({}, (), ()), check=False)
        finally:
            prefix.stop()

    cache_key = [str(wine.loader), wine.version, wine.loader.stat().st_mtime]
    return cached_directory("wine-prefix", cache_key, boot)
