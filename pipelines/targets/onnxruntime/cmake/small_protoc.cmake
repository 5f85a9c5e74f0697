# No registry has this release's protoc for Windows, and all of it takes a sixth of the build's time.
# It runs three times and is not shipped, so build only its C++ generator, and do not optimize it.
if(NOT TARGET libprotoc)
  return()
endif()

get_target_property(files libprotoc SOURCES)
list(FILTER files EXCLUDE REGEX "/compiler/(csharp|java|js|objectivec|php|python|ruby)/")
set_property(TARGET libprotoc PROPERTY SOURCES ${files})
set_property(TARGET protoc PROPERTY SOURCES "${MATCHFORGE_CMAKE_DIR}/protoc_for_cpp.cc")

set(unshipped libprotoc)
if(NOT onnxruntime_USE_FULL_PROTOBUF)
  list(APPEND unshipped libprotobuf)
endif()
foreach(target IN LISTS unshipped)
  target_compile_options(${target} PRIVATE /Od /Ob0)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <atomic> <functional> <iostream> <map> <mutex> <set> <sstream> <string> <unordered_map>
    <unordered_set> <vector>)
endforeach()
