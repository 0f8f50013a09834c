# The AMD plug-in: src/gpu, built for HIP.

# usage: heddle_amd_plug_in(TARGET FOLDER folder ARCHITECTURES list KERNEL_COMPILER word... [DEPENDS file-or-target...])
# The caller adds HIP's headers and libraries. With no architectures, it accepts any card.
function(heddle_amd_plug_in target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER "ARCHITECTURES;KERNEL_COMPILER;DEPENDS")
  set(src ${PROJECT_SOURCE_DIR}/src)
  get_property(sources GLOBAL PROPERTY heddle_gpu_sources)
  get_property(kernels GLOBAL PROPERTY heddle_gpu_kernels)
  list(APPEND sources amd/backend.cpp amd/context.cpp amd/families.cpp amd/plug_in.cpp amd/rocblas.cpp amd/rocsolver.cpp
       core/chips.cpp core/fail.cpp core/names.cpp core/process.cpp core/service_thread.cpp core/small_call_encoder.cpp)
  list(TRANSFORM sources PREPEND ${src}/)
  set(folders ${PROJECT_SOURCE_DIR}/include ${src} ${src}/amd)
  list(TRANSFORM folders PREPEND -I OUTPUT_VARIABLE includes)

  foreach(kernel ${kernels})
    string(MAKE_C_IDENTIFIER ${kernel} name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.o)
    # The sums that must round alike in every kernel are plain additions, which the compiler may not fuse.
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${arg_KERNEL_COMPILER} -std=c++20 -ffp-contract=off -fno-strict-aliasing -fPIC -fvisibility=hidden ${includes}
              -MD -MF ${object}.d -x hip -c ${src}/${kernel} -o ${object}
      DEPENDS ${src}/${kernel} ${arg_DEPENDS}
      DEPFILE ${object}.d
      COMMENT "Building ${kernel} for ${target}"
      VERBATIM)
    list(APPEND sources ${object})
  endforeach()

  add_library(${target} MODULE ${sources})
  heddle_target_defaults(${target})
  heddle_precompile(${target})
  target_include_directories(${target} PRIVATE ${folders})
  list(JOIN arg_ARCHITECTURES , architectures)
  target_compile_definitions(${target} PRIVATE __HIP_PLATFORM_AMD__ HEDDLE_VERSION="${PROJECT_VERSION}"
                                               HEDDLE_HIP_ARCHITECTURES="${architectures}")
  target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--no-undefined,-soname,libheddle-hip.so,-z,nodelete,--version-script=${src}/amd/plug_in.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME heddle-hip LIBRARY_OUTPUT_DIRECTORY ${arg_FOLDER})
endfunction()

if(NOT HEDDLE_HIP)
  return()
endif()

set(HEDDLE_HIP_ARCHITECTURES gfx90a gfx942 gfx1100 CACHE STRING "The AMD GPUs that the plug-in has kernels for")
set(roots ${ROCM_PATH} $ENV{ROCM_PATH} /opt/rocm)
# heddle's own ROCm folder has none of these names.
find_library(HEDDLE_HIP_RUNTIME NAMES libamdhip64.so.7 libamdhip64.so.6 libamdhip64.so.5 HINTS ${roots} PATH_SUFFIXES lib REQUIRED)
find_path(HEDDLE_HIP_HEADERS hip/amd_detail/amd_hip_runtime.h HINTS ${roots} PATH_SUFFIXES include REQUIRED)
find_file(HEDDLE_ROCSOLVER_HEADER rocsolver/rocsolver.h PATHS ${HEDDLE_HIP_HEADERS} NO_DEFAULT_PATH REQUIRED)
cmake_path(GET HEDDLE_HIP_HEADERS PARENT_PATH rocm)
cmake_path(GET HEDDLE_HIP_RUNTIME PARENT_PATH libraries)
find_program(HEDDLE_HIP_COMPILER NAMES amdclang++ clang++-19 clang++ HINTS ${rocm}/llvm/bin ${rocm}/bin REQUIRED)
find_path(HEDDLE_HIP_BITCODE ocml.bc PATHS ${rocm}/amdgcn/bitcode ${rocm}/lib/amdgcn/bitcode NO_DEFAULT_PATH)

file(STRINGS ${HEDDLE_HIP_HEADERS}/hip/hip_version.h version REGEX "define HIP_VERSION_(MAJOR|MINOR) ")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
list(TRANSFORM HEDDLE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE flags)
list(APPEND flags -O3 --rocm-path=${rocm} --hip-version=${version}.0 -Wall -Wextra -Wno-missing-field-initializers)
if(HEDDLE_HIP_BITCODE)
  list(APPEND flags --rocm-device-lib-path=${HEDDLE_HIP_BITCODE})
endif()
if(NOT rocm STREQUAL /usr)
  list(APPEND flags -isystem ${HEDDLE_HIP_HEADERS})
endif()
if(HEDDLE_WERROR)
  list(APPEND flags -Werror)
endif()

heddle_amd_plug_in(heddle_hip FOLDER ${PROJECT_BINARY_DIR}/lib/heddle ARCHITECTURES ${HEDDLE_HIP_ARCHITECTURES}
                   KERNEL_COMPILER ${HEDDLE_HIP_COMPILER} ${flags})
target_include_directories(heddle_hip SYSTEM PRIVATE ${HEDDLE_HIP_HEADERS})
target_link_libraries(heddle_hip PRIVATE ${HEDDLE_HIP_RUNTIME})
# rocBLAS 4 deprecates the call that turns its atomics off, though they are still on by default.
target_compile_options(heddle_hip PRIVATE -Wno-deprecated-declarations)
# rocBLAS and rocSOLVER are looked for there too.
set_target_properties(heddle_hip PROPERTIES INSTALL_RPATH ${libraries})
install(TARGETS heddle_hip DESTINATION ${CMAKE_INSTALL_LIBDIR}/heddle)
