# Answers find_package(hip) with heddle.
get_filename_component(heddle_rocm "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
set(hip_INCLUDE_DIRS "${heddle_rocm}/include")
set(hip_LIBRARIES hip::host hip::device)
set(HIP_INCLUDE_DIRS "${hip_INCLUDE_DIRS}")
set(HIP_LIBRARIES ${hip_LIBRARIES})
set(HIP_HIPCC_EXECUTABLE "${heddle_rocm}/bin/hipcc")

# Defines a target for one of the folder's libraries.
function(heddle_rocm_library target name)
  if(TARGET ${target})
    return()
  endif()
  get_filename_component(rocm "${HIP_HIPCC_EXECUTABLE}/../.." ABSOLUTE)
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${rocm}/lib/lib${name}.so"
                                             INTERFACE_INCLUDE_DIRECTORIES "${rocm}/include"
                                             INTERFACE_LINK_DIRECTORIES "${rocm}/lib")
endfunction()

foreach(target hip::host hip::device hip::amdhip64)
  heddle_rocm_library(${target} amdhip64)
endforeach()
# Under ROCm's own clang, hip::device is what makes a .cpp file HIP.
if(CMAKE_CXX_COMPILER MATCHES "rocm/(llvm/bin/|bin/amd)clang\\+\\+$")
  set_target_properties(hip::device PROPERTIES INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip>")
endif()
