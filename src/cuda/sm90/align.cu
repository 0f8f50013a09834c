#include <bit>
#include <cstdint>

#include "cuda/kernels.hpp"
#include "cuda/sm90/align.hpp"
#include "cuda/sm90/overlap.cuh"
#include "cuda/workspace.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

constexpr int copy_threads = 256;
constexpr int turned_lines = 64;
constexpr int sector_bytes = 32;

// The 16 bytes at `source`, of which `wanted` exist.
template <class Word>
__device__ uint4 gather(const Word* source, Index wanted) {
  constexpr int count = vector_bytes / sizeof(Word);
  struct {
    Word items[count];
  } words;
#pragma unroll
  for (int e = 0; e < count; ++e) words.items[e] = e < wanted ? source[e] : Word{};
  return std::bit_cast<uint4>(words);
}

// Both are column-major. Each thread fills one vector.
template <class Word>
__global__ __launch_bounds__(copy_threads) void copy_columns(const __grid_constant__ Operand to,
                                                             const __grid_constant__ Operand from, Coefficient alpha,
                                                             Index items) {
  constexpr Index count = vector_bytes / sizeof(Word);
  await_earlier_kernels();
  if (resolved(alpha).is(0)) return;
  const Index down = ceil_div(from.rows, count);
  const Index i = grid_thread_index() % down * count;
  const Index j = grid_thread_index() / down;
  if (j >= from.cols) return;
  for_each_item(items, [&](Index item) {
    reinterpret_cast<uint4&>(to.item(item).at<Word>(i, j)) = gather(&from.item(item).at<Word>(i, j), from.rows - i);
  });
}

// `from` is column-major, and `to` row-major. Each thread fills one sector of a row, and a block some whole cache lines.
template <class Word>
__global__ __launch_bounds__(copy_threads) void turn(const __grid_constant__ Operand to,
                                                     const __grid_constant__ Operand from, Coefficient alpha, Index items) {
  constexpr int count = sector_bytes / sizeof(Word);
  await_earlier_kernels();
  if (resolved(alpha).is(0)) return;
  const auto down = static_cast<unsigned>(ceil_div(from.rows, turned_lines));
  const Index i = Index{blockIdx.x % down} * turned_lines + thread_index() % turned_lines;
  const Index j = (Index{blockIdx.x / down} * (copy_threads / turned_lines) + thread_index() / turned_lines) * count;
  if (i >= from.rows || j >= from.cols) return;
  const auto wanted = static_cast<int>(std::min<Index>(from.cols - j, count));
  for_each_item(items, [&](Index item) {
    const Word* source = &from.item(item).at<Word>(i, j);
    std::uint32_t words[sector_bytes / 4] = {};
#pragma unroll
    for (int e = 0; e < count; ++e, source += from.col_stride) {
      words[e * sizeof(Word) / 4] |= std::uint32_t{e < wanted ? *source : Word{}} << e * sizeof(Word) % 4 * 8;
    }
    auto* sector = reinterpret_cast<uint4*>(&to.item(item).at<Word>(i, j));
    sector[0] = {words[0], words[1], words[2], words[3]};
    sector[1] = {words[4], words[5], words[6], words[7]};
  });
}

Index items_of(const Operand& x, Index batch) { return x.by_pointers || x.batch_stride != 0 ? batch : 1; }

void copy_operand(const Operand& to, const Operand& from, const Matmul& call, const Target& target) {
  if (!needs_copy(from, call.batch)) return;
  const Index size = size_of(from.type);
  Grid grid{0, copy_threads, 0, items_of(from, call.batch)};
  if (to.col_stride == 1 && from.col_stride != 1) {
    grid.blocks = ceil_div(from.rows, turned_lines) * ceil_div(from.cols * size, sector_bytes * copy_threads / turned_lines);
    return launch_early(size == 1 ? turn<std::uint8_t> : turn<std::uint32_t>, grid, target, to, from, call.alpha, grid.batch);
  }
  const auto stored = [&](const Operand& x) { return to.col_stride == 1 ? x.transposed() : x; };
  grid.blocks = ceil_div(ceil_div(stored(from).rows * size, vector_bytes) * stored(from).cols, copy_threads);
  auto* kernel = size == 1 ? copy_columns<std::uint8_t> : copy_columns<std::uint16_t>;
  launch_early(size == 4 ? copy_columns<std::uint32_t> : kernel, grid, target, stored(to), stored(from), call.alpha, grid.batch);
}

}  // namespace

Aligned::Aligned(const Matmul& call, std::byte* workspace)
    : call_(call), a_(place(call.a, workspace)), b_(place(call.b.transposed(), workspace)) {}

Operand Aligned::place(const Operand& lines, std::byte* workspace) {
  if (!needs_copy(lines, call_.batch)) return lines;
  const Index size = size_of(lines.type);
  const bool k_major = size != 2 || lines.col_stride == 1;
  const Operand stored = k_major ? lines.transposed() : lines;
  // Columns that are long enough start on a cache line.
  const Index ld = round_up(stored.rows * size, stored.rows * size >= row_bytes ? row_bytes : sector_bytes) / size;
  Operand copy = dense(workspace != nullptr ? workspace + bytes_ : nullptr, lines.type, stored.rows, stored.cols, ld);
  const Index items = items_of(lines, call_.batch);
  bytes_ += round_up(copy.batch_stride * items * size, workspace_alignment);
  if (items == 1) copy.batch_stride = 0;
  return k_major ? copy.transposed() : copy;
}

void Aligned::copy(const Target& target) const {
  copy_operand(a_, call_.a, call_, target);
  copy_operand(b_, call_.b.transposed(), call_, target);
}

}  // namespace heddle::detail::cuda::sm90
