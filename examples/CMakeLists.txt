# The package test also builds the C, Fortran and rocBLAS examples against an installed heddle.

# Each runs on the default device, and on a check device, which would show a missing wait.
function(heddle_example name source library)
  add_executable(${name} ${source})
  heddle_target_defaults(${name})
  target_link_libraries(${name} PRIVATE ${library} OpenMP::OpenMP_CXX)
  add_test(NAME Example.${name} COMMAND ${name} ${ARGN})
  add_test(NAME Example.${name}/check COMMAND ${name} ${ARGN})
  set_tests_properties(Example.${name}/check PROPERTIES ENVIRONMENT HEDDLE_DEVICE=check)
endfunction()

heddle_example(first first.cpp heddle::heddle)
heddle_example(threaded_gemm threaded_gemm.cpp heddle::heddle 512)
heddle_example(block_sparse block_sparse.cpp heddle::heddle)
heddle_example(small_calls small_calls.cpp heddle::heddle 8)
heddle_example(solvers solvers.cpp heddle::heddle)
heddle_example(rocblas_batch rocblas_batch.cpp heddle::rocblas)
heddle_example(rocblas_threads rocblas_threads.cpp heddle::rocblas)
heddle_example(hip_tasks hip_tasks.cpp heddle::rocblas)
heddle_example(hermitian hip/hermitian.cpp heddle::rocblas)

if(HEDDLE_CUDA)
  configure_file(hip_tasks.cpp hip_tasks.cu COPYONLY)
  heddle_example(hip_tasks_nvcc ${CMAKE_CURRENT_BINARY_DIR}/hip_tasks.cu heddle::rocblas)
  heddle_cuda_target(hip_tasks_nvcc arch=compute_80,code=compute_80 arch=compute_90,code=sm_90)
  target_compile_options(hip_tasks_nvcc PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS})
endif()

if(HEDDLE_COMMAND AND NOT HEDDLE_SANITIZE)
  add_subdirectory(unmodified)
endif()
