# The portable family's own source, built by the host compiler. The headers in this folder come before their namesakes,
# and these objects before heddle_core's.
find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)
  message(STATUS "heddle: leaving out the simulated kernels, which need libboost-context-dev")
  return()
endif()

get_target_property(steps heddle_step_kernels SOURCES)
get_target_property(products heddle_sm80_kernels SOURCES)
set(kernels ${steps} ${products})
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/src/)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)

# It has cuSOLVER's name, so it stays out of the folder of libraries.
add_library(heddle_fake_eigensolver SHARED ../cuda/fake_eigensolver.cpp)
heddle_target_defaults(heddle_fake_eigensolver)
target_link_libraries(heddle_fake_eigensolver PRIVATE heddle_core CUDA::toolkit)
math(EXPR cusolver_major "${CUDAToolkit_VERSION_MAJOR} - 1")
set_target_properties(heddle_fake_eigensolver PROPERTIES OUTPUT_NAME cusolver SOVERSION ${cusolver_major}
                                                         LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(heddle_simulator_tests ${kernels} simt.cpp tensor_core.cpp cusolver_test.cpp kernels_test.cpp planner_test.cpp
                                      prepack_test.cpp simt_test.cpp solvers_test.cpp streaming_test.cpp vendor_test.cpp ../support/structures.cpp)
heddle_target_defaults(heddle_simulator_tests)
heddle_precompile(heddle_simulator_tests cuda_runtime.h)
target_include_directories(heddle_simulator_tests BEFORE PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ..)
target_link_libraries(heddle_simulator_tests PRIVATE heddle_core heddle_oracle heddle_fake_cublas Boost::context GTest::gtest_main
                                                     CUDA::cudart_static -Wl,--no-as-needed heddle_fake_eigensolver)
# A GPU traps on a misaligned address.
target_compile_options(heddle_simulator_tests PRIVATE -Og -fno-strict-aliasing -Wno-unknown-pragmas -fsanitize=alignment
                                                      -fsanitize-undefined-trap-on-error)
heddle_source_option("-O3;-fno-sanitize=all" simt.cpp tensor_core.cpp)
gtest_discover_tests(heddle_simulator_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
