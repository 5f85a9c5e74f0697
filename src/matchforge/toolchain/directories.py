"""Where tools are installed and builds run: in the cache, unless its path would break Windows tools.

nvcc and older CMake fail on non-ASCII paths, many build scripts on spaces, and MSVC past 260 characters.
Short names, junctions and `subst` do not help, as CMake and Python resolve them.
"""

import re
from pathlib import Path, PurePath
from typing import TypeVar

from matchforge.errors import PrerequisiteError
from matchforge.files import hash_data
from matchforge.paths import HOST_OS, cache_dir

P = TypeVar("P", bound=PurePath)


def tools_dir() -> Path:
    """Return the directory in which components are installed."""
    return _cache_subdirectory("tools", longest=70)


def work_dir() -> Path:
    """Return the directory under which builds run."""
    return _cache_subdirectory("work", longest=20)


def _cache_subdirectory(name: str, longest: int) -> Path:
    root = plain_root(cache_dir(), longest) if HOST_OS == "windows" else cache_dir()
    return root / name


def plain_root(cache: P, longest: int) -> P:
    """Return the cache if its path is plain and short, else a directory at the top of its drive."""
    text = cache.as_posix()
    if len(text) <= longest and re.fullmatch(r"[A-Za-z]:/[A-Za-z0-9_./-]*", text):
        return cache
    return type(cache)(cache.anchor, f"mf-{hash_data(text.lower())[:6]}")


def make_private(folder: Path) -> None:
    """Create the tools or the work directory.

    At the top of a drive its parent is made private, as other users could otherwise write to it.
    """
    if folder.parent != cache_dir():
        try:
            folder.parent.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise PrerequisiteError(
                f"Compilers need a short path of plain letters, and {folder.parent} cannot be made: "
                f"{error.strerror}.",
                r"Set MATCHFORGE_CACHE to a directory such as D:\mf.",
            ) from None
    folder.mkdir(parents=True, exist_ok=True)
