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
    loader: Path
    server: Path
    version: str


def is_supported() -> bool:
    return HOST_OS == "linux" and platform.machine() == "x86_64"


def require_supported() -> None:
    if not is_supported():
        raise PrerequisiteError("--executor wine needs x86-64 Linux.", "On Windows, leave it out.")


def executor_component(name: str) -> LockedComponent:
    """`wine` or `ccache`, from pipelines/executors/wine.yaml."""
    executor = load_executor("wine")
    return next(
        found for found in locked_components(executor, executor.spec.pythons[0]) if found.name == name
    )


def wine_components() -> list[LockedComponent]:
    """What must be installed for Wine to run: nothing, if the user's own serves."""
    return [] if _own_wine() else [executor_component("wine")]


def provide_wine(*, offline: bool = False) -> Wine:
    require_supported()
    if own := _own_wine():
        return own
    component = executor_component("wine")
    install([component], offline=offline)
    root = tools_dir() / component.folder
    version = next(file.version for file in component.files if file.name == "wine")
    wine = Wine(root / "usr/lib/wine/wine64", root / "usr/lib/wine/wineserver64", version)
    with locked(root):
        if not (root / _RELOCATED).exists():
            _relocate(root, wine)
            renew_inventory(root)
            (root / _RELOCATED).touch()
    return wine


def _own_wine() -> Wine | None:
    """MATCHFORGE_WINE is `locked`, or the path of a `wine`. Unset, the one on PATH is tried."""
    asked = os.environ.get("MATCHFORGE_WINE", "")
    if asked == "locked":
        return None
    program = shutil.which(os.path.expanduser(asked) or "wine")
    wine = _inspect(Path(program).absolute()) if program else None
    if asked and not wine:
        raise PrerequisiteError(
            f"MATCHFORGE_WINE is {asked}, which is not Wine {OLDEST} or later with a wineserver beside it.",
            "Correct it, or unset it to use the locked Wine.",
        )
    return wine


@cache
def _inspect(loader: Path) -> Wine | None:
    try:
        answer = process.capture([loader, "--version"], timeout=60).text
    except (MatchforgeError, OSError):
        return None
    version = re.search(r"wine-(\d+(\.\d+)*)", answer)
    servers = (path.with_name("wineserver") for path in (loader, loader.resolve()))
    server = next((path for path in servers if path.is_file()), None)
    return Wine(loader, server, version[1]) if version and server and Version(version[1]) >= OLDEST else None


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
    # Wine takes a DLL for one of its own by this mark, which the package's install script would add.
    zlib = bytearray((root / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes())
    zlib[64:96] = b"Wine builtin DLL".ljust(32, b"\0")
    (libraries / "wine/x86_64-windows/zlib1.dll").write_bytes(zlib)
