# libFuzzer targets for the parsers. They run under clang's AddressSanitizer; other builds only compile them.

set(HEDDLE_FUZZ_SECONDS 5 CACHE STRING "How long each fuzzer runs as a test")

function(heddle_fuzzer name seeds)
  set(target heddle_fuzz_${name})
  if(heddle_fuzzing)
    add_executable(${target} ${name}.cpp ${ARGN})
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    set(corpus ${CMAKE_CURRENT_BINARY_DIR}/${name})
    file(MAKE_DIRECTORY ${corpus})
    add_test(NAME Fuzz.${name}
             COMMAND ${target} -seed=1 -max_total_time=${HEDDLE_FUZZ_SECONDS} -timeout=20 -max_len=9000 -verbosity=0
                     -print_final_stats=1 ${corpus} ${CMAKE_CURRENT_SOURCE_DIR}/${seeds})
  else()
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  heddle_target_defaults(${target})
  target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/tools/heddle)
endfunction()

heddle_fuzzer(cases ../stored/format-1)
target_link_libraries(heddle_fuzz_cases PRIVATE heddle_cases)

# The readers are compiled again, so that the library's own copies need not report their coverage.
heddle_fuzzer(environment seeds/environment ${PROJECT_SOURCE_DIR}/src/core/names.cpp ${PROJECT_SOURCE_DIR}/src/faces/preload/counters.cpp)
target_link_libraries(heddle_fuzz_environment PRIVATE heddle_core)
