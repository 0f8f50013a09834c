#include "plan/compose.hpp"

#include <bit>
#include <cstdint>

namespace heddle::detail {
namespace {

// With fewer diagonal blocks than this, batching trmm does not repay a copy of B.
constexpr Index min_blocks_to_batch = 4;

Operand full_copy(const Operand& a, void* memory) {
  return dense(memory, a.type, a.rows, a.cols, round_up(a.rows, copy_ld_multiple));
}

Index copy_bytes(const Operand& a, Index batch) {
  return a.mirrored() ? full_copy(a, nullptr).batch_stride * batch * size_of(a.type) : 0;
}

struct Part {
  Index first;
  Index size;
};

// The target's rows depend on the source's: on their solved values, or on their values before multiplying.
struct Halves {
  Part source;
  Part target;
};

Halves halves(const Operand& a, Index first, Index top_size, Index bottom_size) {
  const Part top{first, top_size};
  const Part bottom{first + top_size, bottom_size};
  return a.band.above == 0 ? Halves{top, bottom} : Halves{bottom, top};
}

// Halves the triangle, so that nearly all the work is in products, and zeros outside it are never multiplied.
class RecursiveTriangle {
 public:
  RecursiveTriangle(Executor& device, const Level3& call) : device_(device), call_(call) {}

  // Handles the `size` rows from `first` on.
  // NOLINTNEXTLINE(misc-no-recursion)
  std::string_view run(Index first, Index size) {
    if (size <= device_.triangle_edge(call_.c.type, solves_)) {
      return device_.run(TriangleBlock{solves_, call_.alpha, call_.a.block(first, first, size, size),
                                       rows_of_c({first, size}), call_.batch});
    }
    const auto half = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size - 1)));
    const auto [source, target] = halves(call_.a, first, half, size - half);
    const Part before = solves_ ? source : target;
    const Part after = solves_ ? target : source;

    run(before.first, before.size);
    const Matmul update{call_.math,
                        call_.alpha.gate(solves_ ? -1 : 1),
                        call_.a.plain().block(target.first, source.first, target.size, source.size),
                        rows_of_c(source),
                        constant(1),
                        rows_of_c(target),
                        call_.batch};
    const std::string_view kernel = device_.run(update.normalized());
    run(after.first, after.size);
    return kernel;
  }

 private:
  [[nodiscard]] Operand rows_of_c(Part part) const { return call_.c.block(part.first, 0, part.size, call_.c.cols); }

  Executor& device_;
  const Level3& call_;
  bool solves_ = call_.kind == Level3::solve;
};

// A multiply in the same blocks as RecursiveTriangle's. With the input in a separate copy they are independent, so all
// the blocks of one size form one batch. The diagonal blocks are added last, since their values are often the largest.
class BatchedTriangle {
 public:
  BatchedTriangle(Executor& device, const Level3& call, const Operand& input)
      : device_(device), call_(call), input_(input) {}

  std::string_view run() {
    if (const std::string_view whole = device_.try_trmm(block_triangular(0, n_)); !whole.empty()) return whole;
    const std::string_view kernel = set_off_diagonal();
    add_triangles({0, edge_}, n_ / edge_);
    if (n_ % edge_ != 0) add_triangles({n_ - n_ % edge_, n_ % edge_}, 1);
    return kernel;
  }

 private:
  // The block of x with these rows and columns, as the first item of a batch whose stride is `down` rows and `across`
  // columns.
  static Operand repeated(const Operand& x, Part rows, Part cols, Index down, Index across) {
    Operand first = x.block(rows.first, cols.first, rows.size, cols.size);
    first.batch_stride = down * x.row_stride + across * x.col_stride;
    return first;
  }
  static Operand repeated_rows(const Operand& x, Part rows, Index down) {
    return repeated(x, rows, {0, x.cols}, down, 0);
  }

  // The part of the triangle that lies in one block on its diagonal.
  [[nodiscard]] Matmul block_triangular(Index first, Index size) const {
    const Part part{first, std::min(size, n_ - first)};
    return Matmul{call_.math,
                  call_.alpha,
                  call_.a.block(first, first, part.size, part.size),
                  repeated_rows(input_, part, 0),
                  constant(0),
                  repeated_rows(call_.c, part, 0)}
        .normalized();
  }

  std::string_view set_off_diagonal() {
    auto whole = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(n_)));
    while (whole > edge_ && !device_.supports_block_triangular(block_triangular(0, whole))) whole /= 2;
    std::string_view kernel;
    if (whole == edge_) device_.run(Combine{.c = call_.c}.normalized());
    for (Index first = 0; whole > edge_ && first < n_; first += whole)
      kernel = device_.run(block_triangular(first, whole));
    for (Index size = whole; size < n_; size *= 2) {
      const Index rest = n_ % (2 * size);
      if (n_ >= 2 * size) kernel = add_rectangles(halves(call_.a, 0, size, size), 2 * size, n_ / (2 * size));
      if (rest > size) kernel = add_rectangles(halves(call_.a, n_ - rest, size, rest - size), 0, 1);
    }
    return kernel;
  }

  std::string_view add_rectangles(Halves h, Index step, Index count) {
    const Matmul update{call_.math,
                        call_.alpha,
                        repeated(call_.a.plain(), h.target, h.source, step, step),
                        repeated_rows(input_, h.source, step),
                        constant(1),
                        repeated_rows(call_.c, h.target, step),
                        count};
    return device_.run(update.normalized());
  }

  void add_triangles(Part part, Index count) {
    device_.run(TriangleBlock{false, call_.alpha, repeated(call_.a, part, part, part.size, part.size),
                              repeated_rows(call_.c, part, part.size), count, repeated_rows(input_, part, part.size)});
  }

  Executor& device_;
  const Level3& call_;
  const Operand& input_;
  Index n_ = call_.c.rows;
  Index edge_ = device_.triangle_edge(call_.c.type, false);
};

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
  return device.run(call.normalized());
}

std::string_view apply_triangle(Executor& device, const Level3& call) {
  const Index n = call.c.rows;
  const Index edge = device.triangle_edge(call.c.type, call.kind == Level3::solve);
  if (n > edge) device.reserve_for_products(call.c.type, n);
  const auto normalized = [&](const Operand& x) { return call.c.is_transposed ? x.transposed() : x; };
  const bool in_place = call.c.data == call.b.data;
  const bool single = call.batch == 1 && !call.a.by_pointers && !call.b.by_pointers && !call.c.by_pointers;
  if (call.kind == Level3::multiply && single && n >= min_blocks_to_batch * edge) {
    if (!in_place) return BatchedTriangle(device, call, call.b).run();
    Operand copy = full_copy(normalized(call.c), nullptr);
    copy.data = device.scratch(copy.batch_stride * size_of(copy.type));
    device.run(Combine{.beta = call.alpha.gate(1), .b = normalized(call.b), .c = copy});
    return BatchedTriangle(device, call, normalized(copy)).run();
  }
  if (in_place) return run_in_place(device, call);
  device.run(Combine{.beta = call.alpha, .b = call.b, .c = call.c, .batch = call.batch}.normalized());
  return RecursiveTriangle(device, call).run(0, n);
}

}  // namespace

Level3 Level3::item(Index index) const {
  return {Matmul::item(index), kind, source.item(index), mirror_a.item(index), mirror_b.item(index)};
}

Level3 Level3::columns(Index first, Index count) const {
  Level3 part = *this;
  for (Operand* x : {&part.b, &part.c, &part.source, &part.mirror_a}) *x = x->block(0, first, x->rows, count);
  return part;
}

std::string_view run_in_place(Executor& device, const Level3& call) {
  if (!call.alpha.is(1))
    device.run(Combine{.beta = call.alpha, .b = call.c, .c = call.c, .batch = call.batch}.normalized());
  return RecursiveTriangle(device, call).run(0, call.c.rows);
}

std::string_view run_whole(Executor& device, const Level3& call) {
  if (call.is_triangular()) return apply_triangle(device, call);
  const bool copies = call.source.data != call.c.data && !call.beta.is(0);
  if (copies || call.kind == Level3::rank2k) device.reserve_for_products(call.a.type, call.k());
  if (copies)
    device.run(Combine{.alpha = call.beta.gate(1), .a = call.source, .c = call.c, .batch = call.batch}.normalized());
  if (call.kind == Level3::rank2k) return device.run_rank2k(call.normalized(), call.mirror().normalized());
  return multiply_structured(device, call);
}

}  // namespace heddle::detail
