#include <cmath>

#include "core/fail.hpp"
#include "cpu/copy.hpp"
#include "cpu/specials.hpp"
#include "faces/interposer/spectral_drivers.hpp"
#include "kernels/number.hpp"
#include "plan/factor/steps.hpp"
#include "plan/offload/least_squares.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

// The least workspace differs between releases of LAPACK, but is never less than this. heddle uses none of it.
bool is_ordinary_call(const NamedArguments& p, const Operand& a) {
  const Index count = std::min(a.rows, a.cols);
  return count > 0 && has_valid_ld(a) && p.integer("lwork") >= 2 * count;
}

// LAPACK destroys A, and SciPy's tests look for that. This leaves the singular values on its diagonal.
void overwrite_diagonal(const Operand& a, const Spectrum& spectrum) {
  with_blas_type(a.type, [&]<class T>(T) {
    for (Index i = 0; i < spectrum.values().rows; ++i) a.at<T>(i, i) = value_of<T>(constant(spectrum.value(i)));
  });
}

class SvdDriver final : public SpectralDriver {
 public:
  explicit SvdDriver(const NamedArguments& arguments)
      : p_(arguments), a_(p_.matrix("a", p_.integer("m"), p_.integer("n"))), count_(std::min(a_.rows, a_.cols)) {
    if (p_.has("jobu")) {
      left_ = p_.letter("jobu");
      right_ = p_.letter("jobvt");
    } else {
      // gesdd overwrites A with the vectors that have its shape.
      left_ = right_ = p_.letter("jobz");
      if (left_ == 'O') (a_.rows >= a_.cols ? right_ : left_) = 'A';
    }
  }

  [[nodiscard]] bool is_computation() const override {
    return is_among(left_, "ASON") && is_among(right_, "ASON") && (left_ != 'O' || right_ != 'O') &&
           is_ordinary_call(p_, a_) && has_valid_ld(u()) && has_valid_ld(vt());
  }

  [[nodiscard]] Workload workload() const override {
    const Index wanted = left_ == 'N' && right_ == 'N' ? 0 : count_;
    return workload_of(Decomposition::singular, a_.type, a_.rows, a_.cols,
                       is_full() ? std::max(a_.rows, a_.cols) : wanted);
  }

  void run(OffloadTarget& gpu) const override {
    const Operand s = p_.reals("s", count_);
    const Operand left = left_ == 'O' ? cols_of(a_, 0, count_) : u();
    const Operand right = right_ == 'O' ? rows_of(a_, 0, count_) : vt();
    if (would_hang_lapack()) {
      for (const Operand& result : {s, left, right}) set_to_nan(result);
      return;
    }
    const Spectrum spectrum(gpu, a_, is_full());
    cpu::copy_stored(s, spectrum.values());
    overwrite_diagonal(a_, spectrum);
    if (!left.empty()) cpu::copy_stored(left, cols_of(spectrum.u(), 0, left.cols));
    if (!right.empty()) cpu::copy_stored(right, rows_of(spectrum.vt(), 0, right.rows));
  }

 private:
  [[nodiscard]] Index vectors(char job, Index all) const {
    if (job == 'A') return all;
    return job == 'S' ? count_ : 0;
  }
  [[nodiscard]] Operand u() const {
    const Index cols = vectors(left_, a_.rows);
    return p_.matrix("u", cols > 0 ? a_.rows : 0, cols);
  }
  [[nodiscard]] Operand vt() const { return p_.matrix("vt", vectors(right_, a_.cols), a_.cols); }
  [[nodiscard]] bool is_full() const { return u().cols > count_ || vt().rows > count_; }

  // On an Inf, gesdd's search for vectors either never ends or gives NaNs. It reports a NaN in A itself.
  [[nodiscard]] bool would_hang_lapack() const {
    if (!p_.has("jobz") || left_ == 'N') return false;
    const cpu::Specials found = cpu::specials_in(a_);
    return found.has_inf && !found.has_nan;
  }

  static void set_to_nan(const Operand& x) {
    with_blas_type(x.type, [&]<class T>(T) {
      for (Index j = 0; j < x.cols && x.rows > 0; ++j)
        std::fill_n(&x.at<T>(0, j), x.rows, value_of<T>({.re = NAN, .im = NAN}));
    });
  }

  const NamedArguments& p_;
  Operand a_;
  Index count_;
  char left_;
  char right_;
};

class LeastSquaresDriver final : public SpectralDriver {
 public:
  explicit LeastSquaresDriver(const NamedArguments& arguments)
      : p_(arguments),
        a_(p_.matrix("a", p_.integer("m"), p_.integer("n"))),
        b_(p_.matrix("b", std::max(a_.rows, a_.cols), p_.integer("nrhs"))) {}

  [[nodiscard]] bool is_computation() const override {
    return is_ordinary_call(p_, a_) && b_.cols > 0 && has_valid_ld(b_);
  }

  // LAPACK applies its rotations to B, and forms no vectors.
  [[nodiscard]] Workload workload() const override {
    return workload_of(Decomposition::singular, a_.type, a_.rows, a_.cols, 0);
  }

  void run(OffloadTarget& gpu) const override {
    if (!is_well_scaled(rows_of(b_, 0, a_.rows)))
      fail(Status::invalid_value, "B is 0, is not finite, or needs scaling");
    const Spectrum spectrum(gpu, a_);
    p_.set_integer("rank", solve_least_squares(spectrum, p_.real("rcond"), b_));
    cpu::copy_stored(p_.reals("s", spectrum.values().rows), spectrum.values());
    overwrite_diagonal(a_, spectrum);
  }

 private:
  const NamedArguments& p_;
  Operand a_;
  Operand b_;
};

}  // namespace

std::unique_ptr<SpectralDriver> singular_driver(const NamedArguments& arguments) {
  if (arguments.has("nrhs")) return std::make_unique<LeastSquaresDriver>(arguments);
  return std::make_unique<SvdDriver>(arguments);
}

}  // namespace heddle::interposer
