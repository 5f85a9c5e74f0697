"""The work directory: fresh for every build, holding the patched sources and the target's own files."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from matchforge import process
from matchforge.build.failed_step import record_of
from matchforge.build.header_list import write_header_list
from matchforge.build.patches import apply_patch
from matchforge.build.plan import BuildPlan
from matchforge.files import clean_up, remove
from matchforge.source_tree import changed_since_planning, copy_entry
from matchforge.spec.lock import Input
from matchforge.spec.toolchain import Download
from matchforge.toolchain.directories import make_private, work_dir
from matchforge.toolchain.install import extract_input

WORK_VARIABLE = "MATCHFORGE_WORK"  # Steps inherit it, and so can be found even if matchforge was killed.


@contextmanager
def work_directory() -> Iterator[Path]:
    """Provide an empty directory that no other build is using. After a failure it is kept until next needed.

    Only the compiler cache carries work over, as configuring twice in one directory can change flags.
    """
    root = work_dir()
    make_private(root)
    for number in itertools.count():
        work = root / str(number)
        lock = work_lock(work)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            remove(record_of(work))
            if work.exists():
                end_leftover_steps(work)
            if not clean_up(work):
                continue
            work.mkdir()
            yield work
            clean_up(work)
        finally:
            lock.release()
        return


def work_lock(work: Path) -> BaseFileLock:
    """The lock that a build or a shell holds while it uses a work directory."""
    return FileLock(work.with_name(f".{work.name}.lock"))


def end_leftover_steps(work: Path) -> None:
    """End the processes that steps left running, which could otherwise write into an artifact."""
    process.end_all_with(WORK_VARIABLE, str(work))


def fill_work_directory(
    plan: BuildPlan, sources: Sequence[Download], paths: Mapping[Input, Path], work: Path
) -> None:
    """Copy in the target's own files, unpack the sources and apply the patches."""
    for directory in ("build", "stage", "site", "tmp"):
        (work / directory).mkdir()
    target = plan.config.target
    for_windows = plan.config.builds_on_windows
    for name, file in target.recipe_files.items():
        if not file.is_file():
            raise changed_since_planning(file)
        fingerprint = copy_entry("file", file, work / "recipe" / name, for_windows=for_windows)
        if fingerprint != target.recipe_fingerprints[name]:
            raise changed_since_planning(file)
    # Not in threads: on many small files they mostly wait for each other, and double the CPU time.
    for source in sources:
        extract_input(source, paths[source.identity()], work, for_windows=for_windows)
    for patch in plan.patches:
        apply_patch(work / patch.file, work / patch.directory)
    before_step(plan, work)


def before_step(plan: BuildPlan, work: Path) -> None:
    """Refresh the header list if ccache is in its depend mode. Executors call it before each command."""
    if "CCACHE_DEPEND" in plan.environment.variables:
        write_header_list(work)
