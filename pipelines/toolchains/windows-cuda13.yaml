extends: windows-cuda12
description: windows-cpu with CUDA 13, cuDNN 9 and TensorRT 10
cuda: 13.0.2
cudnn: 9.14.0
tensorrt: 10.13.3.9
arch: 7.5,8.0,8.6,8.9,9.0,12.0+PTX

components:
  # NVIDIA's own wheels. A toolchain that extends this with other versions or packages gets the archives.
  cuda:
    redist:
      wheels:
        when: cuda == '13.0.2'
        subdir: nvidia/cu13
        import_libraries: [bin/x86_64/cu*.dll, bin/x86_64/nvblas64_*.dll, bin/x86_64/nvJitLink_*.dll, bin/x86_64/nvrtc64_130_0.dll]
        packages:
          cuda_nvcc: {name: nvidia-cuda-nvcc, version: 13.0.88, pypi: nvidia_cuda_nvcc-13.0.88-py3-none-win_amd64.whl}
          cuda_cccl: {name: nvidia-cuda-cccl, version: 13.0.85, pypi: nvidia_cuda_cccl-13.0.85-py3-none-win_amd64.whl}
          cuda_crt: {name: nvidia-cuda-crt, version: 13.0.88, pypi: nvidia_cuda_crt-13.0.88-py3-none-win_amd64.whl}
          cuda_cudart: {name: nvidia-cuda-runtime, version: 13.0.96, pypi: nvidia_cuda_runtime-13.0.96-py3-none-win_amd64.whl}
          # The first wheel of cuobjdump. It takes no part in a compile.
          cuda_cuobjdump: {name: nvidia-cuda-cuobjdump, version: 13.2.51, pypi: nvidia_cuda_cuobjdump-13.2.51-py3-none-win_amd64.whl}
          cuda_cupti: {name: nvidia-cuda-cupti, version: 13.0.85, pypi: nvidia_cuda_cupti-13.0.85-py3-none-win_amd64.whl}
          cuda_nvrtc: {name: nvidia-cuda-nvrtc, version: 13.0.88, pypi: nvidia_cuda_nvrtc-13.0.88-py3-none-win_amd64.whl}
          cuda_nvtx: {name: nvidia-nvtx, version: 13.0.85, pypi: nvidia_nvtx-13.0.85-py3-none-win_amd64.whl}
          cuda_profiler_api: {name: nvidia-cuda-profiler-api, version: 13.0.85, pypi: nvidia_cuda_profiler_api-13.0.85-py3-none-win_amd64.whl}
          libcublas: {name: nvidia-cublas, version: 13.1.0.3, pypi: nvidia_cublas-13.1.0.3-py3-none-win_amd64.whl}
          libcufft: {name: nvidia-cufft, version: 12.0.0.61, pypi: nvidia_cufft-12.0.0.61-py3-none-win_amd64.whl}
          libcurand: {name: nvidia-curand, version: 10.4.0.35, pypi: nvidia_curand-10.4.0.35-py3-none-win_amd64.whl}
          libcusolver: {name: nvidia-cusolver, version: 12.0.4.66, pypi: nvidia_cusolver-12.0.4.66-py3-none-win_amd64.whl}
          libcusparse: {name: nvidia-cusparse, version: 12.6.3.3, pypi: nvidia_cusparse-12.6.3.3-py3-none-win_amd64.whl}
          libnvjitlink: {name: nvidia-nvjitlink, version: 13.0.88, pypi: nvidia_nvjitlink-13.0.88-py3-none-win_amd64.whl}
          libnvptxcompiler: {name: nvidia-nvptxcompiler, version: 13.0.88, pypi: nvidia_nvptxcompiler-13.0.88-py3-none-win_amd64.whl}
          libnvvm: {name: nvidia-nvvm, version: 13.0.88, pypi: nvidia_nvvm-13.0.88-py3-none-win_amd64.whl}
    libraries: [bin/x86_64]

  cudnn:
    redist:
      wheels:
        when: cudnn == '9.14.0' and cuda.major == '13'
        subdir: nvidia/cudnn
        import_libraries: [bin/cudnn*.dll]
        packages:
          cudnn: {name: nvidia-cudnn-cu13, version: 9.14.0.64, pypi: nvidia_cudnn_cu13-9.14.0.64-py3-none-win_amd64.whl}

  tensorrt:
    files:
      - null
      - name: tensorrt
        version: 10.13.3.9
        url: https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.13.3/zip/TensorRT-10.13.3.9.Windows.win10.cuda-13.0.zip
        sha256: 10ada15b14498e0ec8556cb19433129fd362a8e3debf75db06ccacd8659d9662
        when: tensorrt == '10.13.3.9'
