#include "oracle/routines.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "oracle/probe.hpp"

namespace heddle::oracle {
namespace {

constexpr double worth_threads = 1 << 18;

Exact element(const ConstMatrix& a, Index i, Index j) {
  const Exact x = read(a.data, a.type, a.is_transposed ? j + i * a.ld : i + j * a.ld);
  return a.is_conjugated && is_complex(a.type) ? std::conj(x) : x;
}

std::uint32_t wrapped(Real x) { return static_cast<std::uint32_t>(static_cast<std::int64_t>(x)); }

// Plain arithmetic in the type's own kind: std::complex's product would mend NaNs.
Exact multiply_add(Type type, Exact a, Exact b, Exact c) {
  if (is_integer(type)) {
    const std::uint32_t word = wrapped(a.real()) * wrapped(b.real()) + wrapped(c.real());
    return type == Type::i8 ? static_cast<i8>(word) : static_cast<i32>(word);
  }
  if (!is_complex(type)) return a.real() * b.real() + c.real();
  return {a.real() * b.real() - a.imag() * b.imag() + c.real(), a.real() * b.imag() + a.imag() * b.real() + c.imag()};
}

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

Real part_of(Exact z, int part) { return part == 0 ? z.real() : z.imag(); }

Type part_type_of(Type type) {
  if (type == Type::c32) return Type::f32;
  return type == Type::c64 ? Type::f64 : type;
}

// A sum of products, with the magnitudes of the terms of its real and of its imaginary part.
struct Sum {
  Exact value;
  Exact sizes;
};

// Where the terms' magnitudes go in a product.
Exact sizes_of(Exact factor, Exact sizes) {
  const Real re = std::fabs(factor.real());
  const Real im = std::fabs(factor.imag());
  return {re * std::fabs(sizes.real()) + im * std::fabs(sizes.imag()),
          re * std::fabs(sizes.imag()) + im * std::fabs(sizes.real())};
}

// The value that plain arithmetic in T gives a sum in every order, fused or not, if it is sure to have one. That is so
// of one term, of two that are each exact, and of integers whose magnitudes add up within the significand.
template <class T>
class ForcedSum {
 public:
  explicit ForcedSum(Real size) : are_integers_(size <= 2 / std::numeric_limits<T>::epsilon()) {}

  [[nodiscard]] bool is_possible() const { return are_normal_ && (count_ <= 2 || are_integers_); }

  void add(double first, double second) {
    if (first == 0 || second == 0) return;
    const auto a = static_cast<T>(first);
    const auto b = static_cast<T>(second);
    const T term = a * b;
    are_integers_ = are_integers_ && a == std::trunc(a) && b == std::trunc(b);
    if (++count_ <= 2) are_exact_ = are_exact_ && std::fma(a, b, -term) == 0;
    // Underflow is outside the promise, and overflow has a rule of its own.
    are_normal_ = are_normal_ && std::isnormal(term);
    sum_ += term;
  }

  [[nodiscard]] std::optional<Real> value() const {
    return is_possible() && (count_ <= 1 || are_exact_ || are_integers_) ? std::optional<Real>(sum_) : std::nullopt;
  }

 private:
  bool are_integers_;
  bool are_exact_ = true;
  bool are_normal_ = true;
  Index count_ = 0;
  T sum_ = 0;
};

// Some rows of a matrix, densely. Every element type fits a double exactly.
class Rows {
 public:
  Rows(const ConstMatrix& a, const std::vector<Index>& rows, Index k)
      : k_(k), re_(rows.size() * k), im_(is_complex(a.type) ? re_.size() : 0), specials_(rows.size()) {
    const Index count = std::ssize(rows);
#pragma omp parallel for if (static_cast<double>(count * k) > worth_threads)
    for (Index r = 0; r < count; ++r) {
      for (Index l = 0; l < k; ++l) {
        const Exact x = element(a, rows[r], l);
        re_[r * k + l] = static_cast<double>(x.real());
        if (!std::isfinite(x.real()) || !std::isfinite(x.imag())) specials_[r].push_back(l);
        if (im_.empty()) continue;
        im_[r * k + l] = static_cast<double>(x.imag());
      }
    }
  }

  // The dot product of one row with one of `other`'s.
  [[nodiscard]] Sum dot(Type type, Index row, const Rows& other, Index other_row) const {
    if (!specials_[row].empty() || !other.specials_[other_row].empty()) return special_dot(type, row, other, other_row);
    const Index x = row * k_;
    const Index y = other_row * k_;
    if (is_integer(type)) {
      std::uint64_t sum = 0;
      for (Index l = 0; l < k_; ++l) sum += static_cast<Index>(re_[x + l]) * static_cast<Index>(other.re_[y + l]);
      return {static_cast<Real>(static_cast<i32>(sum))};
    }
    const auto sum_of = [&](const std::vector<double>& a, const std::vector<double>& b) {
      return type == Type::f64 || type == Type::c64 ? real_dot<Real>(&a[x], &b[y]) : real_dot<double>(&a[x], &b[y]);
    };
    const Sum re_re = sum_of(re_, other.re_);
    if (!is_complex(type)) return re_re;
    const Sum im_im = sum_of(im_, other.im_);
    const Sum re_im = sum_of(re_, other.im_);
    const Sum im_re = sum_of(im_, other.re_);
    return {{(re_re.value - im_im.value).real(), (re_im.value + im_re.value).real()},
            {(re_re.sizes + im_im.sizes).real(), (re_im.sizes + im_re.sizes).real()}};
  }

  // The ForcedSum of one part of that dot product, whose terms have this size.
  [[nodiscard]] std::optional<Real> forced(Type part_type, Index row, const Rows& other, Index other_row, int part,
                                           Real size) const {
    const auto value_of = [&](auto sum) {
      for (Index x = row * k_, y = other_row * k_; x < (row + 1) * k_ && sum.is_possible(); ++x, ++y) {
        sum.add(re_[x], part == 0 ? other.re_[y] : other.im_[y]);
        if (!im_.empty()) sum.add(im_[x], part == 0 ? -other.im_[y] : other.re_[y]);
      }
      return sum.value();
    };
    return part_type == Type::f32 ? value_of(ForcedSum<float>(size)) : value_of(ForcedSum<double>(size));
  }

 private:
  [[nodiscard]] Exact at(Index row, Index l) const { return {re_[row * k_ + l], im_.empty() ? 0 : im_[row * k_ + l]}; }

  // A double holds each product of narrower types exactly, and has 29 bits to spare for their sum.
  template <class Wider>
  [[nodiscard]] Sum real_dot(const double* a, const double* b) const {
    Wider sum = 0;
    Wider size = 0;
    for (Index l = 0; l < k_; ++l) {
      const Wider term = Wider{a[l]} * b[l];
      sum += term;
      size += std::fabs(term);
    }
    return {sum, size};
  }

  // Finite terms cannot change a sum that has an Inf or a NaN, and long double is very slow on one.
  [[nodiscard]] Sum special_dot(Type type, Index row, const Rows& other, Index other_row) const {
    Exact sum = 0;
    for (const auto* positions : {&specials_[row], &other.specials_[other_row]}) {
      for (const Index l : *positions) sum = multiply_add(type, at(row, l), other.at(other_row, l), sum);
    }
    return {sum};
  }

  Index k_;
  std::vector<double> re_;
  std::vector<double> im_;
  std::vector<std::vector<Index>> specials_;  // For each row, where it is not finite.
};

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
    const Exact old = beta == Exact{} ? 0 : element(before, i, j);
    const Sum sum = k > 0 ? a_rows.dot(type, item % height, b_cols, item / height) : Sum{};
    const Exact value = multiply_add(type, factor, sum.value, multiply_add(type, beta, old, 0));
    const Exact sizes = sizes_of(factor, sum.sizes) + sizes_of(beta, old);
    const Exact got = element(after, i, j);
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) return verdict.judge(type, got, {value}, i, j);
    for (int part = 0; part < parts; ++part) {
      const Real size = part_of(sizes, part);
      const auto forced =
          may_be_forced ? a_rows.forced(part_type, item % height, b_cols, item / height, part, size) : std::nullopt;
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
