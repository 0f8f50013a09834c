/* The integer properties of a device: X(its member of hipDeviceProp_t, its attribute, CUDA's number for that, its value
   on the CPU and the check device). */
#pragma once

#define HEDDLE_CPU_BLOCK_THREADS 1024
#define HEDDLE_CPU_SHARED_BYTES 65536

/* clang-format off */
#define HEDDLE_DEVICE_PROPERTIES(X)                                                                        \
  X(maxThreadsPerBlock, MaxThreadsPerBlock, 1, HEDDLE_CPU_BLOCK_THREADS)                                   \
  X(maxThreadsDim[0], MaxBlockDimX, 2, HEDDLE_CPU_BLOCK_THREADS)                                           \
  X(maxThreadsDim[1], MaxBlockDimY, 3, HEDDLE_CPU_BLOCK_THREADS)                                           \
  X(maxThreadsDim[2], MaxBlockDimZ, 4, HEDDLE_CPU_BLOCK_THREADS)                                           \
  X(maxGridSize[0], MaxGridDimX, 5, INT32_MAX)                                                             \
  X(maxGridSize[1], MaxGridDimY, 6, 65536)                                                                 \
  X(maxGridSize[2], MaxGridDimZ, 7, 65536)                                                                 \
  X(sharedMemPerBlock, MaxSharedMemoryPerBlock, 8, HEDDLE_CPU_SHARED_BYTES)                                \
  X(totalConstMem, TotalConstantMemory, 9, INT32_MAX)                                                      \
  X(warpSize, WarpSize, 10, 0)                                                                             \
  X(memPitch, MaxPitch, 11, INT32_MAX)                                                                     \
  X(regsPerBlock, MaxRegistersPerBlock, 12, 65536)                                                         \
  X(clockRate, ClockRate, 13, 1000000)                                                                     \
  X(textureAlignment, TextureAlignment, 14, 256)                                                           \
  X(multiProcessorCount, MultiprocessorCount, 16, 0)                                                       \
  X(kernelExecTimeoutEnabled, KernelExecTimeout, 17, 0)                                                    \
  X(integrated, Integrated, 18, 0)                                                                         \
  X(canMapHostMemory, CanMapHostMemory, 19, 1)                                                             \
  X(computeMode, ComputeMode, 20, 0)                                                                       \
  X(concurrentKernels, ConcurrentKernels, 31, 1)                                                           \
  X(ECCEnabled, EccEnabled, 32, 0)                                                                         \
  X(pciBusID, PciBusId, 33, 0)                                                                             \
  X(pciDeviceID, PciDeviceId, 34, 0)                                                                       \
  X(memoryClockRate, MemoryClockRate, 36, 1000000)                                                         \
  X(memoryBusWidth, MemoryBusWidth, 37, 64)                                                                \
  X(l2CacheSize, L2CacheSize, 38, 1 << 20)                                                                 \
  X(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39, HEDDLE_CPU_BLOCK_THREADS)                \
  X(asyncEngineCount, AsyncEngineCount, 40, 1)                                                             \
  X(unifiedAddressing, UnifiedAddressing, 41, 1)                                                           \
  X(pciDomainID, PciDomainID, 50, 0)                                                                       \
  X(major, ComputeCapabilityMajor, 75, 0)                                                                  \
  X(minor, ComputeCapabilityMinor, 76, 0)                                                                  \
  X(streamPrioritiesSupported, StreamPrioritiesSupported, 78, 1)                                           \
  X(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor, 81, HEDDLE_CPU_SHARED_BYTES)       \
  X(regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 82, 65536)                                       \
  X(managedMemory, ManagedMemory, 83, 1)                                                                   \
  X(isMultiGpuBoard, IsMultiGpuBoard, 84, 0)                                                               \
  X(pageableMemoryAccess, PageableMemoryAccess, 88, 0)                                                     \
  X(concurrentManagedAccess, ConcurrentManagedAccess, 89, 1)                                               \
  X(cooperativeLaunch, CooperativeLaunch, 95, 0)                                                           \
  X(sharedMemPerBlockOptin, SharedMemPerBlockOptin, 97, HEDDLE_CPU_SHARED_BYTES)                           \
  X(hostRegisterSupported, HostRegisterSupported, 99, 1)                                                   \
  X(maxBlocksPerMultiProcessor, MaxBlocksPerMultiProcessor, 106, 1)                                        \
  X(memoryPoolsSupported, MemoryPoolsSupported, 115, 1)
/* clang-format on */
