#include "plan/compose.hpp"

#include <bit>
#include <cstdint>

namespace heddle::detail {
namespace {

// Columns of a copy start on a boundary that every kernel can use.
constexpr Index copy_ld_multiple = 16;

Operand full_copy(const Operand& a, void* memory) {
  return dense(memory, a.type, a.rows, a.cols, round_up(a.rows, copy_ld_multiple));
}

Index copy_bytes(const Operand& a, Index batch) {
  return a.mirrored() ? full_copy(a, nullptr).batch_stride * batch * size_of(a.type) : 0;
}

// Halves the triangle, so that nearly all the work is in products, and zeros outside it are never multiplied.
class Halving {
 public:
  Halving(Executor& device, const TriangularCall& call) : device_(device), call_(call) {}

  // Handles the `size` rows from `first` on.
  // NOLINTNEXTLINE(misc-no-recursion)
  std::string_view run(Index first, Index size) const {
    if (size <= TriangleBlock::max_edge) {
      return device_.run(TriangleBlock{call_.solve, call_.alpha, call_.a.block(first, first, size, size),
                                       rows_of_c({first, size}), call_.batch});
    }
    const auto half = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size - 1)));
    const bool lower = call_.a.band.above == 0;
    const Part top{first, half};
    const Part bottom{first + half, size - half};
    // The target's rows depend on the source's: on their solved values, or on their values before multiplying.
    const Part source = lower ? top : bottom;
    const Part target = lower ? bottom : top;
    const Part before = call_.solve ? source : target;
    const Part after = call_.solve ? target : source;

    run(before.first, before.size);
    const Matmul update{call_.math,
                        call_.alpha.gate(call_.solve ? -1 : 1),
                        call_.a.plain().block(target.first, source.first, target.size, source.size),
                        rows_of_c(source),
                        constant(1),
                        rows_of_c(target),
                        call_.batch};
    const std::string_view kernel = device_.run(update.upright());
    run(after.first, after.size);
    return kernel;
  }

 private:
  struct Part {
    Index first;
    Index size;
  };

  [[nodiscard]] Operand rows_of_c(Part part) const { return call_.c.block(part.first, 0, part.size, call_.c.cols); }

  Executor& device_;
  const TriangularCall& call_;
};

}  // namespace

std::string_view multiply_structured(Executor& device, Matmul call) {
  if (call.k() > 0 && (call.a.mirrored() || call.b.mirrored())) {
    auto* memory =
        static_cast<std::byte*>(device.scratch(copy_bytes(call.a, call.batch) + copy_bytes(call.b, call.batch)));
    for (Operand* x : {&call.a, &call.b}) {
      if (!x->mirrored()) continue;
      const Operand copy = full_copy(*x, memory);
      device.run(Combine{.alpha = call.alpha.gate(1), .a = *x, .c = copy, .batch = call.batch});
      memory += copy_bytes(*x, call.batch);
      *x = copy;
    }
  }
  return device.run(call.upright());
}

std::string_view apply_triangle(Executor& device, const TriangularCall& call) {
  const Index n = call.c.rows;
  if (!call.alpha.is(0) && n > TriangleBlock::max_edge) device.reserve_for_products(call.c.type, n);
  const auto upright = [&](const Operand& x) { return call.c.flipped ? x.transposed() : x; };
  const std::string_view kernel =
      device.run(Combine{.beta = call.alpha, .b = upright(call.b), .c = upright(call.c), .batch = call.batch});
  return call.alpha.is(0) ? kernel : Halving(device, call).run(0, n);
}

}  // namespace heddle::detail
