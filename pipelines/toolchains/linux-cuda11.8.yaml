extends: linux-cuda13
description: CUDA 11.8 and cuDNN 8, for drivers before 525 and for PyTorch's cu118
gcc: 11.4  # the newest that this nvcc accepts
cuda: 11.8
cudnn: 8.9.6
tensorrt: null
arch: 5.2,6.0,7.0,7.5,8.0,8.6,8.9,9.0+PTX

components:
  cuda:  # From Debian 12's non-free, as conda-forge has no nvcc before 12.
    conda: [null]
    files:
      - &toolkit
        name: nvidia-cuda-toolkit
        debian: pool/non-free/n/nvidia-cuda-toolkit/nvidia-cuda-toolkit_11.8.89~11.8.0-5~deb12u1_amd64.deb
        take: [usr/bin, usr/lib/nvidia-cuda-toolkit/bin]
        # Debian's wrappers and settings, which name the system's directories
        exclude: [usr/bin/nvcc, "*/bin/gcc", "*/bin/g++", "*/nvcc.profile", usr/share/*]
        into: bin
      - {<<: *toolkit, take: [], subdir: usr/lib/nvidia-cuda-toolkit/libdevice, into: nvvm/libdevice}
      - name: nvidia-cuda-dev
        debian: pool/non-free/n/nvidia-cuda-toolkit/nvidia-cuda-dev_11.8.89~11.8.0-5~deb12u1_amd64.deb
        subdir: usr
        exclude:  # gigabytes of static libraries, and links to libraries that are left out
          - "*/libcu[bfs]*_static*.a"
          - "*/libcurand_static.a"
          - "*/lib[lmn]*_static.a"
          - "*-gnu/lib*inj64.so"
          - "*-gnu/libcufftw.so"
          - "*-gnu/libcusolver*.so"
          - "*-gnu/libnpp*.so"
          - "*-gnu/libnv[Tbjv]*.so"
      - {name: cub, debian: pool/main/c/cub/libcub-dev_1.17.2-2_all.deb, subdir: usr/include, into: include}
      - {name: thrust, debian: pool/main/libt/libthrust/libthrust-dev_1.17.2-2_all.deb, subdir: usr/include, into: include}
      - {name: libcudacxx, debian: pool/main/libc/libcudacxx/libcu++-dev_1.8.1-2_all.deb, subdir: usr/include, into: include}
      - &library
        name: libcudart
        debian: pool/non-free/n/nvidia-cuda-toolkit/libcudart11.0_11.8.89~11.8.0-5~deb12u1_amd64.deb
        subdir: usr/lib
        into: lib
      - {<<: *library, name: libcublas, debian: pool/non-free/n/nvidia-cuda-toolkit/libcublas11_11.11.3.6~11.8.0-5~deb12u1_amd64.deb}
      - {<<: *library, name: libcublaslt, debian: pool/non-free/n/nvidia-cuda-toolkit/libcublaslt11_11.11.3.6~11.8.0-5~deb12u1_amd64.deb}
      - {<<: *library, name: libcufft, debian: pool/non-free/n/nvidia-cuda-toolkit/libcufft10_11.1.1+~10.9.0.58~11.8.0-5~deb12u1_amd64.deb}
      - {<<: *library, name: libcurand, debian: pool/non-free/n/nvidia-cuda-toolkit/libcurand10_11.1.1+~10.3.0.86~11.8.0-5~deb12u1_amd64.deb}
      - {<<: *library, name: libcusparse, debian: pool/non-free/n/nvidia-cuda-toolkit/libcusparse11_11.7.5.86~11.8.0-5~deb12u1_amd64.deb}
      - {<<: *library, name: libnvrtc, debian: pool/non-free/n/nvidia-cuda-toolkit/libnvrtc11.2_11.8.89~11.8.0-5~deb12u1_amd64.deb}
      - {<<: *library, name: libnvrtc-builtins, debian: pool/non-free/n/nvidia-cuda-toolkit/libnvrtc-builtins11.8_11.8.89~11.8.0-5~deb12u1_amd64.deb}
    write:
      bin/nvcc.profile: |
        TOP = $(_HERE_)/..
        NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
        PATH += $(_HERE_):
        INCLUDES += "-I$(TOP)/include" $(_SPACE_)
        LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib/x86_64-linux-gnu/stubs" "-L$(TOP)/lib/x86_64-linux-gnu"
    path: [null, bin]
    libraries: [null, lib/x86_64-linux-gnu]
    env:
      CUDA_PATH: "{{ prefix }}"

  cudnn:
    conda: [null]
    wheel: {requirement: "nvidia-cudnn-cu{{ cuda.major }}=={{ cudnn }}.*", subdir: nvidia/cudnn}
    write:  # The wheel has no file by the name that a linker looks for.
      lib/libcudnn.so: "INPUT(libcudnn.so.8)\n"

  tensorrt:
    when: tensorrt
