"""Writes archives whose bytes depend on the files' names and contents, and on nothing else."""

import gzip
import os
import shutil
import tarfile
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path

from matchforge.files import utf8_name

EPOCH = 315532800  # 1980, the first date that a zip file can hold
_LEVEL = 6


def write_zip(files: Iterable[tuple[str, Path]], dest: Path) -> None:
    with zipfile.ZipFile(dest, "w") as archive:
        for name, path in files:
            member = zipfile.ZipInfo(utf8_name(name), time.gmtime(EPOCH)[:6])
            member.create_system = 3  # Unix, wherever it is written
            member.external_attr = (0o100000 | _mode(path)) << 16
            member.compress_type = zipfile.ZIP_DEFLATED
            member.file_size = path.stat().st_size
            with path.open("rb") as source, archive.open(member, "w") as sink:
                shutil.copyfileobj(source, sink, 1 << 20)


def write_tar(files: Iterable[tuple[str, Path]], dest: Path) -> None:
    with (
        dest.open("wb") as raw,
        gzip.GzipFile("", "wb", _LEVEL, raw, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name, path in files:
            member = tarfile.TarInfo(utf8_name(name))
            member.mtime, member.mode = EPOCH, _mode(path)
            if path.is_symlink():
                member.type, member.linkname = tarfile.SYMTYPE, utf8_name(os.readlink(path))
                archive.addfile(member)
            else:
                member.size = path.stat().st_size
                with path.open("rb") as source:
                    archive.addfile(member, source)


def _mode(path: Path) -> int:
    """CMake installs a shared library as executable, except on Debian. That must not show in the bytes."""
    if path.lstat().st_mode & 0o100:
        return 0o755
    with path.open("rb") as stream:
        return 0o755 if stream.read(4) == b"\x7fELF" else 0o644
