"""Reads the dynamic section and symbols of an ELF file."""

import struct
from collections import defaultdict
from itertools import islice
from typing import Any, BinaryIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from matchforge.audit.linkage import CorruptBinaryError, Data, Linkage, Span

_CPUS = {"EM_X86_64": "x86_64", "EM_386": "x86", "EM_AARCH64": "aarch64"}
_MOST_ENTRIES = 512  # A damaged file can claim billions of version entries.
_LONGEST_SYMBOL = 1 << 14
_UNDEFINED, _ABSOLUTE = 0, 0xFFF1  # section numbers
_ISA_NEEDED = struct.pack("<II", 0xC0008002, 4)  # GNU_PROPERTY_X86_ISA_1_NEEDED, and the size of its value


def read_elf(stream: BinaryIO, data: Data) -> Linkage | None:
    """None for what no loader maps: an object file, or code for a GPU."""
    elf: Any = ELFFile(stream)
    if elf["e_type"] not in ("ET_DYN", "ET_EXEC") or elf["e_machine"] in ("EM_CUDA", "EM_AMDGPU"):
        return None
    sections = list(elf.iter_sections())
    if not sections:
        raise CorruptBinaryError("it has no section headers")
    typed = {section["sh_type"]: section for section in sections}
    tags = _tags(typed.get("SHT_DYNAMIC"))
    symbols = _global_symbols(elf, typed.get("SHT_DYNSYM"), data)
    return Linkage(
        os="linux",
        cpu=_CPUS.get(elf["e_machine"], str(elf["e_machine"])),
        imports=tuple(tags["needed"]),
        exports=frozenset(name for name, section in symbols if section not in (_UNDEFINED, _ABSOLUTE)),
        undefined=frozenset(name for name, section in symbols if section == _UNDEFINED),
        soname=next(iter(tags["soname"]), None),
        rpath=tuple(directory for directories in tags["rpath"] for directory in directories.split(":")),
        runpath=tuple(directory for directories in tags["runpath"] for directory in directories.split(":")),
        versions=_versions(typed.get("SHT_GNU_verneed")),
        defined_versions=_defined_versions(typed.get("SHT_GNU_verdef")),
        cpu_level=_cpu_level(elf),
        constants=tuple(_span(s) for s in sections if s.name.startswith((".rodata", ".lrodata", ".data"))),
        code=tuple(_span(s) for s in sections if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
    )


def _cpu_level(elf: Any) -> int:
    """From the note that `gcc -mneeded` or `ld -z x86-64-v3` writes. It has one bit for each level."""
    section = elf.get_section_by_name(".note.gnu.property") if elf["e_machine"] == "EM_X86_64" else None
    _, found, rest = (section.data() if section else b"").partition(_ISA_NEEDED)
    return max(1, (rest[0] & 0xF).bit_length()) if found and rest else 1


def _span(section: Any) -> Span:
    return section["sh_offset"], section["sh_offset"] + section["sh_size"]


def _tags(dynamic: Any) -> dict[str, list[str]]:
    found = defaultdict(list)
    for tag in dynamic.iter_tags() if dynamic else ():
        for key in ("needed", "soname", "rpath", "runpath"):
            if hasattr(tag, key):
                found[key].append(getattr(tag, key))
    return found


def _versions(section: Any) -> dict[str, tuple[str, ...]]:
    entries = islice(section.iter_versions(), _MOST_ENTRIES) if section else ()
    unique = {library.name: versions for library, versions in entries}
    return {name: tuple(v.name for v in islice(versions, _MOST_ENTRIES)) for name, versions in unique.items()}


def _defined_versions(section: Any) -> frozenset[str]:
    entries = islice(section.iter_versions(), _MOST_ENTRIES) if section else ()
    return frozenset(next(names).name for _, names in entries)


def _global_symbols(elf: Any, symbols: Any, data: Data) -> list[tuple[str, int]]:
    """Each name and its section. Unpacked here, as pyelftools takes seconds over a large C++ library."""
    if not symbols:
        return []
    layout = ("<" if elf.little_endian else ">") + ("IBxH16x" if elf.elfclass == 64 else "I8xBxH")
    strings = data[slice(*_span(symbols.stringtable))]
    return [
        (strings[name : strings.index(0, name, name + _LONGEST_SYMBOL)].decode(errors="replace"), section)
        for name, kind, section in struct.iter_unpack(layout, data[slice(*_span(symbols))])
        if kind >> 4  # not local
    ]
