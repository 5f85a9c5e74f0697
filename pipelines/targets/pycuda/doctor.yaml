# What `doctor` knows about this target's package. docs/troubleshooting.md explains the keys.
# Source: _add_cuda_libdir_to_dll_path in pycuda/driver.py.
pycuda:
  added: ["{CUDA_PATH}/bin", "{nvcc}"]
