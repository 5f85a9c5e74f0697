"""Provides Wine: the user's own if it is new enough, else the locked one, unpacked with no root."""

import os
import platform
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from matchforge import process
from matchforge.errors import MatchforgeError, PrerequisiteError
from matchforge.files import locked, remove
from matchforge.paths import HOST_OS
from matchforge.spec.load import load_executor
from matchforge.toolchain.components import LockedComponent, locked_components
from matchforge.toolchain.directories import tools_dir
from matchforge.toolchain.install import install
from matchforge.toolchain.inventory import renew_inventory
from matchforge.versions import Version

OLDEST = "10"  # In Wine 8, cmd's && does not stop at a failure.
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_RELOCATED = ".relocated"


@dataclass(frozen=True)
class Wine:
    """A Wine installation: its `wine` and `wineserver` programs, and its version."""

    loader: Path
    server: Path
    version: str


def is_supported() -> bool:
    """Whether Wine can be used on this machine."""
    return HOST_OS == "linux" and platform.machine() == "x86_64"


def require_supported() -> None:
    """Raise unless Wine can be used on this machine."""
    if not is_supported():
        raise PrerequisiteError("--executor wine needs x86-64 Linux.", "On Windows, leave it out.")


def executor_component(name: str) -> LockedComponent:
    """Return the component `wine` or `ccache` of pipelines/executors/wine.yaml."""
    executor = load_executor("wine")
    components = locked_components(executor, executor.spec.pythons[0])
    return next(component for component in components if component.name == name)


def wine_components() -> list[LockedComponent]:
    """Return what must be installed for Wine to run: nothing, if the user's own Wine is usable."""
    return [] if _users_wine() else [executor_component("wine")]


def provide_wine(*, offline: bool = False) -> Wine:
    """Return a usable Wine, installing the locked one if the user has none."""
    require_supported()
    users_wine = _users_wine()
    if users_wine:
        return users_wine
    component = executor_component("wine")
    install([component], offline=offline)
    root = tools_dir() / component.folder
    version = next(file.version for file in component.files if file.name == "wine")
    wine = Wine(
        loader=root / "usr/lib/wine/wine64", server=root / "usr/lib/wine/wineserver64", version=version
    )
    with locked(root):
        if not (root / _RELOCATED).exists():
            _relocate(root, wine)
            renew_inventory(root)
            (root / _RELOCATED).touch()
    return wine


def _users_wine() -> Wine | None:
    """Return the user's own Wine, or None if the locked one is to be used.

    MATCHFORGE_WINE is `locked`, or the path of a `wine`. If it is unset, the one on PATH is tried.
    """
    choice = os.environ.get("MATCHFORGE_WINE", "")
    if choice == "locked":
        return None
    program = shutil.which(os.path.expanduser(choice) or "wine")
    wine = _inspect(Path(program).absolute()) if program else None
    if choice and not wine:
        raise PrerequisiteError(
            f"MATCHFORGE_WINE is {choice}, which is not Wine {OLDEST} or later with a wineserver beside it.",
            "Correct it, or unset it to use the locked Wine.",
        )
    return wine


@cache
def _inspect(loader: Path) -> Wine | None:
    """Describe the Wine at `loader`. None if it does not run, is too old or has no wineserver."""
    try:
        output = process.capture([loader, "--version"], timeout=60).text
    except (MatchforgeError, OSError):
        return None
    match = re.search(r"wine-(\d+(\.\d+)*)", output)
    servers = (path.with_name("wineserver") for path in (loader, loader.resolve()))
    server = next((path for path in servers if path.is_file()), None)
    if match and server and Version(match[1]) >= OLDEST:
        return Wine(loader, server, version=match[1])
    return None


def _relocate(root: Path, wine: Wine) -> None:
    """Point Debian's programs at the C library that came with them, so that they run on any Linux."""
    libraries = root / _LIBRARIES
    patchelf = root / "bin/patchelf"
    for program in (wine.loader, wine.server):
        process.capture([patchelf, "--set-interpreter", libraries / "ld-linux-x86-64.so.2", program])
        process.capture([patchelf, "--force-rpath", "--set-rpath", f"{libraries}:{root / 'lib'}", program])
    links = {
        wine.server.with_name("wineserver"): wine.server.name,  # in place of a script that names /usr
        root / "usr/share/wine/wine": ".",  # where the server looks for its code pages
    }
    for link, target in links.items():
        remove(link)
        link.symlink_to(target)
    # Wine recognizes its built-in DLLs by this mark, which the package's install script would add.
    zlib = bytearray((root / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes())
    zlib[64:96] = b"Wine builtin DLL".ljust(32, b"\0")
    (libraries / "wine/x86_64-windows/zlib1.dll").write_bytes(zlib)
