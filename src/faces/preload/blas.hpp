/// The body of every function of the drop-in BLAS and LAPACK.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "faces/preload/binding.hpp"
#include "faces/preload/settings.hpp"
#include "faces/preload/slow_copy.hpp"
#include "plan/route.hpp"

namespace heddle::preload {

/// An integer argument of any width. The whole register is forwarded, so the program's BLAS gets it unchanged.
using Word = std::int64_t;

/// It is returned as C's and gfortran's complex numbers are.
template <class Real>
struct Pair {
  Real re;
  Real im;
};
static_assert(sizeof(Pair<float>) == 2 * sizeof(float) && sizeof(Pair<double>) == 2 * sizeof(double));

/// Reports a bad argument as Netlib's routines do.
void report_bad_argument(const BlasSymbol& symbol, int position);

/// A call's m, n, and nrhs or k. See BlasSymbol::sizes.
class Sizes {
 public:
  Sizes(const BlasSymbol& symbol, void* const* arguments) {
    const auto size = [&](int which) { return integer_at(arguments[symbol.sizes[which]], symbol.is_wide); };
    if (symbol.sizes[0] >= 0) values_ = {size(0), size(1), size(2)};
  }

  [[nodiscard]] Word longest() const { return std::max({values_[0], values_[1], values_[2]}); }
  /// No routine does more than a few multiply-adds for each unit of this.
  [[nodiscard]] double volume(const BlasSymbol& symbol) const {
    if (symbol.level == 1) return static_cast<double>(values_[0]);
    const double area = static_cast<double>(values_[0]) * static_cast<double>(values_[1]);
    const bool has_own_terms = symbol.sizes[2] != symbol.sizes[0] && !symbol.is_solver();
    return symbol.level == 2 ? area : area * static_cast<double>(has_own_terms ? values_[2] : longest());
  }

 private:
  std::array<Word, 3> values_{};
};

/// Null outside a sweep, and inside each of its calls.
extern thread_local constinit Sweep* current_sweep;

/// Whether heddle might do the call sooner than the program's library.
inline bool may_move(const BlasSymbol& symbol, void* const* arguments) {
  const auto integer = [&](int position) { return integer_at(arguments[position], symbol.is_wide); };
  if (symbol.level < 3)
    return symbol.copied_bytes != 0 && is_slow_copy(integer(0), integer(2), integer(4), symbol.copied_bytes);
  constexpr double most_flops = 32;
  // Most calls need no more than this test.
  constexpr Word least_side = 256;
  static_assert(most_flops * least_side * least_side * least_side <= detail::least_drop_in_flops);
  if ((integer(symbol.sizes[0]) | integer(symbol.sizes[1]) | integer(symbol.sizes[2])) < least_side) return false;
  double volume = Sizes(symbol, arguments).volume(symbol);
  if (const Sweep* sweep = current_sweep)
    volume *= std::max(
        1.0, static_cast<double>(sweep->terms) / static_cast<double>(std::max<Word>(integer(symbol.sizes[2]), 1)));
  return volume * (symbol.is_solver() ? most_flops : 8) >= detail::least_drop_in_flops;
}

/// Counts a tiny call that need not be timed, and is false for any other. It saves such calls the cost of `dispatch`.
bool try_count(const BlasSymbol& symbol, const Binding& binding, void* const* arguments);
/// Runs any call, and counts it.
void dispatch(const BlasCall& call);

template <class T>
void* address_of(T& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return argument;
  } else {
    return &argument;
  }
}

/// C callers omit the hidden lengths of Fortran's character arguments, so they are supplied here. No routine has more
/// than four.
template <class Result, class... Arguments>
[[gnu::noinline]] Result enter(BlasSymbol& symbol, const void* caller, Arguments... arguments) {
  using Length = std::size_t;
  const Binding& binding = bind(symbol.symbol, caller);
  Result result{};
  auto forward = [&](void* target) {
    result =
        reinterpret_cast<Result (*)(Arguments..., Length, Length, Length, Length)>(target)(arguments..., 1, 1, 1, 1);
  };
  const std::array<void*, sizeof...(arguments)> addresses{address_of(arguments)...};
  const bool is_unwatched = settings.intercept.load(std::memory_order_relaxed) == Settings::large_calls;
  if (is_unwatched ? binding.target != nullptr && !may_move(symbol, addresses.data())
                   : try_count(symbol, binding, addresses.data())) {
    forward(binding.target);
  } else {
    dispatch({symbol, binding, addresses.data(), &result, forward_by(forward)});
  }
  return result;
}

}  // namespace heddle::preload
