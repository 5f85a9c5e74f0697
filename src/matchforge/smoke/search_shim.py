"""Writes a shared library with no code, whose only job is to give another one a search path.

libnvinfer opens its neighbors by file name, which fails outside LD_LIBRARY_PATH, and a running Python cannot
change that variable. But glibc also searches the DT_RPATH of the library that caused libnvinfer to be loaded.
"""

import struct
from pathlib import Path

from matchforge.files import write_atomic

SUFFIX = ".shim"  # A wheel's loader opens NAME.shim in place of NAME.
_NEEDS_SHIM = "libnvinfer.so.*"

# From the ELF specification.
_FILE_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
_DYNAMIC_ENTRY = struct.Struct("<qQ")
_SYMBOL_SIZE = 24
_ET_DYN, _EM_X86_64 = 3, 62
_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_READ_WRITE = 6
_DT_NULL, _DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SYMENT, _DT_RPATH = (
    0,
    1,
    4,
    5,
    6,
    10,
    11,
    15,
)


def add_shims(directory: Path) -> None:
    """Write a shim beside each library in the directory that needs one."""
    for library in directory.glob(_NEEDS_SHIM):
        if library.name.rpartition(".so.")[2].isdigit():  # The name by which it is linked.
            write_atomic(library.with_name(library.name + SUFFIX), _shim(library.name))


def _shim(library: str) -> bytes:
    """An ELF file that needs `library`, and has its own directory as DT_RPATH."""
    search_path = b"$ORIGIN\0"
    strings = b"\0" + search_path + library.encode() + b"\0"
    empty_hash_table = struct.pack("<4I", 1, 1, 0, 0)
    symbols_at = _FILE_HEADER.size + 3 * _PROGRAM_HEADER.size
    hash_at = symbols_at + _SYMBOL_SIZE
    dynamic_at = hash_at + len(empty_hash_table)
    dynamic_size = 8 * _DYNAMIC_ENTRY.size
    strings_at = dynamic_at + dynamic_size
    size = strings_at + len(strings)
    entries = {
        _DT_NEEDED: 1 + len(search_path),
        _DT_RPATH: 1,
        _DT_HASH: hash_at,
        _DT_STRTAB: strings_at,
        _DT_STRSZ: len(strings),
        _DT_SYMTAB: symbols_at,
        _DT_SYMENT: _SYMBOL_SIZE,
        _DT_NULL: 0,
    }
    parts = [
        _FILE_HEADER.pack(
            b"\x7fELF\2\1\1", _ET_DYN, _EM_X86_64, 1, 0, _FILE_HEADER.size, 0, 0,
            _FILE_HEADER.size, _PROGRAM_HEADER.size, 3, 0, 0, 0,
        ),
        _segment(_PT_LOAD, start=0, size=size, alignment=4096),
        _segment(_PT_DYNAMIC, start=dynamic_at, size=dynamic_size, alignment=8),
        _segment(_PT_GNU_STACK, start=0, size=0, alignment=16),  # Without it, the stack would be executable.
        bytes(_SYMBOL_SIZE),
        empty_hash_table,
        *(_DYNAMIC_ENTRY.pack(tag, value) for tag, value in entries.items()),
        strings,
    ]  # fmt: skip
    return b"".join(parts)


def _segment(kind: int, start: int, size: int, alignment: int) -> bytes:
    return _PROGRAM_HEADER.pack(kind, _READ_WRITE, start, start, start, size, size, alignment)
