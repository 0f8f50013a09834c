# heddle_core is the layers below the routines, for libheddle.so and the unit tests to link.
add_library(
  heddle_core STATIC
  check/backend.cpp
  check/jacobi.cpp
  check/kernels.cpp
  check/task_queue.cpp
  check/memory.cpp
  check/queue.cpp
  check/races.cpp
  check/watched_memory.cpp
  core/chips.cpp
  core/fail.cpp
  core/host_address.cpp
  core/libraries.cpp
  core/log.cpp
  core/names.cpp
  core/overlap.cpp
  core/process.cpp
  core/service_thread.cpp
  core/small_call_encoder.cpp
  core/spare_memory.cpp
  cpu/backend.cpp
  cpu/copy.cpp
  cpu/elementwise.cpp
  cpu/executor.cpp
  cpu/general_matmul.cpp
  cpu/copy_pool.cpp
  cpu/host_blas.cpp
  cpu/host_blas_kernels.cpp
  cpu/inverse_norm.cpp
  cpu/isa.cpp
  cpu/level2.cpp
  cpu/map.cpp
  cpu/merged.cpp
  cpu/$<$<BOOL:${SKBUILD}>:no_>openmp.cpp
  cpu/packed_matmul.cpp
  cpu/panels.cpp
  cpu/queue.cpp
  cpu/reduce.cpp
  cpu/solver_steps.cpp
  cpu/specials.cpp
  cpu/threads.cpp
  cpu/triangle.cpp
  kernels/modular.cpp
  plan/offload/offloader.cpp
  plan/offload/eigen.cpp
  plan/offload/gpu_process.cpp
  plan/offload/gpu_server.cpp
  plan/offload/least_squares.cpp
  plan/offload/progress.cpp
  plan/offload/snapshot.cpp
  plan/offload/spawn.cpp
  plan/offload/spectrum.cpp
  plan/offload/offload_target.cpp
  plan/allocations.cpp
  plan/amd_plug_in.cpp
  plan/completions.cpp
  plan/compose.cpp
  plan/devices.cpp
  plan/factor/cholesky.cpp
  plan/factor/lu.cpp
  plan/factor/qr.cpp
  plan/factor/solver.cpp
  plan/factor/steps.cpp
  plan/host/out_of_core.cpp
  plan/host/staged_copier.cpp
  plan/host/staged_decomposition.cpp
  plan/host/staged_solver.cpp
  plan/host/tile_scheduler.cpp
  plan/host/fp_exceptions.cpp
  plan/host/reservation.cpp
  plan/host/placement.cpp
  plan/host/staged_step.cpp
  plan/host/tile_worker.cpp
  plan/host/tiling.cpp
  plan/host/uses.cpp
  plan/host/workload.cpp
  plan/locate.cpp
  plan/machine.cpp
  plan/merge/flusher.cpp
  plan/merge/merging_backend.cpp
  plan/merge/merging_queue.cpp
  plan/merge/pending_calls.cpp
  plan/merge/schedule.cpp
  plan/route.cpp)
heddle_target_defaults(heddle_core)
heddle_precompile(heddle_core)
target_include_directories(heddle_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(heddle_core PUBLIC OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(heddle_core PRIVATE HEDDLE_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
set_property(SOURCE plan/amd_plug_in.cpp PROPERTY COMPILE_DEFINITIONS HEDDLE_VERSION="${PROJECT_VERSION}")
# The vector kernels rely on a b + c becoming one instruction.
heddle_source_option(-ffp-contract=fast cpu/level2.cpp cpu/map.cpp cpu/packed_matmul.cpp)
# clang warns of each SIMD loop that a sanitizer keeps it from vectorising.
heddle_source_option("-ffp-contract=fast;$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>" cpu/panels.cpp)
if(HEDDLE_SANITIZE)
  heddle_source_option(-O0 cpu/merged.cpp)
endif()
# Its vectors are explicit. GCC 12 would vectorise its strided loads of complex elements, and read past the last.
heddle_source_option("-ffp-contract=fast;-fno-tree-vectorize" cpu/triangle.cpp)

# What both vendors' compilers build.
set(gpu_sources backend completion executor general_family kernels plan pool_trimmer problem queue result_slot runtime workspace
                vendor/routines vendor/session)
set(general_kernels general_matmul vector_solve)
set(small_kernels map merged small_batch)
set(steps combine dense_matvec elementwise matvec rank_update reduce split_k triangle vendor/scalars factor/cholesky factor/panels
          factor/row_swaps factor/solver_steps)
list(TRANSFORM gpu_sources REPLACE .+ gpu/\\0.cpp)
foreach(kernels general_kernels small_kernels steps)
  list(TRANSFORM ${kernels} REPLACE .+ gpu/\\0.cu)
endforeach()
set_property(GLOBAL PROPERTY heddle_gpu_sources ${gpu_sources})
set_property(GLOBAL PROPERTY heddle_gpu_kernels ${general_kernels} ${small_kernels} ${steps})
add_subdirectory(amd)

if(HEDDLE_CUDA)
  set(cuda_folders ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/cuda)
  target_include_directories(heddle_core INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/cuda)
  # One translation to PTX serves both chips, except where a kernel has instructions that only Hopper knows.
  add_library(heddle_general_kernels OBJECT ${general_kernels})
  heddle_cuda_target(heddle_general_kernels arch=compute_80,code=[sm_80,sm_90,compute_80])
  add_library(heddle_small_kernels OBJECT ${small_kernels})
  heddle_cuda_target(heddle_small_kernels arch=compute_80,code=sm_80 arch=compute_90,code=[sm_90,compute_90])

  # These wait for the kernel before them only on Hopper, so they are translated twice.
  set(own_steps emulation/modular_pack emulation/modular_rebuild emulation/modular_screen emulation/split_guard
                emulation/split_pack gemm/align factor/resident_lu factor/resident_qr)
  list(TRANSFORM own_steps REPLACE .+ cuda/\\0.cu)
  add_library(heddle_step_kernels OBJECT ${steps} ${own_steps})
  if(CMAKE_CUDA_FLAGS MATCHES -Ofc=max)
    # Such a build only shows that the kernels compile.
    heddle_cuda_target(heddle_step_kernels arch=compute_90a,code=sm_90a)
  else()
    heddle_cuda_target(heddle_step_kernels arch=compute_80,code=[sm_80,compute_80] arch=compute_90a,code=sm_90a)
  endif()
  add_library(heddle_sm80_kernels OBJECT cuda/sm80/direct.cu cuda/sm80/modular.cu cuda/sm80/split.cu cuda/sm80/tiled.cu
                                         cuda/vendor/modular.cu)
  heddle_cuda_target(heddle_sm80_kernels arch=compute_80,code=[sm_80,compute_80])

  set(sm90 direct f64 modular planes repair split tiled/f64 tiled/fma tiled/runs tiled/triangles tiled/triple)
  list(TRANSFORM sm90 REPLACE .+ cuda/sm90/\\0.cu)
  add_library(heddle_sm90_kernels OBJECT ${sm90})
  heddle_cuda_target(heddle_sm90_kernels arch=compute_90a,code=sm_90a)
  if(HEDDLE_RACECHECK)
    target_compile_definitions(heddle_sm90_kernels PRIVATE HEDDLE_RACECHECK)
  endif()

  foreach(kernels heddle_general_kernels heddle_small_kernels heddle_step_kernels heddle_sm80_kernels heddle_sm90_kernels)
    target_include_directories(${kernels} PRIVATE ${cuda_folders})
    target_sources(heddle_core PRIVATE $<TARGET_OBJECTS:${kernels}>)
  endforeach()
  # The rest of heddle_core is compiled alike with and without CUDA, so ccache serves both builds.
  add_library(
    heddle_cuda OBJECT
    cuda/backend.cpp
    cuda/caller.cpp
    cuda/context.cpp
    cuda/discover.cpp
    cuda/driver.cpp
    cuda/emulation/modular.cpp
    cuda/emulation/split.cpp
    cuda/families.cpp
    cuda/gemm/configs.cpp
    cuda/graph_memory.cpp
    cuda/launch.cpp
    cuda/pinning.cpp
    cuda/queue.cpp
    cuda/sm80/family.cpp
    cuda/sm90/family.cpp
    cuda/sm90/tensor_map.cpp
    cuda/vendor/cublas.cpp
    cuda/vendor/cusolver.cpp
    cuda/vendor/family.cpp
    cuda/vendor/library.cpp
    ${gpu_sources})
  heddle_target_defaults(heddle_cuda)
  heddle_precompile(heddle_cuda)
  target_include_directories(heddle_cuda PRIVATE ${cuda_folders})
  target_link_libraries(heddle_cuda PRIVATE OpenMP::OpenMP_CXX CUDA::cudart_static)
  if(SKBUILD)
    target_compile_definitions(heddle_cuda PRIVATE HEDDLE_IN_WHEEL)
  endif()
  target_sources(heddle_core PRIVATE $<TARGET_OBJECTS:heddle_cuda>)
  target_link_libraries(heddle_core INTERFACE $<LINK_ONLY:CUDA::cudart_static>)
else()
  target_sources(heddle_core PRIVATE cuda/absent.cpp)
endif()

add_library(
  heddle SHARED
  core/static_guard.cpp
  faces/cxx/check.cpp
  faces/cxx/device.cpp
  faces/cxx/for_hip.cpp
  faces/cxx/handle.cpp
  faces/cxx/memory.cpp
  faces/cxx/stream.cpp
  routines/call.cpp
  routines/level1.cpp
  routines/level2.cpp
  routines/level3.cpp
  routines/prepared.cpp
  routines/gemm_fast_path.cpp
  routines/reductions.cpp
  routines/rotations.cpp
  routines/solvers.cpp
  routines/trace.cpp
  routines/transfer.cpp
  routines/views.cpp)
add_library(heddle::heddle ALIAS heddle)
heddle_target_defaults(heddle)
heddle_precompile(heddle)
# A project with no C++ compiler cannot be asked for a standard.
target_compile_features(heddle INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
target_include_directories(heddle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<BUILD_INTERFACE:${heddle_generated}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
add_subdirectory(faces)
target_link_libraries(heddle PRIVATE heddle_c heddle_counters heddle_interposer heddle_flat heddle_core)
# Devices live for the whole process, so the library must not be unloaded.
target_link_options(heddle PRIVATE LINKER:-z,nodelete)
target_link_options(heddle PRIVATE LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)
set_target_properties(heddle PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
heddle_export_public_names(heddle)
