# The dependencies compile all that they offer. No object file of these parts is linked into what we ship.
function(leave_out target pattern)
  get_target_property(files ${target} SOURCES)
  list(FILTER files EXCLUDE REGEX "${pattern}")
  if(NOT files MATCHES "[.](cc|cpp)(;|$)")  # CMake refuses a library with nothing to compile.
    file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/empty.cc" CONTENT "")
    list(APPEND files "${CMAKE_BINARY_DIR}/empty.cc")
  endif()
  set_property(TARGET ${target} PROPERTY SOURCES ${files})
endfunction()

foreach(library cord cord_internal cordz_functions cordz_handle cordz_info crc32c crc_cord_state crc_cpu_detect
    crc_internal flags_commandlineflag flags_config flags_internal flags_marshalling flags_private_handle_accessor
    flags_program_name flags_reflection)
  get_target_property(target absl::${library} ALIASED_TARGET)  # Its own name differs on Windows.
  leave_out(${target} ".")
endforeach()
leave_out(flatbuffers ".")
if(MSVC AND NOT onnxruntime_USE_FULL_PROTOBUF)
  leave_out(libprotobuf "/google/protobuf/util/")
endif()
leave_out(onnx "/(inliner|version_converter)/|ir_pb_converter|interned_strings")
set_property(TARGET onnxruntime_mlas_q4dq PROPERTY EXCLUDE_FROM_ALL ON)
