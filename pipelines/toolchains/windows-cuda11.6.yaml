extends: windows-cuda12
description: Visual Studio 2019 Build Tools with CUDA 11.6 and cuDNN 8
msvc: 14.29
cuda: 11.6.2
cudnn: 8.2.1  # From 8.3, cuDNN needs a zlibwapi.dll that NVIDIA's archive lacks.
tensorrt: null
arch: 5.2,6.0,7.0,7.5,8.0,8.6+PTX
pythons: [null, 3.10, 3.9]
extra_pythons: null

components:
  msvc:
    visual_studio:
      sdk: 10.0.19041.0
      add: [Microsoft.VisualStudio.Component.Windows10SDK.19041]

  cudnn:
    redist: null
    files:
      - name: cudnn
        version: 8.2.1.32
        url: https://developer.download.nvidia.com/compute/redist/cudnn/v8.2.1/cudnn-11.3-windows-x64-v8.2.1.32.zip
        sha256: 5b9bf2dc4670fb1519ef55e13da5123f0b6b39fac5e6138e31388b269808d5f2
