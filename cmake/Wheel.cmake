# What the Python wheel holds beside python/heddle. A wheel has no symbolic links, so each library has just its soname.

set_target_properties(heddle heddle_blas heddle_cublas heddle_rocblas PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS heddle heddle_blas heddle_cublas LIBRARY NAMELINK_SKIP)
install(TARGETS heddle_loads DESTINATION lib)
install(TARGETS heddle_gpu DESTINATION lib/heddle)
if(HEDDLE_COMMAND)
  set_target_properties(heddle_command PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS heddle_command heddle_rocblas LIBRARY NAMELINK_SKIP)
endif()
# The compiler offers its OpenMP runtime to every link, but cpu/no_openmp.cpp leaves nothing to take from it.
target_link_options(heddle PRIVATE LINKER:--as-needed)
