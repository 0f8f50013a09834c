# lib/heddle/rocm, which has the layout of a ROCm folder. Its links are relative, so it is installed as it is built.

set(heddle_rocm ${PROJECT_BINARY_DIR}/lib/heddle/rocm)
set(compat ${PROJECT_SOURCE_DIR}/include/heddle/compat)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${compat}/* ${PROJECT_SOURCE_DIR}/cmake/rocm/* ${PROJECT_SOURCE_DIR}/api/*.py
     ${PROJECT_SOURCE_DIR}/tools/hipcc/*.py)
file(MAKE_DIRECTORY ${heddle_rocm}/lib ${heddle_rocm}/include/heddle)

function(heddle_rocm_link name target)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${heddle_rocm}/${folder})
  file(CREATE_LINK ${target} ${heddle_rocm}/${name} SYMBOLIC)
endfunction()

set(so so.${PROJECT_VERSION_MAJOR})
foreach(name rocblas hipblas rocsolver)
  heddle_rocm_link(lib/lib${name}.so libheddle-rocblas.${so})
endforeach()
# A program's run path may name only this folder.
foreach(name heddle heddle-rocblas)
  heddle_rocm_link(lib/lib${name}.${so} ../../../lib${name}.${so})
endforeach()

set(runtime libheddle-rocblas.${so})
set(pack_hipcc)
if(HEDDLE_HIPCC)
  heddle_rocm_link(lib/libheddle-hip-cpu.${so} ../../../libheddle-hip-cpu.${so})
  string(APPEND runtime " AS_NEEDED(libheddle-hip-cpu.${so})")
  heddle_rocm_link(bin/hipconfig hipcc)
  heddle_rocm_link(bin/amdclang++ hipcc)
  heddle_rocm_link(llvm/bin/clang++ ../../bin/hipcc)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  file(CREATE_LINK ../lib/heddle/rocm/bin/hipcc ${PROJECT_BINARY_DIR}/bin/heddle-hipcc SYMBOLIC)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  set(pack_hipcc COMMAND Python3::Interpreter -m zipapp ${PROJECT_SOURCE_DIR}/tools/hipcc --main driver:main --python
                 "/usr/bin/env python3" --output ${heddle_rocm}/bin/hipcc)
endif()
file(CONFIGURE OUTPUT ${heddle_rocm}/lib/libamdhip64.so CONTENT "INPUT(${runtime})\n")

add_custom_command(
  OUTPUT ${PROJECT_BINARY_DIR}/rocm.stamp
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${compat} ${heddle_rocm}/include
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${heddle_generated}/compat ${heddle_rocm}/include
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/include/heddle/c_export.h ${heddle_rocm}/include/heddle
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/cmake/rocm ${heddle_rocm}/lib/cmake
  ${pack_hipcc}
  COMMAND ${CMAKE_COMMAND} -E touch ${PROJECT_BINARY_DIR}/rocm.stamp
  DEPENDS ${sources}
  COMMENT "Laying out lib/heddle/rocm"
  VERBATIM)
add_custom_target(heddle_rocm ALL DEPENDS ${PROJECT_BINARY_DIR}/rocm.stamp)
add_dependencies(heddle_rocm heddle_generate heddle_rocblas)

# CMake does not search here, so it cannot hide a real ROCm.
install(DIRECTORY ${heddle_rocm} DESTINATION ${CMAKE_INSTALL_LIBDIR}/heddle USE_SOURCE_PERMISSIONS)
if(HEDDLE_HIPCC)
  add_dependencies(heddle_rocm heddle_hip_cpu)
  install(TARGETS heddle_hip_cpu LIBRARY NAMELINK_SKIP)
  file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(CREATE_LINK ${to_lib}/heddle/rocm/bin/hipcc ${PROJECT_BINARY_DIR}/heddle-hipcc SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/heddle-hipcc TYPE BIN)
endif()
