#include <bit>
#include <cstdint>

#include "cuda/kernels.hpp"
#include "cuda/sm90/align.hpp"
#include "cuda/sm90/overlap.cuh"
#include "cuda/sm90/slices.hpp"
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
  if (size > 2) kernel = size == 4 ? copy_columns<std::uint32_t> : copy_columns<std::uint64_t>;
  launch_early(kernel, grid, target, stored(to), stored(from), call.alpha, grid.batch);
}

// The operand itself, or the place for its copy.
Operand aligned(const Operand& lines, Index batch, Carver& carver) {
  if (!needs_copy(lines, batch)) return lines;
  const Index size = size_of(lines.type);
  const bool k_major = needs_k_major(lines.type) || lines.col_stride == 1;
  const Operand stored = k_major ? lines.transposed() : lines;
  // Columns that are long enough start on a cache line.
  const Index pitch = round_up(stored.rows * size, stored.rows * size >= row_bytes ? row_bytes : sector_bytes);
  const Index items = items_of(lines, batch);
  Operand copy = dense(carver.take<std::byte>(pitch * stored.cols * items), lines.type, stored.rows, stored.cols, pitch / size);
  if (items == 1) copy.batch_stride = 0;
  return k_major ? copy.transposed() : copy;
}

struct Layout {
  Layout(const Matmul& call, std::byte* workspace)
      : carver(workspace), a(aligned(call.a, call.batch, carver)), b(aligned(call.b.transposed(), call.batch, carver)) {}

  Carver carver;
  Operand a;
  Operand b;
};

}  // namespace

void run_aligned(const Matmul& call, const Plan& plan, const Target& target,
                 const std::function<void(const Matmul&, const Operand&, const Operand&)>& launch) {
  const auto bytes_for = [&](const Matmul& block) { return Layout(block, nullptr).carver.bytes() + Slices(block, plan.slices).bytes(); };
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const Layout layout(block, workspace);
    copy_operand(layout.a, block.a, block, target);
    copy_operand(layout.b, block.b.transposed(), block, target);
    Slices(block, plan.slices, workspace + layout.carver.bytes()).run(target, [&](const Matmul& product) {
      launch(product, layout.a, layout.b);
    });
  });
}

}  // namespace heddle::detail::cuda::sm90
