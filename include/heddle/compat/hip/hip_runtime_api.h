/* The HIP host API, on heddle's runtime. docs/rocblas.md says what is covered. */
#pragma once

#include <heddle/c_export.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HEDDLE_OR(value) = value
#define HEDDLE_ANY_INT : int
#else
#define HEDDLE_OR(value)
#define HEDDLE_ANY_INT
#endif

/* HIP shares CUDA's numbers. */
typedef enum hipError_t HEDDLE_ANY_INT {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorMemoryAllocation = 2,
  hipErrorNotInitialized = 3,
  hipErrorInvalidConfiguration = 9,
  hipErrorInvalidPitchValue = 12,
  hipErrorInvalidDevicePointer = 17,
  hipErrorInvalidMemcpyDirection = 21,
  hipErrorInsufficientDriver = 35,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorNoBinaryForGpu = 209,
  hipErrorInvalidHandle = 400,
  hipErrorInvalidResourceHandle = 400,
  hipErrorNotReady = 600,
  hipErrorIllegalAddress = 700,
  hipErrorLaunchOutOfResources = 701,
  hipErrorLaunchFailure = 719,
  hipErrorNotSupported = 801,
  hipErrorUnknown = 999
} hipError_t;

typedef enum hipMemcpyKind HEDDLE_ANY_INT {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
} hipMemcpyKind;

typedef enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly = 1,
  hipMemAdviseUnsetReadMostly,
  hipMemAdviseSetPreferredLocation,
  hipMemAdviseUnsetPreferredLocation,
  hipMemAdviseSetAccessedBy,
  hipMemAdviseUnsetAccessedBy,
  hipMemAdviseSetCoarseGrain = 100,
  hipMemAdviseUnsetCoarseGrain
} hipMemoryAdvise;

enum hipComputeMode {
  hipComputeModeDefault,
  hipComputeModeExclusive,
  hipComputeModeProhibited,
  hipComputeModeExclusiveProcess
};

typedef enum hipDeviceAttribute_t HEDDLE_ANY_INT {
  hipDeviceAttributeComputeMode,
  hipDeviceAttributeComputeCapabilityMajor,
  hipDeviceAttributeComputeCapabilityMinor,
  hipDeviceAttributeManagedMemory,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize
} hipDeviceAttribute_t;

#define hipStreamDefault 0x0
#define hipStreamNonBlocking 0x1
#define hipEventDefault 0x0
#define hipEventBlockingSync 0x1
#define hipEventDisableTiming 0x2
#define hipHostMallocDefault 0x0
#define hipHostMallocPortable 0x1
#define hipHostMallocMapped 0x2
#define hipHostMallocWriteCombined 0x4
#define hipHostMallocCoherent 0x40000000
#define hipHostMallocNonCoherent 0x80000000
#define hipMemAttachGlobal 0x1
#define hipMemAttachHost 0x2
#define hipCpuDeviceId (-1)

/* On a GPU this is the cudaStream_t itself, so that a kernel launch can take it. */
typedef struct CUstream_st* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
typedef void (*hipHostFn_t)(void* data);
typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void* data);

typedef struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int warpSize;
  int maxThreadsPerBlock;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int major;
  int minor;
  int multiProcessorCount;
  int computeMode;
  int integrated;
  int canMapHostMemory;
  int concurrentKernels;
  int managedMemory;
} hipDeviceProp_t;

HEDDLE_C_API hipError_t hipGetLastError(void);
HEDDLE_C_API hipError_t hipPeekAtLastError(void);
HEDDLE_C_API const char* hipGetErrorName(hipError_t error);
/* For the error that this thread last got, it gives the cause as well. That text lasts until the next error. */
HEDDLE_C_API const char* hipGetErrorString(hipError_t error);

HEDDLE_C_API hipError_t hipInit(unsigned flags);
HEDDLE_C_API hipError_t hipGetDeviceCount(int* count);
HEDDLE_C_API hipError_t hipGetDevice(int* device);
HEDDLE_C_API hipError_t hipSetDevice(int device);
HEDDLE_C_API hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);
HEDDLE_C_API hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device);
HEDDLE_C_API hipError_t hipDeviceSynchronize(void);
/* It only waits: memory and streams stay valid. */
HEDDLE_C_API hipError_t hipDeviceReset(void);

HEDDLE_C_API hipError_t hipMalloc(void** data, size_t bytes);
HEDDLE_C_API hipError_t hipMallocPitch(void** data, size_t* pitch, size_t width, size_t height);
HEDDLE_C_API hipError_t hipHostMalloc(void** data, size_t bytes, unsigned flags HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMallocManaged(void** data, size_t bytes, unsigned flags HEDDLE_OR(hipMemAttachGlobal));
HEDDLE_C_API hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream);
HEDDLE_C_API hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags);
HEDDLE_C_API hipError_t hipFree(void* data);
HEDDLE_C_API hipError_t hipHostFree(void* data);
HEDDLE_C_API hipError_t hipFreeAsync(void* data, hipStream_t stream);
HEDDLE_C_API hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes);
HEDDLE_C_API hipError_t hipMemPrefetchAsync(const void* data, size_t bytes, int device,
                                            hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemAdvise(const void* data, size_t bytes, hipMemoryAdvise advice, int device);

HEDDLE_C_API hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind);
HEDDLE_C_API hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                       hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                    size_t height, hipMemcpyKind kind);
HEDDLE_C_API hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                         size_t height, hipMemcpyKind kind, hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemset(void* to, int value, size_t bytes);
HEDDLE_C_API hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream HEDDLE_OR(0));

HEDDLE_C_API hipError_t hipStreamCreate(hipStream_t* stream);
HEDDLE_C_API hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
HEDDLE_C_API hipError_t hipStreamDestroy(hipStream_t stream);
HEDDLE_C_API hipError_t hipStreamSynchronize(hipStream_t stream);
HEDDLE_C_API hipError_t hipStreamQuery(hipStream_t stream);
HEDDLE_C_API hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data);
HEDDLE_C_API hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                             unsigned flags);

HEDDLE_C_API hipError_t hipEventCreate(hipEvent_t* event);
HEDDLE_C_API hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags);
HEDDLE_C_API hipError_t hipEventDestroy(hipEvent_t event);
HEDDLE_C_API hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipEventSynchronize(hipEvent_t event);
HEDDLE_C_API hipError_t hipEventQuery(hipEvent_t event);
HEDDLE_C_API hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop);

#ifdef __cplusplus
template <class T>
hipError_t hipMalloc(T** data, size_t bytes) {
  return hipMalloc((void**)data, bytes);
}
template <class T>
hipError_t hipMallocPitch(T** data, size_t* pitch, size_t width, size_t height) {
  return hipMallocPitch((void**)data, pitch, width, height);
}
template <class T>
hipError_t hipHostMalloc(T** data, size_t bytes, unsigned flags = 0) {
  return hipHostMalloc((void**)data, bytes, flags);
}
template <class T>
hipError_t hipMallocManaged(T** data, size_t bytes, unsigned flags = hipMemAttachGlobal) {
  return hipMallocManaged((void**)data, bytes, flags);
}
template <class T>
hipError_t hipMallocAsync(T** data, size_t bytes, hipStream_t stream) {
  return hipMallocAsync((void**)data, bytes, stream);
}
#endif

/* heddle cannot see a program's own kernels, or its calls of CUDA. So a file that can make them stops the merging of
   small calls, before main begins. */
HEDDLE_C_API void heddle_hip_program_uses_cuda(void);
#if defined(__CUDACC__) || defined(CUDART_VERSION) || defined(CUDA_VERSION)
__attribute__((constructor)) static void heddle_note_cuda_file(void) { heddle_hip_program_uses_cuda(); }
#endif

/* The program's own kernels go through its own CUDA runtime, which has its own current device and last error. */
#ifdef __CUDACC__
inline hipError_t heddle_with_launch_error(hipError_t own, cudaError_t launch) {
  return own != hipSuccess ? own : static_cast<hipError_t>(launch);
}
inline hipError_t heddle_set_both_devices(int device) {
  const hipError_t error = hipSetDevice(device);
  /* With no GPU, the device is the CPU and CUDA has nothing to select. */
  if (error == hipSuccess && cudaSetDevice(device) != cudaSuccess) cudaGetLastError();
  return error;
}
#define hipGetLastError() heddle_with_launch_error((hipGetLastError)(), cudaGetLastError())
#define hipPeekAtLastError() heddle_with_launch_error((hipPeekAtLastError)(), cudaPeekAtLastError())
#define hipSetDevice(device) heddle_set_both_devices(device)
#endif
