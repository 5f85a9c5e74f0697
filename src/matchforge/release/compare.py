"""Says where two builds differ: the file, the member inside it, and the section of a binary."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pefile
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from matchforge.archives.read import members
from matchforge.spec.manifest import read_manifest

_HEADERS = "headers"
_BLOCK = 1 << 16
_Span = tuple[str, int, int]  # a section's name, offset and size


@dataclass(frozen=True)
class Difference:
    file: str
    member: str | None
    section: str | None
    detail: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.member, self.section, self.detail)))


def compare(first: Path, second: Path) -> list[Difference]:
    """Of the wheels and SDK archives in two artifact directories."""
    ours, theirs = ({file.kind: file for file in read_manifest(at).files} for at in (first, second))
    found: list[Difference] = []
    for kind, file in (theirs | ours).items():
        if kind not in ours or kind not in theirs:
            found.append(Difference(file.name, None, None, _only_in(kind in ours)))
            continue
        paths = ours[kind].verify(first), theirs[kind].verify(second)
        if ours[kind].sha256 != theirs[kind].sha256:
            found += compare_archives(*paths)
    return found


def compare_archives(first: Path, second: Path) -> list[Difference]:
    """For two whose bytes are known to differ."""
    ours, theirs = _hashes(first), _hashes(second)
    changed = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    found = []
    # A wheel's RECORD lists the others' hashes, so it differs whenever they do.
    for name in [name for name in changed if not name.endswith(".dist-info/RECORD")] or changed:
        if name in ours and name in theirs:
            places = _places(_content(first, name), _content(second, name))
            found += [Difference(first.name, name, *place) for place in places]
        else:
            found.append(Difference(first.name, name, None, _only_in(name in ours)))
    frame = "the contents are equal, but not their order, times, modes, links or compression"
    return found or [Difference(first.name, None, None, frame)]


def _only_in(first: bool) -> str:
    return f"only in the {'first' if first else 'second'} build"


def _hashes(archive: Path) -> dict[str, bytes]:
    hashes = {}
    with members(archive) as found:
        for member in found:
            digest = hashlib.sha256()
            for chunk in member.chunks() if member.chunks else ():
                digest.update(chunk)
            hashes[member.name] = digest.digest()
    return hashes


def _content(archive: Path, name: str) -> bytes:
    with members(archive) as found:
        member = next(member for member in found if member.name == name)
        return b"".join(member.chunks()) if member.chunks else b""


def _places(ours: bytes, theirs: bytes) -> Iterator[tuple[str | None, str]]:
    sections = _sections(ours), _sections(theirs)
    if not all(sections):
        yield None, _first_change(ours, theirs)
        return
    for name in sections[0] | sections[1]:
        if name not in sections[0] or name not in sections[1]:
            yield name, _only_in(name in sections[0])
        elif sections[0][name] != sections[1][name]:
            yield name, _first_change(sections[0][name], sections[1][name])


def _sections(content: bytes) -> dict[str, bytes]:
    """Every byte of an ELF or PE file under some name; nothing for any other file."""
    try:
        spans = _elf(content) if content[:4] == b"\x7fELF" else _pe(content) if content[:2] == b"MZ" else []
    except (ELFError, pefile.PEFormatError, OverflowError, ValueError):
        return {}
    parts: dict[str, bytes] = {}
    between, end = [], 0
    for name, start, size in sorted(spans, key=lambda span: span[1]):
        between.append(content[end:start])
        parts[name] = parts.get(name, b"") + content[start : start + size]
        end = max(end, start + size)
    return parts and parts | {_HEADERS: b"".join([*between, content[end:]])}


def _elf(content: bytes) -> list[_Span]:
    sections = ELFFile(io.BytesIO(content)).iter_sections()
    return [
        (s.name, s["sh_offset"], s["sh_size"]) for s in sections if s.name and s["sh_type"] != "SHT_NOBITS"
    ]


def _pe(content: bytes) -> list[_Span]:
    return [
        (section.Name.rstrip(b"\0").decode("latin-1"), section.PointerToRawData, section.SizeOfRawData)
        for section in pefile.PE(data=content, fast_load=True).sections
    ]


def _first_change(ours: bytes, theirs: bytes) -> str:
    starts = range(0, max(len(ours), len(theirs)), _BLOCK)
    start = next((at for at in starts if ours[at : at + _BLOCK] != theirs[at : at + _BLOCK]), 0)
    pairs = zip_longest(ours[start : start + _BLOCK], theirs[start : start + _BLOCK])
    offset = next((at for at, (one, other) in enumerate(pairs, start) if one != other), 0)
    sizes = f" ({len(ours)} and {len(theirs)} bytes)" if len(ours) != len(theirs) else ""
    return f"at byte {offset}{sizes}, {_excerpt(ours, offset)} against {_excerpt(theirs, offset)}"


def _excerpt(content: bytes, offset: int) -> str:
    """A date or a path in it usually shows the cause."""
    near = content[max(0, offset - 24) : offset + 24]
    readable = sum(32 <= byte < 127 for byte in near) > len(near) * 0.6
    if not readable:
        return content[offset : offset + 8].hex() or "the end"
    return '"' + "".join(chr(byte) if 32 <= byte < 127 else "." for byte in near) + '"'
