"""Builds cells, doing only what is missing: one that is in the store is downloaded."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from matchforge import console
from matchforge.build import road
from matchforge.build.executor import why_not
from matchforge.build.plan import BuildPlan
from matchforge.build.request import Options
from matchforge.build.result import Outcome
from matchforge.errors import Failed, Incompatible, MachineLacks, MatchforgeError
from matchforge.files import locked
from matchforge.places import cache_dir
from matchforge.release.cells import Cell
from matchforge.release.compiler_cache import sharing
from matchforge.release.github import summarize
from matchforge.release.stock import check_stock
from matchforge.store.base import Store
from matchforge.store.catalogue import read_catalogue
from matchforge.store.open import open_store
from matchforge.store.pull import restore
from matchforge.toolchain.install import not_installed, require_licenses

logger = logging.getLogger(__name__)

State = Literal["built", "downloaded", "up to date", "failed", "refused", "skipped"]


@dataclass(frozen=True)
class Result:
    cell: Cell
    state: State
    outcome: Outcome | None = None
    reason: str = ""
    exit_code: int = 0


class Runner:
    def __init__(self, options: Options, store: str) -> None:
        road.executor_named(options.executor)
        self.store = _reachable(store, options.offline)
        self.options = replace(options, source_store=store) if self.store else options
        releases = read_catalogue(self.store, must_exist=False).releases if self.store else ()
        self._published = {release.key for release in releases if release.is_available}

    def run_one(self, cell: Cell) -> Result:
        """Raises if it fails."""
        assert cell.plan
        if self.options.offline or self.options.bundle:
            self._prepare([cell])
        result = self._build(cell, cell.plan)
        summarize(results_table([result]))
        return result

    def run_all(self, cells: Sequence[Cell]) -> list[Result]:
        """Carries on past a cell that fails."""
        self._prepare([cell for cell in cells if not self._why_not(cell)])
        results = [self._attempt(cell) for cell in cells]
        summarize(results_table(results))
        return results

    def _options(self, cell: Cell) -> Options:
        """--executor wins over the pipeline's, unless it is the default."""
        named = cell.executor if self.options.executor == "host" else ""
        return replace(self.options, executor=named or self.options.executor)

    def _why_not(self, cell: Cell) -> str | None:
        return why_not(road.executor_named(self._options(cell).executor), cell.plan) if cell.plan else None

    def _prepare(self, cells: list[Cell]) -> None:
        """Stop now, and not hours from now, for a licence or an input."""
        due: dict[Options, list[BuildPlan]] = defaultdict(list)
        for cell in cells:
            if cell.plan and not self._have(cell.plan) and cell.plan.label.key not in self._published:
                due[self._options(cell)].append(cell.plan)
        components = (component for plans in due.values() for plan in plans for component in plan.components)
        require_licenses(not_installed(components), self.options.accept_licenses)
        if self.options.offline or self.options.bundle:
            for options, plans in due.items():
                check_stock(plans, options)

    def _attempt(self, cell: Cell) -> Result:
        if not cell.plan:
            return Result(cell, "refused", reason=cell.refusal)
        if reason := self._why_not(cell):
            return Result(cell, "skipped", reason=reason)
        try:
            return self._build(cell, cell.plan)
        except (MatchforgeError, OSError) as error:
            logger.error(f"{cell.name}: {error}")
            code = MachineLacks.exit_code if isinstance(error, MachineLacks) else Failed.exit_code
            return Result(cell, "failed", reason=str(error), exit_code=code)

    def _build(self, cell: Cell, plan: BuildPlan) -> Result:
        missing = self.store is not None and not self._have(plan)
        downloaded = missing and self._download(plan)
        shared = self.store if missing and not downloaded else None
        ccache = Path(self.options.compiler_cache or cache_dir() / "ccache")
        with sharing(shared, plan.label, ccache) if shared else nullcontext():
            outcome = road.build(plan, self._options(cell))
        if downloaded:
            return Result(cell, "downloaded", replace(outcome, downloaded=True))
        return Result(cell, "up to date" if outcome.cached else "built", outcome)

    def _have(self, plan: BuildPlan) -> bool:
        folder = road.artifact_folder(plan, self.options)
        if not folder.parent.is_dir():  # Taking the lock would make it.
            return False
        with locked(folder, f"building {folder.name}"):
            return bool(road.current_artifact(folder, plan.label.key))

    def _download(self, plan: BuildPlan) -> bool:
        folder = road.artifact_folder(plan, self.options)
        with locked(folder, f"building {folder.name}"):
            return bool(self.store and restore(self.store, plan.label.key, folder.parent))


def exit_code(results: Sequence[Result]) -> int:
    """A refused or skipped cell is no failure, unless there is no other."""
    if failures := [result.exit_code for result in results if result.exit_code]:
        return min(failures)
    if any(result.outcome for result in results):
        return 0
    skipped = any(result.state == "skipped" for result in results)
    return MachineLacks.exit_code if skipped else Incompatible.exit_code


def _reachable(address: str, offline: bool) -> Store | None:
    if offline and re.match(r"(s3|https?)://", address, re.IGNORECASE):
        logger.info("Offline, so the store is not used.")
        return None
    return open_store(address) if address else None


def results_table(results: Sequence[Result]) -> str:
    return console.table(("CELL", "RESULT", "SMOKE", "CACHE HITS", "REASON"), map(_row, results))


def _row(result: Result) -> tuple[str, ...]:
    counts = result.outcome.compiler_cache if result.outcome else {}
    hits = f"{counts['hits']}/{sum(counts.values())}" if any(counts.values()) else "-"
    smoke = result.outcome.smoke if result.outcome else "-"
    return result.cell.name, result.state, smoke, hits, result.reason.partition("\n")[0]
