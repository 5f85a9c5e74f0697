# Included by the project() call of the `upstream` source, whose own files differ too much between
# releases for patches.
set(MATCHFORGE_UPSTREAM_DIR "${CMAKE_CURRENT_LIST_DIR}")
file(STRINGS "${PROJECT_SOURCE_DIR}/../VERSION_NUMBER" MATCHFORGE_VERSION)

if(EXISTS "${PROJECT_SOURCE_DIR}/deps.txt")
  include("${MATCHFORGE_UPSTREAM_DIR}/offline.cmake")
endif()

# To CMake, 120 means code and PTX. Later releases read it as code alone.
if(CMAKE_CUDA_ARCHITECTURES)
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+)$" "\\1-real;\\1-virtual")
endif()

if(MSVC AND NOT MATCHFORGE_VERSION MATCHES "^1[.]21[.]")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)  # Ours are chosen for 1.21.
  include("${MATCHFORGE_UPSTREAM_DIR}/msvc.cmake")
  link_libraries(delayimp)  # For /DELAYLOAD. MSBuild adds it, and Ninja does not.
else()
  include("${MATCHFORGE_UPSTREAM_DIR}/../cmake/project.cmake")
endif()

if(MATCHFORGE_VERSION VERSION_LESS 1.16)
  include("${MATCHFORGE_UPSTREAM_DIR}/old_releases.cmake")
elseif(MATCHFORGE_VERSION VERSION_LESS 1.23 AND NOT MATCHFORGE_VERSION MATCHES "^1[.]21[.]")
  include("${MATCHFORGE_UPSTREAM_DIR}/newer_tools.cmake")
endif()
