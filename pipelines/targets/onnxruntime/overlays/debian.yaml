# Debian's copy of the source, with each dependency from a registry too.
sources:
  debian:
    versions:
      1.21.0: {name: onnxruntime, debian: pool/main/o/onnxruntime/onnxruntime_1.21.0+dfsg.orig.tar.xz}
    files:  # What is excluded is a third of the files, and no build reads it.
      - {name: abseil, into: abseil, debian: pool/main/a/abseil/abseil_20240722.0.orig.tar.gz}
      - {name: dlpack, into: dlpack, debian: pool/main/d/dlpack/dlpack_1.0.orig.tar.gz}
      - {name: eigen, into: eigen, debian: pool/main/e/eigen3/eigen3_3.4.0.orig.tar.bz2}
      - name: flatbuffers
        into: flatbuffers
        debian: pool/main/f/flatbuffers/flatbuffers_23.5.26+dfsg.orig.tar.xz
        exclude: ["*/tests/*"]
      - {name: date, into: date, debian: pool/main/h/howardhinnant-date/howardhinnant-date_3.0.3+ds.orig.tar.xz}
      - {name: gsl, into: gsl, debian: pool/main/m/ms-gsl/ms-gsl_4.0.0.orig.tar.gz}
      - name: json
        into: json
        debian: pool/main/n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz
        exclude: ["*/docs/*", "*/tests/*"]
      - name: onnx
        into: onnx
        debian: pool/main/o/onnx/onnx_1.17.0.orig.tar.gz
        exclude: ["*/backend/test/*"]
      - {name: protobuf, into: protobuf, debian: pool/main/p/protobuf/protobuf_3.21.12.orig.tar.gz}
      - {name: re2, into: re2, debian: pool/main/r/re2/re2_20240702.orig.tar.gz}
      - {name: safeint, into: safeint, debian: pool/main/s/safeint/libsafeint-dev_3.0.28a+dfsg-4_all.deb}
      - name: mp11
        debian: pool/main/b/boost1.83/libboost1.83-dev_1.83.0-4.2_amd64.deb
        subdir: usr/include/boost/mp11
        into: mp11/boost/mp11
      - {name: pybind11, into: pybind11, pypi: pybind11-2.13.6-py3-none-any.whl}
      - {name: nvidia-cutlass, into: cutlass, pypi: nvidia_cutlass-3.5.1.0-py3-none-any.whl, when: cuda}
      - name: cudnn-frontend
        debian: pool/contrib/n/nvidia-cudnn-frontend/libcudnn-frontend-dev_1.8.0+ds-1_all.deb
        into: cudnn_frontend
        when: cuda
    patches:
      # FETCHCONTENT_SOURCE_DIR_* skips the step in which onnxruntime applies its own patches.
      - {dir: flatbuffers, file: "{{ src }}/cmake/patches/flatbuffers/flatbuffers.patch"}
      - {dir: gsl, file: "{{ src }}/cmake/patches/gsl/1064.patch"}
      - {dir: onnx, file: "{{ src }}/cmake/patches/onnx/onnx.patch"}
      - {dir: protobuf, file: "{{ src }}/cmake/patches/protobuf/protobuf_cmake.patch"}
      - {dir: eigen, file: patches/eigen-nan-min-max.patch}
      - {file: patches/build-info.patch}
      - {file: patches/count-cores.patch}
      - {file: patches/no-example-models.patch}
      - {file: patches/strided-copy.patch, when: os == 'linux'}
      - {dir: cutlass/cutlass_library/source, file: patches/cutlass-cuda13.patch, when: cuda >= '13'}
      - {dir: cudnn_frontend, file: patches/cudnn-frontend-cuda13.patch, when: cuda >= '13'}
      - {file: patches/tensorrt-version.patch, when: features.tensorrt}

steps:
  configure:
    defines:
      CMAKE_PROJECT_onnxruntime_INCLUDE: "{{ recipe }}/cmake/project.cmake"
      # A team's own files or options could clash in a batch, or need what we leave out.
      MATCHFORGE_UNITY: {value: ON, when: not extended and not (os == 'windows' and cuda)}
      onnxruntime_ENABLE_CPUINFO: OFF
      safeint_SOURCE_DIR: "{{ work }}/safeint/usr/include/safeint"
      FETCHCONTENT_FULLY_DISCONNECTED: ON
      FETCHCONTENT_SOURCE_DIR_ABSEIL_CPP: "{{ work }}/abseil"
      FETCHCONTENT_SOURCE_DIR_CUDNN_FRONTEND: "{{ recipe }}/packaged/cudnn_frontend"
      FETCHCONTENT_SOURCE_DIR_CUTLASS: "{{ work }}/cutlass/cutlass_library/source"
      FETCHCONTENT_SOURCE_DIR_DATE: "{{ work }}/date"
      FETCHCONTENT_SOURCE_DIR_DLPACK: "{{ work }}/dlpack"
      FETCHCONTENT_SOURCE_DIR_EIGEN: "{{ recipe }}/packaged/eigen"
      FETCHCONTENT_SOURCE_DIR_FLATBUFFERS: "{{ work }}/flatbuffers"
      FETCHCONTENT_SOURCE_DIR_GSL: "{{ work }}/gsl"
      FETCHCONTENT_SOURCE_DIR_MICROSOFT_WIL: {value: "{{ recipe }}/packaged/wil", when: os == 'windows'}
      FETCHCONTENT_SOURCE_DIR_MP11: "{{ recipe }}/packaged/mp11"
      FETCHCONTENT_SOURCE_DIR_NLOHMANN_JSON: "{{ work }}/json"
      FETCHCONTENT_SOURCE_DIR_ONNX: "{{ work }}/onnx"
      FETCHCONTENT_SOURCE_DIR_PROTOBUF: "{{ work }}/protobuf"
      FETCHCONTENT_SOURCE_DIR_PYBIND11_PROJECT: "{{ recipe }}/packaged/pybind11"
      FETCHCONTENT_SOURCE_DIR_RE2: "{{ work }}/re2"
      FETCHCONTENT_SOURCE_DIR_UTF8_RANGE: "{{ work }}/tmp"  # protobuf 3.21 does not use it
