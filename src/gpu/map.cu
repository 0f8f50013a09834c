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

// `packs` whole packs follow the first `head` elements.
template <class Mapper>
__global__ __launch_bounds__(map_threads) void vector_map(const __grid_constant__ Map call, Index head, Index packs,
                                                          Completion completion) {
  using T = typename Mapper::Value;
  const Mapper mapper(call.alpha);
  if (mapper.is_noop()) return signal_end(completion);
  const auto pack_at = [&](const Operand& v, Index pack) -> uint4& {
    return reinterpret_cast<uint4*>(static_cast<T*>(v.data) + head)[pack];
  };
#pragma unroll 1
  for (Index pack = grid_thread_index(); pack < packs; pack += grid_threads()) {
    const auto x = std::bit_cast<Pack<T>>(Mapper::reads_x ? uint4(pack_at(call.x, pack)) : uint4{});
    auto y = std::bit_cast<Pack<T>>(Mapper::reads_y ? uint4(pack_at(call.y, pack)) : uint4{});
#pragma unroll
    for (int e = 0; e < Pack<T>::size; ++e) y.items[e] = mapper(x.items[e], y.items[e]);
    pack_at(call.y, pack) = std::bit_cast<uint4>(y);
  }
  if (blockIdx.x == 0) {
    mapper.apply(call.x, call.y, threadIdx.x, head, map_threads);
    mapper.apply(call.x, call.y, head + packs * Pack<T>::size + threadIdx.x, call.y.rows, map_threads);
  }
  signal_end(completion);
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
  with_mapper(call, [&]<class M>(std::type_identity<M>) {
    launch(vector_map<M>, grid, target, call, head, packs, target.completion);
  });
}

}  // namespace heddle::detail::gpu
