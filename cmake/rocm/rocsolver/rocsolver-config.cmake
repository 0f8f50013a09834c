# Answers find_package(rocsolver) with heddle.
include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
heddle_rocm_library(roc::rocsolver rocsolver)
set(rocsolver_INCLUDE_DIRS "${hip_INCLUDE_DIRS}")
set(rocsolver_LIBRARIES roc::rocsolver)
