"""Reads the members of a zip, tar or deb file, or of a directory, within limits. No name is used as a path."""

import copy
import errno
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, BinaryIO, Literal

from matchforge.errors import UsageError
from matchforge.files import walk_files

MAX_MEMBERS = 1_000_000
MAX_TOTAL_BYTES = 64 << 30
Kind = Literal["file", "folder", "symlink", "hardlink"]

_CHUNK = 1 << 20
_DEB = b"!<arch>\n"
_TAR_KINDS: dict[bytes, Kind] = {
    tarfile.DIRTYPE: "folder",
    tarfile.SYMTYPE: "symlink",
    tarfile.LNKTYPE: "hardlink",
}
ARCHIVE_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError),
    *(RuntimeError, UnicodeDecodeError),  # zipfile: an encrypted member, an unknown method, a broken name
)


def is_damage(error: Exception) -> bool:
    """Whether an error met in reading an archive is the archive's fault, and not the disk's."""
    if isinstance(error, OSError):  # gzip and bzip2 give no number; EINVAL is a seek to before the start.
        return error.errno in (None, errno.EINVAL)
    return isinstance(error, ARCHIVE_ERRORS)


@dataclass(frozen=True)
class Member:
    """One entry. It is valid only until the next one is asked for: a tar file is read once, from its start."""

    name: str
    size: int
    chunks: Callable[[], Iterator[bytes]] | None  # None for all but a file
    on_disk: Path | None = None
    kind: Kind = "file"
    executable: bool = False
    mtime: float | None = None
    link: str = ""

    @contextmanager
    def as_file(self, head: bytes, rest: Iterator[bytes]) -> Iterator[BinaryIO]:
        """A real file, which can be mapped into memory."""
        with self.on_disk.open("rb") if self.on_disk else TemporaryFile() as file:
            if not self.on_disk:
                file.write(head)
                file.writelines(rest)
                file.flush()
            yield file


def file_member(name: str, path: Path) -> Member:
    def chunks() -> Iterator[bytes]:
        with path.open("rb") as stream:
            yield from _read(stream)

    return Member(name, path.stat().st_size, chunks, path)


@contextmanager
def members(path: Path) -> Iterator[Iterator[Member]]:
    """The members of a directory, a zip or a tar file. Faults met while they are read become BadInput."""
    try:
        if path.is_dir():
            yield _in_directory(path)
        else:
            with closing(read_archive(path)) as found:
                yield (member for member in found if member.kind != "folder")
    except Exception as error:
        if not is_damage(error):
            raise
        reason = " ".join(str(error).split(":")[0].split())
        raise UsageError(
            f"{path} is not a whole wheel, zip or tar archive, nor a PE or ELF file ({reason}).",
            "Check the path, or download the file again.",
        ) from None


def _read(stream: IO[bytes]) -> Iterator[bytes]:
    yield stream.read(4096)  # enough to tell whether the rest is wanted
    yield from iter(partial(stream.read, _CHUNK), b"")


def read_archive(path: Path) -> Generator[Member, None, None]:
    """Every member of an archive. A fault in it is raised as it comes; see `is_damage`."""
    with path.open("rb") as stream:
        magic = stream.read(8)
        # A zip file may follow a program that unpacks it.
        if (
            magic.startswith(b"PK")
            or zipfile.is_zipfile(path)
            and not tarfile.is_tarfile(path)
            and magic != _DEB
        ):
            found = _in_zip(stream)
        else:
            stream.seek(_deb_data_offset(stream) if magic == _DEB else 0)
            found = _in_tar(stream)
        total = 0
        for count, member in enumerate(found, 1):
            total += member.size
            if count > MAX_MEMBERS or total > MAX_TOTAL_BYTES:
                raise UsageError(
                    f"{path} is past the limits of {MAX_MEMBERS} files and {MAX_TOTAL_BYTES >> 30} GiB.",
                    "If you trust it, unpack it and give the directory.",
                )
            yield member


def _in_directory(directory: Path) -> Iterator[Member]:
    for name, path in walk_files(directory):
        if path.is_symlink():
            if os.path.exists(path):
                yield Member(name, 0, None, kind="symlink")
        elif path.is_file():
            yield file_member(name, path)


def _in_tar(stream: IO[bytes]) -> Iterator[Member]:
    with tarfile.open(fileobj=stream, mode="r:*", encoding="utf-8") as archive:
        for info in archive:
            if info.type in _TAR_KINDS:
                yield Member(info.name, 0, None, kind=_TAR_KINDS[info.type], link=info.linkname)
            elif info.isreg() and (content := archive.extractfile(info)):  # Devices and pipes are left out.
                executable = bool(info.mode & 0o100)
                yield Member(
                    info.name, info.size, partial(_read, content), executable=executable, mtime=info.mtime
                )


def _deb_data_offset(stream: IO[bytes]) -> int:
    """A deb is an ar archive, whose last member is a tar of its files."""
    while len(header := stream.read(60)) == 60 and header[48:58].strip().isdigit():
        if header.startswith(b"data.tar"):
            return stream.tell()
        size = int(header[48:58])
        stream.seek(size + size % 2, os.SEEK_CUR)
    raise tarfile.ReadError("no data.tar in it")


def _in_zip(stream: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            name, mode = info.filename.replace("\\", "/"), info.external_attr >> 16
            if stat.S_ISLNK(mode):
                yield Member(name, 0, None, kind="symlink", link=os.fsdecode(archive.open(info).read(4096)))
            elif name.endswith("/"):
                yield Member(name, 0, None, kind="folder")
            else:
                yield Member(
                    name, info.file_size, partial(_unzip, archive, info), executable=bool(mode & 0o100)
                )


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    if info.compress_type != zipfile.ZIP_DEFLATED or info.file_size < _CHUNK:
        with archive.open(info) as stream:
            yield from _read(stream)
        return
    # Inflating is nearly all of an audit's time, and ISA-L does it about three times as fast as zlib.
    raw = copy.copy(info)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, info.compress_size
    del raw.CRC
    with archive.open(raw) as stream:
        yield from _inflate(stream, info)


def _inflate(stream: IO[bytes], info: zipfile.ZipInfo) -> Iterator[bytes]:
    from isal import igzip_lib, isal_zlib

    inflater = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_DEFLATE)
    size = checksum = 0
    while not inflater.eof and size <= info.file_size:
        packed = stream.read(_CHUNK >> 2) if inflater.needs_input else b""
        try:
            chunk = inflater.decompress(packed, _CHUNK)
        except igzip_lib.IsalError as error:  # type: ignore[misc]
            raise zipfile.BadZipFile(f"{info.filename} cannot be inflated: {error}") from None
        if not (packed or chunk) and inflater.needs_input:
            break
        size, checksum = size + len(chunk), isal_zlib.crc32(chunk, checksum)
        yield chunk
    if (size, checksum) != (info.file_size, info.CRC):
        raise zipfile.BadZipFile(f"bad checksum for {info.filename}")
