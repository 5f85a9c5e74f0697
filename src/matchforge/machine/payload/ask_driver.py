"""Lists the GPUs through the driver's API, as nvidia-smi would. A broken driver can crash this process."""

import ctypes
import sys


def main() -> None:
    """Print one CSV row for each GPU, or nothing if the driver does not initialize."""
    driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    count, device, major, minor = (ctypes.c_int() for _ in range(4))
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return
    print("name, compute_cap, memory.total")
    for index in range(count.value):
        name = ctypes.create_string_buffer(256)
        memory = ctypes.c_size_t()
        driver.cuDeviceGet(ctypes.byref(device), index)
        driver.cuDeviceGetName(name, len(name), device)
        driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), device)
        driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
        print(f"{name.value.decode()}, {major.value}.{minor.value}, {memory.value >> 20} MiB")


if __name__ == "__main__":
    main()
