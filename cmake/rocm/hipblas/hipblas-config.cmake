# Answers find_package(hipblas) with heddle.
include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
heddle_rocm_library(roc::hipblas hipblas)
set(hipblas_INCLUDE_DIRS "${hip_INCLUDE_DIRS}")
set(hipblas_LIBRARIES roc::hipblas)
