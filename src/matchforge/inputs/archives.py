"""Unpacks tar, zip, wheel and deb files, and never writes outside the destination."""

import errno
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple
from urllib.parse import unquote

from matchforge.errors import BadInput
from matchforge.files import local_name, remove

MAX_BYTES = 64 << 30
MAX_MEMBERS = 1_000_000
MAX_DEPTH = 100
# Zips made for Windows by Microsoft's packaging rules: names are percent-encoded, and their case varies.
_MICROSOFT_PACKAGES = (".vsix", ".nupkg")
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError),
    *(RuntimeError, UnicodeDecodeError),  # zipfile: an encrypted member, an unknown method, a broken name
)


def is_damage(error: Exception) -> bool:
    """Whether an error met in reading an archive is the archive's fault, and not the disk's."""
    if isinstance(error, OSError):  # gzip and bzip2 give no number; EINVAL is a seek to before the start.
        return error.errno in (None, errno.EINVAL)
    return isinstance(error, _DAMAGE)


class _Member(NamedTuple):
    name: str
    kind: Literal["file", "folder", "symlink", "hardlink"]
    size: int
    executable: bool
    mtime: float | None
    link: str
    open: Callable[[], IO[bytes] | None]


def unpack(archive: Path, dest: Path, subdir: str = "", *, keep_top: bool = False) -> None:
    """Merge an archive, or one folder of it, into `dest`. A lone top folder is dropped unless `keep_top`."""
    dest.mkdir(parents=True, exist_ok=True)
    scratch = dest / f".{os.urandom(4).hex()}"
    scratch.mkdir()
    try:
        wanted = _parts(subdir, archive)
        links = _extract(archive, scratch, wanted)
        root = _root(scratch, wanted, keep_top or archive.suffix in (".whl", ".deb"), archive)
        _link(links, scratch, root, archive)
        if archive.suffix.lower() in _MICROSOFT_PACKAGES:
            _merge_ignoring_case(root, dest)
        else:
            _merge(root, dest)
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise _refusal(
            archive, f"it holds a file and a folder of one name, {Path(error.filename).name}"
        ) from None
    except Exception as error:
        if not is_damage(error):
            raise
        raise _refusal(archive, f"it is damaged, or not a tar, zip or deb file ({error})") from None
    finally:
        remove(scratch)


def _refusal(archive: Path, reason: str) -> BadInput:
    return BadInput(
        f"Cannot unpack {archive.name}: {reason}.", "Check that it is the archive that you meant."
    )


def _parts(name: str, archive: Path) -> tuple[str, ...]:
    parts = tuple(part for part in local_name(name).replace("\\", "/").split("/") if part not in ("", "."))
    drive = name[1:2] == ":" or os.name == "nt" and ":" in name
    if name.startswith(("/", "\\")) or ".." in parts or drive or "\0" in name:
        raise _refusal(archive, f"{name!r} leads outside its folder")
    if len(parts) > MAX_DEPTH:
        raise _refusal(archive, f"its folders are nested more than {MAX_DEPTH} deep")
    return parts


def _extract(archive: Path, scratch: Path, wanted: tuple[str, ...]) -> list[tuple[Path, _Member]]:
    """Write files and folders. Links come last, so that nothing is written through one."""
    links, total, made = [], 0, set()
    for count, member in enumerate(_members(archive)):
        encoded = archive.suffix.lower() in _MICROSOFT_PACKAGES
        parts = _parts(unquote(member.name) if encoded else member.name, archive)
        total += member.size
        if total > MAX_BYTES or count >= MAX_MEMBERS:
            raise _refusal(archive, f"it holds more than {MAX_BYTES >> 30} GiB or {MAX_MEMBERS} files")
        if not parts or wanted not in (parts[: len(wanted)], parts[1 : len(wanted) + 1]):
            continue
        path = scratch.joinpath(*parts)
        if (folder := parts if member.kind == "folder" else parts[:-1]) not in made:
            scratch.joinpath(*folder).mkdir(parents=True, exist_ok=True)
            made.add(folder)
        if member.kind == "file":
            _write(member, path)
        elif member.kind != "folder":
            links.append((path, member))
    return links


def _write(member: _Member, path: Path) -> None:
    with path.open("wb") as sink:
        if source := member.open():
            shutil.copyfileobj(source, sink, 1 << 20)
    path.chmod(0o755 if member.executable else 0o644)
    if member.mtime and 0 < member.mtime < 2**32:
        os.utime(path, (member.mtime, member.mtime))


def _root(scratch: Path, wanted: tuple[str, ...], keep_top: bool, archive: Path) -> Path:
    top = list(scratch.iterdir())
    lone = len(top) == 1 and top[0].is_dir() and not keep_top
    for base in (top[0], scratch) if lone else (scratch,):
        if base.joinpath(*wanted).is_dir():
            return base.joinpath(*wanted)
    raise _refusal(archive, f"it has no folder {'/'.join(wanted)}")


def _link(links: list[tuple[Path, _Member]], scratch: Path, root: Path, archive: Path) -> None:
    def check(path: Path, member: _Member) -> Path:
        if not (target := Path(os.path.realpath(path))).is_relative_to(root.resolve()):
            raise _refusal(archive, f"the link {member.name!r} leads outside its folder")
        return target

    links = [(path, member) for path, member in links if path.is_relative_to(root)]
    for path, member in links:
        hard = member.kind == "hardlink"
        link = local_name(member.link)
        target = check(
            scratch.joinpath(*_parts(member.link, archive)) if hard else path.parent / link, member
        )
        if not hard and os.name != "nt":
            path.symlink_to(link)
        elif target.is_file() and target != path:  # Windows lets only administrators make symbolic links.
            shutil.copy(target, path)
    for path, member in links:  # A later link can change where an earlier one leads.
        check(path, member)
        leads_to = Path(os.path.normpath(path.parent.relative_to(root) / member.link))
        # `root` is about to move, so a link may not go out of it and back in.
        if path.is_symlink() and (leads_to.is_absolute() or ".." in leads_to.parts):
            raise _refusal(archive, f"the link {member.name!r} leads outside its folder")


def _merge(source: Path, dest: Path) -> None:
    for path in list(source.iterdir()):
        there = dest / path.name
        if path.is_dir() and there.is_dir() and not path.is_symlink() and not there.is_symlink():
            _merge(path, there)
        else:
            remove(there)
            os.replace(path, there)


def _merge_ignoring_case(source: Path, dest: Path) -> None:
    """As Windows would merge them: a name keeps the spelling that came first."""
    present = {path.name.lower(): path for path in dest.iterdir()}
    for path in sorted(source.iterdir()):
        there = present.setdefault(path.name.lower(), dest / path.name)
        if path.is_dir() and not path.is_symlink() and not there.is_symlink():
            there.mkdir(exist_ok=True)
            _merge_ignoring_case(path, there)
        else:
            remove(there)
            os.replace(path, there)


def _members(archive: Path) -> Iterator[_Member]:
    with archive.open("rb") as stream:
        magic = stream.read(8)
        if magic.startswith(b"PK"):
            yield from _zip_members(stream)
            return
        stream.seek(_deb_data_offset(stream) if magic == b"!<arch>\n" else 0)
        yield from _tar_members(stream)


def _zip_members(stream: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            mode, opener = info.external_attr >> 16, partial(archive.open, info)
            if stat.S_ISLNK(mode):
                yield _Member(
                    info.filename, "symlink", 0, False, None, os.fsdecode(opener().read(4096)), opener
                )
            else:
                folder = info.filename.endswith(("/", "\\"))
                executable = bool(mode & 0o100)
                yield _Member(
                    info.filename,
                    "folder" if folder else "file",
                    info.file_size,
                    executable,
                    None,
                    "",
                    opener,
                )


def _tar_members(stream: IO[bytes]) -> Iterator[_Member]:
    kinds: dict[bytes, Literal["folder", "symlink", "hardlink"]] = {
        tarfile.DIRTYPE: "folder",
        tarfile.SYMTYPE: "symlink",
        tarfile.LNKTYPE: "hardlink",
    }
    with tarfile.open(fileobj=stream, mode="r:*", encoding="utf-8") as archive:
        for info in archive:
            if info.isreg() or info.type in kinds:  # Devices and pipes are left out.
                kind = kinds.get(info.type) or "file"
                opener = partial(archive.extractfile, info)
                yield _Member(
                    info.name, kind, info.size, bool(info.mode & 0o100), info.mtime, info.linkname, opener
                )


def _deb_data_offset(stream: IO[bytes]) -> int:
    """A deb is an ar archive, whose last member is a tar of its files."""
    while len(header := stream.read(60)) == 60 and header[48:58].strip().isdigit():
        if header.startswith(b"data.tar"):
            return stream.tell()
        size = int(header[48:58])
        stream.seek(size + size % 2, os.SEEK_CUR)
    raise tarfile.ReadError("no data.tar in it")
