# Eigen is headers alone. Its own CMake files spend half of the configure step on its tests and examples.
add_library(eigen INTERFACE)
target_include_directories(eigen INTERFACE "${MATCHFORGE_WORK}/eigen")
add_library(Eigen3::Eigen ALIAS eigen)
