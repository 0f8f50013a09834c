#include "faces/interposer/condition.hpp"

#include <cmath>

#include "core/fp_modes.hpp"
#include "cpu/inverse_norm.hpp"
#include "faces/interposer/gpu.hpp"
#include "faces/interposer/other_lapack.hpp"
#include "plan/factor/steps.hpp"
#include "plan/machine.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

// Smaller factors stay in one core's cache.
constexpr Index least_order = 2048;

// NaN if the letter is a bad argument.
double inverse_norm_of(const NamedArguments& p, const Operand& a, int threads) {
  // LAPACK leaves an approximate null vector after the first n elements of the workspace, and its latdf reads that.
  void* image = static_cast<std::byte*>(p.address("work")) + a.rows * size_of(a.type);
  const auto of = [&](const Operand& left, const Operand& right) {
    return cpu::inverse_norm(left, right, image, threads);
  };
  if (p.has("uplo")) {
    const Operand l = p.letter("uplo") == 'L' ? lower(a) : adjoint(upper(a));
    return is_among(p.letter("uplo"), "LU") ? of(l, adjoint(l)) : NAN;
  }
  const Operand l = lower(a, Diagonal::unit);
  if (p.letter("norm") == 'I') return of(adjoint(upper(a)), adjoint(l));
  return is_among(p.letter("norm"), "1O") ? of(l, upper(a)) : NAN;
}

// False if the call is for LAPACK, which reports bad arguments, and scales a solve that would overflow.
bool estimated(const NamedArguments& p, int threads) {
  const Operand a = p.matrix("a", p.integer("n"), p.integer("n"));
  const double most = real_type(a.type) == Type::f32 ? 0x1p100 : 0x1p960;
  const auto is_moderate = [&](double x) { return std::isgreater(x, 1 / most) && std::isless(x, most); };
  if (!has_default_fp_modes() || !has_valid_ld(a) || !is_moderate(p.real("anorm"))) return false;
  // A trial that overflows leaves no flag.
  const DefaultFpModes trial;
  const double norm = inverse_norm_of(p, a, threads);
  const double reciprocal = 1 / norm / p.real("anorm");
  if (!is_moderate(norm) || !is_moderate(reciprocal)) return false;
  p.set_real("rcond", reciprocal);
  p.set_integer("info", 0);
  return true;
}

}  // namespace

preload::Outcome run_condition(const preload::BlasCall& call) {
  const OtherLapack& lapack = OtherLapack::of(call);
  const NamedArguments arguments = lapack.arguments_of(call);
  const Index n = arguments.integer("n");
  // Most estimates take five solves.
  const double work = (is_complex(arguments.type()) ? 40 : 10) * static_cast<double>(n) * static_cast<double>(n);
  const int threads = std::min(this_host().blas_cores, lapack.conventions().threads_allowed());
  // On one core, OpenBLAS's complex solves are a quarter quicker than heddle's.
  const bool pays = is_forced() ? n > 0 : n >= least_order && (!is_complex(arguments.type()) || threads >= 4);
  if (pays && estimated(arguments, threads)) return {{"cpu"}, "heddle's threads are quicker", work};
  lapack.run(call, work);
  return {{"cpu"}, pays ? "only LAPACK takes such arguments" : too_small, work};
}

}  // namespace heddle::interposer
