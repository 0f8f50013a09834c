find_package(GTest REQUIRED)
include(GoogleTest)

set(sanitized false)
if(HEDDLE_SANITIZE)
  set(sanitized true)
endif()

# Tests of the public API, through libheddle.so. Those named .../cuda skip themselves where there is no GPU.
add_executable(
  heddle_tests
  api/check_device_test.cpp
  api/host_memory_test.cpp
  api/merging_test.cpp
  api/runtime_test.cpp
  api/tasks_test.cpp
  api/threads_test.cpp
  faces/contract_test.cpp
  faces/parallel_gemm_test.cpp
  process/lifetime_test.cpp
  process/shell.cpp
  support/guarded.cpp
  support/on_device.cpp
  support/product.cpp
  support/random_program.cpp)
# ThreadSanitizer runs only the concurrent ones above.
if(NOT HEDDLE_SANITIZE STREQUAL thread)
  target_sources(
    heddle_tests
    PRIVATE api/accuracy_test.cpp
            api/edges_test.cpp
            api/errors_test.cpp
            api/gemm_test.cpp
            api/invisibility_test.cpp
            api/level1_test.cpp
            api/misuse_test.cpp
            api/prepared_test.cpp
            api/sizes_test.cpp
            api/solver_values_test.cpp
            api/solvers_test.cpp
            api/triangles_test.cpp
            api/values_test.cpp
            faces/hip_runtime_test.cpp
            faces/netlib_test.cpp
            faces/rocblas_extras_test.cpp
            manual/samples_test.cpp
            support/structures.cpp)
endif()
target_link_libraries(heddle_tests PRIVATE heddle heddle_catalog heddle_rocblas)
target_compile_definitions(heddle_tests PRIVATE HEDDLE_BUILT_WITH_CUDA=$<IF:$<BOOL:${HEDDLE_CUDA}>,true,false>
                                                HEDDLE_SANITIZED=${sanitized})

add_executable(heddle_scenario process/scenario.cpp)
heddle_target_defaults(heddle_scenario)
target_link_libraries(heddle_scenario PRIVATE heddle OpenMP::OpenMP_CXX)
add_dependencies(heddle_tests heddle_scenario)

# Tests of the library's insides.
add_executable(
  heddle_unit_tests
  unit/copy_pool_test.cpp
  unit/kernels_test.cpp
  unit/libraries_test.cpp
  unit/modular_test.cpp
  unit/oracle_test.cpp
  unit/overlap_test.cpp
  unit/route_test.cpp
  unit/schedule_test.cpp
  unit/service_thread_test.cpp
  unit/spare_memory_test.cpp
  unit/spectrum_test.cpp
  unit/split_test.cpp
  unit/witness_test.cpp)
add_library(heddle_cuda_opener MODULE process/cuda_opener.cpp)
heddle_target_defaults(heddle_cuda_opener)
add_dependencies(heddle_unit_tests heddle_cuda_opener)
add_dependencies(heddle_scenario heddle_cuda_opener)
target_link_libraries(heddle_unit_tests PRIVATE heddle_core)
# A sanitizer cannot follow a process that shares its memory.
if(NOT HEDDLE_SANITIZE)
  target_sources(heddle_unit_tests PRIVATE unit/gpu_process_test.cpp)
  add_dependencies(heddle_unit_tests heddle_gpu)
endif()

if(HEDDLE_CUDA)
  target_sources(heddle_tests PRIVATE cuda/graph_test.cpp cuda/interop_test.cpp cuda/repeatability_test.cpp cuda/undeferred_test.cpp)
  foreach(program own_kernels null_stream)
    add_executable(heddle_${program} cuda/${program}.cu)
    heddle_cuda_target(heddle_${program} arch=compute_80,code=compute_80 arch=compute_90,code=sm_90)
    add_dependencies(heddle_tests heddle_${program})
  endforeach()
  target_link_libraries(heddle_own_kernels PRIVATE heddle_rocblas)
  target_link_libraries(heddle_null_stream PRIVATE heddle)
  target_link_libraries(heddle_tests PRIVATE CUDA::cudart_static)
  target_sources(heddle_unit_tests PRIVATE cuda/plans_test.cpp unit/cuda_choice_test.cpp)
  target_link_libraries(heddle_unit_tests PRIVATE CUDA::cudart_static)

  # It has cuBLAS's name, so it stays out of the folder of libraries.
  add_library(heddle_fake_cublas SHARED cuda/fake_cublas.cpp)
  heddle_target_defaults(heddle_fake_cublas)
  target_include_directories(heddle_fake_cublas PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(heddle_fake_cublas PRIVATE -O1)
  set_target_properties(heddle_fake_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION ${CUDAToolkit_VERSION_MAJOR}
                                                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  add_executable(heddle_stand_in_tests cuda/stand_in.cpp cuda/stand_in_test.cpp)
  heddle_target_defaults(heddle_stand_in_tests)
  target_include_directories(heddle_stand_in_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(heddle_stand_in_tests PRIVATE heddle_core heddle_fake_cublas CUDA::cudart_static GTest::gtest_main)
  target_compile_options(heddle_stand_in_tests PRIVATE ${heddle_cheap_optimisation})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cuda/stand_in.cpp)
  file(READ cuda/stand_in.cpp stand_in)
  string(REGEX MATCHALL "__wrap_[A-Za-z_0-9]+" wrapped "${stand_in}")
  list(TRANSFORM wrapped REPLACE "__wrap_" "LINKER:--wrap=")
  target_link_options(heddle_stand_in_tests PRIVATE ${wrapped})
  gtest_discover_tests(heddle_stand_in_tests DISCOVERY_MODE PRE_TEST)
  add_subdirectory(simulator)
endif()

if(HEDDLE_COMMAND)
  find_package(nlohmann_json REQUIRED)
  foreach(blas intel_blas stuck_blas wrong_blas)
    add_library(heddle_${blas} MODULE process/${blas}.cpp)
    heddle_target_defaults(heddle_${blas})
  endforeach()
  target_sources(heddle_tests PRIVATE amd/plug_in_test.cpp drop_in/drop_in_test.cpp drop_in/prints.cpp process/cases_test.cpp process/command_test.cpp)
  target_compile_definitions(heddle_tests PRIVATE HEDDLE_STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored")
  target_link_libraries(heddle_tests PRIVATE nlohmann_json::nlohmann_json)
  add_dependencies(heddle_tests heddle_command heddle_blas heddle_cublas heddle_intel_blas heddle_stuck_blas heddle_wrong_blas)
  add_subdirectory(drop_in)
  add_subdirectory(fuzz)
endif()

# A program cannot link a sanitized library without the sanitizer.
if(HEDDLE_COMMAND AND NOT HEDDLE_SANITIZE)
  add_test(NAME Package.WorksOutsideTheCheckout
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/run ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Manual.QuotesCodeThatRuns COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/manual/samples.py check
                                                ${PROJECT_SOURCE_DIR})
add_test(NAME GpuSuites.RunAndReportEveryTest COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/process/gpu_suites_test.py)
add_test(NAME Manual.HasTheMeasuredFigures COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tools/page/make.py --check)

if(HEDDLE_FORTRAN)
  add_executable(heddle_fortran_test faces/fortran_test.f90)
  target_link_libraries(heddle_fortran_test PRIVATE heddle::fortran heddle)
  add_test(NAME Fortran.AgreesWithItsOwnArithmetic COMMAND heddle_fortran_test)
endif()

include(cuda/Suites.cmake)
set(discovery NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
foreach(tests heddle_tests heddle_unit_tests)
  heddle_target_defaults(${tests})
  target_include_directories(${tests} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${tests} PRIVATE heddle_oracle GTest::gtest_main)
  # The time goes in the library and the oracle, so optimising the tests only slows the build.
  target_compile_options(${tests} PRIVATE $<IF:$<BOOL:${sanitized}>,-O0,-Og>)
  heddle_precompile(${tests} gtest/gtest.h heddle/heddle.hpp random)
  gtest_discover_tests(${tests} TEST_FILTER -${whole_gpu} ${discovery})
endforeach()
gtest_discover_tests(heddle_tests TEST_FILTER ${whole_gpu} ${discovery} RUN_SERIAL ON)

# These pass over every element.
heddle_source_option(-O1 support/guarded.cpp support/random_program.cpp support/structures.cpp)

add_test(NAME Cpu.WithNoHostBlas COMMAND heddle_tests --gtest_filter=Edges.*:Range.*/cpu:Gemm.*/cpu:LargeGemm.Random*/cpu:Values.*/cpu:Netlib.*/cpu:LargeNetlib.Level2/cpu)
set_tests_properties(Cpu.WithNoHostBlas PROPERTIES ENVIRONMENT HEDDLE_HOST_BLAS=none)

# BLIS reads the imaginary parts of a Hermitian diagonal. heddle must hide that, and BLIS cannot be the reference.
find_file(HEDDLE_BLIS libblis.so.4 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blis-serial NO_DEFAULT_PATH)
if(HEDDLE_BLIS)
  add_test(NAME Cpu.WithBlis COMMAND heddle_tests --gtest_filter=Netlib.*/cpu:LargeNetlib.Level3*/cpu-*SameVerdicts*)
  set_tests_properties(Cpu.WithBlis PROPERTIES ENVIRONMENT HEDDLE_HOST_BLAS=${HEDDLE_BLIS})
else()
  message(STATUS "heddle: leaving out the tests with BLIS as the host BLAS, which need libblis4-serial")
endif()

add_test(NAME Hip.OnACheckDevice COMMAND heddle_tests --gtest_filter=Hip.*:Rocblas*.*:Merge.Hip*/check:HostMemory.TheRocblas*/check)
set_tests_properties(Hip.OnACheckDevice PROPERTIES ENVIRONMENT HEDDLE_DEVICE=check)

if(HEDDLE_HIPCC)
  foreach(part kernels waits projects driver)
    add_test(NAME Hipcc.${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hip/run ${PROJECT_BINARY_DIR} ${part})
  endforeach()
  if(HEDDLE_CUDA)
    add_test(NAME Hipcc.gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hip/run ${PROJECT_BINARY_DIR} gpu)
    set_tests_properties(Hipcc.gpu PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT HEDDLE_NVCC=${HEDDLE_NVCC})
  endif()
endif()

add_subdirectory(amd)

# Sanitizers cannot see OpenMP's runtime use a freed task, but it crashes on one that has been overwritten.
add_test(NAME Tasks.WithFreedMemoryOverwritten COMMAND heddle_tests --gtest_filter=Tasks*)
set_tests_properties(Tasks.WithFreedMemoryOverwritten
                     PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=85)

# clang can offload to the host as to a device, with memory of its own.
find_program(HEDDLE_OFFLOAD_LINKER clang-linker-wrapper-19)
if(HEDDLE_OFFLOAD_LINKER AND NOT HEDDLE_SANITIZE)
  add_test(NAME OpenMp.OnClangsHostDevice
           COMMAND sh -c "$0 host $1 $1/offload && LD_LIBRARY_PATH=$1/lib $1/offload/run" ${PROJECT_SOURCE_DIR}/scripts/offload
                   ${PROJECT_BINARY_DIR})
elseif(NOT HEDDLE_SANITIZE)
  message(STATUS "heddle: leaving out the OpenMP offload tests, which need clang-19 and clang-tools-19")
endif()
