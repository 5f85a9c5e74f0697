# Microsoft's repository, with the dependencies that its own list names.
sources:
  upstream:
    versions:
      1.3.1:
        <<: &repository
          name: onnxruntime
          git: https://github.com/microsoft/onnxruntime.git
          also: [https://github.com/ROCm/onnxruntime.git]  # a fork; the commit is checked wherever it comes from
        commit: 530117cfdb230228c3429ab39d1b7cf1f68c0567
      1.6.0: {<<: *repository, commit: 718ca7f92085bef4b19b1acc71c1e1f3daccde94}
      1.10.0: {<<: *repository, commit: 0d9030e79888d1d5828730b254fedc53c7b640c1}
      1.14.1:
        <<: *repository
        commit: c57cf374b67f72575546d7b4c69a1af4972e2b54
        was:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.14.1.tar.gz
          sha256: f998352b131bb89fa7dd1f1d87ddbafe647dfaddd11929b6b5168b3f4ef857de
      1.21.0: {<<: *repository, commit: e0b66cad282043d4377cea5269083f17771b6dfc}
      1.32.0:
        <<: *repository
        commit: fab30a46491a40f5e4c968b80e8a59acbbb91b53
        was:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.32.0.tar.gz
          sha256: 8bb6dde72d89509b8c014a440bf113505d86af99e8f143da3de1a3feb8132561
    files:
      # GitLab has repacked its Eigen archives, so the hashes of their time no longer match. Same commits:
      - name: eigen
        git: https://gitlab.com/libeigen/eigen
        commit: d10b27fe37736d2944630ecd7557cefa95cf87c9
        into: eigen
        when: version.series == '1.14'
      - name: eigen  # where later releases take it from
        url: https://github.com/eigen-mirror/eigen/archive/1d8b82b0740839c0de7f1242a3585e3390ff5f33/eigen-1d8b82b0740839c0de7f1242a3585e3390ff5f33.zip
        sha256: 6a60d76351f97132669daeeb721d6bf14b008101883ad2d687a3201c5c461eb0
        into: eigen
        when: version.series == '1.21'
      - name: nvidia-cutlass  # The list's own version, unpacked early enough to be patched.
        pypi: nvidia_cutlass-3.5.1.0-py3-none-any.whl
        into: cutlass
        when: &cuda13_fixes version.series == '1.21' and cuda >= '13'
    dependency_list:
      when: version >= '1.14'
      file: cmake/deps.txt
      into: src/mirror
      lock_from:  # Debian leaves deps.txt as it is.
        1.21.0: {name: onnxruntime, debian: pool/main/o/onnxruntime/onnxruntime_1.21.0+dfsg.orig.tar.xz}
      skip:
        - protoc_*  # For cross-compiling. A native build compiles protoc from `protobuf`.
        - {when: version.series == '1.21', then: [eigen]}
        - {when: *cuda13_fixes, then: [cutlass]}
        - {when: os != 'windows', then: [microsoft_wil]}
        - {when: not cuda, then: [cutlass, cudnn_frontend, deep_gemm]}
        - {when: version >= '1.21' or not features.tensorrt, then: [onnx_tensorrt]}  # TensorRT has a parser.
        # For tests, training, other providers and other processors:
        - composable_kernel
        - coremltools
        - cpp_client_telemetry
        - dawn
        - directx_headers
        - extensions
        - googlexnnpack
        - kleidiai*
        - tensorboard
        - when: version >= '1.21'
          then: [cxxopts, fp16, fxdiv, google_benchmark, googletest, mimalloc, psimd, pthreadpool]
    patches:
      - {file: patches/build-info.patch, when: version.series == '1.21'}
      - {file: patches/tensorrt-version.patch, when: version.series == '1.21' and features.tensorrt}
      - {dir: cutlass/cutlass_library/source, file: patches/cutlass-cuda13.patch, when: *cuda13_fixes}

uses: [patch]  # Its CMake files patch what they fetch.

steps:
  configure:
    defines:
      FETCHCONTENT_SOURCE_DIR_EIGEN: {value: "{{ work }}/eigen", when: "version.series in ('1.14', '1.21')"}
      FETCHCONTENT_SOURCE_DIR_CUTLASS: {value: "{{ work }}/cutlass/cutlass_library/source", when: *cuda13_fixes}
      CMAKE_DISABLE_PRECOMPILE_HEADERS: {value: ON, when: version > '1.21'}  # Ours are chosen for 1.21.
