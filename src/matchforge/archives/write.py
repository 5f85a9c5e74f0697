"""Writes archives whose bytes depend on the files' names and contents, and on nothing else."""

import gzip
import os
import shutil
import stat
import tarfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path

from matchforge.files import utf8_name

EPOCH = 315532800  # 1980, the first date that a zip file can hold
_GZIP_LEVEL = 6


def write_zip(files: Iterable[tuple[str, Path]], dest: Path) -> None:
    """Write a reproducible zip file from pairs of a member's name and a file."""
    with zipfile.ZipFile(dest, "w") as archive:
        for name, path in files:
            member = zipfile.ZipInfo(utf8_name(name), time.gmtime(EPOCH)[:6])
            member.create_system = 3  # Unix, wherever it is written
            member.external_attr = (stat.S_IFREG | _mode(path)) << 16
            member.compress_type = zipfile.ZIP_DEFLATED
            member.file_size = path.stat().st_size
            with path.open("rb") as source, archive.open(member, "w") as sink:
                shutil.copyfileobj(source, sink, 1 << 20)


def write_tar(files: Iterable[tuple[str, Path]], dest: Path) -> None:
    """Write a reproducible .tar.gz from pairs of a member's name and a file. Symbolic links stay links."""
    with (
        dest.open("wb") as raw,
        gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=raw, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name, path in files:
            member = tarfile.TarInfo(utf8_name(name))
            member.mtime = EPOCH
            member.mode = _mode(path)
            if path.is_symlink():
                member.type = tarfile.SYMTYPE
                member.linkname = utf8_name(os.readlink(path))
                archive.addfile(member)
            else:
                member.size = path.stat().st_size
                with path.open("rb") as source:
                    archive.addfile(member, source)


def _mode(path: Path) -> int:
    """The mode to store: 755 for an executable or any ELF file, else 644.

    CMake installs a shared library as executable, except on Debian. That must not show in the bytes.
    """
    if path.lstat().st_mode & 0o100:
        return 0o755
    with path.open("rb") as stream:
        return 0o755 if stream.read(4) == b"\x7fELF" else 0o644
