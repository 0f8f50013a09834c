#include "gpu/problem.hpp"

#include "core/nvidia_switches.hpp"
#include "core/small_call_encoder.hpp"
#include "gpu/kernels.hpp"
#include "gpu/vendor/library.hpp"
#include "gpu/vendor/routines.hpp"

namespace heddle::detail::gpu {

OperandLayout::OperandLayout(const Operand& lines, Index batch) : is_k_major(lines.col_stride == 1) {
  const auto is_aligned_pitch = [&](Index elements) {
    constexpr Index limit = Index{1} << 40;
    const Index size = size_of(lines.type);
    return elements >= 0 && elements < limit / size && elements * size % vector_bytes == 0;
  };
  is_aligned = !lines.by_pointers && reinterpret_cast<std::uintptr_t>(lines.data) % vector_bytes == 0 &&
               is_aligned_pitch(lines.column_major() ? lines.col_stride : lines.row_stride) &&
               (batch == 1 || is_aligned_pitch(lines.batch_stride));
}

MatmulProblem::MatmulProblem(const Matmul& call, const Chip& chip, std::string_view only_kernel)
    : m(call.m()),
      n(call.n()),
      k(call.k()),
      batch(call.batch),
      type(call.a.type),
      output_type(call.c.type),
      math(allowed_math(call.math, call.a.type)),
      a_layout(call.a, batch),
      b_layout(call.b.transposed(), batch),
      is_output_aligned(OperandLayout(call.c, batch).is_aligned),
      reads_output(!call.beta.is(0)),
      is_whole(call.c.band.covers(0, 0, m, n)),
      by_pointers(call.a.by_pointers || call.b.by_pointers || call.c.by_pointers),
      is_gram((!is_whole || chip.sums_in_runs) && call.a.lies_as(call.b.transposed())),
      is_small(has_small_items(call.a, call.b, call.c)),
      a_is_triangular(call.a.is_triangular()),
      b_is_triangular(call.b.is_triangular()),
      sums_in_runs(chip.sums_in_runs),
      model(chip.model),
      multiprocessors(chip.multiprocessors),
      vendor(vendor::is_missing() ? nullptr : chip.vendor),
      suits_vendor(vendor != nullptr && vendor::can_express(call)),
      kernel(only_kernel) {}

MatmulProblem MatmulProblem::typical_host_tile(Index edge) const {
  MatmulProblem typical;
  // The modular method pays only in large blocks, and the tiler's workspace holds a quarter of a tile's residues.
  // Otherwise the kernel with the best rate should win, as it does at 2048.
  typical.m = typical.n = real_type(type) == Type::f64 ? std::clamp<Index>(edge / 2, 1024, 8192) : 2048;
  typical.k = k;
  typical.type = type;
  typical.output_type = output_type;
  typical.math = math;
  typical.is_host_tile = true;
  typical.model = model;
  typical.multiprocessors = multiprocessors;
  return typical;
}

}  // namespace heddle::detail::gpu
