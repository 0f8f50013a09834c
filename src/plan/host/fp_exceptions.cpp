#include "plan/host/fp_exceptions.hpp"

#include <cfenv>
#include <cmath>
#include <limits>

#include "cpu/specials.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail {
namespace {

using cpu::Specials;

Specials specials_in(const Coefficient& x) {
  double parts[2] = {x.re, x.im};
  return cpu::specials_in(dense(static_cast<void*>(parts), Type::f64, 2, 1));
}

bool has_zero_pivot(const Operand& a) {
  for (Index i = 0; !a.unit_diagonal && i < a.rows; ++i) {
    const Specials pivot = cpu::specials_in(a.block(i, i, 1, 1).plain());
    if (pivot.peak == 0 && !pivot.has_inf && !pivot.has_nan) return true;
  }
  return false;
}

// Whether the finite values alone could make a sum too large.
bool could_overflow(const Level3& item, const Specials& a, const Specials& b) {
  const double most =
      real_type(item.c.type) == Type::f32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const double terms = static_cast<double>(item.k()) * (is_complex(item.c.type) ? 2 : 1);
  const auto exponent = [](double x) { return x > 0 ? std::log2(x) : -std::numeric_limits<double>::infinity(); };
  return exponent(std::max(specials_in(item.alpha).peak, 1.0)) + exponent(terms) + exponent(a.peak) +
             exponent(b.peak) >=
         exponent(most);
}

int exceptions_of(const Level3& item, bool output_was_finite) {
  const Specials c = cpu::specials_in(item.c);
  if (!c.has_inf && !c.has_nan) return 0;
  const bool reads = !item.alpha.is(0);
  const Specials a = reads ? cpu::specials_in(item.a) : Specials{};
  const Specials b = reads && item.b.data != item.c.data ? cpu::specials_in(item.b) : Specials{};
  // A non-finite input value of C may have been an Inf or a NaN.
  bool had_inf = !output_was_finite;
  bool had_nan = !output_was_finite;
  for (const Specials& input : {a, b, specials_in(item.alpha), specials_in(item.beta)}) {
    had_inf |= input.has_inf;
    had_nan |= input.has_nan;
  }
  const int invalid = c.has_nan && !had_nan ? FE_INVALID : 0;
  if (item.kind == Level3::solve && has_zero_pivot(item.a)) return invalid | (c.has_inf ? FE_DIVBYZERO : 0);
  const bool overflowed = (!had_inf && (c.has_inf || !had_nan)) || could_overflow(item, a, b);
  return invalid | (overflowed ? FE_OVERFLOW : 0);
}

}  // namespace

void raise_exceptions(const Level3& call, const OperandSpaces& spaces, const OutputWatch& output) {
  const bool is_known_finite = spaces.of(call.c) == MemorySpace::pageable && output.is_finite;
  const bool has_values_here =
      !spaces.has(MemorySpace::device) && call.alpha.address == nullptr && call.beta.address == nullptr;
  if (is_known_finite || !has_values_here) return;
  int raised = 0;
  for (Index item = 0; item < call.batch; ++item) raised |= exceptions_of(call.item(item), output.was_finite);
  std::feraiseexcept(raised);
}

void raise_exceptions(const Solver& call, const OperandSpaces& spaces, const OutputWatch& output) {
  if (output.is_finite || !output.was_finite || spaces.has(MemorySpace::device)) return;
  for (Index index = 0; index < call.batch; ++index) {
    const Solver item = call.item(index);
    // The CPU would have stopped at a failure.
    if (!item.info.empty() && index_at(item.info) != 0) continue;
    const Specials a = item.writes_a() ? cpu::specials_in(item.a) : Specials{};
    const Specials b = item.b.empty() ? Specials{} : cpu::specials_in(item.b);
    const bool divides = item.kind == Solver::getrs || item.kind == Solver::potrs;
    const int cause = divides && has_zero_pivot(item.a) ? FE_DIVBYZERO : FE_OVERFLOW;
    std::feraiseexcept((a.has_inf || b.has_inf ? cause : 0) | (a.has_nan || b.has_nan ? FE_INVALID : 0));
  }
}

}  // namespace heddle::detail
