// A complex product as one real product, by Van Zee's "1m" method. Read as real matrices, with each element's two parts
// one above the other, A B = [a_1, i a_1, a_2, i a_2, ...] B, where a_l is column l of A.

#include "cuda/kernels.hpp"
#include "cuda/workspace.hpp"

namespace heddle::detail::cuda {
namespace {

// A triangle of C is computed in this many panels of columns, each only as tall as it need be.
constexpr Index triangle_panels = 8;

Operand as_real(const Operand& x) { return dense(x.data, real_type(x.type), 2 * x.rows, x.cols, 2 * x.col_stride); }

// The complex matrices in the workspace, and then the real product's own spare.
struct Layout {
  Layout(const Matmul& call, std::byte* workspace) {
    const auto take = [&](Index rows, Index cols) {
      const Operand x = dense(workspace != nullptr ? workspace + bytes : nullptr, call.a.type, rows, cols,
                              round_up(rows, copy_ld_multiple));
      bytes += round_up(x.batch_stride * size_of(x.type), workspace_alignment);
      return x;
    };
    a = take(call.m(), 2 * call.k());
    b = take(call.k(), call.n());
    sums = take(call.m(), call.n());
    spare_offset = bytes;
    bytes += least_workspace(Type::f64, 2 * call.k());
  }

  [[nodiscard]] Matmul real_product(Math math) const {
    return {math, constant(1), as_real(a), as_real(b), {}, as_real(sums)};
  }

  Operand a, b, sums;
  Index spare_offset = 0;
  Index bytes = 0;
};

void run_block(const Matmul& call, const Kernel<Matmul>& real_kernel, std::byte* workspace, Target target) {
  const Layout layout(call, workspace);
  target.spare = workspace + layout.spare_offset;
  const Operand even = dense(layout.a.data, call.a.type, call.m(), call.k(), 2 * layout.a.col_stride);
  Operand odd = even;
  odd.data = layout.a.block(0, 1, 1, 1).data;
  run(Combine{.alpha = call.alpha.gate(1), .a = call.a, .c = even}, target);
  run(Combine{.alpha = {.im = 1}, .a = even, .c = odd}, target);
  run(Combine{.alpha = call.alpha.gate(1), .a = call.b, .c = layout.b}, target);

  const Band band = call.c.band;
  const Index width =
      band.covers(0, 0, call.m(), call.n()) ? call.n() : round_up(ceil_div(call.n(), triangle_panels), block_grain);
  for (Index j = 0; j < call.n(); j += width) {
    const Index cols = std::min(width, call.n() - j);
    // Panels start on the same tile boundaries as the whole does.
    const Index first = std::max<Index>(0, j - band.above) / block_grain * block_grain;
    const Index end = std::min(call.m(), j + cols + band.below);
    if (first < end)
      real_kernel.launch(layout.real_product(call.math).block(2 * first, j, 2 * (end - first), cols), target);
  }
  run(Combine{call.alpha, layout.sums, call.beta, call.c, call.c}, target);
}

}  // namespace

Matmul real_shape_of(const Matmul& call) { return Layout(call, nullptr).real_product(call.math); }

void launch_complex_as_real(const Matmul& call, const Target& target) {
  // It is chosen for the whole call, so that the size of the blocks cannot change the result.
  const Kernel<Matmul>& real_kernel = choose(real_shape_of(call), target.chip);
  run_in_blocks(
      call, target, [](const Matmul& block) { return Layout(block, nullptr).bytes; },
      [&](const Matmul& block, std::byte* workspace) { run_block(block, real_kernel, workspace, target); });
}

}  // namespace heddle::detail::cuda
