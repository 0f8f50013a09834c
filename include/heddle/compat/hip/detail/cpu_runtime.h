/* The interface of libheddle-hip-cpu, which runs the kernels that heddle-hipcc has built for the CPU. */
#pragma once

#include <hip/hip_runtime_api.h>

#define HEDDLE_PER_THREAD(type, name)                                                                  \
  extern __attribute__((visibility("default"), tls_model("initial-exec"))) __thread type name __asm__( \
      "heddle_hip_" #name)
HEDDLE_PER_THREAD(uint3, threadIdx);
HEDDLE_PER_THREAD(uint3, blockIdx);
HEDDLE_PER_THREAD(dim3, blockDim);
HEDDLE_PER_THREAD(dim3, gridDim);

namespace heddle_hip {

/* Whether the running thread has waited, so that another fiber has taken the threads after it. */
HEDDLE_PER_THREAD(bool, has_waited);

/* A kernel with its arguments, as plain bytes. */
struct Kernel {
  const char* name;
  const void* body;
  size_t bytes;
  int warp_size;
  /* Runs the block's threads from threadIdx on, until one has waited. */
  void (*run_threads)(const void* body);
};

/* One lane's part in a shuffle or a vote. */
struct Exchange {
  uint64_t value;
  int source;    /* The lane whose value it wants. */
  uint64_t mask; /* The lanes that take part; or 0, for those that reach the same line. */
  int line;

  uint64_t received;
  uint64_t active;
  uint64_t votes; /* The active lanes whose value is not 0. */
};

}  // namespace heddle_hip

/* A launch is these two calls. */
HEDDLE_C_API void heddle_hip_set_kernel(const heddle_hip::Kernel& kernel);
HEDDLE_C_API hipError_t heddle_hip_launch(dim3 grid, dim3 block, size_t shared_bytes = 0, hipStream_t stream = nullptr);

HEDDLE_C_API bool heddle_hip_in_kernel(void);
/* Waits for the block's other threads, and returns how many of them all gave `vote`. */
HEDDLE_C_API int heddle_hip_barrier(bool vote);
/* Waits for the warp's other lanes, and fills in the results. Outside a kernel it does nothing. */
HEDDLE_C_API void heddle_hip_exchange(heddle_hip::Exchange& own);
/* Its address is fixed for each of the system's threads. */
HEDDLE_C_API void* heddle_hip_dynamic_shared(void);
