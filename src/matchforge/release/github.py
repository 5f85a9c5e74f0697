"""What GitHub Actions needs: the jobs of a matrix, step outputs and a job summary."""

import html
import json
import logging
import os
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from matchforge import console
from matchforge.build.plan import BuildPlan
from matchforge.errors import UsageError
from matchforge.release.compiler_cache import cache_key
from matchforge.release.job import to_job
from matchforge.release.matrix import MatrixEntry
from matchforge.store.catalogue import Release, read_catalogue
from matchforge.store.open import open_store

logger = logging.getLogger(__name__)

MAX_JOBS = 256  # in one matrix
_TAKEN = "That name is published from other inputs. If the bytes differ, publishing needs a new build_number."


class _State(StrEnum):
    REFUSED = "refused"
    TO_BUILD = "to build"
    PUBLISHED = "published"
    YANKED = "yanked"


def matrix(cells: Sequence[MatrixEntry], address: str) -> tuple[list[dict[str, Any]], str]:
    """A job for each cell that the store lacks, and a table of all cells."""
    store = open_store(address)
    published = {release.name: release for release in read_catalogue(store, must_exist=False).releases}
    rows = [(cell, *_standing(cell, published.get(cell.name))) for cell in cells]
    due = [(cell, cell.plan) for cell, state, _ in rows if cell.plan and state is _State.TO_BUILD]
    entries = (to_job(plan, store.address, cell.request.msvc, cell.executor) for cell, plan in _spread(due))
    jobs = [entry.model_dump(mode="json") for entry in entries]
    _write_outputs(jobs, store.address)
    return jobs, console.table(("CELL", "STATE", "REASON"), [(cell.name, *rest) for cell, *rest in rows])


def summarize(text: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"<pre>\n{html.escape(text)}\n</pre>\n")


def _spread(jobs: list[tuple[MatrixEntry, BuildPlan]]) -> list[tuple[MatrixEntry, BuildPlan]]:
    """Jobs start in this order. Further Pythons come last, when the compiler cache may be there."""
    seen: Counter[str] = Counter()

    def rank(job: tuple[MatrixEntry, BuildPlan]) -> int:
        _, plan = job
        seen[cache_key(plan.label)] += 1
        return seen[cache_key(plan.label)]

    return sorted(jobs, key=rank)


def _standing(entry: MatrixEntry, release: Release | None) -> tuple[_State, str]:
    if not entry.plan:
        return _State.REFUSED, entry.refusal
    if not release:
        return _State.TO_BUILD, ""
    # With the builder's own tools, the key cannot be known here, so the name decides.
    if release.key != entry.plan.label.key and not _uses_builders_tools(entry.plan, entry.request.msvc):
        return _State.TO_BUILD, _TAKEN
    if release.yanked is not None:
        return _State.YANKED, "A rebuild needs a new build_number."
    return _State.PUBLISHED, ""


def _uses_builders_tools(plan: BuildPlan, msvc: str) -> bool:
    if msvc not in ("", "locked") and plan.label.toolchain.msvc:
        return True
    return not all(component.private for component in plan.components)


def _write_outputs(jobs: list[dict[str, Any]], store: str) -> None:
    if not store.isprintable():  # A line break would start another output.
        raise UsageError(f"The store's URL, {store!r}, holds a control character.", "Remove it.")
    if len(jobs) > MAX_JOBS:
        logger.warning(f"GitHub runs the first {MAX_JOBS} of {len(jobs)} jobs. A rerun does the next.")
    include = json.dumps({"include": jobs[:MAX_JOBS]})
    _append("GITHUB_OUTPUT", f"matrix={include}\njobs={len(jobs)}\nstore={store}\n")


def _append(variable: str, text: str) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true" and (path := os.environ.get(variable)):
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.write(text)
