// FP32 products from three FP16 products: pack, guard, multiply, and then repair what was refused.
// kernels/split.hpp and kernels/witness.hpp have the arithmetic.

#include <array>
#include <bit>

#include "cuda/emulation/prepack.hpp"
#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/kernels.hpp"
#include "gpu/split_k.hpp"

namespace heddle::detail::gpu {
namespace {

Index parts_of(const Operand& x) { return is_complex(x.type) ? 2 : 1; }
int runs_of(const Operand& lines) { return static_cast<int>(ceil_div(parts_of(lines) * lines.cols, split_run)); }

Operand room_for_halves(const Operand& source, int side, BumpAllocator& allocator) {
  const Index length = Index{2} * split_run * runs_of(source);
  const Index lines = round_up(source.rows * (side == 0 ? parts_of(source) : 1), chunk_edge);
  return dense(allocator.allocate<f16>(lines * length), Type::f16, length, lines).transposed();
}

SplitOperand room_for(const Operand& source, int side, BumpAllocator& allocator) {
  const int runs = runs_of(source);
  const Index lines = round_up(source.rows, block_grain);
  SplitOperand x{source,
                 room_for_halves(source, side, allocator),
                 runs,
                 static_cast<int>(std::bit_width(static_cast<unsigned>(runs - 1) / most_sampled_runs)),
                 static_cast<int>(lines),
                 allocator.allocate<RunStats>(lines * runs),
                 allocator.allocate<SplitLine>(lines),
                 allocator.allocate<split::Scale>(lines)};
  x.samples = allocator.allocate<witness::Masks>(lines * x.sampled_groups());
  x.nonzeros = allocator.allocate<std::uint64_t>(lines * runs);
  return x;
}

// A job with no refusals yet. Its C is not looked at.
SplitJob room_for_both(const Matmul& call, BumpAllocator& allocator) {
  const SplitOperand a = room_for(call.a, 0, allocator);
  SplitOperand b = a;
  if (parts_of(call.a) == 1 && !call.is_block_triangular() && call.a.lies_as(call.b.transposed())) {
    b.packed = room_for_halves(call.a, 1, allocator);
  } else {
    b = room_for(call.b.transposed(), 1, allocator);
  }
  // In a block-triangular product, a sum may have as few terms as one diagonal block.
  const Index terms = call.is_block_triangular() ? triangle_edge(call.a.type, false) : call.k();
  return {call, {a, b}, split::Guard(terms * parts_of(call.a))};
}

// A and B are packed differently, and a row-major C exchanges them. So a PackedOperand is packed as both.
SplitJob as_both(const PackedOperand& x, BumpAllocator& allocator) {
  return room_for_both({.alpha = constant(1), .a = x.lines, .b = x.lines.transposed()}, allocator);
}

// The workspace of one block's steps.
struct Layout {
  Layout(const Matmul& call, const Target& target, std::byte* workspace) : allocator(workspace) {
    const std::array sources{call.a, call.b.transposed()};
    for (const int side : {0, 1}) {
      if (is_prepacked(sources.at(side), PackedOperand::halves, call, target)) prepacked = side;
    }
    if (prepacked) {
      BumpAllocator kept(target.packed->memory);
      job = as_both(*target.packed, kept);
      job.call = call;
      // Each product writes the scales.
      SplitOperand& ready = job.operands[*prepacked];
      ready.scales = allocator.allocate<split::Scale>(ready.padded_lines);
      job.operands[1 - *prepacked] = room_for(sources.at(1 - *prepacked), 1 - *prepacked, allocator);
    } else {
      job = room_for_both(call, allocator);
    }
    job.refusals = Refusals(call, allocator);
  }

  // The job, with no lines in an operand that is packed already.
  [[nodiscard]] SplitJob to_pack() const {
    SplitJob rest = job;
    if (prepacked) rest.operands[*prepacked].source.rows = rest.operands[*prepacked].padded_lines = 0;
    return rest;
  }

  BumpAllocator allocator;
  std::optional<int> prepacked;
  SplitJob job{.guard = split::Guard(1)};
};

}  // namespace

Index prepack_halves(const PackedOperand& x, const Target& target) {
  BumpAllocator allocator(x.memory);
  const SplitJob job = as_both(x, allocator);
  if (x.memory != nullptr) pack_split(job, target);
  return allocator.bytes();
}

// NOLINTNEXTLINE(misc-no-recursion)
void run_split(const Matmul& call, const Plan& plan, const Target& target, SplitProduct multiply, Repair repair) {
  if (call.is_block_triangular() && !call.beta.is(1)) {
    // Its kernels pass over the tiles that have no terms.
    run(Combine{.c = call.c}, target);
    Matmul adding = call;
    adding.beta = constant(1);
    return run_split(adding, plan, target, multiply, repair);
  }
  const auto bytes_for = [&](const Matmul& block) {
    return Layout(block, target, nullptr).allocator.bytes() + SplitK(block, plan.split_k).bytes();
  };
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const Layout layout(block, target, workspace);
    const SplitJob& job = layout.job;
    pack_split(layout.to_pack(), target);
    guard_split(job, target);
    // With split-k, the guard tests each partial sum against the loss of the whole line, which is conservative.
    SplitK(block, plan.split_k, workspace + layout.allocator.bytes())
        .run(target, [&](const Matmul& product) { multiply(product, job, plan, target); }, job.refusals);
    repair_sparse(job, target);
    repair(block, job.refusals, target);
  });
}

}  // namespace heddle::detail::gpu
