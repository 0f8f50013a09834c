# The runs that make up the GPU suites. CTest has each as a test, and scripts/gpu-suites reads them from suites.tsv.

# These take all the GPU's memory, or watch how much is free, so nothing may run beside them.
set(whole_gpu Repeatability.*/cuda:Merge.MemoryStaysFlat/cuda:Interop.HandlesTakeNoDeviceMemory/cuda:Interop.ACapturedCall*/cuda:Graph.CallsShare*/cuda:WholeGpu.*)
# These mostly wait for small calls, or need many GiB. Processes take turns on a GPU, so two at once gain nothing.
set(one_at_a_time Merge.*:Merged.*:Threads.*:Undeferred.*:Netlib.*:Bench.*:Sizes.*:Rocblas*:Hip.*)

set(suites "alone\t${whole_gpu}\nserial\t${one_at_a_time}\n")

# For a run whose tests CTest finds one by one.
# usage: heddle_suite_part(SUITE NAME PROGRAM FILTER SETTING...)
function(heddle_suite_part)
  list(JOIN ARGN "\t" row)
  set(suites "${suites}run\t${row}\n" PARENT_SCOPE)
endfunction()

function(heddle_gpu_test suite name program filter)
  # GoogleTest lists the failures last.
  set(all_skipped "PASSED  . 0 tests.*SKIPPED . [A-Za-z0-9_./]*.$")
  add_test(NAME Cuda.${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(Cuda.${name} PROPERTIES ENVIRONMENT "${ARGN}" SKIP_REGULAR_EXPRESSION "${all_skipped}" RUN_SERIAL ON)
  heddle_suite_part(${ARGV})
  set(suites "${suites}" PARENT_SCOPE)
endfunction()

if(HEDDLE_CUDA)
  set(emulations Accuracy.*/cuda:Invisible.*/cuda:SameBits.*/cuda:HostStrips.*/cuda)
  set(products Graph.*/cuda:LargeNetlib.Level3*/cuda)
  heddle_suite_part(tests Unit heddle_unit_tests *-*/hip)
  heddle_suite_part(tests Default heddle_tests */cuda:Edges.*)
  # A capture by HIP's names ends merging for its whole process.
  heddle_suite_part(tests HipNames heddle_tests Rocblas*:Hip.*)
  heddle_gpu_test(tests WithPackedEmulationPreferred heddle_tests ${emulations}:${products}:LargeGemm.*/cuda:PreparedGemm.*/cuda:Repeatability.*/cuda
                  HEDDLE_KERNEL=sm90.split,sm90.modular,sm90.planes)
  heddle_gpu_test(tests WithVendorPreferred heddle_tests ${emulations}:${products}:Gemm.*/cuda:Netlib.SmallLevel3/cuda HEDDLE_KERNEL=cublas)
  heddle_gpu_test(tests WithTriplePreferred heddle_tests ${emulations} HEDDLE_KERNEL=sm90.triple)

  heddle_gpu_test(own WithNoVendor heddle_tests */cuda HEDDLE_VENDOR=off)

  set(portable HEDDLE_CHIP=sm_80 HEDDLE_VENDOR=off)
  heddle_gpu_test(portable EveryPortablePlan heddle_unit_tests EveryPlan.* ${portable})
  heddle_gpu_test(portable WithPortableFamily heddle_tests */cuda ${portable})
  heddle_gpu_test(portable WithPortableEmulationPreferred heddle_tests ${emulations} ${portable} HEDDLE_KERNEL=sm80.split,sm80.modular)
endif()
file(WRITE ${PROJECT_BINARY_DIR}/suites.tsv "${suites}")
