#include "plan/offload/spectrum.hpp"

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "cpu/specials.hpp"
#include "kernels/solver_steps.hpp"
#include "plan/factor/steps.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/offload/spare_workspace.hpp"

namespace heddle::detail {
namespace {

double value_at(const Operand& values, Index i) {
  return values.type == Type::f32 ? values.at<float>(i) : values.at<double>(i);
}

double largest_of(const Operand& values) {
  return std::max(std::abs(value_at(values, 0)), std::abs(value_at(values, values.rows - 1)));
}

// Rounding errors add up like a random walk. Stable solvers stay a few times below this.
double tolerance_for(const Operand& a) {
  const double epsilon =
      real_type(a.type) == Type::f32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  return 16 * epsilon * std::sqrt(static_cast<double>(std::max(a.rows, a.cols)));
}

bool are_in_order(const HostDecomposition& parts) {
  const Operand& values = parts.values;
  const double direction = parts.method == Decomposition::eigen ? 1 : -1;
  for (Index i = 1; i < values.rows; ++i) {
    if (direction * value_at(values, i) < direction * value_at(values, i - 1)) return false;
  }
  return direction > 0 || value_at(values, values.rows - 1) >= 0;
}

template <class T>
class Prober {
 public:
  explicit Prober(const HostDecomposition& parts)
      : parts_(parts), vt_(parts.vt.empty() ? adjoint(parts.u) : parts.vt), tolerance_(tolerance_for(parts.a)) {}

  [[nodiscard]] bool passes() const {
    return gives_a() && is_orthonormal(parts_.u) && (parts_.vt.empty() || is_orthonormal(adjoint(vt_)));
  }

 private:
  using Vector = std::vector<T>;
  using Real = RealOf<T>;

  // The magnitudes vary too, so that no two errors cancel exactly.
  static Vector probe(Index length) {
    std::minstd_rand random;  // It is not seeded, so that a verdict repeats.
    Vector x(length);
    for (T& element : x) {
      const auto size = static_cast<Real>(0.5 + static_cast<double>(random()) / std::minstd_rand::max());
      element = from_real<T>(random() % 2 == 0 ? size : -size);
    }
    return x;
  }

  static Vector product(const Operand& a, Vector x) {
    Vector y(a.rows);
    const auto view = [&](Vector& v) {
      return Operand{.data = v.data(), .type = a.type, .rows = std::ssize(v), .cols = 1};
    };
    cpu::CpuExecutor().run(Matvec{constant(1), a, view(x), constant(0), view(y)});
    return y;
  }

  // One is the effect of a matrix of this norm on a probe of this length. A NaN is near nothing.
  [[nodiscard]] bool are_near(const Vector& x, const Vector& y, double norm, Index length) const {
    double squares = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double difference = sum_of_parts(x[i] - y[i]) / norm;
      squares += difference * difference;
    }
    return std::isfinite(norm) && std::sqrt(squares / static_cast<double>(length)) <= tolerance_;
  }

  [[nodiscard]] bool gives_a() const {
    const Index count = parts_.values.rows;
    const Vector x = probe(parts_.a.cols);
    Vector middle = product(rows_of(vt_, 0, count), x);
    for (Index i = 0; i < count; ++i) middle[i] = times(from_real<T>(parts_.values.at<Real>(i)), middle[i]);
    return are_near(product(cols_of(parts_.u, 0, count), middle), product(parts_.a, x), largest_of(parts_.values),
                    count);
  }

  [[nodiscard]] bool is_orthonormal(const Operand& q) const {
    const Vector x = probe(q.cols);
    return are_near(product(adjoint(q), product(q, x)), x, 1, q.cols);
  }

  const HostDecomposition& parts_;
  Operand vt_;
  double tolerance_;
};

}  // namespace

bool is_well_scaled(const Operand& a) {
  const double limit = real_type(a.type) == Type::f32 ? 0x1p40 : 0x1p400;
  const cpu::Specials found = cpu::specials_in(a);
  return !found.has_inf && !found.has_nan && found.peak >= 1 / limit && found.peak <= limit;
}

bool is_decomposition(const HostDecomposition& parts) {
  return are_in_order(parts) && with_blas_type(parts.a.type, [&]<class T>(T) { return Prober<T>(parts).passes(); });
}

Spectrum::Spectrum(OffloadTarget& gpu, const Operand& a, bool is_full) {
  if (!is_well_scaled(a)) fail(Status::invalid_value, "the matrix is 0, is not finite, or needs scaling");
  const Index count = std::min(a.rows, a.cols);
  parts_ = {.method = a.mirrored() ? Decomposition::eigen : Decomposition::singular,
            .a = a,
            .values = dense(nullptr, real_type(a.type), count, 1),
            .u = dense(nullptr, a.type, a.rows, is_full ? a.rows : count)};
  if (!a.mirrored()) parts_.vt = dense(nullptr, a.type, is_full ? a.cols : count, a.cols);
  memory_ = spare_workspace(compact_bytes(parts_.values) + compact_bytes(parts_.u) + compact_bytes(parts_.vt));
  std::byte* next = memory_.get();
  for (Operand* part : {&parts_.values, &parts_.u, &parts_.vt})
    *part = compact(*part, std::exchange(next, next + compact_bytes(*part)));
  HostMemory own;
  gpu.run({parts_, {}}, own);
  if (!is_decomposition(parts_)) fail(Status::invalid_value, "the GPU's result is not accurate enough");
}

double Spectrum::value(Index which) const { return value_at(parts_.values, which); }

double Spectrum::uncertainty() const { return tolerance_for(parts_.a) * largest_of(parts_.values); }

}  // namespace heddle::detail
