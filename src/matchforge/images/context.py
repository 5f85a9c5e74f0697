"""The archive that the engine builds from. Every input comes verified from the cache, so no mirror's
URL or password reaches an image."""

import io
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from matchforge.errors import PrerequisiteError
from matchforge.files import locked, remove
from matchforge.images import provision
from matchforge.images.contents import ROOTS
from matchforge.images.dockerfile import DockerImage
from matchforge.inputs.fetch import fetch
from matchforge.paths import HOST_OS, cache_dir
from matchforge.spec.lock import Input
from matchforge.toolchain.install import lay_out


@contextmanager
def build_context(image: DockerImage, local: Mapping[Input, Path], offline: bool) -> Iterator[IO[bytes]]:
    """`local` holds inputs that the user gave as a path."""
    windows = image.contents.os == "windows"
    if not windows and HOST_OS != "linux":
        raise PrerequisiteError(
            "A Linux image is made on Linux: its directories hold links, and names that differ only in case.",
            "Push it from a Linux machine, and set `images.registry` here.",
        )
    remote = (entry for component in image.layers for entry in component.inputs if entry not in local)
    paths = {**fetch(remote, offline=offline), **local}
    cache_dir().mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=cache_dir()) as stream:
        with tarfile.open(fileobj=stream, mode="w", dereference=windows) as archive:
            for name, text in image.files(downloads=False).items():
                _add_text(archive, name, text)
            if windows:
                for name, entry in provision.input_paths(image.layers).items():
                    archive.add(paths[entry], name, filter=_neutral)
            else:
                _add_folders(archive, image, paths)
        stream.seek(0)
        yield stream


def _add_folders(archive: tarfile.TarFile, image: DockerImage, paths: Mapping[Input, Path]) -> None:
    for component in image.layers:
        draft = cache_dir() / "partial" / f"image-{component.folder}"
        with locked(draft, f"adding {component.name} to an image"):
            remove(draft)
            try:
                lay_out(component, paths, draft, f"{ROOTS['linux']}/tools/{component.folder}")
                # It names this machine's cache, and would spoil the layer cache.
                remove(draft / "conda-meta")
                archive.inodes.clear()  # type: ignore[attr-defined]  # No hard link may lead to another layer.
                archive.add(draft, f"tools/{component.folder}", filter=_neutral)
            finally:
                remove(draft)


def _add_text(archive: tarfile.TarFile, name: str, text: str) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(content := text.encode())
    archive.addfile(member, io.BytesIO(content))


def _neutral(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Readable by any user, and the same whoever builds it, under whatever umask."""
    mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    member.mode, member.mtime = mode, int(member.mtime)
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member
