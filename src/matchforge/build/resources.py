"""Sizes a build's parallelism by cores and memory."""

import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_JOBS_FOR_EACH_THREAD = 8


def budget(cores: int, memory_gib: float, job_memory_gib: float, architectures: int) -> tuple[int, int]:
    """Jobs, and threads for each nvcc. A thread compiles one architecture, and takes a job's memory.

    Jobs come first, as only they help files that are not CUDA. Threads shorten the few long files that a
    large machine would otherwise wait for.
    """
    compilers = max(1, min(cores, int(memory_gib / job_memory_gib)))
    threads = max(1, min(architectures, compilers // _JOBS_FOR_EACH_THREAD))
    return compilers // threads, threads


def usable_cores() -> int:
    """The number of cores that this process may use, within its CPU affinity and its cgroup's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _limit("cpu.max")  # the CPU time allowed, and the period that it is for
    return min(cores, max(1, round(quota[0] / quota[1]))) if quota else cores


def usable_memory_gib() -> float:
    """The available memory, within the cgroup's limit."""
    limit = _limit("memory.max") or _limit("memory/memory.limit_in_bytes")  # cgroup v2, then v1
    available = psutil.virtual_memory().available
    if limit:
        available = min(available, limit[0])
    return float(available / 2**30)


def _limit(name: str) -> list[int]:
    """The numbers in a cgroup's limit file; empty if there is no limit."""
    try:
        return [int(word) for word in (_CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []
