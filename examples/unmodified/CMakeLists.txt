# Programs that call the system's BLAS, to run under `heddle run`.

enable_language(C)
find_package(OpenMP REQUIRED)
find_library(HEDDLE_SYSTEM_BLAS NAMES libblas.so.3 REQUIRED)
find_library(HEDDLE_SYSTEM_LAPACK NAMES liblapack.so.3)
find_library(HEDDLE_SCALAPACK NAMES scalapack-openmpi scalapack)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(run $<TARGET_FILE:heddle_command> run --report --device check --)

add_executable(dgemm_rate dgemm_rate.c)
target_link_libraries(dgemm_rate PRIVATE ${HEDDLE_SYSTEM_BLAS} OpenMP::OpenMP_C m)
add_test(NAME Unmodified.dgemm_rate COMMAND ${run} $<TARGET_FILE:dgemm_rate> 100)

if(HEDDLE_FORTRAN)
  find_package(MPI COMPONENTS Fortran)
endif()
if(NOT MPI_Fortran_FOUND OR NOT HEDDLE_SCALAPACK OR NOT HEDDLE_SYSTEM_LAPACK)
  message(STATUS "heddle: leaving out the MPI examples, which need gfortran, Open MPI, LAPACK and ScaLAPACK")
  return()
endif()

# It passes if it is right, and the last rank's report shows the device that its local rank gives it.
function(heddle_mpi_example name library)
  add_executable(${name} ${name}.f90)
  target_link_libraries(${name} PRIVATE ${library} ${HEDDLE_SYSTEM_BLAS} MPI::MPI_Fortran OpenMP::OpenMP_Fortran)
  add_test(NAME Unmodified.${name} COMMAND ${MPIEXEC_EXECUTABLE} -n 4 ${run} $<TARGET_FILE:${name}> ${ARGN})
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                  OMPI_MCA_plm=isolated OMPI_MCA_btl=self,vader OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1)
  set_tests_properties(Unmodified.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300
                       PASS_REGULAR_EXPRESSION "heddle.3.: dgemm +check:1" FAIL_REGULAR_EXPRESSION "WRONG;non-zero;signal")
endfunction()

heddle_mpi_example(pdgemm ${HEDDLE_SCALAPACK} 301 48)
heddle_mpi_example(mixed_work ${HEDDLE_SYSTEM_LAPACK} 100 2)
