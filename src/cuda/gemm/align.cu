#include <bit>
#include <cstdint>

#include "cuda/gemm/align.hpp"
#include "gpu/kernels.hpp"
#include "gpu/launch.cuh"
#include "gpu/split_k.hpp"
#include "gpu/workspace.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr int copy_threads = 256;
constexpr int transposed_lines = 64;
constexpr int sector_bytes = 32;

// Loads 16 bytes from `source`, with zeros after the first `wanted` elements.
template <class Word>
__device__ uint4 load_vector(const Word* source, Index wanted) {
  constexpr int count = vector_bytes / sizeof(Word);
  struct {
    Word items[count];
  } words;
#pragma unroll
  for (int e = 0; e < count; ++e) words.items[e] = e < wanted ? source[e] : Word{};
  return std::bit_cast<uint4>(words);
}

// One operand's copy. `from` is column-major.
struct Copy {
  Operand to;
  Operand from;
  bool transposes = false;  // Whether `to` is row-major.
  Index items = 0;
  Index blocks = 0;
};

// Each thread fills one vector.
template <class Word>
__device__ void copy_columns(const Operand& to, const Operand& from, Index block) {
  constexpr Index count = vector_bytes / sizeof(Word);
  const Index down = ceil_div(from.rows, count);
  const Index i = (block * copy_threads + thread_index()) % down * count;
  const Index j = (block * copy_threads + thread_index()) / down;
  if (j < from.cols) reinterpret_cast<uint4&>(to.at<Word>(i, j)) = load_vector(&from.at<Word>(i, j), from.rows - i);
}

// Each thread writes one 32-byte sector of a row, and each block whole cache lines.
template <class Word>
__device__ void transpose_rows(const Operand& to, const Operand& from, unsigned block) {
  constexpr int count = sector_bytes / sizeof(Word);
  const auto down = static_cast<unsigned>(ceil_div(from.rows, transposed_lines));
  const Index i = Index{block % down} * transposed_lines + thread_index() % transposed_lines;
  const Index j = (Index{block / down} * (copy_threads / transposed_lines) + thread_index() / transposed_lines) * count;
  if (i >= from.rows || j >= from.cols) return;
  const auto wanted = static_cast<int>(std::min<Index>(from.cols - j, count));
  const Word* source = &from.at<Word>(i, j);
  std::uint32_t words[sector_bytes / 4] = {};
#pragma unroll
  for (int e = 0; e < count; ++e, source += from.col_stride) {
    words[e * sizeof(Word) / 4] |= std::uint32_t{e < wanted ? *source : Word{}} << e * sizeof(Word) % 4 * 8;
  }
  auto* sector = reinterpret_cast<uint4*>(&to.at<Word>(i, j));
  sector[0] = {words[0], words[1], words[2], words[3]};
  sector[1] = {words[4], words[5], words[6], words[7]};
}

template <class Word>
__global__ __launch_bounds__(copy_threads) void copy_both(const __grid_constant__ Copy a,
                                                          const __grid_constant__ Copy b, Coefficient alpha) {
  wait_for_prior_grid();
  if (resolved(alpha).is(0)) return;
  const auto run = [](const Copy& copy, unsigned block) {
    for_each_item(copy.items, [&](Index item) {
      if constexpr (sizeof(Word) == 1 || sizeof(Word) == 4) {
        if (copy.transposes) return transpose_rows<Word>(copy.to.item(item), copy.from.item(item), block);
      }
      copy_columns<Word>(copy.to.item(item), copy.from.item(item), block);
    });
  };
  blockIdx.x < a.blocks ? run(a, blockIdx.x) : run(b, static_cast<unsigned>(blockIdx.x - a.blocks));
}

Index items_of(const Operand& x, Index batch) { return x.by_pointers || x.batch_stride != 0 ? batch : 1; }

// Both have a row for each line.
Copy copy_of(const Operand& to, const Operand& from, Index batch) {
  if (!needs_copy(from.type, {from, batch})) return {};
  const Index size = size_of(from.type);
  const Index items = items_of(from, batch);
  if (to.col_stride == 1 && from.col_stride != 1) {
    const Index across = ceil_div(from.cols * size, sector_bytes * copy_threads / transposed_lines);
    return {to, from, true, items, ceil_div(from.rows, transposed_lines) * across};
  }
  const auto stored = [&](const Operand& x) { return to.col_stride == 1 ? x.transposed() : x; };
  const Index vectors = ceil_div(stored(from).rows * size, vector_bytes) * stored(from).cols;
  return {stored(to), stored(from), false, items, ceil_div(vectors, copy_threads)};
}

void make_copies(const Copy& a, const Copy& b, const Matmul& call, const Target& target) {
  if (a.blocks + b.blocks == 0) return;
  const Index size = size_of(call.a.type);
  auto* kernel = size == 1 ? copy_both<std::uint8_t> : copy_both<std::uint16_t>;
  if (size > 2) kernel = size == 4 ? copy_both<std::uint32_t> : copy_both<std::uint64_t>;
  launch_dependent(kernel, {a.blocks + b.blocks, copy_threads, 0, std::max(a.items, b.items)}, target, a, b,
                   call.alpha);
}

// Returns the operand if it needs no copy, and otherwise allocates the copy.
Operand aligned(const Operand& lines, Index batch, BumpAllocator& allocator) {
  if (!needs_copy(lines.type, {lines, batch})) return lines;
  const Index size = size_of(lines.type);
  const bool k_major = needs_k_major(lines.type) || lines.col_stride == 1;
  const Operand stored = k_major ? lines.transposed() : lines;
  // Columns that are long enough start on a cache line.
  const Index pitch = round_up(stored.rows * size, stored.rows * size >= row_bytes ? row_bytes : sector_bytes);
  const Index items = items_of(lines, batch);
  Operand copy = dense(allocator.allocate<std::byte>(pitch * stored.cols * items), lines.type, stored.rows, stored.cols,
                       pitch / size);
  if (items == 1) copy.batch_stride = 0;
  return k_major ? copy.transposed() : copy;
}

struct Layout {
  Layout(const Matmul& call, std::byte* workspace)
      : allocator(workspace),
        a(aligned(call.a, call.batch, allocator)),
        b(aligned(call.b.transposed(), call.batch, allocator)) {}

  BumpAllocator allocator;
  Operand a;
  Operand b;
};

}  // namespace

void run_aligned(const Matmul& call, const Plan& plan, const Target& target,
                 const std::function<void(const Matmul&, const Operand&, const Operand&)>& launch) {
  const auto bytes_for = [&](const Matmul& block) {
    return Layout(block, nullptr).allocator.bytes() + SplitK(block, plan.workspace_split_k()).bytes();
  };
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const Layout layout(block, workspace);
    make_copies(copy_of(layout.a, block.a, block.batch), copy_of(layout.b, block.b.transposed(), block.batch), block,
                target);
    SplitK(block, plan.workspace_split_k(), workspace + layout.allocator.bytes())
        .run(target, [&](const Matmul& product) { launch(product, layout.a, layout.b); });
  });
}

}  // namespace heddle::detail::gpu
