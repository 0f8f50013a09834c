#include "oracle/routines.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "oracle/probe.hpp"
#include "oracle/rows.hpp"

namespace heddle::oracle {
namespace {

constexpr double worth_threads = 1 << 18;

// Judges items 0 to count - 1 on all threads.
template <class Judge>
Verdict judge_all(Index count, double work, Judge judge) {
  Verdict all;
#pragma omp parallel if (work > worth_threads)
  {
    Verdict own;
#pragma omp for nowait
    for (Index item = 0; item < count; ++item) judge(own, item);
#pragma omp critical(heddle_oracle)
    all.merge(own);
  }
  return all;
}

std::vector<Index> sample(Index count, Index step) {
  std::vector<Index> chosen{0};
  for (Index start = 0; start < count; start += step) {
    chosen.push_back(start + static_cast<Index>(mix(start) % std::min(step, count - start)));
  }
  chosen.push_back(count - 1);
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  return chosen;
}

Type part_type_of(Type type) {
  if (type == Type::c32) return Type::f32;
  return type == Type::c64 ? Type::f64 : type;
}

// Where the terms' magnitudes go in a product.
Exact sizes_of(Exact factor, Exact sizes) {
  const Real re = std::fabs(factor.real());
  const Real im = std::fabs(factor.imag());
  return {re * std::fabs(sizes.real()) + im * std::fabs(sizes.imag()),
          re * std::fabs(sizes.imag()) + im * std::fabs(sizes.real())};
}

// after = alpha x + y, for a y that may be absent.
Verdict check_update(Exact alpha, const ConstVector& x, const ConstVector* y, const ConstVector& after) {
  // A real product and a sum round once each. A complex product is within 2 sqrt(2) u.
  const Real roundings = (is_complex(x.type) ? 2 * std::numbers::sqrt2_v<Real> : 1) + (y != nullptr ? 1.001L : 0);
  const Real alpha_size = std::abs(alpha);
  return judge_all(x.size, static_cast<double>(x.size), [&](Verdict& verdict, Index i) {
    const Exact term = element_of(x, i);
    const Exact old = y != nullptr ? element_of(*y, i) : 0;
    const Real size = is_complex(x.type) ? alpha_size * std::abs(term) + std::abs(old)
                                         : alpha_size * std::fabs(term.real()) + std::fabs(old.real());
    verdict.judge(x.type, element_of(after, i), {multiply_add(x.type, alpha, term, old), size, roundings, 2}, i, 0);
  });
}

}  // namespace

Real product_roundings(Type type, Index k, Math math) {
  const auto terms = static_cast<Real>(k);
  if (is_complex(type)) return std::numbers::sqrt2_v<Real> * (2 * terms + 8);
  // Tensor cores truncate their FP32 sums, which can cost twice what rounding does.
  if (size_of(type) == 2) return 2 * (terms + 8);
  // Rounding to TF32 moves each operand by up to 2^-11 of itself.
  return type == Type::f32 && math == Math::tf32 ? 2 * (terms + 8) + 0x1p14L : terms + 8;
}

Verdict check_gemm(Exact alpha, ConstMatrix a, ConstMatrix b, Exact beta, ConstMatrix before, ConstMatrix after,
                   double budget, Math math) {
  if (after.rows == 0 || after.cols == 0) return {};
  const Type type = after.type;
  const Index k = alpha == Exact{} ? 0 : a.cols;
  const double work = static_cast<double>(after.rows) * static_cast<double>(after.cols) * static_cast<double>(k + 1);
  const auto step = static_cast<Index>(std::clamp(std::ceil(std::sqrt(work / budget)), 1.0, 64.0));
  const std::vector<Index> rows = sample(after.rows, step);
  const std::vector<Index> cols = sample(after.cols, step);
  const Rows a_rows(a, rows, k);
  const Rows b_cols(transposed(b), cols, k);
  const Exact factor = k > 0 ? alpha : 0;
  const int parts = is_complex(type) ? 2 : 1;
  const Type part_type = part_type_of(type);
  const Real roundings = product_roundings(part_type, parts * k, parts == 1 ? math : Math::automatic);
  const bool may_be_forced = alpha == Exact{1} && beta == Exact{} && math != Math::tf32 && a.type == type &&
                             (part_type == Type::f32 || part_type == Type::f64);
  const Real underflows = (2 * static_cast<Real>(k) * std::abs(factor) + 4);

  const Index height = std::ssize(rows);
  return judge_all(height * std::ssize(cols), work, [&](Verdict& verdict, Index item) {
    const Index i = rows[item % height];
    const Index j = cols[item / height];
    const Exact old = beta == Exact{} ? 0 : general_element(before, i, j);
    const Row& row = a_rows[item % height];
    const Row& col = b_cols[item / height];
    const Sum sum = dot(type, row, col);
    const Exact value = multiply_add(type, factor, sum.value, multiply_add(type, beta, old, 0));
    const Exact sizes = sizes_of(factor, sum.sizes) + sizes_of(beta, old);
    const Exact got = general_element(after, i, j);
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) return verdict.judge(type, got, {value}, i, j);
    for (int part = 0; part < parts; ++part) {
      const Real size = part_of(sizes, part);
      const auto forced = may_be_forced ? forced_value(part_type, row, col, sum, part) : std::nullopt;
      const Expected within_bound{part_of(value, part), size, roundings, underflows};
      verdict.judge(part_type, part_of(got, part), forced ? Expected{*forced, size} : within_bound, i, j);
    }
  });
}

Verdict check_scal(Exact alpha, ConstVector before, ConstVector after) {
  return check_update(alpha, before, nullptr, after);
}

Verdict check_copy(ConstVector x, ConstVector after) {
  return judge_all(x.size, static_cast<double>(x.size), [&](Verdict& verdict, Index i) {
    verdict.judge(x.type, element_of(after, i), {element_of(x, i)}, i, 0);
  });
}

Verdict check_axpy(Exact alpha, ConstVector x, ConstVector before, ConstVector after) {
  return alpha == Exact{} ? check_copy(before, after) : check_update(alpha, x, &before, after);
}

}  // namespace heddle::oracle
