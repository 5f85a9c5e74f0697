"""The variables that a smoke script gets: none of the caller's secrets, programs or libraries."""

import os
from pathlib import Path

from matchforge.audit.libraries import is_driver
from matchforge.machine.interpreter import Interpreter
from matchforge.paths import HOST_OS
from matchforge.toolchain.environment import Environment, clean_environment

_SCRIPT_VARIABLE_PREFIX = "MATCHFORGE_SMOKE_"
_GPU_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY")


def passed_on() -> dict[str, str]:
    """Return the caller's variables that are meant for the test."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in _GPU_VARIABLES or name.startswith(_SCRIPT_VARIABLE_PREFIX)
    }


def smoke_environment(python: Interpreter, work: Path) -> dict[str, str]:
    """Return the script's environment variables, and create the directories in `work` that they name."""
    home = work / "home"
    home.mkdir(exist_ok=True)
    variables = passed_on()
    variables |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TMP", "TEMP"), str(home))
    if HOST_OS == "windows":  # conda keeps there the DLLs that Python's own modules need.
        path = [python.base_prefix / "Library" / "bin"]
    else:
        path = [Path(directory) for directory in os.defpath.split(os.pathsep)]
        variables["LC_ALL"] = "C.UTF-8"
        links = _link_driver_and_python(work / "driver")
        if links:
            variables["LD_LIBRARY_PATH"] = str(links)
    return clean_environment(Environment(variables, path=tuple(map(str, path)), libraries=()))


def _link_driver_and_python(dest: Path) -> Path | None:
    """Link the driver's libraries and libpython from LD_LIBRARY_PATH into `dest`; None if it has none.

    Some containers and clusters have them nowhere else.
    """
    directories = filter(os.path.isdir, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    for directory in directories:
        for path in Path(directory).absolute().glob("lib*.so*"):
            is_needed = is_driver(path.name) or path.name.startswith("libpython")
            if is_needed and not os.path.lexists(dest / path.name):
                dest.mkdir(exist_ok=True)
                (dest / path.name).symlink_to(path)
    return dest if dest.is_dir() else None
