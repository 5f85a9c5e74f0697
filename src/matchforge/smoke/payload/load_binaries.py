"""Checks that each DLL loads. It replaces a CUDA build's smoke script under Wine, which has no GPU."""

from __future__ import annotations

import ctypes
import json
import os
from typing import Any

import matchforge_smoke as smoke

SEARCH_BESIDE_IT_AND_PATH = 0x8  # LOAD_WITH_ALTERED_SEARCH_PATH
# A DLL's initialization failed. Windows gives the first code for a crash there too; Wine gives the second.
DID_NOT_START = (1114, 998)

kernel = getattr(ctypes, "WinDLL")("kernel32", use_last_error=True)  # noqa: B009  (absent on Linux)
kernel.LoadLibraryExW.restype = kernel.GetProcAddress.restype = ctypes.c_void_p
last_error = getattr(ctypes, "get_last_error")  # noqa: B009


def load(path: str) -> int | None:
    """Load a DLL by path or by name, and return its handle, or None."""
    handle: int | None = kernel.LoadLibraryExW(
        path, None, SEARCH_BESIDE_IT_AND_PATH if os.path.isabs(path) else 0
    )
    return handle


def unresolved_imports(binary: dict[str, Any]) -> list[str]:
    """Return a message for each library that the binary imports and that is missing or lacks a function.

    Windows refuses a DLL that imports a missing function. Wine does not, so each is looked up.
    """
    problems = []
    for library, symbols in binary["imports"].items():
        beside = os.path.join(os.path.dirname(binary["path"]), library)
        handle = load(beside if os.path.isfile(beside) else library)
        if not handle:
            problems.append(f"{library} does not load (error {last_error()})")
            continue
        missing = [
            name for name in symbols if not kernel.GetProcAddress(ctypes.c_void_p(handle), name.encode())
        ]
        if missing:
            problems.append(f"{library} lacks {', '.join(missing[:5])}")
    return problems


def check(binary: dict[str, Any]) -> None:
    """Record whether one binary loads."""
    name = binary["name"]
    problems = unresolved_imports(binary)
    if problems:
        smoke.check(f"{name} loads", False, "; ".join(problems))
    elif binary["needs_driver"]:
        smoke.check(f"{name} finds its imports, but for NVIDIA's driver", True)
    elif load(binary["path"]):
        smoke.check(f"{name} loads", True)
    else:  # A plug-in cannot start until its host has set it up.
        error = last_error()
        title = f"{name} finds its imports, and does not start on its own"
        smoke.check(title, error in DID_NOT_START, f"it does not load (error {error})")


with open("binaries.json", encoding="utf-8") as listing:
    for entry in json.load(listing):
        check(entry)
