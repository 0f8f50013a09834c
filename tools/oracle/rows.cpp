#include "oracle/rows.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace heddle::oracle {
namespace {

constexpr Index worth_threads = 1 << 18;
constexpr Index word_bits = 64;
constexpr Index lanes = 8;

Index words_for(Index bits) { return (bits + word_bits - 1) / word_bits; }

// The stored length of a row, which ends in zeros.
Index padded(Index k) { return k < lanes ? k : (k + lanes - 1) / lanes * lanes; }

std::uint32_t wrapped(Real x) { return static_cast<std::uint32_t>(static_cast<std::int64_t>(x)); }

void note_part(Row& row, double part) {
  const double size = std::fabs(part);
  row.is_finite = row.is_finite && std::isfinite(size);
  row.is_integral = row.is_integral && size == std::trunc(size);
  row.is_moderate = row.is_moderate && (size == 0 || (size >= 0x1p-450 && size <= 0x1p450));
}

// The rounding error of an addition, exactly.
double error_of_sum(double a, double b, double sum) {
  const double added = sum - a;
  return (a - (sum - added)) + (b - added);
}

struct CompensatedSum {
  double sum = 0;
  double error = 0;
  double size = 0;
};

// Ogita, Rump and Oishi's Dot2: the rounding error of each product and each addition is summed apart, which is as good
// as twice double's precision. The compiler must not contract it. The length is a multiple of `lanes`.
[[gnu::always_inline]] inline CompensatedSum dot2(const double* a, const double* b, Index length) {
  std::array<double, lanes> sums{};
  std::array<double, lanes> errors{};
  std::array<double, lanes> sizes{};
  for (const double* end = a + length; a != end; a += lanes, b += lanes) {
#pragma omp simd
    for (Index lane = 0; lane < lanes; ++lane) {
      const double term = a[lane] * b[lane];
      const double sum = sums[lane] + term;
      errors[lane] += error_of_sum(sums[lane], term, sum) + std::fma(a[lane], b[lane], -term);
      sums[lane] = sum;
      sizes[lane] += std::fabs(term);
    }
  }
  CompensatedSum all;
  for (Index lane = 0; lane < lanes; ++lane) {
    const double sum = all.sum + sums[lane];
    all = {sum, all.error + errors[lane] + error_of_sum(all.sum, sums[lane], sum), all.size + sizes[lane]};
  }
  return all;
}

// `target_clones` would choose among these before ThreadSanitizer has started, and crash.
#ifdef __x86_64__
[[gnu::target("avx512f")]] CompensatedSum dot2_avx512(const double* a, const double* b, Index length) {
  return dot2(a, b, length);
}

[[gnu::target("fma")]] CompensatedSum dot2_fma(const double* a, const double* b, Index length) {
  return dot2(a, b, length);
}
#endif

CompensatedSum compensated_dot(const double* a, const double* b, Index length) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return dot2_avx512(a, b, length);
  if (__builtin_cpu_supports("fma")) return dot2_fma(a, b, length);
#endif
  return dot2(a, b, length);
}

struct RealSum {
  Real value = 0;
  Real size = 0;
};

inline RealSum real_dot(const double* a, const double* b, Index k, bool is_moderate) {
  if (is_moderate && k >= lanes) {
    const CompensatedSum all = compensated_dot(a, b, padded(k));
    // This size may be rounded from one beyond the significand, where a sum of integers is no longer exact.
    if (all.size != 0x1p53) return {Real{all.sum} + all.error, all.size};
  }
  RealSum all;
  for (Index l = 0; l < k; ++l) {
    const Real term = Real{a[l]} * b[l];
    all = {all.value + term, all.size + std::fabs(term)};
  }
  return all;
}

// Finite terms cannot change a sum that has an Inf or a NaN, and long double is very slow on one.
Sum special_dot(Type type, const Row& x, const Row& y) {
  const auto at = [](const Row& row, Index l) { return std::complex(row.re[l], row.im == nullptr ? 0 : row.im[l]); };
  const auto is_finite = [](std::complex<double> z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); };
  Exact sum = 0;
  for (Index l = 0; l < x.k; ++l) {
    if (!is_finite(at(x, l)) || !is_finite(at(y, l))) sum = multiply_add(type, at(x, l), at(y, l), sum);
  }
  return {sum};
}

template <class T>
class ForcedSum {
 public:
  explicit ForcedSum(Real size) : are_integers_(size <= 2 / std::numeric_limits<T>::epsilon()) {}

  [[nodiscard]] bool may_be_integers() const { return are_integers_; }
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

template <class T>
std::optional<Real> forced_in(const Row& x, const Row& y, const Sum& sum, int part) {
  ForcedSum<T> forced(part_of(sum.sizes, part));
  if (x.is_integral && y.is_integral && forced.may_be_integers()) return part_of(sum.value, part);
  for (Index word = 0; word < words_for(x.k) && forced.is_possible(); ++word) {
    for (auto both = x.nonzeros[word] & y.nonzeros[word]; both != 0 && forced.is_possible(); both &= both - 1) {
      const Index l = word * word_bits + std::countr_zero(both);
      forced.add(x.re[l], part == 0 ? y.re[l] : y.im[l]);
      if (x.im != nullptr) forced.add(x.im[l], part == 0 ? -y.im[l] : y.re[l]);
    }
  }
  return forced.value();
}

}  // namespace

Exact general_element(const ConstMatrix& a, Index i, Index j) {
  const Exact x = read(a.data, a.type, a.is_transposed ? j + i * a.ld : i + j * a.ld);
  return a.is_conjugated && is_complex(a.type) ? std::conj(x) : x;
}

Exact multiply_add(Type type, Exact a, Exact b, Exact c) {
  if (is_integer(type)) {
    const std::uint32_t word = wrapped(a.real()) * wrapped(b.real()) + wrapped(c.real());
    return type == Type::i8 ? static_cast<i8>(word) : static_cast<i32>(word);
  }
  if (!is_complex(type)) return a.real() * b.real() + c.real();
  return {a.real() * b.real() - a.imag() * b.imag() + c.real(), a.real() * b.imag() + a.imag() * b.real() + c.imag()};
}

Rows::Rows(const ConstMatrix& a, const std::vector<Index>& chosen, Index k)
    : parts_(chosen.size() * padded(k) * (is_complex(a.type) ? 2 : 1)),
      nonzeros_(chosen.size() * words_for(k)),
      rows_(chosen.size()) {
  const Index count = std::ssize(chosen);
#pragma omp parallel for if (count * k > worth_threads)
  for (Index r = 0; r < count; ++r) {
    double* re = parts_.data() + r * padded(k);
    double* im = is_complex(a.type) ? re + count * padded(k) : nullptr;
    std::uint64_t* nonzeros = nonzeros_.data() + r * words_for(k);
    Row row{k, re, im, nonzeros};
    for (Index l = 0; l < k; ++l) {
      const std::complex<double> z(general_element(a, chosen[r], l));
      note_part(row, re[l] = z.real());
      if (im != nullptr) note_part(row, im[l] = z.imag());
      if (z != 0.0) nonzeros[l / word_bits] |= std::uint64_t{1} << l % word_bits;
    }
    rows_[r] = row;
  }
}

Sum dot(Type type, const Row& x, const Row& y) {
  if (!x.is_finite || !y.is_finite) return special_dot(type, x, y);
  if (is_integer(type)) {
    std::uint64_t sum = 0;
    for (Index l = 0; l < x.k; ++l) sum += static_cast<Index>(x.re[l]) * static_cast<Index>(y.re[l]);
    return {static_cast<Real>(static_cast<i32>(sum))};
  }
  const bool is_moderate = x.is_moderate && y.is_moderate;
  const RealSum re_re = real_dot(x.re, y.re, x.k, is_moderate);
  if (!is_complex(type)) return {re_re.value, re_re.size};
  const RealSum im_im = real_dot(x.im, y.im, x.k, is_moderate);
  const RealSum re_im = real_dot(x.re, y.im, x.k, is_moderate);
  const RealSum im_re = real_dot(x.im, y.re, x.k, is_moderate);
  return {{re_re.value - im_im.value, re_im.value + im_re.value}, {re_re.size + im_im.size, re_im.size + im_re.size}};
}

std::optional<Real> forced_value(Type part_type, const Row& x, const Row& y, const Sum& sum, int part) {
  return part_type == Type::f32 ? forced_in<float>(x, y, sum, part) : forced_in<double>(x, y, sum, part);
}

}  // namespace heddle::oracle
