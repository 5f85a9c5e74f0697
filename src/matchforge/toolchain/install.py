"""Installs locked components, each in its own directory of the cache, with no administrator rights."""

import logging
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from matchforge.errors import OperationError, PrerequisiteError, UsageError
from matchforge.files import atomic_path, hash_data, hash_file, locked, remove, write_atomic
from matchforge.inputs import conda
from matchforge.inputs.cache import hold_cache
from matchforge.inputs.fetch import fetch
from matchforge.paths import HOST_OS
from matchforge.source_tree import changed_since_planning, copy_tree
from matchforge.spec.load import load_toolchain
from matchforge.spec.lock import Input
from matchforge.spec.toolchain import SEVEN_ZIP, Download, License
from matchforge.toolchain.components import LockedComponent, locked_components
from matchforge.toolchain.directories import make_private, tools_dir
from matchforge.toolchain.inventory import differs_from_packages, find_damage, has_inventory
from matchforge.toolchain.unpacking import needs_seven_zip, unpack_download

logger = logging.getLogger(__name__)

# Written last. conda packages embed their path, so a directory cannot be made elsewhere and then renamed.
COMPLETE = ".complete"


def not_installed(components: Iterable[LockedComponent]) -> list[LockedComponent]:
    """Return the components that belong in the cache and are not completely installed there."""
    return [c for c in components if c.private and not _is_complete(tools_dir() / c.folder)]


def require_licenses(components: Iterable[LockedComponent], accepted: bool) -> None:
    """Raise if the components come under vendor licenses that the user has not accepted."""
    licenses: list[License] = []
    for component in components:
        for terms in (component.spec.license, *component.further_licenses):
            if terms and terms not in licenses:
                licenses.append(terms)
    if licenses and not accepted and os.environ.get("MATCHFORGE_ACCEPT_LICENSES") != "1":
        listing = "\n".join(f"  {terms.name}  {terms.url or ''}".rstrip() for terms in licenses)
        raise UsageError(
            f"These vendor licenses need your acceptance:\n{listing}",
            "Read them, then pass --accept-licenses or set MATCHFORGE_ACCEPT_LICENSES=1.",
        )


def install(
    components: Sequence[LockedComponent], *, offline: bool = False, local: Mapping[Input, Path] | None = None
) -> None:
    """Install what is missing or damaged. `local` holds inputs that the user gave as a path."""
    hold_cache()
    for component in components:
        _discard_if_damaged(component)
    missing = not_installed(components)
    local = local or {}
    needed = [entry for component in missing for entry in component.inputs if entry not in local]
    paths = {**fetch(needed, offline=offline), **local}
    make_private(tools_dir())
    seven_zip = _install_seven_zip(components, paths)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda component: _install_one(component, paths, seven_zip), missing))
    for component in components:
        if component.private:
            os.utime(tools_dir() / component.folder)  # Pruning goes by last use.


def _discard_if_damaged(component: LockedComponent) -> None:
    """Mark an installed component as incomplete if its files have changed."""
    prefix = tools_dir() / component.folder
    if not component.private or not _is_complete(prefix):
        return
    with locked(prefix, f"installing {component.name}"):
        if not _is_complete(prefix):  # Another process may have discarded it while we waited.
            return
        damage = find_damage(prefix)
        if damage:
            logger.warning(f"in {prefix}, {damage}. Installing {component.name} again.")
            remove(prefix / COMPLETE)


def require_undamaged(components: Iterable[LockedComponent]) -> None:
    """Raise if a compile changed or removed a file of a component.

    Files that its steps added are allowed here. The next `install` removes them.
    """
    for component in components:
        prefix = tools_dir() / component.folder
        if component.private and has_inventory(prefix):
            with locked(prefix):
                damage = find_damage(prefix, allow_new=True)
            if damage:
                raise OperationError(
                    f"The toolchain changed during the build: in {prefix}, {damage}.",
                    "Run the build again, which installs it afresh. A step must not change its tools.",
                )


def cached_directory(kind: str, key: object, fill: Callable[[Path], None]) -> Path:
    """Return the cache directory for `key`, calling `fill` the first time. It is pruned with the tools."""
    hold_cache()
    directory = tools_dir() / f"{kind}-{hash_data(key)[:12]}"
    with locked(directory):
        if not (directory / COMPLETE).is_file():
            with atomic_path(directory) as draft:
                draft.mkdir()
                fill(draft)
                (draft / COMPLETE).touch()
        os.utime(directory)
    return directory


def extract_input(
    download: Download, source: Path, root: Path, seven_zip: Path | None = None, *, for_windows: bool = False
) -> None:
    """Unpack or copy one input to where its spec says, under `root`.

    An input that the user supplied must still have the hash that it had at planning.
    """
    dest = root / download.into
    expected = download.sha256 if download.supplied else None
    if source.is_dir():
        copy_tree(source, dest, expected, subdir=download.subdir, for_windows=for_windows)
        return
    if download.unpack:
        if needs_seven_zip(source) and not seven_zip:
            seven_zip = _any_seven_zip(source)
        unpack_download(download, source, dest, seven_zip)
    else:
        dest.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, dest / download.filename)
    if expected and hash_file(source) != expected:
        raise changed_since_planning(source)


def _install_seven_zip(components: Iterable[LockedComponent], paths: Mapping[Input, Path]) -> Path | None:
    """Install a toolchain's 7-Zip ahead of the components that need it, and return its program."""
    for component in components:
        if component.name == SEVEN_ZIP and component.private:
            _install_one(component, paths)
            prefix = tools_dir() / component.folder
            program = "7z.exe" if HOST_OS == "windows" else "7z"
            return next(prefix.rglob(program), None)
    return None


def _any_seven_zip(source: Path) -> Path:
    """Find 7-Zip for a file that is opened outside a toolchain, as CUDA's installer is on a test machine."""
    on_path = shutil.which("7z") or shutil.which("7zz")
    if on_path:
        return Path(on_path)
    if HOST_OS == "windows":
        toolchain = load_toolchain("windows-cpu")
        components = locked_components(toolchain, toolchain.spec.pythons[0])
        seven_zip = [component for component in components if component.name == SEVEN_ZIP]
        install(seven_zip)
        program = _install_seven_zip(seven_zip, {})
        if program:
            return program
    raise PrerequisiteError(f"{source.name} needs 7-Zip to be opened.", "Install 7-Zip, and put 7z on PATH.")


def _is_complete(prefix: Path) -> bool:
    """Whether an installation finished here. In a cache that was moved, programs still name the old path."""
    marker = prefix / COMPLETE
    return marker.is_file() and marker.read_text(encoding="utf-8-sig").strip() in ("", str(prefix))


def _install_one(
    component: LockedComponent, paths: Mapping[Input, Path], seven_zip: Path | None = None
) -> None:
    """Install a component, and try once more if it comes out damaged."""
    prefix = tools_dir() / component.folder
    with locked(prefix, f"installing {component.name}"):
        if _is_complete(prefix):
            return
        for _ in range(2):
            remove(prefix)
            lay_out(component, paths, prefix, seven_zip=seven_zip)
            damage = find_damage(prefix)  # This also writes its inventory.
            if not damage:
                return
            # Its files are hard links to unpacked packages, so damage to an earlier copy is in those too.
            remove(prefix / COMPLETE)
            conda.forget_unpacked(package for _, package in differs_from_packages(prefix))
        raise OperationError(f"In {prefix}, {damage} as it was installed.", "Check the disk, and run again.")


def lay_out(
    component: LockedComponent,
    paths: Mapping[Input, Path],
    prefix: Path,
    final_prefix: str | None = None,
    seven_zip: Path | None = None,
) -> None:
    """Create and fill a component's directory. `final_prefix` is its path in an image, if it goes in one."""
    prefix.mkdir()
    if component.packages:
        package_files = [paths[package] for package in component.packages]
        conda.install(package_files, prefix, component.os, final_prefix)
    for download in component.files:
        source = paths[download.identity()]
        extract_input(download, source, prefix, seven_zip, for_windows=component.os == "windows")
    for name, text in component.spec.write.items():
        write_atomic(prefix / name, text)
    for pattern in component.spec.remove:
        for path in list(prefix.glob(pattern)):
            remove(path)
    # Only conda packages embed their path. An empty marker says that the directory may be moved.
    embedded_path = str(final_prefix or prefix) if component.packages else ""
    (prefix / COMPLETE).write_text(embedded_path, encoding="utf-8")
