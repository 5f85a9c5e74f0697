extends: windows-cuda12
description: Visual Studio 2017 Build Tools with CUDA 10.0, cuDNN 7 and TensorRT 7
msvc: 14.16
cuda: 10.0
cudnn: 7.6.5
tensorrt: 7.0.0.11
arch: 3.5,5.0,6.0,7.0,7.5+PTX
pythons: [null, 3.7]
extra_pythons: null

components:
  msvc:
    visual_studio:
      sdk: 10.0.17763.0
      add: [Microsoft.VisualStudio.Component.Windows10SDK.17763]

  cuda:
    redist: null
    files:
      - name: cuda
        version: 10.0.130
        url: https://developer.nvidia.com/compute/cuda/10.0/Prod/local_installers/cuda_10.0.130_411.31_win10
        file: cuda_10.0.130_411.31_win10.exe
        sha256: 9dae54904570272c1fcdb10f5f19c71196b4fdf3ad722afa0862a238d7c75e6f
        # The installer's folders are those of JuliaPackaging/Yggdrasil's recipe CUDA_full.
        take: [nvcc, nvprof, cudart, cuobjdump, cupti, cublas*, cufft*, curand*, cusolver*, cusparse*, nvrtc*]
    write:
      version.txt: "CUDA Version 10.0.130\n"  # Build scripts of that time read it.

  cudnn:
    redist: null
    files:
      - name: cudnn
        version: 7.6.5.32
        file: cudnn-10.0-windows10-x64-v7.6.5.32.zip
        supplied: log in to NVIDIA's developer site, then open https://developer.nvidia.com/compute/machine-learning/cudnn/secure/7.6.5.32/Production/10.0_20191031/cudnn-10.0-windows10-x64-v7.6.5.32.zip
        sha256: 2767db23ae2cd869ac008235e2adab81430f951a92a62160884c80ab5902b9e8

  tensorrt:
    files:
      - null
      - name: tensorrt  # No hash of it is published, so `lock` takes the hash of your copy.
        version: 7.0.0.11
        file: TensorRT-7.0.0.11.Windows10.x86_64.cuda-10.0.cudnn7.6.zip
        supplied: log in to NVIDIA's developer site, then open https://developer.nvidia.com/compute/machine-learning/tensorrt/secure/7.0/7.0.0.11/zips/TensorRT-7.0.0.11.Windows10.x86_64.cuda-10.0.cudnn7.6.zip
