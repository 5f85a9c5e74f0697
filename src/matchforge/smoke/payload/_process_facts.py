"""Asks the OS and the driver which libraries and GPU this process has really used."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from typing import Iterator

DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"


def loaded_libraries() -> list[str]:
    """Return the paths of the loaded shared libraries, except those of Python's standard library."""
    standard = tuple(
        directory + os.sep for directory in sys.path if directory.endswith(("lib-dynload", "DLLs"))
    )
    paths = _windows_modules() if os.name == "nt" else _mapped_files()
    return sorted({path for path in paths if not path.startswith(standard)})


def _mapped_files() -> list[str]:
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        return re.findall(r"^(?:\S+ +){5}(/.*\.so(?:\.\d+)*)$", maps.read(), re.MULTILINE)


def _windows_modules() -> Iterator[str]:
    kernel = ctypes.CDLL("kernel32")  # x64 has one calling convention
    handles, size = (ctypes.c_void_p * 4096)(), ctypes.c_uint32()
    this_process = ctypes.c_void_p(-1)
    kernel.K32EnumProcessModules(this_process, handles, ctypes.sizeof(handles), ctypes.byref(size))
    name = ctypes.create_unicode_buffer(32768)
    for handle in handles[: size.value // ctypes.sizeof(ctypes.c_void_p)]:
        if kernel.GetModuleFileNameW(ctypes.c_void_p(handle), name, len(name)):
            yield name.value


def gpu_in_use() -> str | None:
    """The name of the GPU on which this process holds a CUDA context, or None. It never starts the driver."""
    try:
        driver = ctypes.CDLL(DRIVER)
    except OSError:
        return None
    for device in _devices_with_context(driver):
        name = ctypes.create_string_buffer(256)
        if not driver.cuDeviceGetName(name, len(name), device):
            return name.value.decode(errors="replace")
    return None


def _devices_with_context(driver: ctypes.CDLL) -> Iterator[ctypes.c_int]:
    """Yield the devices on which this process has a CUDA context.

    Each driver call returns 0 on success, and an error until some other code has initialized the driver.
    """
    device, count, flags, active = (ctypes.c_int() for _ in range(4))
    if not driver.cuCtxGetDevice(ctypes.byref(device)):
        yield device
    for index in range(0 if driver.cuDeviceGetCount(ctypes.byref(count)) else count.value):
        driver.cuDeviceGet(ctypes.byref(device), index)
        failed = driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        if active and not failed:
            yield device
