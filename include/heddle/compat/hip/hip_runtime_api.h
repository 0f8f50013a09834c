/* The HIP host API, on heddle's runtime. docs/hip.md says what is covered. */
#pragma once

#include <heddle/c_export.h>
#include <hip/detail/properties.h>
#include <hip/hip_vector_types.h>
#include <hip/hip_version.h>
#include <hip/library_types.h>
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
/* clang-format off */
#define HEDDLE_HIP_ERRORS(X)                                                                                      \
  X(InvalidValue, 1) X(OutOfMemory, 2) X(NotInitialized, 3) X(Deinitialized, 4) X(InvalidConfiguration, 9)        \
  X(InvalidPitchValue, 12) X(InvalidSymbol, 13) X(InvalidDevicePointer, 17) X(InvalidMemcpyDirection, 21)         \
  X(InsufficientDriver, 35) X(InvalidDeviceFunction, 98) X(NoDevice, 100) X(InvalidDevice, 101)                   \
  X(InvalidContext, 201) X(NoBinaryForGpu, 209) X(PeerAccessUnsupported, 217) X(InvalidHandle, 400)               \
  X(IllegalState, 401) X(NotFound, 500) X(NotReady, 600) X(IllegalAddress, 700) X(LaunchOutOfResources, 701)      \
  X(LaunchTimeOut, 702) X(PeerAccessAlreadyEnabled, 704) X(PeerAccessNotEnabled, 705) X(Assert, 710)              \
  X(HostMemoryAlreadyRegistered, 712) X(HostMemoryNotRegistered, 713) X(LaunchFailure, 719) X(NotSupported, 801)  \
  X(StreamCaptureUnsupported, 900) X(StreamCaptureInvalidated, 901) X(StreamCaptureMerge, 902)                    \
  X(StreamCaptureUnmatched, 903) X(StreamCaptureUnjoined, 904) X(Unknown, 999)
#define HEDDLE_ERROR(name, number) hipError##name = number,
typedef enum hipError_t HEDDLE_ANY_INT {
  hipSuccess = 0, HEDDLE_HIP_ERRORS(HEDDLE_ERROR)
  hipErrorMemoryAllocation = 2, hipErrorInitializationError = 3, hipErrorInvalidResourceHandle = 400
} hipError_t;
/* clang-format on */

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

/* clang-format off */
#define HEDDLE_ATTRIBUTE(member, name, number, on_cpu) hipDeviceAttribute##name = number,
typedef enum hipDeviceAttribute_t HEDDLE_ANY_INT { HEDDLE_DEVICE_PROPERTIES(HEDDLE_ATTRIBUTE) } hipDeviceAttribute_t;

typedef enum hipMemoryType {
  hipMemoryTypeUnregistered, hipMemoryTypeHost, hipMemoryTypeDevice, hipMemoryTypeManaged, hipMemoryTypeUnified = 11
} hipMemoryType;
typedef enum hipFuncAttribute {
  hipFuncAttributeMaxDynamicSharedMemorySize = 8, hipFuncAttributePreferredSharedMemoryCarveout
} hipFuncAttribute;
typedef enum hipStreamCaptureMode HEDDLE_ANY_INT {
  hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed
} hipStreamCaptureMode;
typedef enum hipStreamCaptureStatus {
  hipStreamCaptureStatusNone, hipStreamCaptureStatusActive, hipStreamCaptureStatusInvalidated
} hipStreamCaptureStatus;

typedef enum hipMemPoolAttr HEDDLE_ANY_INT {
  hipMemPoolAttrReleaseThreshold = 4, hipMemPoolAttrReservedMemCurrent, hipMemPoolAttrUsedMemCurrent = 7
} hipMemPoolAttr;
typedef enum hipMemAllocationType { hipMemAllocationTypeInvalid, hipMemAllocationTypePinned } hipMemAllocationType;
typedef enum hipMemAllocationHandleType HEDDLE_ANY_INT { hipMemHandleTypeNone } hipMemAllocationHandleType;
typedef enum hipMemLocationType { hipMemLocationTypeInvalid, hipMemLocationTypeDevice } hipMemLocationType;
typedef struct hipMemLocation { hipMemLocationType type; int id; } hipMemLocation;
typedef struct hipMemPoolProps {
  hipMemAllocationType allocType; hipMemAllocationHandleType handleTypes; hipMemLocation location;
} hipMemPoolProps;
/* clang-format on */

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
#define hipHostRegisterDefault 0x0
#define hipHostRegisterPortable 0x1
#define hipHostRegisterMapped 0x2
#define hipDeviceScheduleAuto 0x0
#define hipDeviceScheduleSpin 0x1
#define hipDeviceScheduleYield 0x2
#define hipDeviceScheduleBlockingSync 0x4
#define hipDeviceMapHost 0x8
#define hipCpuDeviceId (-1)
#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)

/* On a GPU this is the cudaStream_t itself, so that a kernel launch can take it. */
typedef struct CUstream_st* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
typedef struct ihipGraph* hipGraph_t;
typedef struct hipGraphExec* hipGraphExec_t;
typedef struct hipGraphNode* hipGraphNode_t;
typedef struct ihipMemPoolHandle_t* hipMemPool_t;
typedef int hipDevice_t;
typedef void* hipDeviceptr_t;
typedef void (*hipHostFn_t)(void* data);
typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void* data);

typedef struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem, sharedMemPerBlock, totalConstMem, memPitch, textureAlignment;
  size_t maxSharedMemoryPerMultiProcessor, sharedMemPerMultiprocessor, sharedMemPerBlockOptin;
  int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], regsPerBlock, regsPerMultiprocessor;
  int major, minor, multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int clockRate, clockInstructionRate, memoryClockRate, memoryBusWidth, l2CacheSize;
  int computeMode, integrated, canMapHostMemory, concurrentKernels, asyncEngineCount, kernelExecTimeoutEnabled;
  int managedMemory, concurrentManagedAccess, pageableMemoryAccess, unifiedAddressing, cooperativeLaunch;
  int streamPrioritiesSupported, hostRegisterSupported, memoryPoolsSupported;
  int ECCEnabled, isMultiGpuBoard, pciDomainID, pciBusID, pciDeviceID;
} hipDeviceProp_t;

typedef struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
  int isManaged;
  unsigned allocationFlags;
} hipPointerAttribute_t;

HEDDLE_C_API hipError_t hipGetLastError(void);
HEDDLE_C_API hipError_t hipPeekAtLastError(void);
HEDDLE_C_API const char* hipGetErrorName(hipError_t error);
/* For the error that this thread last got, it gives the cause as well. That text lasts until the next error. */
HEDDLE_C_API const char* hipGetErrorString(hipError_t error);

HEDDLE_C_API hipError_t hipInit(unsigned flags);
HEDDLE_C_API hipError_t hipRuntimeGetVersion(int* version);
HEDDLE_C_API hipError_t hipDriverGetVersion(int* version);
HEDDLE_C_API hipError_t hipGetDeviceCount(int* count);
HEDDLE_C_API hipError_t hipGetDevice(int* device);
HEDDLE_C_API hipError_t hipSetDevice(int device);
HEDDLE_C_API hipError_t hipSetDeviceFlags(unsigned flags);
HEDDLE_C_API hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);
HEDDLE_C_API hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device);
/* Kernels reach no other device's memory, but copies do. */
HEDDLE_C_API hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer);
HEDDLE_C_API hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags);
HEDDLE_C_API hipError_t hipDeviceDisablePeerAccess(int peer);
HEDDLE_C_API hipError_t hipDeviceGetStreamPriorityRange(int* least, int* greatest);
HEDDLE_C_API hipError_t hipDeviceSynchronize(void);
/* It only waits: memory and streams stay valid. */
HEDDLE_C_API hipError_t hipDeviceReset(void);

HEDDLE_C_API hipError_t hipMalloc(void** data, size_t bytes);
HEDDLE_C_API hipError_t hipMallocPitch(void** data, size_t* pitch, size_t width, size_t height);
HEDDLE_C_API hipError_t hipHostMalloc(void** data, size_t bytes, unsigned flags HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMallocManaged(void** data, size_t bytes, unsigned flags HEDDLE_OR(hipMemAttachGlobal));
HEDDLE_C_API hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream);
HEDDLE_C_API hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned flags);
HEDDLE_C_API hipError_t hipHostRegister(void* data, size_t bytes, unsigned flags);
HEDDLE_C_API hipError_t hipHostUnregister(void* data);
HEDDLE_C_API hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* data);
HEDDLE_C_API hipError_t hipFree(void* data);
HEDDLE_C_API hipError_t hipHostFree(void* data);
HEDDLE_C_API hipError_t hipFreeAsync(void* data, hipStream_t stream);
HEDDLE_C_API hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes);
HEDDLE_C_API hipError_t hipMemPrefetchAsync(const void* data, size_t bytes, int device,
                                            hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemAdvise(const void* data, size_t bytes, hipMemoryAdvise advice, int device);

HEDDLE_C_API hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device);
HEDDLE_C_API hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties);
HEDDLE_C_API hipError_t hipMemPoolDestroy(hipMemPool_t pool);
HEDDLE_C_API hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t kept_bytes);
HEDDLE_C_API hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
HEDDLE_C_API hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value);
HEDDLE_C_API hipError_t hipMallocFromPoolAsync(void** data, size_t bytes, hipMemPool_t pool, hipStream_t stream);

HEDDLE_C_API hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind);
HEDDLE_C_API hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                       hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                    size_t height, hipMemcpyKind kind);
HEDDLE_C_API hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                         size_t height, hipMemcpyKind kind, hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemset(void* to, int value, size_t bytes);
HEDDLE_C_API hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height);
HEDDLE_C_API hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                         hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count);
HEDDLE_C_API hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream HEDDLE_OR(0));
HEDDLE_C_API hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                            hipStream_t stream);
HEDDLE_C_API hipError_t hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes);
HEDDLE_C_API hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                           hipStream_t stream HEDDLE_OR(0));

/* clang-format off */
#define HEDDLE_DIRECTED_COPY(name, kind)                                                                     \
  static inline hipError_t hipMemcpy##name(void* to, const void* from, size_t bytes) {                       \
    return hipMemcpy(to, from, bytes, kind);                                                                 \
  }                                                                                                          \
  static inline hipError_t hipMemcpy##name##Async(void* to, const void* from, size_t bytes, hipStream_t stream) { \
    return hipMemcpyAsync(to, from, bytes, kind, stream);                                                    \
  }
HEDDLE_DIRECTED_COPY(HtoD, hipMemcpyHostToDevice)
HEDDLE_DIRECTED_COPY(DtoH, hipMemcpyDeviceToHost)
HEDDLE_DIRECTED_COPY(DtoD, hipMemcpyDeviceToDevice)
/* clang-format on */

HEDDLE_C_API hipError_t hipStreamCreate(hipStream_t* stream);
HEDDLE_C_API hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
HEDDLE_C_API hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority);
HEDDLE_C_API hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags);
HEDDLE_C_API hipError_t hipStreamGetPriority(hipStream_t stream, int* priority);
HEDDLE_C_API hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t* device);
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

HEDDLE_C_API hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
HEDDLE_C_API hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode);
HEDDLE_C_API hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
HEDDLE_C_API hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
HEDDLE_C_API hipError_t hipGraphInstantiate(hipGraphExec_t* ready, hipGraph_t graph, hipGraphNode_t* bad_node,
                                            char* log, size_t log_bytes);
HEDDLE_C_API hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* ready, hipGraph_t graph, unsigned long long flags);
HEDDLE_C_API hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream);
HEDDLE_C_API hipError_t hipGraphExecDestroy(hipGraphExec_t ready);
HEDDLE_C_API hipError_t hipGraphDestroy(hipGraph_t graph);

/* For heddle's own headers. The first makes this the thread's last error. The second gives CUDA's number for the
   current device, and warns if that is no GPU. */
HEDDLE_C_API hipError_t heddle_hip_report(hipError_t error, const char* cause);
HEDDLE_C_API hipError_t heddle_hip_gpu_for_kernels(int* gpu);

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
template <class T>
hipError_t hipMallocFromPoolAsync(T** data, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync((void**)data, bytes, pool, stream);
}
#endif

/* CUDA's number for the current device, which HIP_VISIBLE_DEVICES may make another than HIP's. */
HEDDLE_C_API int heddle_hip_cuda_number(void);

/* heddle-hipcc calls this before main, for a file whose kernels it has built for the CPU. That is then the default
 * device. */
HEDDLE_C_API void heddle_hip_program_has_cpu_kernels(int warp_size);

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
  if (error == hipSuccess && cudaSetDevice(heddle_hip_cuda_number()) != cudaSuccess) cudaGetLastError();
  return error;
}
#define hipGetLastError() heddle_with_launch_error((hipGetLastError)(), cudaGetLastError())
#define hipPeekAtLastError() heddle_with_launch_error((hipPeekAtLastError)(), cudaPeekAtLastError())
#define hipSetDevice(device) heddle_set_both_devices(device)
#endif
