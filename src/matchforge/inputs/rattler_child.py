"""Solves or installs conda packages with py-rattler: reads a JSON request file, prints a JSON answer.

It runs in a process of its own, because py-rattler 0.30 can crash as the interpreter exits.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import rattler
from rattler.exceptions import SolverError

# Solve for the oldest supported machine, not for this one, so that a lock works everywhere.
_VIRTUAL_PACKAGES = {
    "linux-64": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "win-64": {"__win": "10"},
}


async def _solve(request: Any) -> dict[str, Any]:
    records = await rattler.solve(
        [request["channel"]],
        request["specs"],
        gateway=rattler.Gateway(cache_dir=Path(request["cache"])),
        platforms=[request["subdir"], "noarch"],
        virtual_packages=_virtual_packages(request["subdir"]),
    )
    return {"packages": [_entry(record) for record in records]}


async def _dependencies(request: Any) -> dict[str, Any]:
    gateway = rattler.Gateway(cache_dir=Path(request["cache"]))
    found = await gateway.query([request["channel"]], [request["subdir"]], request["specs"], recursive=False)
    dependencies: dict[str, list[str]] = {}
    for records in found:
        for record in records:
            dependencies.setdefault(record.name.normalized, []).extend(record.depends)
    return {"dependencies": dependencies}


def _virtual_packages(subdir: str) -> list[rattler.GenericVirtualPackage]:
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _VIRTUAL_PACKAGES[subdir].items()
    ]


def _entry(record: rattler.RepoDataRecord) -> dict[str, Any]:
    return {
        "name": record.name.normalized,
        "version": str(record.version),
        "conda": f"{record.subdir}/{record.file_name}",
        "sha256": record.sha256 and record.sha256.hex(),
        "size": record.size,
    }


async def _install(request: Any) -> dict[str, Any]:
    records = [await rattler.RepoDataRecord.from_package_archive(Path(file)) for file in request["files"]]
    await rattler.install(
        records,
        request["prefix"],
        cache_dir=Path(request["cache"]),
        platform=rattler.Subdir(request["subdir"]),
        alternative_target_prefix=request["final_prefix"],
        execute_link_scripts=False,
        show_progress=False,
    )
    return {}


def _answer(request: Any) -> dict[str, Any]:
    try:
        action = {"solve": _solve, "dependencies": _dependencies, "install": _install}[request["action"]]
        return asyncio.run(action(request))
    except Exception as error:
        unsolvable = isinstance(error, SolverError) or "MatchSpec" in type(error).__name__
        return {"unsolvable" if unsolvable else "error": str(error)}


if __name__ == "__main__":
    answer = _answer(json.loads(Path(sys.argv[1]).read_text()))
    print(json.dumps(answer), flush=True)
    os._exit(0)  # Skip the interpreter's shutdown, where the crash happens.
