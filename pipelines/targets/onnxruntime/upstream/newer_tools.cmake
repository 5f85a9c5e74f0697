# Lets 1.16 to 1.22 compile with tools that came after them. 1.21 has patches instead, as its files are known.

function(matchforge_add_include file header)
  if(EXISTS "${file}")
    file(READ "${file}" text)
    file(WRITE "${file}" "#include <${header}>\n${text}")
  endif()
endfunction()

matchforge_add_include("${PROJECT_SOURCE_DIR}/../include/onnxruntime/core/platform/ort_mutex.h" chrono)  # for MSVC 14.43
matchforge_add_include("${PROJECT_SOURCE_DIR}/../onnxruntime/core/optimizer/transpose_optimization/optimizer_api.h" cstdint)

# From 10.11, NvInferVersion.h gives its numbers to TRT_*_ENTERPRISE, and defines NV_TENSORRT_* by those names.
function(matchforge_read_enterprise_version file)
  if(EXISTS "${file}")
    file(READ "${file}" text)
    set(read "NvInferVersion.h NVINFER_VER_CONTENT)")
    set(rename [[string(REGEX REPLACE "define TRT_([A-Z]+)_ENTERPRISE" "define NV_TENSORRT_\\1"
      NVINFER_VER_CONTENT "${NVINFER_VER_CONTENT}")]])
    string(REPLACE "${read}" "${read}\n${rename}" text "${text}")
    file(WRITE "${file}" "${text}")
  endif()
endfunction()

matchforge_read_enterprise_version("${PROJECT_SOURCE_DIR}/onnxruntime_providers_tensorrt.cmake")
