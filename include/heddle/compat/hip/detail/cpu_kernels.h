/* Kernels on the CPU. heddle-hipcc turns a kernel's body into a closure, and `f<<<g, b>>>(x)` into `f(x), launch(g,
   b)`. So the arguments are converted by the language's own rules, and the body is compiled into the loop over its
   threads. */
#pragma once

#include <hip/detail/cpu_runtime.h>

#include <new>
#include <type_traits>
#include <utility>

constexpr int warpSize = HEDDLE_CPU_KERNELS;

namespace heddle_hip {

/* Its end tells the compiler that a value is dead, so that a store which only inlined code reads is left out. */
struct Forgotten {
  ~Forgotten() {}
  unsigned value;
};

/* The loop counts in blockIdx.x * blockDim.x + threadIdx.x, so that the compiler can vectorise a body that indexes by
 * that. */
template <class Body, class Count>
__attribute__((always_inline)) inline void run_counting(const void* given) {
  alignas(Body) char arguments[sizeof(Body)];
  __builtin_memcpy(arguments, given, sizeof(Body));
  const dim3 size = blockDim;
  const unsigned before = blockIdx.x * size.x;
  for (uint3 at = threadIdx; at.z < size.z; ++at.z, at.y = 0) {
    for (; at.y < size.y; ++at.y, at.x = 0) {
      threadIdx = at;
      if (has_waited) __builtin_unreachable();
      const Count end = static_cast<Count>(before) + static_cast<Count>(size.x);
      for (Count x = static_cast<Count>(before) + static_cast<Count>(at.x); x < end; ++x) {
        threadIdx.x = static_cast<unsigned>(x) - before;
        /* As on a GPU, each thread has its own bits of the arguments, and none is destroyed. */
        alignas(Body) char own[sizeof(Body)];
        __builtin_memcpy(own, arguments, sizeof(Body));
        (*static_cast<Body*>(static_cast<void*>(own)))();
        if (has_waited) return;
        (::new (&threadIdx.x) Forgotten)->~Forgotten();
      }
    }
  }
}

template <class Body>
__attribute__((noinline, cold)) void run_past_int(const void* given) {
  run_counting<Body, int64_t>(given);
}

template <class Body>
__attribute__((flatten)) void run_threads(const void* given) {
  static_cast<int>(blockIdx.x * blockDim.x) > INT32_MAX - HEDDLE_CPU_BLOCK_THREADS ? run_past_int<Body>(given)
                                                                                   : run_counting<Body, int>(given);
}

template <class Body>
void set_kernel(const char* name, const Body& body) {
  heddle_hip_set_kernel({name, &body, sizeof(Body), warpSize, run_threads<Body>});
}

struct DynamicShared {
  template <class T>
  operator T*() const {
    return static_cast<T*>(heddle_hip_dynamic_shared());
  }
};

template <class T>
hipError_t find_symbol(void** address, size_t* bytes, const T& symbol) {
  *address = const_cast<void*>(static_cast<const volatile void*>(&symbol));
  *bytes = sizeof(T);
  return hipSuccess;
}

template <class... Parameters, size_t... At>
void call_with(void (*kernel)(Parameters...), void** arguments, std::index_sequence<At...>) {
  static_cast<void>(arguments);
  kernel(*static_cast<typename std::remove_reference<Parameters>::type*>(arguments[At])...);
}

}  // namespace heddle_hip

template <class... Parameters>
hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes = 0, hipStream_t stream = nullptr) {
  heddle_hip::call_with(kernel, arguments, std::index_sequence_for<Parameters...>());
  return heddle_hip_launch(grid, block, shared_bytes, stream);
}

template <class Kernel>
hipError_t hipFuncSetAttribute(Kernel*, hipFuncAttribute, int) {
  return hipSuccess;
}

/* A core runs one block at a time. */
template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int threads, size_t shared_bytes) {
  *blocks = threads <= HEDDLE_CPU_BLOCK_THREADS && shared_bytes <= HEDDLE_CPU_SHARED_BYTES ? 1 : 0;
  return hipSuccess;
}

template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel, size_t = 0, int most_threads = 0) {
  *threads = most_threads > 0 && most_threads < HEDDLE_CPU_BLOCK_THREADS ? most_threads : HEDDLE_CPU_BLOCK_THREADS;
  return hipDeviceGetAttribute(blocks, hipDeviceAttributeMultiprocessorCount, 0);
}

#include <hip/detail/cpu_atomics.h>
#include <hip/detail/cpu_math.h>
#include <hip/detail/cpu_warp.h>
#include <hip/detail/symbols.h>
