// Merged calls. Their descriptors travel as the kernel's argument, so they need no memory and can be captured in a
// graph. blockIdx.x picks the call, and blockIdx.y the part of it.

#include <array>
#include <cstring>

#include "core/small_call_encoder.hpp"
#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/small_vector.hpp"
#include "platform/completion.cuh"
#include "platform/small_tile.cuh"

namespace heddle::detail::gpu {
namespace {

constexpr int vector_threads = 512;

template <int Capacity>
struct CallList {
  SmallCall calls[Capacity];
  Completion completion;
};

constexpr int most_calls =
    std::min<int>(SmallCall::per_launch, (platform::most_argument_bytes - sizeof(Completion)) / sizeof(SmallCall));

template <class Registers>
struct WarpsTeam {
  template <class F>
  __device__ __forceinline__ void each_warp(F f) {
    WarpTeam<Registers> warp;
    f(thread_index() / warp_threads, warp);
    __syncthreads();
  }
  template <class F>
  __device__ __forceinline__ void each(F f) {
    f(thread_index());
    __syncthreads();
  }
};

template <class T, class Out>
struct Products {
  using Work = MergedProducts<GpuSmallTile<T, 16>, Out>;
  static constexpr int threads = Work::threads;
  static int parts(const SmallCall& first) { return Work::parts(first); }

  static __device__ __forceinline__ void run(const SmallCall* calls) {
    __shared__ typename Work::Shared shared;
    WarpsTeam<typename Work::Registers> block;
    const int count = Work::parts(*calls);
    for (auto part = static_cast<int>(blockIdx.y); part < count; part += static_cast<int>(gridDim.y)) {
      Work::run(block, shared, calls, part);
    }
  }
};

template <class T>
struct Vectors {
  static constexpr int threads = vector_threads;
  static int parts(const SmallCall& first) { return static_cast<int>(ceil_div(first.m, threads)); }

  static __device__ __forceinline__ void run(const SmallCall* calls) {
    const auto first = static_cast<int>(blockIdx.y * threads + threadIdx.x);
    if (first < calls->m) MergedVectors<T>::run(calls, first, static_cast<int>(gridDim.y * threads));
  }
};

template <class Body, int Capacity>
__global__ __launch_bounds__(Body::threads, 2) void merged(const __grid_constant__ CallList<Capacity> list) {
  const SmallCall* calls = &list.calls[Capacity == 1 ? 0 : blockIdx.x];
  if (calls->run != 0) Body::run(calls);
  if (Capacity == 1) signal_end(list.completion);
}

template <class Body, int Capacity>
void launch_list(const Merged& call, const Target& target) {
  // Beyond this many blocks, the extra ones would mostly be idle parts of the smaller calls.
  constexpr int ample_blocks = 4096;
  int parts = 1;
  for (int index = 0; index < call.count; ++index)
    parts = std::max(parts, call.calls[index].run != 0 ? Body::parts(call.calls[index]) : 0);
  CallList<Capacity> list;
  list.completion = target.completion;
  std::memcpy(list.calls, call.calls, call.count * sizeof(SmallCall));
  launch(merged<Body, Capacity>, {call.count, Body::threads, 0, std::min(parts, ample_blocks / call.count)}, target,
         list);
}

// A launch's cost grows with the size of its argument, so there are three sizes of list.
template <class Body>
void launch_body(const Merged& call, const Target& target) {
  constexpr int some = std::min(46, most_calls);
  if (call.count == 1) return launch_list<Body, 1>(call, target);
  if (call.count <= some) return launch_list<Body, some>(call, target);
  launch_list<Body, most_calls>(call, target);
}

void launch_calls(const Merged& call, const Target& target) {
  const SmallCall& first = *call.calls;
  if (call.count == 1 && first.op >= SmallOp::copy && first.op <= SmallOp::axpy) {
    // The vector kernel has the same arithmetic, and ends sooner since it has a quarter of the threads.
    const Map map = as_map(first);
    if (choose(map).launch == launch_vector_map) return launch_vector_map(map, target);
  }
  if (!first.is_product()) return with_type(first.type, [&]<class T>(T) { launch_body<Vectors<T>>(call, target); });
  with_product_types(first.type, first.output_type,
                     [&]<class T, class Out>(T, Out) { launch_body<Products<T, Out>>(call, target); });
}

}  // namespace

// A run that is cut goes on in the next launch, which follows this one in the stream.
void run(const Merged& call, const Target& target) {
  if (call.count <= most_calls) return launch_calls(call, target);
  std::array<SmallCall, most_calls> part;
  int left_of_run = 0;
  for (int first = 0; first < call.count; first += most_calls) {
    const int count = std::min(call.count - first, int{most_calls});
    std::copy_n(call.calls + first, count, part.begin());
    for (int at = 0; at < count; at += part.at(at).run) {
      const int length = left_of_run > 0 ? left_of_run : part.at(at).run;
      part.at(at).run = static_cast<std::uint16_t>(std::min(length, count - at));
      left_of_run = length - part.at(at).run;
    }
    launch_calls({part.data(), count}, target);
  }
}

}  // namespace heddle::detail::gpu
