# The faces that the routine table feeds. All but the interposers are built on the public C++ API alone.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/api/*.py)
set(outputs flat_routines.hpp flat_routines.cpp catalog_entries.cpp c_routines.cpp rocblas_routines.cpp blas_symbols.cpp cublas_symbols.cpp
            include/heddle/routines.h compat/rocblas/routines.h compat/rocsolver/routines.h compat/hipblas/routines.h
            rocblas_only_routines.cpp heddle_interfaces.inc heddle_bodies.inc)
list(TRANSFORM outputs PREPEND ${heddle_generated}/)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/api/generate.py ${heddle_generated}
  DEPENDS ${generator}
  COMMENT "Generating the faces from api/table.py")
add_custom_target(heddle_generate DEPENDS ${outputs})

add_library(heddle_flat STATIC ${heddle_generated}/catalog_entries.cpp ${heddle_generated}/flat_routines.cpp)
add_library(heddle_c OBJECT c/runtime.cpp python/arrays.cpp ${heddle_generated}/c_routines.cpp)
add_library(heddle_rocblas SHARED hip/capture.cpp hip/copies.cpp hip/devices.cpp hip/errors.cpp hip/events.cpp hip/memory.cpp
                                  hip/pools.cpp hip/properties.cpp hip/streams.cpp rocblas/extended.cpp rocblas/extra_routines.cpp rocblas/forward.cpp
                                  rocblas/handle.cpp rocblas/hipblas.cpp ${heddle_generated}/rocblas_routines.cpp
                                  ${heddle_generated}/rocblas_only_routines.cpp)
add_library(heddle::rocblas ALIAS heddle_rocblas)

# What an unmodified program calls, and the part of libheddle that serves those calls.
add_library(heddle_counters OBJECT preload/counters.cpp)
add_library(heddle_preload OBJECT preload/attach.cpp preload/binding.cpp preload/loader.cpp preload/lookups.cpp
                                  preload/new_objects.cpp preload/objects.cpp preload/settings.cpp preload/trampolines.cpp)
add_library(heddle_loads MODULE preload/loads.cpp)
add_library(heddle_blas SHARED preload/blas.cpp preload/dispatch.cpp preload/pblas.cpp ${heddle_generated}/blas_symbols.cpp)
add_library(heddle_cublas SHARED preload/cublas_lt.cpp ${heddle_generated}/cublas_symbols.cpp)
add_library(heddle::blas ALIAS heddle_blas)
add_library(heddle_interposer OBJECT interposer/blas.cpp interposer/blas_request.cpp interposer/conventions.cpp interposer/cublas.cpp
                                 interposer/drop_in_call.cpp interposer/eigen_driver.cpp interposer/named_arguments.cpp
                                 interposer/condition.cpp interposer/gathering.cpp interposer/singular_driver.cpp interposer/spectral.cpp
                                 interposer/cublas_request.cpp interposer/gpu.cpp interposer/lapack_extras.cpp interposer/routine_request.cpp
                                 interposer/table_call.cpp interposer/transposition.cpp interposer/event_timing.cpp)
target_link_libraries(heddle_interposer PRIVATE OpenMP::OpenMP_CXX)

foreach(face heddle_flat heddle_c heddle_rocblas heddle_counters heddle_preload heddle_loads heddle_blas heddle_cublas heddle_interposer)
  heddle_target_defaults(${face})
  add_dependencies(${face} heddle_generate)
  target_include_directories(${face} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${heddle_generated}
                                             ${heddle_generated}/include)
endforeach()
# They only forward, and there are many.
heddle_source_option(${heddle_cheap_optimisation} ${heddle_generated}/c_routines.cpp ${heddle_generated}/rocblas_routines.cpp
                     ${heddle_generated}/blas_symbols.cpp ${heddle_generated}/cublas_symbols.cpp)
# Some of their parameters are only hints.
set_property(SOURCE ${heddle_generated}/rocblas_routines.cpp APPEND PROPERTY COMPILE_OPTIONS -Wno-unused-parameter)
heddle_precompile(heddle_rocblas)
heddle_precompile(heddle_interposer)

target_compile_definitions(heddle_preload PRIVATE HEDDLE_SONAME="libheddle.so.${PROJECT_VERSION_MAJOR}")
target_compile_options(heddle_preload PRIVATE -fno-exceptions)
target_compile_options(heddle_counters PRIVATE -fno-exceptions)
target_link_options(heddle_loads PRIVATE LINKER:--as-needed)
set_target_properties(heddle_loads PROPERTIES OUTPUT_NAME heddle-loads)
foreach(name blas cublas)
  target_compile_options(heddle_${name} PRIVATE -fno-exceptions)
  target_link_libraries(heddle_${name} PRIVATE heddle_preload heddle_counters Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(heddle_${name} PRIVATE LINKER:--as-needed)
  add_dependencies(heddle_${name} heddle)
  set_target_properties(heddle_${name} PROPERTIES OUTPUT_NAME heddle-${name} EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR})
endforeach()

add_executable(heddle_gpu interposer/gpu_main.cpp)
heddle_target_defaults(heddle_gpu)
target_include_directories(heddle_gpu PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(heddle_gpu PRIVATE heddle)
set_target_properties(heddle_gpu PROPERTIES OUTPUT_NAME heddle-gpu RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/heddle
                                            INSTALL_RPATH $ORIGIN/..)
add_dependencies(heddle_blas heddle_gpu)

# Programs that use these names need not be C++20, so heddle is not a public dependency.
target_link_libraries(heddle_rocblas PRIVATE heddle_flat heddle)
# AMD's runtime gives its names versions too, so a library that was linked to that never binds to these.
heddle_export_public_names(heddle_rocblas HEDDLE_0)
target_include_directories(
  heddle_rocblas
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/heddle/compat>
         $<BUILD_INTERFACE:${heddle_generated}/compat> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/heddle/compat>)
set_target_properties(
  heddle_rocblas PROPERTIES OUTPUT_NAME heddle-rocblas EXPORT_NAME rocblas VERSION ${PROJECT_VERSION}
                            SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)

if(HEDDLE_HIPCC)
  add_library(heddle_hip_cpu SHARED hip/cpu/block.cpp hip/cpu/launch.cpp)
  heddle_target_defaults(heddle_hip_cpu)
  heddle_export_public_names(heddle_hip_cpu)
  target_include_directories(heddle_hip_cpu PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(heddle_hip_cpu PRIVATE heddle_rocblas heddle Boost::context Threads::Threads)
  # Threads that outlive it would run its destructor of their fibers.
  target_link_options(heddle_hip_cpu PRIVATE LINKER:-z,nodelete)
  set_target_properties(heddle_hip_cpu PROPERTIES OUTPUT_NAME heddle-hip-cpu VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
endif()

if(HEDDLE_FORTRAN)
  add_library(heddle_fortran SHARED fortran/heddle.f90)
  add_library(heddle::fortran ALIAS heddle_fortran)
  add_dependencies(heddle_fortran heddle_generate)
  set_source_files_properties(fortran/heddle.f90 PROPERTIES OBJECT_DEPENDS ${heddle_generated}/heddle_bodies.inc)
  target_link_libraries(heddle_fortran PRIVATE heddle)
  target_compile_options(heddle_fortran PRIVATE -O1)
  target_include_directories(heddle_fortran PRIVATE ${heddle_generated} fortran
                             INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/modules>
                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/heddle/fortran>)
  set_target_properties(
    heddle_fortran
    PROPERTIES OUTPUT_NAME heddle-fortran EXPORT_NAME fortran VERSION ${PROJECT_VERSION}
               SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN BUILD_RPATH_USE_ORIGIN ON
               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules)
endif()
