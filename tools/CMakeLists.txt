# The reference that the tests and `heddle bench --verify` judge results by.
add_library(heddle_oracle STATIC oracle/array.cpp oracle/probe.cpp oracle/routines.cpp oracle/rows.cpp oracle/solvers.cpp
                                 oracle/verdict.cpp)
heddle_source_option(-ffp-contract=off oracle/rows.cpp)
heddle_target_defaults(heddle_oracle)
target_include_directories(heddle_oracle PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(heddle_oracle PUBLIC OpenMP::OpenMP_CXX)

# Runs any routine of the table, in any BLAS, and checks it.
add_library(heddle_catalog STATIC catalog/c_caller.cpp catalog/extensions.cpp catalog/device_operands.cpp catalog/problem.cpp
                                  catalog/random.cpp catalog/reference.cpp catalog/solvers.cpp)
heddle_target_defaults(heddle_catalog)
heddle_precompile(heddle_catalog random)
add_dependencies(heddle_catalog heddle_generate)
target_include_directories(heddle_catalog PUBLIC ${PROJECT_SOURCE_DIR}/src ${heddle_generated})
set(HEDDLE_NETLIB_BLAS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas/libblas.so.3 CACHE FILEPATH "Netlib's reference BLAS")
target_compile_definitions(heddle_catalog PUBLIC HEDDLE_NETLIB_BLAS="${HEDDLE_NETLIB_BLAS}")
target_link_libraries(heddle_catalog PUBLIC heddle_flat heddle heddle_oracle ${CMAKE_DL_LIBS})

# Most of the tests' time goes in these references, which are not what a sanitizer is there to examine.
if(HEDDLE_SANITIZE)
  target_compile_options(heddle_oracle PRIVATE -O2 -fno-sanitize=all)
  target_compile_options(heddle_catalog PRIVATE -fno-sanitize=all)
endif()

# These fit the cost model to a GPU.
if(HEDDLE_CUDA AND BUILD_TESTING)
  add_executable(heddle_time_plans tune/time_plans.cpp)
  heddle_target_defaults(heddle_time_plans)
  target_link_libraries(heddle_time_plans PRIVATE heddle_core heddle_oracle CUDA::cudart_static)
  add_library(heddle_cost_model MODULE tune/cost_model.cpp)
  heddle_target_defaults(heddle_cost_model)
  target_include_directories(heddle_cost_model PRIVATE ${PROJECT_SOURCE_DIR}/src)
endif()

if(NOT HEDDLE_COMMAND)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(HEDDLE_CSV_LIBRARY csv REQUIRED)

# From options or a file to the cases that they describe. A fuzzer links this too.
add_library(heddle_cases STATIC heddle/bench/options.cpp heddle/bench/routine.cpp heddle/bench/table_cases.cpp
                                heddle/cases/case_file.cpp heddle/cases/fields.cpp heddle/cases/records.cpp)
heddle_target_defaults(heddle_cases)
heddle_precompile(heddle_cases fmt/format.h)
target_include_directories(heddle_cases PUBLIC heddle)
target_link_libraries(heddle_cases PUBLIC heddle_catalog fmt::fmt-header-only PRIVATE ${HEDDLE_CSV_LIBRARY})
target_compile_options(heddle_cases PRIVATE ${heddle_cheap_optimisation} $<$<BOOL:${heddle_fuzzing}>:-fsanitize=fuzzer-no-link>)

add_executable(
  heddle_command
  heddle/bench/array_trial.cpp
  heddle/bench/bench.cpp
  heddle/bench/candidate.cpp
  heddle/bench/cublas_peer.cpp
  heddle/bench/cusolver.cpp
  heddle/bench/host_peer.cpp
  heddle/bench/host_trial.cpp
  heddle/bench/loop_callers.cpp
  heddle/bench/loop_trial.cpp
  heddle/bench/report.cpp
  heddle/bench/table_trial.cpp
  heddle/command_line.cpp
  heddle/info.cpp
  heddle/main.cpp
  heddle/run/child.cpp
  heddle/run/report.cpp
  heddle/run/run.cpp
  heddle/soak/random_call.cpp
  heddle/soak/soak.cpp
  heddle/soak/watchdog.cpp)
heddle_target_defaults(heddle_command)
heddle_precompile(heddle_command fmt/format.h heddle/heddle.hpp)
set_target_properties(heddle_command PROPERTIES OUTPUT_NAME heddle)
target_compile_definitions(heddle_command PRIVATE HEDDLE_SOVERSION="${PROJECT_VERSION_MAJOR}")
# Header-only, so that the command runs on machines that lack these libraries.
target_link_libraries(heddle_command PRIVATE heddle_cases heddle_rocblas CLI11::CLI11 fmt::fmt-header-only
                                             nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# Only the loops of calls are timed closely enough to need more.
target_compile_options(heddle_command PRIVATE ${heddle_cheap_optimisation})
if(NOT HEDDLE_SANITIZE)
  heddle_source_option(-O3 heddle/bench/loop_callers.cpp heddle/bench/loop_trial.cpp)
endif()
