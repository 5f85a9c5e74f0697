"""Gathers the files of a package from the work directory."""

import glob
import shutil
from collections.abc import Iterable
from pathlib import Path

from matchforge.errors import OperationError, UsageError


def stage(rules: Iterable[tuple[str, str]], work: Path, dest: Path) -> None:
    """Copy what each pattern matches in `work` to its place in `dest`.

    A place that ends in `/` is a directory to copy into.
    """
    for pattern, place in rules:
        matches = sorted(work / name for name in glob.glob(pattern, root_dir=work))
        if not matches:
            raise OperationError(
                f"The build left nothing at {pattern}, which the target packages.",
                f"Look in {work}, and fix that path in target.yaml.",
            )
        if len(matches) > 1 and not place.endswith("/"):
            raise UsageError(
                f"{pattern} matches {len(matches)} files, but '{place}' names one.", "End it with /."
            )
        if not (dest / place).resolve().is_relative_to(dest.resolve()):
            raise UsageError(f"'{place}' is outside the package.", "Give a relative path with no '..'.")
        for match in matches:
            if place.endswith("/"):
                _copy(match, dest / place / match.name)
            else:
                _copy(match, dest / place)


def _copy(source: Path, dest: Path) -> None:
    dest.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(
            source, dest, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    else:
        shutil.copy(source, dest)
