extends: windows-cuda12
description: CUDA 11.8 and cuDNN 8, for drivers before 527 and for PyTorch's cu118
msvc: 14.38  # nvcc 11 refuses 14.40 and later. This one comes from the installer.
cuda: 11.8.0
cudnn: 8.9.7
tensorrt: null
arch: 5.2,6.0,7.0,7.5,8.0,8.6,8.9,9.0+PTX

components:
  msvc:
    visual_studio:
      add:
        - Microsoft.VisualStudio.Component.VC.14.38.17.8.x86.x64
        - Microsoft.VisualStudio.Component.VC.14.38.17.8.ATL
