# Programs that call the system's BLAS, to run under `heddle run`.

enable_language(C)
find_package(OpenMP REQUIRED)
find_library(HEDDLE_SYSTEM_BLAS NAMES libblas.so.3 REQUIRED)
find_library(HEDDLE_SYSTEM_LAPACK NAMES liblapack.so.3)
find_library(HEDDLE_SCALAPACK NAMES scalapack-openmpi scalapack)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(report $<TARGET_FILE:heddle_command> run --report)
set(run ${report} --device check)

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

# It passes if it is right, and the report has `words`. ARGN is what the launcher gets.
function(heddle_mpi_test name words)
  add_test(NAME Unmodified.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${ARGN})
  set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                  OMPI_MCA_plm=isolated OMPI_MCA_btl=self,vader OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1)
  set_tests_properties(Unmodified.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300
                       PASS_REGULAR_EXPRESSION "${words}" FAIL_REGULAR_EXPRESSION "WRONG;non-zero;signal;BAD TERMINATION")
endfunction()

foreach(name pdgemm mixed_work)
  add_executable(${name} ${name}.f90)
  target_link_libraries(${name} PRIVATE ${HEDDLE_SYSTEM_LAPACK} ${HEDDLE_SYSTEM_BLAS} OpenMP::OpenMP_Fortran)
endforeach()
target_link_libraries(pdgemm PRIVATE ${HEDDLE_SCALAPACK})
target_link_libraries(mixed_work PRIVATE MPI::MPI_Fortran)

set(HEDDLE_COSMA "" CACHE PATH "A conda environment with cosma-scalapack, to test with")
if(HEDDLE_COSMA)
  add_executable(pdgemm_cosma pdgemm.f90)
  target_link_libraries(pdgemm_cosma PRIVATE ${HEDDLE_COSMA}/lib/libcosma_pxgemm.so ${HEDDLE_COSMA}/lib/libscalapack.so
                                             ${HEDDLE_COSMA}/lib/libstdc++.so.6 OpenMP::OpenMP_Fortran)
endif()

# There are three products. Each has a first panel and the rest gathered, or else ten panels of 32, or three of 128.
# The last rank's local rank gives it the second device.
set(pdgemm $<TARGET_FILE:pdgemm> 301 48)
heddle_mpi_test(pdgemm "heddle.3.: dgemm +check:1 +6 " -n 4 ${run} -- ${pdgemm})
heddle_mpi_test(pdgemm_on_the_cpu "heddle.3.: dgemm +cpu +30 " -n 4 ${report} --device cpu -- ${pdgemm})
heddle_mpi_test(pdgemm_in_wide_panels "heddle.3.: dgemm +cpu +9 " -n 4 ${report} --device cpu --panel 128 -- ${pdgemm})
heddle_mpi_test(mixed_work "heddle.3.: dgemm +check:1 " -n 4 ${run} -- $<TARGET_FILE:mixed_work> 100 2)
