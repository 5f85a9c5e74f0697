# What `doctor` knows about packages that are no target. docs/troubleshooting.md explains the keys.

packages:
  # Source: the strings of tensorflow-gpu 2.10.1's binary, and the dso_loader messages in tensorflow/tensorflow
  # issues 41909 and 61438. Up to 1.13 the libraries are plain imports.
  tensorflow:
    projects: [tensorflow-cpu, tensorflow-gpu]
    start: ["_pywrap_tensorflow_internal.*"]
    loads:
      windows:
        "10.0": [cudart64_100.dll, cublas64_100.dll, cufft64_100.dll, curand64_100.dll, cusolver64_100.dll,
                 cusparse64_100.dll, cudnn64_7.dll, nvcuda.dll]
        "10.1": [cudart64_101.dll, cublas64_10.dll, cufft64_10.dll, curand64_10.dll, cusolver64_10.dll,
                 cusparse64_10.dll, cudnn64_7.dll, nvcuda.dll]
        "11.0": [cudart64_110.dll, cublas64_11.dll, cublasLt64_11.dll, cufft64_10.dll, curand64_10.dll,
                 cusolver64_10.dll, cusparse64_11.dll, cudnn64_8.dll, nvcuda.dll]
        "11.2": [cudart64_110.dll, cublas64_11.dll, cublasLt64_11.dll, cufft64_10.dll, curand64_10.dll,
                 cusolver64_11.dll, cusparse64_11.dll, cudnn64_8.dll, nvcuda.dll]
      linux:
        "11.2..11": [libcudart.so.11.0, libcublas.so.11, libcublasLt.so.11, libcufft.so.10, libcurand.so.10,
                     libcusolver.so.11, libcusparse.so.11, libcudnn.so.8, libcuda.so.1]
        "12": [libcudart.so.12, libcublas.so.12, libcublasLt.so.12, libcufft.so.11, libcusolver.so.11,
               libcusparse.so.12, libcudnn.so.9, libcudnn.so.8, libcuda.so.1]

# Loaded by name for some operations only, or only to see whether they are there: their absence is a warning.
probes: [nvrtc*, libnvrtc*, nvjitlink*, libnvjitlink*, cupti*, libcupti*, zlibwapi.dll, nvcudart_hybrid64.dll,
         nvml.dll, nvapi64.dll, libnvidia-*]

# The cuDNN releases for Windows that load zlib by name. Source: conda-forge's cudnn-feedstock, and the
# strings in NVIDIA's wheels.
zlib: {library: zlibwapi.dll, cudnn: "8.3..9.1"}
