"""Runs on Windows. Takes libraries away one at a time, and prints what doctor and the real loader say."""

import ctypes
import json
import os
import subprocess
import sys
from _ctypes import FreeLibrary
from contextlib import contextmanager
from pathlib import Path

from matchforge.diagnose.host import Host
from matchforge.diagnose.package import diagnose_package
from matchforge.machine.detect import describe_machine
from matchforge.machine.driver import Driver
from matchforge.machine.interpreter import Interpreter

ALTERED_SEARCH_PATH = 8


def diagnose(package, python=None):
    host = Host("windows", dict(os.environ), python or Interpreter.of(None))
    return diagnose_package(host, describe_machine(host.python, Driver()), package)


def really_loaded(name, opened, flags):
    """The file that Windows maps as `name` when that other file is opened."""
    try:
        library = ctypes.CDLL(opened, winmode=flags)
    except FileNotFoundError:
        return None
    kernel32, path = ctypes.WinDLL("kernel32"), ctypes.create_unicode_buffer(1024)
    kernel32.GetModuleHandleW.restype = ctypes.c_void_p
    kernel32.GetModuleFileNameW(ctypes.c_void_p(kernel32.GetModuleHandleW(name)), path, len(path))
    FreeLibrary(library._handle)
    return Path(path.value)


def search_order(package):
    """For each way of loading: the copies in the order that doctor, and then Windows, takes them."""
    home = Path(package)
    os.add_dll_directory(home.with_name(f"{home.name}.libs"))
    ways = {
        "imported.dll": (str(home / "module.pyd"), None),
        "by_plugin.dll": (str(home / "plugin.dll"), ALTERED_SEARCH_PATH),
        "delayed.dll": ("delayed.dll", 0),
    }
    orders = {name: ([], []) for name in ways}
    for name, (predicted, seen) in orders.items():
        while not seen or seen[-1]:
            predicted += [one.found for one in diagnose(package).requests if one.name == name]
            seen.append(really_loaded(name, *ways[name]))
            if seen[-1]:
                seen[-1].unlink()
    return {
        name: [[path and str(path).lower() for path in paths] for paths in both]
        for name, both in orders.items()
    }


@contextmanager
def without(path):
    aside = path.rename(path.with_suffix(".aside"))
    yield
    aside.rename(path)


def one_at_a_time(package, interpreter, script, *libraries):
    python = Interpreter.of(Path(interpreter))

    def both():
        real = subprocess.run([interpreter, "-c", script], capture_output=True, timeout=200)
        errors = [fault.library for fault in diagnose(package, python).faults if fault.severity == "error"]
        return {
            "doctor": errors,
            "real": (real.stdout + real.stderr).replace(b"\0", b"").decode(errors="replace"),
        }

    results = {"none": both()}
    for library in map(Path, libraries):
        with without(library):
            results[library.name] = both()
    return results


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
