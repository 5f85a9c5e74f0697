"""The private environment in which a smoke script runs."""

import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from matchforge.archives.unpack import unpack
from matchforge.errors import OperationError, PrerequisiteError
from matchforge.files import hash_file
from matchforge.inputs.fetch import fetch
from matchforge.machine.interpreter import Interpreter
from matchforge.spec.lock import Input
from matchforge.spec.manifest import SMOKE_DIRECTORY, Manifest
from matchforge.toolchain.install import cached_directory

_COPY_AGAIN = "Copy the whole artifact directory again, or build it again."


@dataclass(frozen=True)
class Imports:
    """Where a script's imports come from."""

    folders: tuple[Path, ...]  # ours, first on sys.path
    borrowed: tuple[str, ...]  # the top-level modules that may come from the interpreter's own directories
    distributions: tuple[metadata.Distribution, ...] = ()  # all that these two provide


def copy_scripts(artifact: Path, manifest: Manifest, dest: Path) -> None:
    """Copy what the manifest lists and nothing else. Programs lose their mode when a directory travels."""
    for name, sha256 in manifest.smoke.files.items():
        source = artifact / SMOKE_DIRECTORY / name
        if not source.is_file():
            raise OperationError(f"{source} is missing.", _COPY_AGAIN)
        if hash_file(source) != sha256:
            raise OperationError(f"{source} is not the file that was built.", _COPY_AGAIN)
        (dest / name).parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copyfile(source, dest / name)).chmod(0o755)


def install_wheel(wheel: Path, site: Path) -> None:
    unpack(wheel, site)
    for directory in site.glob("*.data/p*lib"):  # purelib and platlib
        shutil.copytree(directory, site, dirs_exist_ok=True)


def top_level(names: Iterable[str]) -> set[str]:
    """The modules that a package's files make importable."""
    paths = (name.replace("\\", "/").split("/") for name in names)
    tops = (parts[2] if parts[0].endswith(".data") and len(parts) > 2 else parts[0] for parts in paths)
    return {top.split(".")[0] for top in tops if not top.endswith("-info")} - {""}


def wheel_modules(wheel: Path) -> set[str]:
    with zipfile.ZipFile(wheel) as archive:
        return top_level(archive.namelist())


def check_installed(wheel: Path, manifest: Manifest, python: Interpreter) -> Path:
    """Where it is installed. The record names the wheel's hash, so the files must be that wheel's own."""
    fix = f"Install {wheel.name} there, or test it without --installed."
    if not (found := _distribution(manifest.package or "", python)):
        raise OperationError(f"{manifest.package} is not installed for {python.executable}.", fix)
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if name.endswith("/") or name.split("/")[0].endswith((".dist-info", ".data")):
                continue
            path = Path(str(found.locate_file(name)))
            if not path.is_file() or path.read_bytes() != archive.read(name):
                raise OperationError(f"{path} is not the file that {wheel.name} holds.", fix)
    return Path(str(found.locate_file("")))


def provide_requirements(
    manifest: Manifest,
    scripts: Path,
    python: Interpreter,
    offline: bool,
    declared: Iterable[str] = (),
    *,
    prefer_installed: bool = False,
) -> Imports:
    """Pure wheels travel with the artifact. A compiled one is the interpreter's own, else the locked one.

    The interpreter's must be in the range that the script asks for, and that the wheel has `declared`.
    """
    locked = manifest.smoke.wheels.get(python.version)
    wanted: dict[str, Input | None] = {wheel.name: wheel for wheel in locked or ()}
    if locked is None:
        wanted = dict.fromkeys(Requirement(text).name for text in manifest.smoke.requires)
    requirements = [*manifest.smoke.requires, *declared]
    directories: list[Path] = []
    borrowed: set[str] = set()
    distributions = []
    for name, wheel in wanted.items():
        carried = scripts / "wheels" / wheel.filename if wheel else None
        is_carried = carried is not None and carried.is_file()
        found = _distribution(name, python) if prefer_installed or not is_carried else None
        if found and _is_allowed(found, requirements):
            distributions.append(found)
            borrowed |= modules_of(found)
        elif carried and is_carried:
            install_wheel(carried, scripts / "wheels" / "site")
            directories.append(scripts / "wheels" / "site")
        else:
            directories.append(_locked_wheel(name, wheel, python, offline))
    directories = list(dict.fromkeys(directories))
    distributions += metadata.distributions(path=list(map(str, directories)))
    return Imports(tuple(directories), tuple(sorted(borrowed)), tuple(distributions))


def modules_of(distribution: metadata.Distribution) -> set[str]:
    return top_level(map(str, distribution.files or ())) or {distribution.name.replace("-", "_")}


def _is_allowed(found: metadata.Distribution, requirements: Iterable[str]) -> bool:
    for text in requirements:
        with suppress(InvalidRequirement):
            wanted = Requirement(text)
            applies = canonicalize_name(wanted.name) == canonicalize_name(found.name) and not wanted.marker
            if applies and not wanted.specifier.contains(found.version, prereleases=True):
                return False
    return True


def _distribution(name: str, python: Interpreter) -> metadata.Distribution | None:
    directories = [str(directory) for directory in python.path]
    return next(iter(metadata.distributions(name=canonicalize_name(name), path=directories)), None)


def _locked_wheel(name: str, wheel: Input | None, python: Interpreter, offline: bool) -> Path:
    if not wheel:
        raise PrerequisiteError(
            f"The smoke script needs {name}, and the artifact locks none for Python {python.version}.",
            f"Install {name} for {python.executable}, or choose another --interpreter.",
        )
    return cached_directory("smoke", wheel.digest, partial(_fetch_wheel, wheel, offline))


def _fetch_wheel(wheel: Input, offline: bool, site: Path) -> None:
    install_wheel(fetch([wheel], offline=offline)[wheel], site)
