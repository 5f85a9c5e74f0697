"""The work directory: fresh for every build, holding the patched sources and the target's own files."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from matchforge import process
from matchforge.build.header_list import write_header_list
from matchforge.build.patches import apply_patch
from matchforge.build.plan import BuildPlan
from matchforge.files import remove
from matchforge.source_tree import changed_since_planning, copy_entry
from matchforge.spec.lock import Input
from matchforge.spec.toolchain import Download
from matchforge.toolchain.directories import make_private, work_dir
from matchforge.toolchain.install import extract_input

WORK_VARIABLE = "MATCHFORGE_WORK"  # Steps inherit it, and so can be found even if matchforge was killed.


@contextmanager
def work_directory() -> Iterator[Path]:
    """An empty directory that no other build is using. It is kept after a failure, until it is next needed.

    The compiler cache, not this directory, carries work over: configuring twice in one directory can change flags.
    """
    make_private(root := work_dir())
    for number in itertools.count():
        lock = FileLock(root / f".{number}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            work = root / str(number)
            if work.exists():
                end_leftover_steps(work)
            remove(work)
            work.mkdir()
            yield work
            remove(work)
        finally:
            lock.release()
        return


def end_leftover_steps(work: Path) -> None:
    """End what steps left running, which could else write into an artifact."""
    process.end_all_with(WORK_VARIABLE, str(work))


def fill_work_directory(
    plan: BuildPlan, sources: Sequence[Download], paths: Mapping[Input, Path], work: Path
) -> None:
    for directory in ("build", "stage", "site", "tmp"):
        (work / directory).mkdir()
    target, for_windows = plan.recipe.target, plan.recipe.builds_on_windows
    for name, file in target.recipe_files.items():
        copied = file.is_file() and copy_entry("file", file, work / "recipe" / name, for_windows=for_windows)
        if copied != target.recipe_fingerprints[name]:
            raise changed_since_planning(file)

    def place_all(downloads: list[Download]) -> None:
        for download in downloads:
            extract_input(download, paths[download.identity()], work, for_windows=for_windows)

    # Inputs for one top directory may overlap, so they keep their order. The others unpack side by side.
    by_folder: dict[str, list[Download]] = defaultdict(list)
    for source in sources:
        by_folder[source.into.split("/")[0]].append(source)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(place_all, by_folder.values()))
    for patch in plan.patches:
        apply_patch(work / patch.file, work / patch.directory)
    before_step(plan, work)


def before_step(plan: BuildPlan, work: Path) -> None:
    """What an executor does ahead of each command, if it can see the work directory."""
    if "CCACHE_DEPEND" in plan.environment.variables:
        write_header_list(work)
