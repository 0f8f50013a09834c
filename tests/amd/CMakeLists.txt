# The AMD plug-in with no AMD card. Its source is built by heddle-hipcc, against a stand-in for ROCm: a second heddle,
# under rocBLAS's file name, which shares no state with the one under test.

if(HEDDLE_HIP AND HEDDLE_COMMAND)
  add_test(NAME AmdPlugIn.IsBuiltForAmdAndLoads COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/real_plug_in ${PROJECT_BINARY_DIR} ${HEDDLE_HIP_COMPILER}
                                                        ${HEDDLE_HIP_RUNTIME} ${HEDDLE_HIP_ARCHITECTURES})
endif()

if(NOT HEDDLE_HIPCC)
  return()
endif()
option(HEDDLE_HIP_ON_NVIDIA "Also build the AMD plug-in's source for an NVIDIA GPU, to test it there" OFF)
set(folder ${PROJECT_BINARY_DIR}/lib/stand-in)

add_library(heddle_stand_in_rocm SHARED settings.cpp $<TARGET_OBJECTS:heddle> $<TARGET_OBJECTS:heddle_rocblas>)
target_link_libraries(heddle_stand_in_rocm PRIVATE heddle_flat heddle_core)
target_link_options(heddle_stand_in_rocm PRIVATE LINKER:--wrap=getenv,--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)
add_library(heddle_stand_in_fibers SHARED $<TARGET_OBJECTS:heddle_hip_cpu>)
target_link_libraries(heddle_stand_in_fibers PRIVATE heddle_stand_in_rocm Boost::context Threads::Threads)
foreach(library heddle_stand_in_rocm heddle_stand_in_fibers)
  heddle_target_defaults(${library})
  heddle_export_public_names(${library} STAND_IN)
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic,--no-undefined)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} LINKER_LANGUAGE CXX)
endforeach()
set_target_properties(heddle_stand_in_rocm PROPERTIES OUTPUT_NAME rocblas SOVERSION 4)
set_target_properties(heddle_stand_in_fibers PROPERTIES OUTPUT_NAME rocm-fibers)
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK librocblas.so.4 ${folder}/librocsolver.so.0 SYMBOLIC)

function(heddle_stand_in_plug_in target)
  heddle_amd_plug_in(
    heddle_hip_for_${target} FOLDER ${folder}/${target} DEPENDS heddle_rocm ${PROJECT_BINARY_DIR}/rocm.stamp
    KERNEL_COMPILER ${CMAKE_COMMAND} -E env HEDDLE_CXX=${CMAKE_CXX_COMPILER} HEDDLE_NVCC=${HEDDLE_NVCC}
                    ${PROJECT_BINARY_DIR}/bin/heddle-hipcc --${target} ${ARGN})
  target_include_directories(heddle_hip_for_${target} PRIVATE $<TARGET_PROPERTY:heddle_rocblas,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(heddle_hip_for_${target} PRIVATE heddle_stand_in_rocm)
endfunction()

heddle_stand_in_plug_in(cpu --warp-size=64 -O1)
target_link_libraries(heddle_hip_for_cpu PRIVATE heddle_stand_in_fibers)

# usage: heddle_amd_test(NAME PROGRAM FILTER SETTING...)
function(heddle_amd_test name program filter)
  add_test(NAME AmdOnTheCpu.${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set(settings HEDDLE_HIP_PLUG_IN=${folder}/cpu/libheddle-hip.so HEDDLE_TEST_GPU=1 ${ARGN})
  set_tests_properties(AmdOnTheCpu.${name} PROPERTIES ENVIRONMENT "${settings}" COST 30)
endfunction()
# The stand-in's CPU device finishes each call at once, and its OpenBLAS rounds equal rows differently.
set(asynchronous HostMemory.ALargeProductOnPinnedMemoryDoesNotBlock/hip)
foreach(shard 0 1 2)
  heddle_amd_test(Part${shard} heddle_tests */hip:-SameBits.*:${asynchronous} GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=${shard})
endforeach()
heddle_amd_test(Eigenproblems heddle_unit_tests */hip)
heddle_amd_test(SameBits heddle_tests SameBits.*/hip HEDDLE_STAND_IN_HOST_BLAS=none)
heddle_amd_test(WithNoVendor heddle_tests Gemm.*/hip:Values.*/hip:SameBits.*/hip:Netlib.SmallLevel3/hip HEDDLE_VENDOR=off)
heddle_amd_test(AsHipsOwnDevice heddle_tests Hip.*:Rocblas.*:*Rocblas*/hip:-Amd.* HEDDLE_DEVICE=hip)
# There the work runs only at a wait, so one that the plug-in lacks would show.
heddle_amd_test(OnACheckDevice heddle_tests Runtime.*/hip:Amd.Takes*/hip:Merge.Whatever*/hip:${asynchronous} HEDDLE_STAND_IN_DEVICE=check)
if(HEDDLE_COMMAND)
  add_test(NAME AmdOnTheCpu.TheOwnersScript COMMAND ${PROJECT_SOURCE_DIR}/scripts/try-amd ${PROJECT_BINARY_DIR})
  set_tests_properties(AmdOnTheCpu.TheOwnersScript PROPERTIES ENVIRONMENT "HEDDLE_HIP_PLUG_IN=${folder}/cpu/libheddle-hip.so;SIZE=32;TESTS=Runtime.*"
                                                              PASS_REGULAR_EXPRESSION "Runtime. with HEDDLE_VENDOR=off.*== 0 steps failed")
endif()

if(HEDDLE_HIP_ON_NVIDIA)
  heddle_stand_in_plug_in(gpu --offload-arch=sm_90)
  target_link_libraries(heddle_hip_for_gpu PRIVATE CUDA::cudart_static)
endif()
