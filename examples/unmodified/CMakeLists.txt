# Programs that call the system's BLAS, to run under `heddle run`.

enable_language(C)
find_package(OpenMP REQUIRED)
find_library(HEDDLE_SYSTEM_BLAS NAMES libblas.so.3 REQUIRED)
find_library(HEDDLE_SYSTEM_LAPACK NAMES liblapack.so.3)
find_library(HEDDLE_SCALAPACK NAMES scalapack-openmpi scalapack)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(run $<TARGET_FILE:heddle_command> run --report --device check)

add_executable(dgemm_rate dgemm_rate.c)
target_link_libraries(dgemm_rate PRIVATE ${HEDDLE_SYSTEM_BLAS} OpenMP::OpenMP_C m)
add_test(NAME Unmodified.dgemm_rate COMMAND ${run} -- $<TARGET_FILE:dgemm_rate> 100)

if(HEDDLE_FORTRAN)
  find_package(MPI COMPONENTS Fortran)
endif()
if(NOT MPI_Fortran_FOUND OR NOT HEDDLE_SCALAPACK OR NOT HEDDLE_SYSTEM_LAPACK)
  message(STATUS "heddle: leaving out the MPI examples, which need gfortran, Open MPI, LAPACK and ScaLAPACK")
  return()
endif()

# It passes if it is right, and the last rank's report shows `calls` of dgemm on the device that its local rank gives it.
function(heddle_mpi_test name calls)
  add_test(NAME Unmodified.${name} COMMAND ${MPIEXEC_EXECUTABLE} -n 4 ${run} ${ARGN})
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                  OMPI_MCA_plm=isolated OMPI_MCA_btl=self,vader OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1)
  set_tests_properties(Unmodified.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300
                       PASS_REGULAR_EXPRESSION "heddle.3.: dgemm +check:1 +${calls} " FAIL_REGULAR_EXPRESSION "WRONG;non-zero;signal")
endfunction()

foreach(name pdgemm mixed_work)
  add_executable(${name} ${name}.f90)
  target_link_libraries(${name} PRIVATE ${HEDDLE_SYSTEM_LAPACK} ${HEDDLE_SYSTEM_BLAS} MPI::MPI_Fortran OpenMP::OpenMP_Fortran)
endforeach()
target_link_libraries(pdgemm PRIVATE ${HEDDLE_SCALAPACK})

# Three products, each in panels of 32 or of 128.
heddle_mpi_test(pdgemm 30 -- $<TARGET_FILE:pdgemm> 301 48)
heddle_mpi_test(pdgemm_in_wide_panels 9 --panel 128 -- $<TARGET_FILE:pdgemm> 301 48)
heddle_mpi_test(mixed_work [0-9]+ -- $<TARGET_FILE:mixed_work> 100 2)
