#include <bit>
#include <cstdint>

#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "kernels/map.hpp"
#include "platform/completion.cuh"

namespace heddle::detail::gpu {
namespace {

// Tuned on an H100, where many short-lived blocks beat a persistent grid.
constexpr int map_threads = 512;

template <class Mapper>
__global__ __launch_bounds__(map_threads) void general_map(const __grid_constant__ Map call) {
  const Mapper mapper(call.alpha);
  if (mapper.is_noop()) return;
  for_each_item(call.batch, [&](Index item) {
    mapper.apply(call.x.item(item), call.y.item(item), grid_thread_index(), call.y.rows, grid_threads());
  });
}

template <class T>
struct Pack {
  static constexpr int size = vector_bytes / sizeof(T);
  T items[size];
};

// A launch's cost grows with the size of its argument, so this has only what dense vectors need.
struct DenseMap {
  const void* x;
  void* y;
  Coefficient alpha;
  Index packs;
  int head;  // The elements before those whole packs, and after them.
  int tail;
  Completion completion;
};

template <class Mapper>
__global__ __launch_bounds__(map_threads) void vector_map(const __grid_constant__ DenseMap call) {
  using T = typename Mapper::Value;
  wait_for_prior_grid();
  const Mapper mapper(call.alpha);
  if (mapper.is_noop()) return signal_end(call.completion);
  const auto* xs = static_cast<const T*>(call.x);
  auto* ys = static_cast<T*>(call.y);
#pragma unroll 1
  for (Index pack = grid_thread_index(); pack < call.packs; pack += grid_threads()) {
    const Index first = call.head + pack * Pack<T>::size;
    const auto x =
        std::bit_cast<Pack<T>>(Mapper::reads_x ? uint4(*reinterpret_cast<const uint4*>(xs + first)) : uint4{});
    auto y = std::bit_cast<Pack<T>>(Mapper::reads_y ? uint4(*reinterpret_cast<const uint4*>(ys + first)) : uint4{});
#pragma unroll
    for (int e = 0; e < Pack<T>::size; ++e) y.items[e] = mapper(x.items[e], y.items[e]);
    *reinterpret_cast<uint4*>(ys + first) = std::bit_cast<uint4>(y);
  }
  if (blockIdx.x == 0 && thread_index() < call.head + call.tail) {
    const Index i = thread_index() + (thread_index() < call.head ? 0 : call.packs * Pack<T>::size);
    ys[i] = mapper(Mapper::reads_x ? xs[i] : T{}, Mapper::reads_y ? ys[i] : T{});
  }
  signal_end(call.completion);
}

}  // namespace

void launch_general_map(const Map& call, const Target& target) {
  const Grid grid = vector_grid(call.y.rows, call.y.row_stride == 0, call.batch);
  with_mapper(call, [&]<class M>(std::type_identity<M>) { launch(general_map<M>, grid, target, call); });
}

void launch_vector_map(const Map& call, const Target& target) {
  const Index size = size_of(call.y.type);
  const auto gap = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(call.y.data) % vector_bytes);
  const Index head = std::min(gap / size, call.y.rows);
  const Index packs = (call.y.rows - head) * size / vector_bytes;
  const Grid grid{std::max<Index>(1, ceil_div(packs, map_threads)), map_threads};
  const Index tail = call.y.rows - head - packs * vector_bytes / size;
  const DenseMap dense{call.x.data,      call.y.data, call.alpha, packs, static_cast<int>(head), static_cast<int>(tail),
                       target.completion};
  with_mapper(call, [&]<class M>(std::type_identity<M>) { launch_dependent(vector_map<M>, grid, target, dense); });
}

}  // namespace heddle::detail::gpu
