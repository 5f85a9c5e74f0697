# Reads onnxruntime's real CMake files as on Windows with MSVC, with `cmake -P`. Only the commands that
# need a compiler are stand-ins. What it fetches and what it ends with go to the file REPORT.
cmake_minimum_required(VERSION 3.28)

foreach(command
    add_compile_definitions add_custom_command add_custom_target add_definitions add_dependencies add_executable
    add_library add_link_options add_subdirectory check_cxx_compiler_flag configure_package_config_file
    enable_language enable_testing find_package include_directories install link_directories link_libraries
    set_source_files_properties set_target_properties source_group target_compile_definitions target_compile_options
    target_include_directories target_link_directories target_link_libraries target_link_options
    target_precompile_headers target_sources write_basic_package_version_file)
  function(${command})
  endfunction()
endforeach()

function(report)
  file(APPEND "${REPORT}" "${ARGV0}=${ARGV1}\n")
endfunction()

macro(project)
  include("${CMAKE_PROJECT_onnxruntime_INCLUDE}")
endmacro()

function(add_compile_options)
  report(options "${ARGV}")
endfunction()

function(get_target_property variable)
  set(${variable} "" PARENT_SCOPE)
endfunction()

function(set_property)
endfunction()

function(FetchContent_Declare name)
  string(TOLOWER ${name} name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "URL;GIT_REPOSITORY" "")
  file(WRITE "${CMAKE_BINARY_DIR}/declared/${name}" "${given_URL}${given_GIT_REPOSITORY}")
endfunction()

function(FetchContent_MakeAvailable)
  foreach(name IN LISTS ARGV)
    string(TOUPPER ${name} upper)
    string(TOLOWER ${name} name)
    file(READ "${CMAKE_BINARY_DIR}/declared/${name}" origin)
    if(FETCHCONTENT_SOURCE_DIR_${upper})
      set(origin "${FETCHCONTENT_SOURCE_DIR_${upper}}")
    endif()
    report(fetched "${origin}")
  endforeach()
endfunction()

function(FetchContent_Populate name)
  FetchContent_MakeAvailable(${name})
endfunction()

function(FetchContent_GetProperties)
endfunction()

function(cmake_language)
endfunction()

# The modules that define those commands must not replace them.
foreach(module CheckCXXCompilerFlag CheckLanguage CMakePackageConfigHelpers CTest FetchContent GNUInstallDirs)
  file(WRITE "${CMAKE_BINARY_DIR}/modules/${module}.cmake" "")
endforeach()
set(CMAKE_MODULE_PATH "${CMAKE_BINARY_DIR}/modules")

unset(UNIX)
unset(LINUX)
set(WIN32 ON)
set(MSVC ON)
set(MSVC_VERSION 1944)
set(MSVC_C_ARCHITECTURE_ID x64)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_SIZEOF_VOID_P 8)
set(CMAKE_CXX_STANDARD_LIBRARIES kernel32.lib)
set(CMAKE_FIND_LIBRARY_PREFIXES "")
set(CMAKE_FIND_LIBRARY_SUFFIXES .lib)
set(PROJECT_NAME onnxruntime)
set(PROJECT_SOURCE_DIR "${MATCHFORGE_WORK}/src/cmake")
set(PROJECT_BINARY_DIR "${CMAKE_BINARY_DIR}")

include("${PROJECT_SOURCE_DIR}/CMakeLists.txt")

foreach(variable CMAKE_CUDA_ARCHITECTURES CMAKE_CUDA_FLAGS_INIT CMAKE_MSVC_DEBUG_INFORMATION_FORMAT TENSORRT_LIBRARY)
  report(${variable} "${${variable}}")
endforeach()
