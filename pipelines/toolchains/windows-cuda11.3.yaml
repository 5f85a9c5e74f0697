extends: windows-cuda11.6
description: Visual Studio 2019 Build Tools with CUDA 11.3, cuDNN 8 and TensorRT 8
cuda: 11.3.1
tensorrt: 8.0.3.4
pythons: [null, 3.9, 3.8]
extra_pythons: null

components:
  cuda:
    redist: null  # NVIDIA's archives start at 11.4.
    files:
      - name: cuda
        version: 11.3.1
        url: https://developer.download.nvidia.com/compute/cuda/11.3.1/local_installers/cuda_11.3.1_465.89_win10.exe
        sha256: ff5beed6004e968dd413200535168559e90d7d870e8cf7189786cd32cd78cf01
        # The installer's folders are those of JuliaPackaging/Yggdrasil's recipe CUDA_full, for this same file.
        take:
          - cuda_cudart/*
          - cuda_cuobjdump/*
          - cuda_cupti/*
          - cuda_nvcc/*
          - cuda_nvprof/*  # the profiler's API
          - cuda_nvrtc/*
          - cuda_nvtx/*
          - cuda_thrust/*
          - libcublas/*
          - libcufft/*
          - libcurand/*
          - libcusolver/*
          - libcusparse/*

  tensorrt:
    files:
      - null
      - name: tensorrt
        version: 8.0.3.4
        file: TensorRT-8.0.3.4.Windows10.x86_64.cuda-11.3.cudnn8.2.zip
        supplied: log in to NVIDIA's developer site, then open https://developer.nvidia.com/compute/machine-learning/tensorrt/secure/8.0.3/zip/TensorRT-8.0.3.4.Windows10.x86_64.cuda-11.3.cudnn8.2.zip
        sha256: a347d6e7981d0497ba60c5de78716101d73105946e1ff745f0f426f51ea691b0
