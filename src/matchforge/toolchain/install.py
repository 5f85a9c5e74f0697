"""Makes locked components real: each in a private directory, with no administrator."""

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
from matchforge.spec.toolchain import SEVEN_ZIP, Download
from matchforge.toolchain.components import LockedComponent, locked_components
from matchforge.toolchain.directories import make_private, tools_dir
from matchforge.toolchain.inventory import differs_from_packages, find_damage, has_inventory
from matchforge.toolchain.unpacking import needs_seven_zip, unpack_download

logger = logging.getLogger(__name__)

# Written last. conda packages embed their path, so a directory cannot be made elsewhere and then renamed.
COMPLETE = ".complete"


def not_installed(components: Iterable[LockedComponent]) -> list[LockedComponent]:
    return [c for c in components if c.private and not _is_complete(tools_dir() / c.folder)]


def require_licenses(components: Iterable[LockedComponent], accepted: bool) -> None:
    terms_of_each = ((component.spec.license, *component.further_licenses) for component in components)
    licenses = dict.fromkeys(terms for group in terms_of_each for terms in group if terms)
    if licenses and not accepted and os.environ.get("MATCHFORGE_ACCEPT_LICENSES") != "1":
        raise UsageError(
            "These vendor licenses need your acceptance:\n"
            + "\n".join(f"  {terms.name}  {terms.url or ''}".rstrip() for terms in licenses),
            "Read them, then pass --accept-licenses or set MATCHFORGE_ACCEPT_LICENSES=1.",
        )


def install(
    components: Sequence[LockedComponent], *, offline: bool = False, local: Mapping[Input, Path] | None = None
) -> None:
    """Install what is missing or damaged. `local` holds inputs that the user gave as a path."""
    hold_cache()
    for component in components:
        _discard_if_damaged(component)
    missing, local = not_installed(components), local or {}
    needed = [entry for component in missing for entry in component.inputs if entry not in local]
    paths = {**fetch(needed, offline=offline), **local}
    make_private(tools_dir())
    seven_zip = _seven_zip_in(components, paths)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda component: _install_one(component, paths, seven_zip), missing))
    for component in components:
        if component.private:
            os.utime(tools_dir() / component.folder)  # Pruning goes by last use.


def _discard_if_damaged(component: LockedComponent) -> None:
    prefix = tools_dir() / component.folder
    if not component.private or not _is_complete(prefix):
        return
    with locked(prefix, f"installing {component.name}"):
        if _is_complete(prefix) and (damage := find_damage(prefix)):
            logger.warning(f"in {prefix}, {damage}. Installing {component.name} again.")
            remove(prefix / COMPLETE)


def require_undamaged(components: Iterable[LockedComponent]) -> None:
    """After a compile. What its own steps added to a component is removed before the next."""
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
    """A directory of the cache that is filled once, and pruned with the toolchains."""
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
    """Put one input where its spec says, under `root`. One that the user gave must still have its hash."""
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


def _seven_zip_in(components: Iterable[LockedComponent], paths: Mapping[Input, Path]) -> Path | None:
    """Install a toolchain's 7-Zip ahead of the components that it opens."""
    for component in components:
        if component.name == SEVEN_ZIP and component.private:
            _install_one(component, paths)
            return next(
                (tools_dir() / component.folder).rglob("7z.exe" if HOST_OS == "windows" else "7z"), None
            )
    return None


def _any_seven_zip(source: Path) -> Path:
    """For a file that is opened outside a toolchain, such as CUDA's installer on a test machine."""
    if found := next(filter(None, map(shutil.which, ("7z", "7zz"))), None):
        return Path(found)
    if HOST_OS == "windows":
        toolchain = load_toolchain("windows-cpu")
        own = [c for c in locked_components(toolchain, toolchain.spec.pythons[0]) if c.name == SEVEN_ZIP]
        install(own)
        if program := _seven_zip_in(own, {}):
            return program
    raise PrerequisiteError(f"{source.name} needs 7-Zip to be opened.", "Install 7-Zip, and put 7z on PATH.")


def _is_complete(prefix: Path) -> bool:
    """False also for a cache that was moved, as its programs still name the old place."""
    marker = prefix / COMPLETE
    return marker.is_file() and marker.read_text(encoding="utf-8-sig").strip() in ("", str(prefix))


def _install_one(
    component: LockedComponent, paths: Mapping[Input, Path], seven_zip: Path | None = None
) -> None:
    prefix = tools_dir() / component.folder
    with locked(prefix, f"installing {component.name}"):
        if _is_complete(prefix):
            return
        for _ in range(2):
            remove(prefix)
            lay_out(component, paths, prefix, seven_zip=seven_zip)
            if not (damage := find_damage(prefix)):  # This also takes its inventory.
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
    """Make a component's directory. `final_prefix` is where it will be used, if that is in an image."""
    prefix.mkdir()
    if component.packages:
        conda.install([paths[package] for package in component.packages], prefix, component.os, final_prefix)
    for download in component.files:
        extract_input(
            download, paths[download.identity()], prefix, seven_zip, for_windows=component.os == "windows"
        )
    for name, text in component.spec.write.items():
        write_atomic(prefix / name, text)
    for pattern in component.spec.remove:
        for path in list(prefix.glob(pattern)):
            remove(path)
    (prefix / COMPLETE).write_text(
        str(final_prefix or prefix) if component.packages else "", encoding="utf-8"
    )
