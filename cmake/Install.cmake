# The library, its headers, the CMake package and the pkg-config file. All find each other by relative paths.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/heddle)

install(TARGETS heddle heddle_blas heddle_rocblas EXPORT heddle)
install(TARGETS heddle_cublas LIBRARY NAMELINK_SKIP)
install(DIRECTORY ${heddle_generated}/include/heddle TYPE INCLUDE)
install(DIRECTORY ${heddle_generated}/compat DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/heddle)
# CMake does not search here, so it cannot hide a real ROCm.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cmake/rocm DESTINATION ${CMAKE_INSTALL_LIBDIR}/heddle)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/heddle TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(EXPORT heddle FILE heddleConfig.cmake NAMESPACE heddle:: DESTINATION ${package_dir})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/heddleConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/heddleConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(heddle_pkg_config pc_name pc_include)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/heddle.pc.in ${PROJECT_BINARY_DIR}/${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
heddle_pkg_config(heddle "")
heddle_pkg_config(heddle-blas "")
heddle_pkg_config(heddle-rocblas " -I\${includedir}/heddle/compat")

if(HEDDLE_FORTRAN)
  install(TARGETS heddle_fortran EXPORT heddle)
  install(FILES ${PROJECT_BINARY_DIR}/modules/heddle.mod DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/heddle/fortran)
  heddle_pkg_config(heddle-fortran /heddle/fortran)
endif()

if(HEDDLE_COMMAND)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(heddle_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  install(TARGETS heddle_command)
endif()
