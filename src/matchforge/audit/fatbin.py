"""Reads the GPU code that nvcc embeds in a binary.

The format is undocumented, so tests compare the results with cuobjdump's.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from matchforge.audit.libraries import nvidia
from matchforge.audit.linkage import Data

_MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)  # then the size of the entries that follow
_HEADER_SIZE = 16  # of a container: _MAGIC and that size
# kind, header size, padded size, compressed size, major version, architecture, flags
_ENTRY = struct.Struct("<H2xIQI6xHI8xQ")
_PTX, _SASS = 1, 2  # an entry's kind
# An entry's flags.
_LZ4 = 0x2000
_ZSTD = 0x8000
_THIS_GPU_ONLY = 0x100000
_THIS_FAMILY_ONLY = 0x200000
_NOTE_WITHIN = 1 << 20  # bytes of an image to read: the compiler's note comes before the kernels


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
        """The architecture, such as 8.6, 9.0a or 10.0f."""
        capability = f"{self.arch // 10}.{self.arch % 10}"
        if self.flags & _THIS_GPU_ONLY:
            return f"{capability}a"
        if self.flags & _THIS_FAMILY_ONLY:
            return f"{capability}f"
        return capability


class DeviceCode(NamedTuple):
    """The architectures that a binary has SASS and PTX for, and the CUDA that compiled them."""

    sass: frozenset[str] = frozenset()
    ptx: frozenset[str] = frozenset()
    cuda: frozenset[int] = frozenset()  # the CUDA majors that can have compiled it
    release: tuple[int, ...] = ()  # its major and minor, where there is SASS to tell


def read_device_code(data: Data) -> DeviceCode:
    """Summarize the GPU code in a binary's bytes."""
    images = list(_images(data))
    sass = [image for image in images if image.kind == _SASS]
    ptx = [image for image in images if image.kind == _PTX]
    # The first images are the binary's own; static libraries from NVIDIA come after them.
    release: tuple[int, ...] = ()
    for image in sass[:4]:
        release = _toolkit_version(_unpack(data, image))
        if release:
            break
    from_ptx = nvidia().cuda_of_ptx.get(ptx[0].format_major, ()) if ptx else ()
    return DeviceCode(
        sass=frozenset(image.name for image in sass),
        ptx=frozenset(image.name for image in ptx),
        cuda=frozenset(release[:1] or from_ptx),
        release=release,
    )


def _images(data: Data) -> Iterator[Image]:
    """Find the images of every fatbin container.

    The whole file is searched, since code that is loaded through the driver's API has no section of its own.
    """
    at = data.find(_MAGIC, 0)
    while at >= 0:
        start = at + _HEADER_SIZE
        end = start + int.from_bytes(data[at + len(_MAGIC) : start], "little")
        if end <= len(data):
            images, at = _entries(data, start, end)
            yield from images
        else:
            at += len(_MAGIC)
        at = data.find(_MAGIC, at)


def _entries(data: Data, at: int, end: int) -> tuple[list[Image], int]:
    """A container's images, or none if they do not fill it exactly, and the offset to search on from."""
    images = []
    while at + _ENTRY.size <= end:
        kind, header, padded, compressed, major, arch, flags = _ENTRY.unpack_from(data, at)
        if header < _ENTRY.size or at + header + padded > end or not 10 <= arch <= 999:
            return [], at
        images.append(Image(kind, arch, flags, major, start=at + header, size=compressed or padded))
        at += header + padded
    if at != end:
        return [], at
    return images, at


def _toolkit_version(cubin: bytes) -> tuple[int, ...]:
    """The major and minor of the CUDA that compiled a cubin, or () if it does not say.

    Up to CUDA 12 a cubin's e_version is the toolkit's, as 124; later ones have a note from ptxas.
    """
    version = int.from_bytes(cubin[20:24], "little")
    if cubin.startswith(b"\x7fELF") and 50 <= version < 400:
        return divmod(version, 10)
    note = re.search(rb"Cuda compilation tools, release ([0-9]{1,2})\.([0-9]{1,2})", cubin)
    return tuple(map(int, note.groups())) if note else ()


def _unpack(data: Data, image: Image) -> bytes:
    """The start of an image, decompressed."""
    packed = data[image.start : image.start + min(image.size, _NOTE_WITHIN)]
    if image.flags & _ZSTD:
        import zstandard

        with suppress(zstandard.ZstdError):
            return zstandard.ZstdDecompressor().stream_reader(packed).read(_NOTE_WITHIN)
    return _lz4_start(packed) if image.flags & _LZ4 else packed


def _lz4_start(packed: bytes) -> bytes:
    """Decompress the start of an LZ4 block. LZ4's own decoder takes only whole blocks."""
    plain = bytearray()
    source = iter(packed)
    with suppress(StopIteration):
        while len(plain) < _NOTE_WITHIN:
            if len(plain) < 256 and _toolkit_version(bytes(plain)):
                break  # The ELF header has the version, so the rest is not needed.
            # Each sequence is a token, literal bytes, and a match that repeats earlier output.
            token = next(source)
            plain.extend(islice(source, _lz4_length(token >> 4, source)))
            distance = next(source) | next(source) << 8
            length = min(_lz4_length(token & 15, source) + 4, _NOTE_WITHIN)
            if not 0 < distance <= len(plain):
                break
            start = len(plain) - distance
            repeats = length // distance + 1  # A match may overlap its own output.
            plain += (plain[start : start + length] * repeats)[:length]
    return bytes(plain)


def _lz4_length(nibble: int, source: Iterator[int]) -> int:
    """Decode a length. A nibble of 15 continues in the next bytes, up to the first that is not 255."""
    if nibble != 15:
        return nibble
    length = nibble
    while True:
        byte = next(source)
        length += byte
        if byte != 255:
            return length
