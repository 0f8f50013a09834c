/* What HIP's kernels need under nvcc, and the host calls that name a kernel or a device variable. */
#pragma once

/* HIP's warp functions take whichever lanes are active. */
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
#define __ballot(...) static_cast<unsigned long long>(__ballot_sync(__activemask(), __VA_ARGS__))
#define __any(...) __any_sync(__activemask(), __VA_ARGS__)
#define __all(...) __all_sync(__activemask(), __VA_ARGS__)

namespace heddle_hip {

/* Runs f in the program's own CUDA runtime, on HIP's current device. */
template <class F>
hipError_t in_cuda(F f) {
  int gpu = 0;
  if (const hipError_t error = heddle_hip_gpu_for_kernels(&gpu)) return error;
  const cudaError_t error = cudaSetDevice(gpu);
  return static_cast<hipError_t>(error != cudaSuccess ? error : f());
}

template <class T>
hipError_t find_symbol(void** address, size_t* bytes, const T& symbol) {
  return in_cuda([&] {
    const cudaError_t error = cudaGetSymbolAddress(address, symbol);
    return error != cudaSuccess ? error : cudaGetSymbolSize(bytes, symbol);
  });
}

}  // namespace heddle_hip

template <class Kernel>
hipError_t hipLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes = 0,
                           hipStream_t stream = nullptr) {
  return heddle_hip::in_cuda([&] { return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream); });
}

template <class Kernel>
hipError_t hipFuncSetAttribute(Kernel* kernel, hipFuncAttribute attribute, int value) {
  return heddle_hip::in_cuda(
      [&] { return cudaFuncSetAttribute(kernel, static_cast<cudaFuncAttribute>(attribute), value); });
}

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int threads, size_t shared_bytes) {
  return heddle_hip::in_cuda(
      [&] { return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes); });
}

template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel kernel, size_t shared_bytes = 0,
                                             int most_threads = 0) {
  return heddle_hip::in_cuda(
      [&] { return cudaOccupancyMaxPotentialBlockSize(blocks, threads, kernel, shared_bytes, most_threads); });
}

/* nvcc begins each launch by __cudaPushCallConfiguration, and skips the kernel if that fails. This takes its place, so
   that a launch with no GPU is not passed over in silence. */
#ifndef __CUDA_ARCH__
extern "C" {
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t, CUstream_st*) __asm__("heddle_hip_push_configuration");
unsigned heddle_hip_push_in_cuda(dim3, dim3, size_t, CUstream_st*) __asm__("__cudaPushCallConfiguration");

__attribute__((used, visibility("hidden"))) inline unsigned heddle_hip_push_configuration(dim3 grid, dim3 block,
                                                                                          size_t shared_bytes,
                                                                                          CUstream_st* stream) {
  int gpu = 0;
  if (heddle_hip_gpu_for_kernels(&gpu) != hipSuccess) return 1;
  /* The program may have chosen a GPU by CUDA's own call, and HIP's first device is only a default. */
  int current = 0;
  if (gpu != 0 && cudaGetDevice(&current) == cudaSuccess && current == 0) cudaSetDevice(gpu);
  return heddle_hip_push_in_cuda(grid, block, shared_bytes, stream);
}
}
#endif

#include <hip/detail/symbols.h>
