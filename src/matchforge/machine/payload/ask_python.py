"""Prints what an interpreter is and where it finds packages. Runs on that interpreter, and imports none."""

import json
import sys
import sysconfig
from typing import Any


def unusual_abi() -> "str | None":
    """A tag such as cp313t, or None for a CPython that loads ordinary wheels."""
    version = "{}{}".format(*sys.version_info)
    if sys.implementation.name != "cpython":
        return sys.implementation.name + version
    return "cp" + version + "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else None


def describe() -> "dict[str, Any]":
    """The facts about the running interpreter."""
    return {
        "executable": sys.executable,
        "version": ".".join(map(str, sys.version_info[:2])),
        "full_version": ".".join(map(str, sys.version_info[:3])),
        "abi": unusual_abi(),
        "platform": sysconfig.get_platform(),
        "base_prefix": sys.base_prefix,
        "path": [directory for directory in sys.path if directory],
    }


if __name__ == "__main__":
    print("\n" + json.dumps(describe()))
