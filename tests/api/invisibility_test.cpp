// No program that is right on plain arithmetic can tell an emulation from it. HEDDLE_KERNEL says which one runs.
// The oracle demands the very bits wherever plain arithmetic gives the same in every order.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "oracle/routines.hpp"
#include "support/on_device.hpp"
#include "support/product.hpp"
#include "support/structures.hpp"

namespace heddle::test {
namespace {

Filler turned(const Filler& x) {
  return [=](Index i, Index j) { return x(j, i); };
}

Number identity(Index i, Index j) { return i == j ? 1 : 0; }

class Invisible : public OnDevice {
 protected:
  [[nodiscard]] static std::vector<Type> types() {
    std::vector all{Type::f32, Type::c32, Type::f64, Type::c64};
    std::erase_if(all, std::not_fn(is_for_preferred_kernel));
    return all;
  }

  // The CPU emulates nothing. It shows that plain arithmetic passes these tests.
  [[nodiscard]] Shape usual_shape() const { return on_gpu() ? fast_shape : Shape{45, 41, 70}; }

  void expect_right(const ProductCase& spec, const Filler& a, const Filler& b, double budget = 1e9) {
    Product product(handle(), spec);
    product.a().fill(a);
    product.b().fill(b);
    product.run();
    if (spec.a.home == Home::device) expect_fast_kernel(spec.type);
    EXPECT_TRUE(product.is_right(budget));
  }
};
HEDDLE_RUN_ON(Invisible, "cpu", "cuda", "hip");

TEST_P(Invisible, EveryPairOfStructures) {
  for (std::uint64_t seed = 0; seed < std::uint64_t{structure_kinds} * structure_kinds && !HasFailure(); ++seed) {
    const Shape shape = on_gpu() ? Shape{270 + static_cast<Index>(seed % 7), 261, 333} : usual_shape();
    const Structured a = structure_of(static_cast<int>(seed / structure_kinds), shape.k, 2 * seed);
    const Structured b = structure_of(static_cast<int>(seed % structure_kinds), shape.k, 2 * seed + 1);
    SCOPED_TRACE(a.name + " times " + b.name);
    const auto trans = [&](int bit) { return "NTCR"[oracle::mix(seed) >> bit & 3U]; };
    for (const Type type : types()) expect_right({type, shape, {trans(0)}, {trans(2)}}, a.lines, b.as_columns());
  }
}

TEST_P(Invisible, StructuresWithALongSumAndOnHostMemory) {
  handle().set_placement(Placement::gpu);
  for (int kind = 0; kind < structure_kinds; ++kind) {
    const Shape shape = on_gpu() ? Shape{140, 131, 4500} : usual_shape();
    const Layout layout{.home = kind % 2 == 0 ? Home::pageable : Home::pinned};
    const Structured a = structure_of(kind, shape.k, kind);
    SCOPED_TRACE(a.name);
    const Type type = types()[kind % types().size()];
    expect_right({type, shape}, a.lines, dense_values(99));
    expect_right({type, shape, layout, layout, layout}, a.lines, dense_values(99));
  }
}

TEST_P(Invisible, SelectionGivesTheOperandsOwnBits) {
  for (const Index n : on_gpu() ? std::vector<Index>{1024, 4096} : std::vector<Index>{64}) {
    for (const Type type : n > 1024 ? std::vector{Type::f32} : types()) {
      const auto chosen = [=](Index i) { return (i * 37 + 11) % n; };
      Product product(handle(), {type, {n, n, n}});
      product.a().fill(dense_values(1));
      product.b().fill(identity);
      product.run();
      EXPECT_TRUE(product.c().bytes() == product.a().bytes()) << name_of(type) << " times I at " << n;

      product.a().fill([&](Index i, Index l) { return l == chosen(i) ? 1 : 0; });
      product.b().fill(dense_values(2));
      product.run();
      const std::vector<Number> b = product.b().values();
      const std::vector<Number> c = product.c().values();
      Index wrong = 0;
      for (Index e = 0; e < n * n; ++e) wrong += c[e] != b[chosen(e % n) + e / n * n] ? 1 : 0;
      EXPECT_EQ(wrong, 0) << name_of(type) << " permuted at " << n;
    }
  }
}

TEST_P(Invisible, AComplexStepKeepsItsDerivative) {
  const Filler stepped = [](Index i, Index l) { return Number(unit(i, l, 1), 1e-20 * unit(i, l, 2)); };
  const Filler real = [](Index l, Index j) { return unit(l, j, 3); };
  for (const Type type : {Type::c32, Type::c64}) {
    if (!is_for_preferred_kernel(type)) continue;
    expect_right({type, usual_shape()}, stepped, real);
    expect_right({type, usual_shape()}, turned(real), turned(stepped));
  }
}

TEST_P(Invisible, TheItemsOfABatchSelectExactly) {
  const Index n = usual_shape().k;
  for (const Type type : types()) {
    // Three items lie side by side, and share a selection.
    Product product(handle(), {type, {n, 3 * n, n}});
    product.a().fill(structure_of(structure_kinds - 1, n, 1).lines);
    const auto items = [&](Matrix x) { return batched(Matrix{x.data, x.type, n, n, x.ld}, 3, n * x.ld); };
    gemm(handle(), 1, product.a().on_device(), items(product.b().on_device()), 0, items(product.c().on_device()));
    EXPECT_TRUE(product.is_right());
  }
}

TEST_P(Invisible, SymmetricAndTriangularRoutines) {
  // On a GPU, trmm takes a triangle this large in one product.
  const Index n = on_gpu() ? 1100 : 50;
  const Index width = on_gpu() ? 300 : 20;
  for (const int kind : {1, 2, 3, 7, 10, 15}) {
    const Structured x = structure_of(kind, n, kind);
    SCOPED_TRACE(x.name);
    for (const Type type : types()) {
      Product product(handle(), {type, {n, width, n}});
      const Matrix a = product.a().on_device();
      product.a().fill([&](Index i, Index l) { return x.lines(std::max(i, l), std::min(i, l)); });
      gemm(handle(), 1, symmetric(Triangle::lower, a), product.b().on_device(), 0, product.c().on_device());
      EXPECT_TRUE(product.is_right(5e7)) << "symm";

      product.a().fill([&](Index i, Index l) { return i >= l ? x.lines(i, l) : 0; });
      trmm(handle(), Side::left, 1, triangular(Triangle::lower, a), product.b().on_device(), product.c().on_device());
      EXPECT_TRUE(product.is_right(5e7)) << "trmm";
    }
  }
}

TEST_P(Invisible, SyrkOfStructuredRows) {
  const Shape shape = usual_shape();
  for (int kind = 0; kind < structure_kinds; ++kind) {
    const Type type = types()[kind % types().size()];
    GuardedMatrix x(stream(), type, shape.m, shape.k);
    GuardedMatrix c(stream(), type, shape.m, shape.m);
    x.fill(structure_of(kind, shape.k, kind).lines);
    for (const Triangle half : {Triangle::lower, Triangle::upper})
      gemm(handle(), 1, x.on_device(), transposed(x.on_device()), 0, symmetric(half, c.on_device()));
    const auto verdict = oracle::check_gemm(1, x.initial(), transposed(x.initial()), 0, c.initial(), c.result());
    EXPECT_TRUE(verdict.passed()) << "structure " << kind << ": " << verdict.complaint();
  }
}

// Each row of the solution is a row of B less one from the first half, so it takes one rounding.
TEST_P(Invisible, ASolveThatOnlySubtracts) {
  const Index n = on_gpu() ? 1024 : 64;
  const auto source = [=](Index i) { return i * 5 % (n / 2); };
  for (const Type type : types()) {
    Product inverse(handle(), {type, {n, n / 2, n}});
    inverse.a().fill([&](Index i, Index l) { return identity(i, l) - (i >= n / 2 && l == source(i) ? 1.0 : 0.0); });
    GuardedMatrix a(stream(), type, n, n);
    a.fill([&](Index i, Index l) { return identity(i, l) + (i >= n / 2 && l == source(i) ? 1.0 : 0.0); });
    inverse.b().fill(dense_values(1));
    inverse.c().fill(dense_values(1));
    trsm(handle(), Side::left, 1, triangular(Triangle::lower, a.on_device()), inverse.c().on_device());
    EXPECT_TRUE(inverse.is_right());
  }
}

// These hold of heddle's own GPU kernels. The host's BLAS does not promise them.
class SameBits : public Invisible {
 protected:
  // Between them they are cut into slices of k, have a part-filled last round of tiles, and go through the tiler.
  template <class F>
  void for_each_shape(F f) {
    handle().set_placement(Placement::gpu);
    for (const Type type : types()) {
      SCOPED_TRACE(name_of(type));
      if (on_fibers()) {
        for (const Home home : {Home::device, Home::pageable}) f(type, Shape{150, 131, 70}, Layout{.home = home});
        continue;
      }
      for (const Shape shape : {fast_shape, Shape{2464, 416, 400}, Shape{130, 130, 5000}, Shape{1500, 1500, 300}})
        f(type, shape, Layout{});
      f(type, Shape{1040, 2320, 700}, Layout{.home = Home::pageable});
    }
  }
};
HEDDLE_RUN_ON(SameBits, "cuda", "hip");

TEST_P(SameBits, AGramMatrixIsSymmetric) {
  int kind = 0;
  for_each_shape([&](Type type, Shape shape, Layout layout) {
    if (is_complex(type)) return;
    const Index n = std::max(shape.m, shape.n);
    for (const Structured& rows : {structure_of(0, shape.k, 1), structure_of(kind++ % 6 + 4, shape.k, 2)}) {
      Product product(handle(), {type, {n, n, shape.k}, layout, layout, layout});
      product.a().fill(rows.lines);
      product.b().fill(rows.as_columns());
      const Matrix x = product.a().on_device();
      for (const Matrix& other : {transposed(x), product.b().on_device()}) {
        gemm(handle(), 1, x, other, 0, product.c().on_device());
        const std::vector<Number> c = product.c().values();
        Index wrong = 0;
        for (Index e = 0; e < n * n; ++e) wrong += c[e] != c[e / n + e % n * n] ? 1 : 0;
        EXPECT_EQ(wrong, 0) << rows.name << " at " << n << " by " << last_kernel();
      }
    }
  });
}

TEST_P(SameBits, ACopyOfTheOtherOperandChangesNothing) {
  const auto expect_same = [&](Type type, Shape shape, Layout layout) {
    const Index n = std::max(shape.m, shape.n);
    Layout flipped = layout;
    flipped.trans = 'C';
    Product product(handle(), {type, {n, n, shape.k}, layout, flipped, layout});
    const Filler dense = dense_values(1);
    product.a().fill(dense);
    product.b().fill([&](Index l, Index j) { return dense(j, l); });
    product.run();
    const std::vector<std::byte> with_copy = product.c().bytes();
    product.c().upload();
    const Matrix x = product.a().on_device();
    gemm(handle(), 1, x, adjoint(x), 0, product.c().on_device());
    EXPECT_TRUE(product.c().bytes() == with_copy) << name_of(type) << " at " << n << " by " << last_kernel();
  };
  for_each_shape(expect_same);
  // Here one operand's packing decides which emulation is the quicker.
  if (!on_fibers()) expect_same(Type::f32, {1024, 1024, 2048}, {});
}

TEST_P(SameBits, EqualRowsAndColumnsGiveEqualResults) {
  constexpr Index period = 7;
  for_each_shape([&](Type type, Shape shape, Layout layout) {
    const Filler dense = dense_values(1);
    const Filler sparse = structure_of(7, shape.k, 2).lines;
    const Filler line = [&](Index i, Index l) { return (i % period < 5 ? dense : sparse)(i % period, l); };
    Product product(handle(), {type, shape, layout, layout, layout});
    product.a().fill(line);
    product.b().fill([&](Index l, Index j) { return line(j + 3, shape.k - 1 - l); });
    product.run();
    const std::vector<Number> c = product.c().values();
    Index wrong = 0;
    for (Index e = 0; e < std::ssize(c); ++e)
      wrong += c[e] != c[e % shape.m % period + e / shape.m % period * shape.m] ? 1 : 0;
    EXPECT_EQ(wrong, 0) << shape.m << 'x' << shape.n << 'x' << shape.k << " by " << last_kernel();
  });
}

TEST_P(SameBits, ARowOfAHasNoEffectOnOtherRows) {
  for_each_shape([&](Type type, Shape shape, Layout layout) {
    const Filler dense = dense_values(1);
    Product product(handle(), {type, shape, layout, layout, layout});
    product.a().fill(dense);
    product.run();
    const std::vector<Number> before = product.c().values();
    const std::array<Number, 5> oddities{NAN, INFINITY, 1e30, 1e-37, 0};
    const auto is_changed = [](Index i) { return i % 23 == 4 && i < 23 * 6; };
    product.a().fill([&](Index i, Index l) {
      if (!is_changed(i)) return dense(i, l);
      if (i / 23 == std::ssize(oddities)) return identity(i, l);
      return l == 9 ? oddities.at(i / 23) : dense(i, l);
    });
    product.run();
    const std::vector<Number> after = product.c().values();
    Index wrong = 0;
    for (Index e = 0; e < std::ssize(after); ++e) wrong += !is_changed(e % shape.m) && after[e] != before[e] ? 1 : 0;
    EXPECT_EQ(wrong, 0) << shape.m << 'x' << shape.n << 'x' << shape.k << " by " << last_kernel();
  });
}

}  // namespace
}  // namespace heddle::test
