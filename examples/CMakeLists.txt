add_executable(threaded_gemm threaded_gemm.cpp)
heddle_target_defaults(threaded_gemm)
target_link_libraries(threaded_gemm PRIVATE heddle::heddle OpenMP::OpenMP_CXX)
add_test(NAME Example.ThreadedGemm COMMAND threaded_gemm)
