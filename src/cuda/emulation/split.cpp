// FP32 products from three FP16 products: pack, guard, multiply, and then repair what was refused.
// kernels/split.hpp and kernels/witness.hpp have the arithmetic.

#include <bit>

#include "cuda/emulation/split_steps.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/kernels.hpp"
#include "gpu/split_k.hpp"

namespace heddle::detail::gpu {
namespace {

SplitJob lay_out(const Matmul& call, BumpAllocator& allocator) {
  const Index parts = is_complex(call.a.type) ? 2 : 1;
  const auto runs = static_cast<int>(ceil_div(parts * call.k(), split_run));
  const auto packed = [&](Index lines) {
    const Index length = Index{2} * split_run * runs;
    lines = round_up(lines, chunk_edge);
    return dense(allocator.allocate<f16>(lines * length), Type::f16, length, lines).transposed();
  };
  const auto operand = [&](const Operand& source, Index packed_lines) {
    const Index lines = round_up(source.rows, block_grain);
    SplitOperand x{source,
                   packed(packed_lines),
                   runs,
                   static_cast<int>(std::bit_width(static_cast<unsigned>(runs - 1) / most_sampled_runs)),
                   static_cast<int>(lines),
                   allocator.allocate<RunStats>(lines * runs),
                   allocator.allocate<SplitLine>(lines),
                   allocator.allocate<split::Scale>(lines)};
    x.samples = allocator.allocate<witness::Masks>(lines * x.sampled_groups());
    x.nonzeros = allocator.allocate<std::uint64_t>(lines * runs);
    return x;
  };
  const SplitOperand a = operand(call.a, parts * call.m());
  SplitOperand b = a;
  if (parts == 1 && !call.is_block_triangular() && call.a.lies_as(call.b.transposed())) {
    b.packed = packed(call.n());
  } else {
    b = operand(call.b.transposed(), call.n());
  }
  // In a block-triangular product, a sum may have as few terms as one diagonal block.
  return {call,
          {a, b},
          split::Guard((call.is_block_triangular() ? triangle_edge(call.a.type, false) : call.k()) * parts),
          Refusals(call, allocator)};
}

}  // namespace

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
    BumpAllocator counter(nullptr);
    lay_out(block, counter);
    return counter.bytes() + SplitK(block, plan.split_k).bytes();
  };
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    BumpAllocator allocator(workspace);
    const SplitJob job = lay_out(block, allocator);
    pack_split(job, target);
    guard_split(job, target);
    // With split-k, the guard tests each partial sum against the loss of the whole line, which is conservative.
    SplitK(block, plan.split_k, workspace + allocator.bytes())
        .run(target, [&](const Matmul& product) { multiply(product, job, plan, target); }, job.refusals);
    repair_sparse(job, target);
    repair(block, job.refusals, target);
  });
}

}  // namespace heddle::detail::gpu
