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
    pinned:  # From public build recipes: Spack's, Homebrew's, conda-forge's and others. By commit where one is known.
      versions:
        1.16.3: {<<: *repository, commit: 2ac381c55397dffff327cc6efecf6f95a70f90a1}
        1.17.1: {<<: *repository, commit: 8f5c79cb63f09ef1302e85081093a3fe4da1bc7d}
        1.17.3: {<<: *repository, commit: 56b660f36940a919295e6f1e18ad3a9a93a10bf7}
        1.18.0: {<<: *repository, commit: 45737400a2f3015c11f005ed7603611eaed306a6}
        1.18.1: {<<: *repository, commit: 387127404e6c1d84b3468c387d864877ed1c67fe}
        1.18.2: {<<: *repository, commit: 9691af1a2a17b12af04652f4d8d2a18ce9507025}
        1.19.0: {<<: *repository, commit: 26250ae74d2c9a3c6860625ba4a147ddfb936907}
        1.19.2: {<<: *repository, commit: ffceed9d44f2f3efb9dd69fa75fea51163c91d91}
        1.20.0: {<<: *repository, commit: c4fb724e810bb496165b9015c77f402727392933}
        1.20.1: {<<: *repository, commit: 5c1b7ccbff7e5141c1da7a9d963d660e5741c319}
        1.20.2: {<<: *repository, commit: 8608bf02f21774be0388d2aa3a9f886d009d0b4c}
        1.21.1: {<<: *repository, commit: 8f7cce3a49fdbdac96e0868b75b7d0159db7ac7f}
        1.22.0: {<<: *repository, commit: f217402897f40ebba457e2421bc0a4702771968e}
        1.22.1: {<<: *repository, commit: 89746dc19a0a1ae59ebf4b16df9acab8f99f3925}
        1.22.2: {<<: *repository, commit: 5630b081cd25e4eccc7516a652ff956e51676794}
        1.23.0: {<<: *repository, commit: be835efc56aca19b8e810538ec93c8e150e0fc61}
        1.23.1: {<<: *repository, commit: d9b2048791efb5804fe3d53a04b4971256addebf}
        1.23.2: {<<: *repository, commit: a83fc4d58cb48eb68890dd689f94f28288cf2278}
        1.24.2:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.24.2.tar.gz
          sha256: e4f44579f0bdd06d1cc7abdb2a6740dc06ac10699d502c0f8d9576203550bd4d
        1.24.4: {<<: *repository, commit: 2d924974ef147392ced8409d36bd6d2e7fcc8a74}
        1.25.0:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.25.0.tar.gz
          sha256: 071d31a593082dd1d3a8ff3db8a78fba4e3d841653e225e807b1eb709da5f56f
        1.25.1:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.25.1.tar.gz
          sha256: b0c49a093976bf84f099a19aa13a46bd1d213e1d13b34ffe3b0916657209a844
        1.26.0:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.26.0.tar.gz
          sha256: 2a90eb9a306c1eeb29213f5b165a55008ac5cb7d27e0935c4458c51a49ef091d
        1.27.0:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.27.0.tar.gz
          sha256: b41d09905a3c2f3a25709d1dcce8ef3942a4c2799d1046f74be7b6bbebc45e6a
        1.27.1: {<<: *repository, commit: df2ba1cf8108aa63627cf4cdf8f807880b938616}
        1.28.0: {<<: *repository, commit: da9b5e364c465de65c49d91e696cd6485270757f}
        1.28.2:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.28.2.tar.gz
          sha256: a5003dfd85d66a4d45bd2757c7f813f9e835142e9a936ac04877c788d6afe938
        1.29.0: {<<: *repository, commit: 2e2543fbe9fae542f921d47a72d21d5a4ef0b710}
        1.30.0:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.30.0.tar.gz
          sha256: f6681ecbddf53898adf0cc9e8e9e84657485b84d2eca3c8aa353de6d7dd417ef
        1.31.0:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.31.0.tar.gz
          sha256: a7e84230b5d509e48fbd6b73c2453a56345ccb22da34a46dac1f0cb4a2d6507b
        1.31.1:
          name: onnxruntime
          url: https://github.com/microsoft/onnxruntime/archive/refs/tags/v1.31.1.tar.gz
          sha256: 92ffbf8b97872fd1e73c9eebdf3319d9a3b24919ae438d27db903b72ee08939e
      files:
        - name: eigen  # as below
          git: https://gitlab.com/libeigen/eigen
          commit: e7248b26a1ed53fa030c5c459f7ea095dfd276ac
          into: eigen
          when: version >= '1.16' and version < '1.21'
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
        when: version >= '1.21' and version <= '1.22.0'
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
        - {when: version >= '1.16' and version <= '1.22.0', then: [eigen]}
        - {when: *cuda13_fixes, then: [cutlass]}
        - {when: os != 'windows', then: [microsoft_wil]}
        - {when: not cuda, then: [cutlass, cudnn_frontend]}
        - {when: not cuda or os == 'windows', then: [deep_gemm]}
        - {when: version >= '1.21' or not features.tensorrt, then: [onnx_tensorrt]}  # TensorRT has a parser.
        # For tests, training, other providers and other processors:
        - b64
        - boost
        - composable_kernel
        - coremltools
        - cpp_client_telemetry
        - curl
        - dawn
        - dawn_agility_sdk
        - directx_headers
        - extensions
        - googlexnnpack
        - kleidiai*
        - mbedtls
        - openssl
        - pthread
        - rapidjson
        - tensorboard
        - triton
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
      FETCHCONTENT_SOURCE_DIR_EIGEN:
        value: "{{ work }}/eigen"
        when: version.series == '1.14' or (version >= '1.16' and version <= '1.22.0')
      # Its name in 1.22.0. Which of the two 1.21.1 has is not known.
      FETCHCONTENT_SOURCE_DIR_EIGEN3: {value: "{{ work }}/eigen", when: version > '1.21.0' and version <= '1.22.0'}
      FETCHCONTENT_SOURCE_DIR_CUTLASS: {value: "{{ work }}/cutlass/cutlass_library/source", when: *cuda13_fixes}
      CMAKE_DISABLE_PRECOMPILE_HEADERS: {value: ON, when: version > '1.21'}  # Ours are chosen for 1.21.
