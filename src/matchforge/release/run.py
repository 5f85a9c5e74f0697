"""Builds cells, doing only what is missing: one that is in the store is downloaded."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from matchforge import console
from matchforge.build import runner
from matchforge.build.dry_run import describe_plan
from matchforge.build.executors.base import why_cannot_run
from matchforge.build.plan import BuildPlan
from matchforge.build.request import Options
from matchforge.build.result import BuildResult
from matchforge.console import table
from matchforge.errors import IncompatibleError, MatchforgeError, OperationError, PrerequisiteError
from matchforge.files import locked
from matchforge.paths import cache_dir
from matchforge.release.compiler_cache import sharing
from matchforge.release.github import summarize
from matchforge.release.matrix import MatrixEntry
from matchforge.release.prefetch import require_inputs
from matchforge.store.base import Store
from matchforge.store.catalogue import read_catalogue
from matchforge.store.download import restore
from matchforge.store.open import open_store
from matchforge.toolchain.install import not_installed, require_licenses

logger = logging.getLogger(__name__)

State = Literal["built", "downloaded", "up to date", "failed", "refused", "skipped"]


@dataclass(frozen=True)
class EntryResult:
    cell: MatrixEntry
    state: State
    outcome: BuildResult | None = None
    reason: str = ""
    exit_code: int = 0


class MatrixRunner:
    def __init__(self, options: Options, store: str) -> None:
        runner.get_executor(options.executor)
        self.store = _reachable(store, options.offline)
        self.options = replace(options, source_store=store) if self.store else options
        releases = read_catalogue(self.store, must_exist=False).releases if self.store else ()
        self._published = {release.key for release in releases if release.is_available}

    def run_one(self, cell: MatrixEntry) -> EntryResult:
        """Raises if it fails."""
        assert cell.plan
        if self.options.offline or self.options.bundle:
            self._prepare([cell])
        result = self._build(cell, cell.plan)
        summarize(results_table([result]))
        return result

    def run_all(self, cells: Sequence[MatrixEntry]) -> list[EntryResult]:
        """Carries on past a cell that fails."""
        self._prepare([entry for entry in cells if not self._why_not(entry)])
        results = [self._attempt(entry) for entry in cells]
        summarize(results_table(results))
        return results

    def _options(self, entry: MatrixEntry) -> Options:
        """--executor wins over the pipeline's, unless it is the default."""
        named = entry.executor if self.options.executor == "host" else ""
        return replace(self.options, executor=named or self.options.executor)

    def _why_not(self, entry: MatrixEntry) -> str | None:
        return (
            why_cannot_run(runner.get_executor(self._options(entry).executor), entry.plan)
            if entry.plan
            else None
        )

    def _prepare(self, entries: list[MatrixEntry]) -> None:
        """Stop now, and not hours from now, for a license or an input."""
        due: dict[Options, list[BuildPlan]] = defaultdict(list)
        for entry in entries:
            if entry.plan and not self._have(entry.plan) and entry.plan.label.key not in self._published:
                due[self._options(entry)].append(entry.plan)
        components = (component for plans in due.values() for plan in plans for component in plan.components)
        require_licenses(not_installed(components), self.options.accept_licenses)
        if self.options.offline or self.options.bundle:
            for options, plans in due.items():
                require_inputs(plans, options)

    def _attempt(self, entry: MatrixEntry) -> EntryResult:
        if not entry.plan:
            return EntryResult(entry, "refused", reason=entry.refusal)
        if reason := self._why_not(entry):
            return EntryResult(entry, "skipped", reason=reason)
        try:
            return self._build(entry, entry.plan)
        except (MatchforgeError, OSError) as error:
            logger.error(f"{entry.name}: {error}")
            code = (
                PrerequisiteError.exit_code
                if isinstance(error, PrerequisiteError)
                else OperationError.exit_code
            )
            return EntryResult(entry, "failed", reason=str(error), exit_code=code)

    def _build(self, entry: MatrixEntry, plan: BuildPlan) -> EntryResult:
        missing = self.store is not None and not self._have(plan)
        downloaded = missing and self._download(plan)
        shared = self.store if missing and not downloaded else None
        ccache = Path(self.options.compiler_cache or cache_dir() / "ccache")
        with sharing(shared, plan.label, ccache) if shared else nullcontext():
            outcome = runner.build(plan, self._options(entry))
        if downloaded:
            return EntryResult(entry, "downloaded", replace(outcome, downloaded=True))
        return EntryResult(entry, "up to date" if outcome.cached else "built", outcome)

    def _have(self, plan: BuildPlan) -> bool:
        directory = runner.artifact_directory(plan, self.options)
        if not directory.parent.is_dir():  # Taking the lock would make it.
            return False
        with locked(directory, f"building {directory.name}"):
            return bool(runner.current_artifact(directory, plan.label.key))

    def _download(self, plan: BuildPlan) -> bool:
        directory = runner.artifact_directory(plan, self.options)
        with locked(directory, f"building {directory.name}"):
            return bool(self.store and restore(self.store, plan.label.key, directory.parent))


def exit_code(results: Sequence[EntryResult]) -> int:
    """A refused or skipped cell is no failure, unless there is no other."""
    if failures := [result.exit_code for result in results if result.exit_code]:
        return min(failures)
    if any(result.outcome for result in results):
        return 0
    skipped = any(result.state == "skipped" for result in results)
    return PrerequisiteError.exit_code if skipped else IncompatibleError.exit_code


def _reachable(url: str, offline: bool) -> Store | None:
    if offline and re.match(r"(s3|https?)://", url, re.IGNORECASE):
        logger.info("Offline, so the store is not used.")
        return None
    return open_store(url) if url else None


def results_table(results: Sequence[EntryResult]) -> str:
    return console.table(("CELL", "RESULT", "SMOKE", "CACHE HITS", "REASON"), map(_row, results))


def _row(result: EntryResult) -> tuple[str, ...]:
    counts = result.outcome.compiler_cache if result.outcome else {}
    hits = f"{counts['hits']}/{sum(counts.values())}" if any(counts.values()) else "-"
    smoke = result.outcome.smoke if result.outcome else "-"
    return result.cell.name, result.state, smoke, hits, result.reason.partition("\n")[0]


def build_json(result: EntryResult) -> dict[str, Any]:
    assert result.outcome
    return result.outcome.as_json()


def results_json(results: Sequence[EntryResult]) -> dict[str, Any]:
    return {
        "builds": [build_json(result) for result in results if result.outcome],
        "cells": [_cell_json(result.cell, result.state, result.reason) for result in results],
    }


def dry_run(cells: Sequence[MatrixEntry], *, listed: bool) -> tuple[dict[str, Any], str]:
    described = [describe_plan(entry.plan) for entry in cells if entry.plan]
    data: dict[str, Any] = {"builds": [], "plans": [plan for plan, _ in described]}
    texts = [text for _, text in described]
    if listed:
        states = [(entry, "planned" if entry.plan else "refused", entry.refusal) for entry in cells]
        data["cells"] = [_cell_json(*state) for state in states]
        texts.append(table(("CELL", "RESULT", "REASON"), [(entry.name, *rest) for entry, *rest in states]))
    return data, "\n\n".join(texts)


def _cell_json(entry: MatrixEntry, state: str, reason: str) -> dict[str, str]:
    asked = {key: getattr(entry.request, key) for key in ("target", "toolchain", "python", "arch")}
    return {"name": entry.name, **asked, "state": state, "reason": reason}
