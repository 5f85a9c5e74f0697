# Older releases, which take other flags and packages. A list that starts with null replaces the base's.
uses:
  - {when: version < '1.16', then: [git]}  # Their CMake files call it.

build_requires:
  - null
  - when: version < '1.19'
    then: [numpy<2, packaging, setuptools<69, wheel<0.43]
    otherwise: [numpy, packaging, setuptools, wheel]
  - {when: version < '1.14', then: [pybind11==2.6.2]}
  # On Windows, build.py has pip install these. It finds them in place, and asks no index.
  - {when: os == 'windows', then: [pip, cerberus, flatbuffers, psutil, pytest, sympy]}

steps:
  configure:
    run:
      - null
      - "{{ python_exe }}"
      - "{{ src }}/tools/ci_build/build.py"
      - --build_dir={{ build }}
      - --config=Release
      - --update
      - --cmake_generator=Ninja
      - --skip_submodule_sync
      - --skip_tests
      - --build_shared_lib
      - --enable_pybind
      - {when: version >= '1.14', then: [--compile_no_warning_as_error]}
      - {when: version >= '1.18', then: [--use_binskim_compliant_compile_flags]}  # Before, it is the default.
      - {when: os == 'linux', then: [--allow_running_as_root]}
      - when: cuda
        then:
          - --use_cuda
          - --cuda_home={{ tools.cuda }}
          - --cudnn_home={{ tools.cudnn }}
          - {when: os == 'windows', then: ["--cuda_version={{ cuda.series }}"]}
      - {when: features.tensorrt, then: [--use_tensorrt, "--tensorrt_home={{ tools.tensorrt }}"]}
      - {when: source == 'debian' and os == 'linux', then: ["--path_to_protoc_exe={{ tools.protoc }}/bin/protoc"]}
      - --cmake_extra_defines
      - {defines: ""}
    defines:
      MATCHFORGE_WORK: "{{ work }}"
      CMAKE_PROJECT_onnxruntime_INCLUDE: "{{ recipe }}/upstream/project.cmake"
      CMAKE_DISABLE_FIND_PACKAGE_Git: ON
      CMAKE_FIND_USE_CMAKE_SYSTEM_PATH: OFF
      CMAKE_INSTALL_LIBDIR: lib
      CMAKE_SKIP_RPATH: ON
      FETCHCONTENT_TRY_FIND_PACKAGE_MODE: NEVER
      onnxruntime_BUILD_UNIT_TESTS: {value: OFF, when: version >= '1.10'}
      # Before that, no tests would mean no Python module. The policy keeps the module from depending on them.
      CMAKE_POLICY_DEFAULT_CMP0112: {value: NEW, when: version < '1.10'}
      onnxruntime_DEV_MODE: {value: OFF, when: version < '1.14'}  # warnings as errors
      protobuf_WITH_ZLIB: OFF
      CMAKE_CUDA_ARCHITECTURES: {value: "{{ cmake_arch }}", when: cuda}
      # build.py omits .exe
      CMAKE_CUDA_COMPILER: {value: "{{ tools.cuda }}/bin/nvcc.exe", when: cuda and os == 'windows'}
      onnxruntime_USE_FLASH_ATTENTION: &no_attention {value: OFF, when: cuda and version >= '1.14'}
      onnxruntime_USE_LEAN_ATTENTION: *no_attention
      onnxruntime_USE_MEMORY_EFFICIENT_ATTENTION: *no_attention
  compile:
    run: [{when: version < '1.10', then: [--target, onnxruntime, onnxruntime_pybind11_state]}]
  install:
    run: [{when: version < '1.16', then: [--component, sdk]}]
  wheel:
    run:
      - null
      - "{{ python_exe }}"
      - "{{ src }}/setup.py"
      - bdist_wheel
      - {when: cuda and version >= '1.10', then: [--wheel_name_suffix=gpu, "--cuda_version={{ cuda.series }}"]}
      - {when: cuda and version < '1.10', then: [--use_cuda]}

wheel:
  requires: [{when: version < '1.19', then: [numpy<2]}]  # the ABI that it is compiled for

expect:
  files:
    - null
    # Early releases link the providers into the main library.
    - {when: cuda and version >= '1.10', then: ["*onnxruntime_providers_shared.*", "*onnxruntime_providers_cuda.*"]}
    - {when: features.tensorrt and version >= '1.6', then: ["*onnxruntime_providers_tensorrt.*"]}

smoke:
  requires: [null, "{{ 'numpy<2' if version < '1.19' else 'numpy' }}"]
