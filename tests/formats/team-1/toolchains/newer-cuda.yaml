extends: windows-cuda13
cuda: 13.1.0
components:
  cuda: {redist: {packages: [null, cuda_nvcc, cuda_cccl]}}
