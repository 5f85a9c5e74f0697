"""Unpacks tar, zip, wheel and deb files, and never writes outside the destination."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote

from matchforge.archives.read import Member, is_damage, read_archive
from matchforge.errors import UsageError
from matchforge.files import local_name, remove

MAX_DEPTH = 100
# Zips made for Windows by Microsoft's packaging rules: names are percent-encoded, and their case varies.
_MICROSOFT_PACKAGES = (".vsix", ".nupkg")


def unpack(archive: Path, dest: Path, subdir: str = "", *, keep_top: bool = False) -> None:
    """Merge an archive, or one directory of it, into `dest`. A lone top directory is dropped unless `keep_top`."""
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
            archive, f"it holds a file and a directory of one name, {Path(error.filename).name}"
        ) from None
    except Exception as error:
        if not is_damage(error):
            raise
        raise _refusal(archive, f"it is damaged, or not a tar, zip or deb file ({error})") from None
    finally:
        remove(scratch)


def _refusal(archive: Path, reason: str) -> UsageError:
    return UsageError(
        f"Cannot unpack {archive.name}: {reason}.", "Check that it is the archive that you meant."
    )


def _parts(name: str, archive: Path) -> tuple[str, ...]:
    parts = tuple(part for part in local_name(name).replace("\\", "/").split("/") if part not in ("", "."))
    drive = name[1:2] == ":" or os.name == "nt" and ":" in name
    if name.startswith(("/", "\\")) or ".." in parts or drive or "\0" in name:
        raise _refusal(archive, f"{name!r} leads outside its directory")
    if len(parts) > MAX_DEPTH:
        raise _refusal(archive, f"its directories are nested more than {MAX_DEPTH} deep")
    return parts


def _extract(archive: Path, scratch: Path, wanted: tuple[str, ...]) -> list[tuple[Path, Member]]:
    """Write files and directories. Links come last, so that nothing is written through one."""
    links, made = [], set()
    for member in read_archive(archive):
        encoded = archive.suffix.lower() in _MICROSOFT_PACKAGES
        parts = _parts(unquote(member.name) if encoded else member.name, archive)
        if not parts or wanted not in (parts[: len(wanted)], parts[1 : len(wanted) + 1]):
            continue
        path = scratch.joinpath(*parts)
        if (directory := parts if member.kind == "folder" else parts[:-1]) not in made:
            scratch.joinpath(*directory).mkdir(parents=True, exist_ok=True)
            made.add(directory)
        if member.kind == "file":
            _write(member, path)
        elif member.kind != "folder":
            links.append((path, member))
    return links


def _write(member: Member, path: Path) -> None:
    with path.open("wb") as sink:
        sink.writelines(member.chunks() if member.chunks else ())
    path.chmod(0o755 if member.executable else 0o644)
    if member.mtime and 0 < member.mtime < 2**32:
        os.utime(path, (member.mtime, member.mtime))


def _root(scratch: Path, wanted: tuple[str, ...], keep_top: bool, archive: Path) -> Path:
    top = list(scratch.iterdir())
    lone = len(top) == 1 and top[0].is_dir() and not keep_top
    for base in (top[0], scratch) if lone else (scratch,):
        if base.joinpath(*wanted).is_dir():
            return base.joinpath(*wanted)
    raise _refusal(archive, f"it has no directory {'/'.join(wanted)}")


def _link(links: list[tuple[Path, Member]], scratch: Path, root: Path, archive: Path) -> None:
    def check(path: Path, member: Member) -> Path:
        if not (target := Path(os.path.realpath(path))).is_relative_to(root.resolve()):
            raise _refusal(archive, f"the link {member.name!r} leads outside its directory")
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
            raise _refusal(archive, f"the link {member.name!r} leads outside its directory")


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
