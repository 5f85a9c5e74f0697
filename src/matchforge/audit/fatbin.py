"""Reads the GPU code that nvcc embeds in a binary. The format is undocumented: tests ask cuobjdump."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from matchforge.audit.libraries import nvidia
from matchforge.audit.linkage import Data

_MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)  # then the size of the entries that follow
# kind, header size, padded size, compressed size, major version, architecture, flags
_ENTRY = struct.Struct("<H2xIQI6xHI8xQ")
_PTX, _SASS = 1, 2
_LZ4, _ZSTD, _THIS_GPU_ONLY, _THIS_FAMILY_ONLY = 0x2000, 0x8000, 0x100000, 0x200000
_NOTE_WITHIN = 1 << 20  # the compiler's note comes before the kernels


class Image(NamedTuple):
    """One translation unit, compiled for one architecture."""

    kind: int
    arch: int
    flags: int
    format_major: int
    start: int
    size: int

    @property
    def name(self) -> str:
        suffix = "a" if self.flags & _THIS_GPU_ONLY else "f" if self.flags & _THIS_FAMILY_ONLY else ""
        return f"{self.arch // 10}.{self.arch % 10}{suffix}"


class DeviceCode(NamedTuple):
    sass: frozenset[str] = frozenset()
    ptx: frozenset[str] = frozenset()
    cuda: frozenset[int] = frozenset()  # the CUDA majors that can have compiled it
    release: tuple[int, ...] = ()  # its major and minor, where there is SASS to tell


def read_device_code(data: Data) -> DeviceCode:
    images = list(_images(data))
    sass = [image for image in images if image.kind == _SASS]
    ptx = [image for image in images if image.kind == _PTX]
    # The first images are the binary's own; static libraries from NVIDIA come after them.
    release = next(filter(None, (_toolkit(_unpack(data, image)) for image in sass[:4])), ())
    from_ptx = nvidia().cuda_of_ptx.get(ptx[0].format_major, ()) if ptx else ()
    return DeviceCode(
        frozenset(image.name for image in sass),
        frozenset(image.name for image in ptx),
        frozenset(release[:1] or from_ptx),
        release,
    )


def _images(data: Data) -> Iterator[Image]:
    """The whole file is searched: code that is loaded through the driver's API has no section of its own."""
    at = 0
    while (at := data.find(_MAGIC, at)) >= 0:
        end = at + 16 + int.from_bytes(data[at + 8 : at + 16], "little")
        images, at = _entries(data, at + 16, end) if end <= len(data) else ([], at + len(_MAGIC))
        yield from images


def _entries(data: Data, at: int, end: int) -> tuple[list[Image], int]:
    """A container's images, or none if they do not fill it exactly; and where to search on."""
    images = []
    while at + _ENTRY.size <= end:
        kind, header, padded, compressed, major, arch, flags = _ENTRY.unpack_from(data, at)
        if header < _ENTRY.size or at + header + padded > end or not 10 <= arch <= 999:
            return [], at
        images.append(Image(kind, arch, flags, major, at + header, compressed or padded))
        at += header + padded
    return images if at == end else [], at


def _toolkit(cubin: bytes) -> tuple[int, ...]:
    """Up to CUDA 12 a cubin's e_version is the toolkit's, as 124; later ones hold a note from ptxas."""
    version = int.from_bytes(cubin[20:24], "little")
    if cubin.startswith(b"\x7fELF") and 50 <= version < 400:
        return divmod(version, 10)
    note = re.search(rb"Cuda compilation tools, release ([0-9]{1,2})\.([0-9]{1,2})", cubin)
    return tuple(map(int, note.groups())) if note else ()


def _unpack(data: Data, image: Image) -> bytes:
    packed = data[image.start : image.start + min(image.size, _NOTE_WITHIN)]
    if image.flags & _ZSTD:
        import zstandard

        with suppress(zstandard.ZstdError):
            return zstandard.ZstdDecompressor().stream_reader(packed).read(_NOTE_WITHIN)
    return _lz4_start(packed) if image.flags & _LZ4 else packed


def _lz4_start(packed: bytes) -> bytes:
    """The start of an LZ4 block. LZ4's own decoder takes only whole blocks."""
    plain, source = bytearray(), iter(packed)
    with suppress(StopIteration):
        while len(plain) < _NOTE_WITHIN and not (len(plain) < 256 and _toolkit(bytes(plain))):
            token = next(source)
            plain.extend(
                byte for _, byte in zip(range(_lz4_length(token >> 4, source)), source, strict=False)
            )
            back = next(source) | next(source) << 8
            length = min(_lz4_length(token & 15, source) + 4, _NOTE_WITHIN)
            if not 0 < back <= len(plain):
                break
            start = len(plain) - back
            plain += (plain[start : start + length] * (length // back + 1))[:length]
    return bytes(plain)


def _lz4_length(nibble: int, source: Iterator[int]) -> int:
    length, more = nibble, 255 if nibble == 15 else 0
    while more == 255:
        more = next(source)
        length += more
    return length
