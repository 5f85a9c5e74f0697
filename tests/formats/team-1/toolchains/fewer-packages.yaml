extends: windows-cuda13
components:
  cuda: {redist: {packages: [null, cuda_nvcc, cuda_cudart]}}
