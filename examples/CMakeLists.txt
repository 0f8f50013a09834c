add_executable(threaded_gemm threaded_gemm.cpp)
heddle_target_defaults(threaded_gemm)
target_link_libraries(threaded_gemm PRIVATE heddle::heddle OpenMP::OpenMP_CXX)
add_test(NAME Example.ThreadedGemm COMMAND threaded_gemm)

# The package test builds the C, Fortran and rocBLAS examples against an installed heddle. This one is for the bundle.
add_executable(rocblas_batch rocblas_batch.cpp)
heddle_target_defaults(rocblas_batch)
target_link_libraries(rocblas_batch PRIVATE heddle::rocblas)
