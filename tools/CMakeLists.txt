# The reference that the tests and `heddle bench --verify` judge results by.
add_library(heddle_oracle STATIC oracle/array.cpp oracle/routines.cpp oracle/verdict.cpp)
heddle_target_defaults(heddle_oracle)
target_include_directories(heddle_oracle PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(heddle_oracle PUBLIC OpenMP::OpenMP_CXX)

if(NOT HEDDLE_COMMAND)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(
  heddle_command
  heddle/bench/bench.cpp
  heddle/bench/contender.cpp
  heddle/bench/cublas_peer.cpp
  heddle/bench/host_peer.cpp
  heddle/bench/options.cpp
  heddle/bench/report.cpp
  heddle/bench/routine.cpp
  heddle/bench/trial.cpp
  heddle/info.cpp
  heddle/main.cpp)
heddle_target_defaults(heddle_command)
set_target_properties(heddle_command PROPERTIES OUTPUT_NAME heddle)
target_include_directories(heddle_command PRIVATE heddle)
# Header-only, so that the command runs on machines that lack these libraries.
target_link_libraries(heddle_command PRIVATE heddle heddle_oracle CLI11::CLI11 fmt::fmt-header-only
                                             nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
