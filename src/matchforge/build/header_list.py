"""Tells ccache which headers exist.

In its depend mode ccache checks only the headers that a file read last time. It would miss a new one that
comes earlier in the include path, or that `__has_include` asks for. So their names go into every hash.
"""

import os
from pathlib import Path

from matchforge.files import hash_data, utf8_name

HEADER_LIST = "ccache.headers"  # in the work directory
_SUFFIXES = {".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".def", ""}


def write_header_list(work: Path) -> None:
    """Write a hash of the names of the headers in the work directory.

    Call it before each step, as the one before may have written headers.
    """
    own = []
    from_wheels = []
    for parent, directories, names in os.walk(work):
        relative = Path(parent).relative_to(work).as_posix()
        directories[:] = [name for name in directories if name != "CMakeFiles" and name[0] != "."]
        if relative == "." and "tmp" in directories:
            directories.remove("tmp")
        for name in names:
            suffix = os.path.splitext(name)[1].lower()
            if suffix not in _SUFFIXES or name[0] == ".":
                continue
            if relative.split("/")[0] != "site":
                own.append((relative, name))
            elif suffix:
                from_wheels.append((relative, name))
    # A wheel's header counts only if it has the name of one of ours. Each Python has its own version of
    # a wheel, and must still hit the cache entries of the others.
    taken = {name for _, name in own}
    headers = own + [(directory, name) for directory, name in from_wheels if name in taken]
    names = sorted(utf8_name(f"{directory}/{name}") for directory, name in headers)
    (work / HEADER_LIST).write_text(hash_data(names), encoding="ascii")
