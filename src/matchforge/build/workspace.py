"""The work folder: fresh for every build, holding the patched sources and the target's own files."""

import itertools
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from matchforge.build.patches import apply_patch
from matchforge.build.plan import BuildPlan
from matchforge.files import remove
from matchforge.spec.lock import Input
from matchforge.spec.toolchain import Download
from matchforge.toolchain.folders import make_private, work_dir
from matchforge.toolchain.install import place


@contextmanager
def work_folder() -> Iterator[Path]:
    """An empty folder that no other build is using. It is kept after a failure, until it is next needed.

    The compiler cache, not this folder, carries work over: configuring twice in one folder can change flags.
    """
    make_private(root := work_dir())
    for number in itertools.count():
        lock = FileLock(root / f".{number}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        try:
            remove(work := root / str(number))
            work.mkdir()
            yield work
            remove(work)
        finally:
            lock.release()
        return


def fill_work_folder(
    plan: BuildPlan, sources: Sequence[Download], paths: Mapping[Input, Path], work: Path
) -> None:
    for folder in ("build", "stage", "site", "tmp"):
        (work / folder).mkdir()
    for name, file in plan.recipe.target.recipe_files.items():
        (work / "recipe" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, work / "recipe" / name)

    def place_all(downloads: list[Download]) -> None:
        for download in downloads:
            place(download, paths[download.identity()], work)

    # Inputs for one top folder may overlap, so they keep their order. The others unpack side by side.
    by_folder: dict[str, list[Download]] = defaultdict(list)
    for source in sources:
        by_folder[source.into.split("/")[0]].append(source)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(place_all, by_folder.values()))
    for patch in plan.patches:
        apply_patch(work / patch.file, work / patch.directory)
