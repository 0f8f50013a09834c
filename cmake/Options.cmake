# How every target of heddle's own is compiled.

function(heddle_target_defaults target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(
    ${target}
    PROPERTIES CXX_EXTENSIONS OFF
               CXX_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON
               POSITION_INDEPENDENT_CODE ON
               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
               BUILD_RPATH_USE_ORIGIN ON)
  # Designated initialisers leave members at their defaults on purpose.
  target_compile_options(
    ${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers>
                      $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${HEDDLE_WERROR}>>:-Werror>)
  # GCC is about a sixth quicker if it collects no garbage in its first 768 MiB.
  if(HEDDLE_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=786432>)
  endif()
  if(HEDDLE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${HEDDLE_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${HEDDLE_SANITIZE})
    target_compile_options(
      ${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/undefined_sanitizer.ignore>)
  endif()
endfunction()

# For targets with many files. Most of a small file's time goes in the standard headers; ARGN names any others.
function(heddle_precompile target)
  if(HEDDLE_PRECOMPILE)
    set(headers algorithm array atomic bit chrono complex condition_variable functional map memory mutex optional span
                sstream string thread variant vector ${ARGN})
    list(TRANSFORM headers REPLACE .+ "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${headers})
  endif()
endfunction()

# Gives some files an option of their own, which a precompiled header would lack.
function(heddle_source_option option)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${option}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# The names get the symbol version in ARGN, if there is one.
function(heddle_export_public_names target)
  set(version ${ARGN})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  configure_file(${PROJECT_SOURCE_DIR}/src/heddle.map.in ${script} @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${script})
endfunction()

set(heddle_fuzzing OFF)
if(HEDDLE_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(heddle_fuzzing ON)
endif()

# For code that runs little and is slow to compile. It matters most under a sanitizer.
set(heddle_cheap_optimisation -O1)
if(HEDDLE_SANITIZE)
  set(heddle_cheap_optimisation -O0)
endif()

# Device code for the given nvcc -gencode values. The flags are spelled out, since older CMakes know neither sm_90a nor
# C++20 for CUDA.
function(heddle_cuda_target target)
  heddle_target_defaults(${target})
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES OFF CUDA_VISIBILITY_PRESET hidden)
  list(TRANSFORM ARGN PREPEND -gencode=)
  set(flags -std=c++20 --expt-relaxed-constexpr ${ARGN} $<$<BOOL:${HEDDLE_WERROR}>:-Werror=all-warnings>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endfunction()
