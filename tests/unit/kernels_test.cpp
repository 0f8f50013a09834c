// The kernels that the CPU device would not choose here, called directly. The general one is the GPU's too.

#include "cpu/kernels.hpp"

#include <gtest/gtest.h>

#include "oracle/routines.hpp"

namespace heddle::detail {
namespace {

constexpr std::array real_types{Type::f16, Type::bf16, Type::f32, Type::f64, Type::i8, Type::i32};

Operand operand_of(const Matrix& a) {
  if (!a.is_transposed) return dense(a.data, a.type, a.rows, a.cols, a.ld);
  return dense(a.data, a.type, a.cols, a.rows, a.ld).transposed().conjugated_if(a.is_conjugated);
}

template <class Kernel>
void expect_right_products(Type type, Index m, Index n, Index k, Kernel kernel) {
  for (const int form : {0, 1, 2, 3}) {
    const auto view = [](oracle::Array& array, Index rows, Index cols, bool is_transposed) {
      return Matrix{array.data(),  array.type(), rows, cols, (is_transposed ? cols : rows) + 1,
                    is_transposed, is_transposed};
    };
    oracle::Array a(type, (m + 1) * (k + 1));
    oracle::Array b(type, (k + 1) * (n + 1));
    oracle::Array c(type == Type::i8 ? Type::i32 : type, (m + 1) * n);
    a.randomise(1);
    b.randomise(2);
    c.randomise(3);
    oracle::Array before = c.clone();
    const Matrix av = view(a, m, k, form % 2 == 1);
    const Matrix bv = view(b, k, n, form / 2 == 1);
    const Matrix cv = view(c, m, n, false);
    kernel(Matmul{
        .alpha = constant(2), .a = operand_of(av), .b = operand_of(bv), .beta = constant(-3), .c = operand_of(cv)});
    const oracle::Verdict verdict = oracle::check_gemm(2, av, bv, -3, view(before, m, n, false), cv);
    EXPECT_TRUE(verdict.passed()) << name_of(type) << " form " << form << ": " << verdict.complaint();
    for (Index j = 0; j < n; ++j) ASSERT_EQ(c.get(m + j * (m + 1)), before.get(m + j * (m + 1)));
  }
}

std::vector<cpu::Isa> runnable_isas() {
  std::vector<cpu::Isa> isas{cpu::Isa::baseline, cpu::Isa::avx2, cpu::Isa::avx512};
  std::erase_if(isas, [](cpu::Isa isa) { return isa > cpu::best_isa(); });
  return isas;
}

// The ragged tiles are large enough for the GPU's code in one direction, and too thin for it in the other.
TEST(GeneralMatmul, EveryTypeAndTranspose) {
  const auto expect_right = [](Type type) {
    expect_right_products(type, 99, 67, 37, cpu::general_matmul);
    expect_right_products(type, 67, 99, 37, cpu::general_matmul);
  };
  std::ranges::for_each(real_types, expect_right);
  std::ranges::for_each(std::array{Type::c32, Type::c64}, expect_right);
}

TEST(PackedMatmul, EveryInstructionSet) {
  for (const cpu::Isa isa : runnable_isas()) {
    SCOPED_TRACE(name_of(isa));
    const auto kernel = [&](const Matmul& call) { ASSERT_TRUE(cpu::packed_matmul(call, isa)); };
    for (const Type type : real_types) {
      expect_right_products(type, 601, 29, 263, kernel);
      expect_right_products(type, 5, 1200, 9, kernel);
    }
  }
}

TEST(Map, EveryInstructionSet) {
  constexpr Index n = 1003;
  for (const cpu::Isa isa : runnable_isas()) {
    for (const Type type : real_types) {
      oracle::Array x(type, n);
      oracle::Array y(type, n);
      x.randomise(1);
      y.randomise(2);
      const oracle::Array before = y.clone();
      cpu::map({MapOp::axpy, {.re = 3}, {x.data(), type, false, n, 1}, {y.data(), type, false, n, 1}}, isa);
      const auto view = [&](const oracle::Array& array) { return ConstVector{array.data(), type, n}; };
      EXPECT_TRUE(oracle::check_axpy(3, view(x), view(before), view(y)).passed()) << name_of(isa) << name_of(type);
    }
  }
}

// Calls kernel(A, x, y), where A's rows are equal and so are y's. Their number leaves a tail at every vector width.
template <class Kernel>
void expect_equal_rows_to_stay_equal(Kernel kernel) {
  constexpr Index m = 63;
  constexpr Index n = 9;
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      oracle::Array row(type, n + 1);
      row.randomise(seed);
      oracle::Array rows(type, m * (n + 1));
      for (Index e = 0; e < rows.size(); ++e) rows.set(e, std::complex<double>(row.get(e / m)));
      const Operand all = dense(rows.data(), type, m, n + 1, m);
      kernel(all.block(0, 1, m, n), dense(row.data(), type, n, 1, n), all.block(0, 0, m, 1));
      EXPECT_NE(rows.get(0), row.get(0));
      for (Index i = 1; i < m; ++i) ASSERT_EQ(rows.get(i), rows.get(0)) << name_of(type) << ", row " << i;
    }
  }
}

constexpr Coefficient inexact{.re = 0.7, .im = -1.3};

TEST(EqualRows, StayEqualInAMatvec) {
  for (const bool is_conjugated : {false, true}) {
    expect_equal_rows_to_stay_equal([&](const Operand& a, const Operand& x, const Operand& y) {
      cpu::run(Matvec{.alpha = inexact, .a = a.conjugated_if(is_conjugated), .x = x, .beta = inexact, .y = y});
    });
  }
}

TEST(EqualRows, StayEqualInAGeneralProduct) {
  expect_equal_rows_to_stay_equal([](const Operand& a, const Operand& b, const Operand& c) {
    cpu::general_matmul({.alpha = inexact, .a = a, .b = b, .beta = inexact, .c = c});
  });
}

TEST(EqualRows, StayEqualInAMap) {
  for (const cpu::Isa isa : runnable_isas()) {
    for (const MapOp op : {MapOp::scale, MapOp::axpy}) {
      expect_equal_rows_to_stay_equal([&](const Operand& a, const Operand& /*x*/, const Operand& y) {
        cpu::map({op, inexact, a.block(0, 0, a.rows, 1), y}, isa);
      });
    }
  }
}

}  // namespace
}  // namespace heddle::detail
