#include <cstdint>

#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/sm90/align.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

constexpr int copy_threads = 256;
constexpr int copies_per_thread = 8;
constexpr int piece_rows = warp_threads * copies_per_thread;

// Each warp copies pieces of columns.
template <class Word>
__global__ __launch_bounds__(copy_threads) void copy_columns(Operand to, Operand from, Coefficient alpha) {
  if (resolved(alpha).is(0)) return;
  const Index down = ceil_div(from.rows, piece_rows);
  for (Index piece = grid_thread_index() / warp_threads; piece < down * from.cols;
       piece += grid_threads() / warp_threads) {
    const Index i0 = piece % down * piece_rows + lane_index();
    const Index j = piece / down;
    const Word* source = &from.at<Word>(i0, j);
    Word* copy = &to.at<Word>(i0, j);
    Word words[copies_per_thread];
#pragma unroll
    for (Index e = 0; e < copies_per_thread; ++e) {
      words[e] = i0 + e * warp_threads < from.rows ? source[e * warp_threads] : Word{};
    }
#pragma unroll
    for (Index e = 0; e < copies_per_thread; ++e) {
      if (i0 + e * warp_threads < from.rows) copy[e * warp_threads] = words[e];
    }
  }
}

// Columns that are long enough start on a cache line.
Index aligned_ld(const Operand& stored) {
  const Index bytes = stored.rows * size_of(stored.type);
  return round_up(bytes, bytes >= row_bytes ? row_bytes : vector_bytes) / size_of(stored.type);
}

}  // namespace

Index aligned_bytes(const Operand& x) {
  const Operand from = as_stored(x);
  return round_up(aligned_ld(from) * from.cols * size_of(x.type), workspace_alignment);
}

Operand aligned_copy(const Operand& x, const Coefficient& alpha, std::byte* workspace, const Target& target) {
  const Operand from = as_stored(x);
  const Operand to{workspace, x.type, false, from.rows, from.cols, 1, aligned_ld(from)};
  const Grid grid{ceil_div(ceil_div(from.rows, piece_rows) * from.cols, copy_threads / warp_threads), copy_threads};
  launch(size_of(x.type) == 2 ? copy_columns<std::uint16_t> : copy_columns<std::uint64_t>, grid, target, to, from,
         alpha);
  return x.column_major() ? to : to.transposed();
}

}  // namespace heddle::detail::cuda::sm90
