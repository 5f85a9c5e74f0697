"""Added by matchforge: finds NVIDIA's libraries, so that PATH and LD_LIBRARY_PATH need no edits.

It looks beside the installed packages first. What it does not find is left to the system.
"""

import ctypes
import glob
import os
import sys
from typing import Dict, Iterator, List

LIBRARIES: List[str] = []
_PLACES = ("matchforge_runtime", "nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/x86_64", "tensorrt_libs")


def _folders() -> Iterator[str]:
    for entry in filter(None, sys.path):
        for place in _PLACES:
            yield from sorted(glob.glob(os.path.join(glob.escape(os.path.abspath(entry)), *place.split("/"))))
    if sys.platform == "win32":  # From Python 3.8, Windows itself no longer looks in these.
        toolkits = [value for name, value in sorted(os.environ.items()) if name.startswith("CUDA_PATH")]
        yield from (
            os.path.join(toolkit, *inner) for toolkit in toolkits for inner in (["bin"], ["bin", "x64"])
        )
        yield from filter(os.path.isabs, os.environ.get("PATH", "").split(os.pathsep))


def _find() -> Dict[str, str]:
    found: Dict[str, str] = {}
    for folder in _folders():
        for name in LIBRARIES:
            if name not in found and os.path.isfile(os.path.join(folder, name)):
                found[name] = os.path.join(folder, name)
    return found


def _loads(name: str, mode: int = ctypes.DEFAULT_MODE) -> bool:
    try:
        ctypes.CDLL(name, mode)
    except OSError:
        return False
    return True


def _put_in_reach(found: Dict[str, str]) -> None:
    if sys.platform == "win32":
        # cuDNN and TensorRT load their own parts by name, which goes by PATH. This one is the process's own.
        folders = list(dict.fromkeys(map(os.path.dirname, found.values())))
        os.environ["PATH"] = os.pathsep.join([*folders, os.environ.get("PATH", "")])
        for folder in folders if hasattr(os, "add_dll_directory") else ():
            os.add_dll_directory(folder)
    else:
        # Leave alone what PyTorch, say, has loaded. They need each other, so go round until none is added.
        waiting = [path for name, path in found.items() if not _loads(name, os.RTLD_NOLOAD)]
        # A shim loads its library with a search path, by which TensorRT finds its own parts.
        waiting = [path + ".shim" if os.path.isfile(path + ".shim") else path for path in waiting]
        waiting.sort(key=lambda path: not path.endswith(".shim"))
        for _ in found:
            waiting = [path for path in waiting if not _loads(path)]


_put_in_reach(_find())
