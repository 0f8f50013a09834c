#include "core/fail.hpp"
#include "cpu/copy.hpp"
#include "faces/interposer/spectral_drivers.hpp"
#include "plan/factor/steps.hpp"
#include "plan/offload/spectrum.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

class EigenDriver final : public SpectralDriver {
 public:
  explicit EigenDriver(const NamedArguments& arguments)
      : p_(arguments),
        n_(p_.integer("n")),
        wants_vectors_(p_.letter("jobz") == 'V'),
        range_(p_.has("range") ? p_.letter("range") : 'A') {}

  [[nodiscard]] bool is_computation() const override {
    if (!is_among(p_.letter("jobz"), "NV") || !is_among(p_.letter("uplo"), "LU") || n_ <= 0) return false;
    if (p_.has("z") && !has_valid_ld(p_.matrix("z", wants_vectors_ ? n_ : 1, 1))) return false;
    return has_valid_ld(p_.matrix("a", n_, n_)) && has_valid_range() && has_enough_work();
  }

  [[nodiscard]] Workload workload() const override {
    const Index wanted = range_ == 'I' ? p_.integer("iu") - p_.integer("il") + 1 : n_;
    return workload_of(Decomposition::eigen, p_.type(), n_, n_, wants_vectors_ ? wanted : 0);
  }

  void run(OffloadTarget& gpu) const override {
    const Operand whole = p_.matrix("a", n_, n_);
    Operand a = whole;
    (p_.letter("uplo") == 'L' ? a.band.above : a.band.below) = 0;
    a.structure = is_complex(a.type) ? Structure::hermitian : Structure::symmetric;
    const Spectrum spectrum(gpu, a);
    const auto [first, end] = chosen(spectrum);
    const Index count = end - first;
    if (p_.has("found")) p_.set_integer("found", count);
    if (count == 0) return;
    cpu::copy_stored(p_.reals("w", count), rows_of(spectrum.values(), first, count));
    if (!wants_vectors_) return;
    cpu::copy_stored(p_.has("z") ? p_.matrix("z", n_, count) : whole, cols_of(spectrum.u(), first, count));
    for (Index j = 0; p_.has("ifail") && j < count; ++j) p_.set_integer("ifail", 0, j);
    // The first and the last nonzero of each vector are given only with all the vectors.
    for (Index at = 0; p_.has("isuppz") && range_ != 'V' && count == n_ && at < 2 * n_; ++at)
      p_.set_integer("isuppz", at % 2 == 0 ? 1 : n_, at);
  }

 private:
  [[nodiscard]] bool has_valid_range() const {
    if (range_ == 'V') return p_.real("vl") < p_.real("vu");
    if (range_ != 'I') return range_ == 'A';
    return p_.integer("il") >= 1 && p_.integer("il") <= p_.integer("iu") && p_.integer("iu") <= n_;
  }

  // These are LAPACK's least lengths for an order above 1.
  [[nodiscard]] bool has_enough_work() const {
    const bool is_real = !is_complex(p_.type());
    const auto are_at_least = [&](Index real_work, Index complex_work, Index reals = 0, Index integers = 0) {
      return p_.integer("lwork") >= (is_real ? real_work : complex_work) &&
             (!p_.has("lrwork") || p_.integer("lrwork") >= reals) &&
             (!p_.has("liwork") || p_.integer("liwork") >= integers);
    };
    if (p_.has("isuppz")) return are_at_least(26 * n_, 2 * n_, 24 * n_, 10 * n_);
    if (p_.has("ifail")) return are_at_least(8 * n_, 2 * n_);
    if (!p_.has("liwork")) return are_at_least(3 * n_ - 1, 2 * n_ - 1);
    if (!wants_vectors_) return are_at_least(2 * n_ + 1, n_ + 1, n_, 1);
    return n_ < Index{1} << 30 && are_at_least(1 + (6 + 2 * n_) * n_, (2 + n_) * n_, 1 + (5 + 2 * n_) * n_, 3 + 5 * n_);
  }

  [[nodiscard]] std::pair<Index, Index> chosen(const Spectrum& spectrum) const {
    if (range_ == 'A') return {0, n_};
    if (range_ == 'I') return {p_.integer("il") - 1, p_.integer("iu")};
    const auto count_up_to = [&](double bound) {
      Index count = 0;
      for (Index i = 0; i < n_; ++i) {
        // LAPACK may find such a value exactly, and the caller's Z may have room for no more than it would count.
        if (std::abs(spectrum.value(i) - bound) <= spectrum.uncertainty())
          fail(Status::invalid_value, "an eigenvalue is at an end of the interval");
        count += spectrum.value(i) <= bound ? 1 : 0;
      }
      return count;
    };
    return {count_up_to(p_.real("vl")), count_up_to(p_.real("vu"))};
  }

  const NamedArguments& p_;
  Index n_;
  bool wants_vectors_;
  char range_;
};

}  // namespace

std::unique_ptr<SpectralDriver> eigen_driver(const NamedArguments& arguments) {
  return std::make_unique<EigenDriver>(arguments);
}

}  // namespace heddle::interposer
