"""What `build` prints for its cells."""

from collections.abc import Sequence
from typing import Any

from matchforge.build.describe import describe
from matchforge.console import table
from matchforge.release.cells import Cell
from matchforge.release.run import Result


def build_json(result: Result) -> dict[str, Any]:
    assert result.outcome
    return result.outcome.as_json()


def results_json(results: Sequence[Result]) -> dict[str, Any]:
    return {
        "builds": [build_json(result) for result in results if result.outcome],
        "cells": [_cell_json(result.cell, result.state, result.reason) for result in results],
    }


def dry_run(cells: Sequence[Cell], *, listed: bool) -> tuple[dict[str, Any], str]:
    described = [describe(cell.plan) for cell in cells if cell.plan]
    data: dict[str, Any] = {"builds": [], "plans": [plan for plan, _ in described]}
    texts = [text for _, text in described]
    if listed:
        states = [(cell, "planned" if cell.plan else "refused", cell.refusal) for cell in cells]
        data["cells"] = [_cell_json(*state) for state in states]
        texts.append(table(("CELL", "RESULT", "REASON"), [(cell.name, *rest) for cell, *rest in states]))
    return data, "\n\n".join(texts)


def _cell_json(cell: Cell, state: str, reason: str) -> dict[str, str]:
    asked = {key: getattr(cell.request, key) for key in ("target", "toolchain", "python", "arch")}
    return {"name": cell.name, **asked, "state": state, "reason": reason}
