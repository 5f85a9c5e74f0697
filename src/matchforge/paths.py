"""Where things are: the cache, the settings, the pipelines, the package data and NVIDIA's driver."""

import os
import sys
from functools import cache
from pathlib import Path

from matchforge.errors import PrerequisiteError, UsageError

KERNEL_MODULE = "/proc/driver/nvidia/version"
HOST_OS = "windows" if sys.platform == "win32" else sys.platform


def cache_dir() -> Path:
    """Return the cache directory: MATCHFORGE_CACHE, else `matchforge` in the user's cache directory."""
    chosen = os.environ.get("MATCHFORGE_CACHE")
    if chosen:
        return user_path(chosen)
    base = os.environ.get("LOCALAPPDATA" if HOST_OS == "windows" else "XDG_CACHE_HOME")
    if not base and os.path.expanduser("~") == "~":
        raise PrerequisiteError("This user has no home directory for the cache.", "Set MATCHFORGE_CACHE.")
    return (Path(base or Path.home() / ".cache") / "matchforge").resolve()


def user_path(text: str | Path) -> Path:
    """A path as a user typed it, made absolute."""
    try:
        return Path(text).expanduser().resolve()
    except (RuntimeError, ValueError) as error:  # the ~ of an unknown user, a loop of links, a null byte
        raise UsageError(
            f"Cannot use the path {str(text)!r}: {str(error).rstrip('.')}.", "Check it."
        ) from None


def smi_directories() -> list[str]:
    """Where nvidia-smi may be. Older Windows drivers and WSL put it off PATH."""
    windows = os.path.join(os.environ.get("PROGRAMFILES", "/"), "NVIDIA Corporation", "NVSMI")
    return [*os.get_exec_path(), windows, "/usr/lib/wsl/lib"]


def driver_files() -> list[str]:
    """Return the paths that show an NVIDIA driver: a machine with none of them has no driver."""
    name = "nvidia-smi.exe" if HOST_OS == "windows" else "nvidia-smi"
    return [KERNEL_MODULE, *(os.path.join(directory, name) for directory in smi_directories())]


@cache
def package_data(name: str) -> Path:
    """Locate `pipelines`, `docker`, `packer` or `scripts`: inside the wheel, or at the root of a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "data" / name
    return installed if installed.is_dir() else package.parents[1] / name


def pipeline_directories() -> list[Path]:
    """Return the user's own `pipelines/` directory, whose names win, then the built-in one."""
    own = user_path(os.environ.get("MATCHFORGE_PIPELINES") or "pipelines")
    built_in = package_data("pipelines")
    return [own] if own == built_in else [own, built_in]


def settings_file() -> Path:
    """Return the path of the settings: MATCHFORGE_SETTINGS, else ./matchforge.yaml."""
    return user_path(os.environ.get("MATCHFORGE_SETTINGS") or "matchforge.yaml")
