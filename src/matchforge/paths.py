"""Where matchforge keeps things, and finds the files that it ships."""

import os
import sys
from pathlib import Path

from matchforge.errors import PrerequisiteError, UsageError

KERNEL_MODULE = "/proc/driver/nvidia/version"
HOST_OS = "windows" if sys.platform == "win32" else "linux" if sys.platform == "linux" else sys.platform


def cache_dir() -> Path:
    if chosen := os.environ.get("MATCHFORGE_CACHE"):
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
    """A machine that has none of these has no NVIDIA driver."""
    name = "nvidia-smi.exe" if HOST_OS == "windows" else "nvidia-smi"
    return [KERNEL_MODULE, *(os.path.join(directory, name) for directory in smi_directories())]


def package_data(name: str) -> Path:
    """`pipelines`, `docker`, `packer` or `scripts`: inside the wheel, or at the root of a checkout."""
    package = Path(__file__).resolve().parent
    return package / "data" / name if (package / "data" / name).is_dir() else package.parents[1] / name


def pipeline_directories() -> list[Path]:
    """The team's own `pipelines/` directory, whose names win, then the shipped one."""
    own = user_path(os.environ.get("MATCHFORGE_PIPELINES") or "pipelines")
    return [own] if own == package_data("pipelines") else [own, package_data("pipelines")]


def settings_file() -> Path:
    return user_path(os.environ.get("MATCHFORGE_SETTINGS") or "matchforge.yaml")
