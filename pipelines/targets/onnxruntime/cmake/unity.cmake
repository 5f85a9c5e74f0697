# Unity builds: related files are compiled as one, so that the headers and templates which they share are
# parsed, instantiated and optimized once.
#
# CMake's own UNITY_BUILD writes absolute paths, which ccache would miss in another work directory. It also
# cuts batches by count, so that one new file would move all the others. Here a pattern names each batch.

# combine(TARGET ROOT directory BATCHES pattern... [ALONE name...] [AFTER_EACH text] [EXTENSION extension])
#
# A pattern is a regular expression for the start of a path below ROOT, which must be an include directory.
# A file goes into the first batch that it matches, unless ALONE has its name or it has flags of its own.
function(combine target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ROOT;AFTER_EACH;EXTENSION" "BATCHES;ALONE")
  if(NOT TARGET ${target})
    return()
  endif()
  if(NOT arg_EXTENSION)
    set(arg_EXTENSION cc)
  endif()
  set(extension "[.]${arg_EXTENSION}$")
  list(JOIN arg_ALONE "|" alone)
  get_target_property(files ${target} SOURCES)
  get_target_property(directory ${target} SOURCE_DIR)

  set(number 0)
  foreach(pattern IN LISTS arg_BATCHES)
    math(EXPR number "${number} + 1")
    set(text "")
    foreach(file IN LISTS files)
      cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${directory}" NORMALIZE OUTPUT_VARIABLE path)
      cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${arg_ROOT}" OUTPUT_VARIABLE name)
      if(NOT name MATCHES "^(${pattern})" OR NOT name MATCHES "${extension}" OR name MATCHES "/(${alone})${extension}")
        continue()
      endif()
      has_own_flags(${target} "${path}" own_flags)
      if(NOT own_flags)
        string(APPEND text "#include <${name}>\n${arg_AFTER_EACH}")
        list(REMOVE_ITEM files "${file}")
      endif()
    endforeach()
    if(text)
      set(batch "${CMAKE_BINARY_DIR}/unity/${target}_${number}.${arg_EXTENSION}")
      file(CONFIGURE OUTPUT "${batch}" CONTENT "${text}" @ONLY)
      list(APPEND files "${batch}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${files})
  # A batch can have more sections than an ordinary object file of MSVC's holds.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj>")
endfunction()

function(has_own_flags target path result)
  set(${result} FALSE PARENT_SCOPE)
  foreach(property COMPILE_FLAGS COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES SKIP_PRECOMPILE_HEADERS)
    get_source_file_property(value "${path}" TARGET_DIRECTORY ${target} ${property})
    if(value)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()
