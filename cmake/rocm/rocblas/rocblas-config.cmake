# Answers find_package(rocblas) with heddle.
include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
heddle_rocm_library(roc::rocblas rocblas)
set(rocblas_INCLUDE_DIRS "${hip_INCLUDE_DIRS}")
set(rocblas_LIBRARIES roc::rocblas)
