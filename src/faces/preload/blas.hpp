/// The body of every function of the drop-in BLAS and LAPACK.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "faces/preload/binding.hpp"
#include "faces/preload/loader.hpp"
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

enum class Intercept : char { unknown, large_calls, all_calls };
extern constinit std::atomic<Intercept> intercept;
/// Whether the environment asks for every call to be logged, counted, profiled or forced onto a GPU.
bool intercepts_all();

/// Reports a bad argument as Netlib's routines do.
void report_bad_argument(const BlasSymbol& symbol, int position);

inline bool should_intercept(const BlasSymbol& symbol, void* const* arguments) {
  if (intercept.load(std::memory_order_relaxed) != Intercept::large_calls && intercepts_all()) return true;
  const auto integer = [&](int position) { return integer_at(arguments[position], symbol.is_wide); };
  if (symbol.sizes[0] < 0)
    return symbol.copied_bytes != 0 && is_slow_copy(integer(0), integer(2), integer(4), symbol.copied_bytes);
  // No routine takes more operations than this for each unit of its volume.
  const double most_flops = symbol.is_solver ? 32 : 8;
  const auto size = [&](int which) { return static_cast<double>(integer(symbol.sizes[which])); };
  const bool has_own_terms = symbol.sizes[2] != symbol.sizes[0] && !symbol.is_solver;
  const double terms = has_own_terms ? size(2) : std::max({size(0), size(1), size(2)});
  return size(0) * size(1) * terms * most_flops >= detail::least_drop_in_flops;
}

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
  int answer = declined;
  if (binding.target == nullptr || should_intercept(symbol, addresses.data())) {
    answer = call_libheddle("heddle_interpose_blas_1",
                            BlasCall{symbol, binding, addresses.data(), &result, forward_by(forward)});
  }
  if (answer == handled) return result;
  if (binding.target != nullptr) {
    forward(binding.target);
  } else {
    answer == declined ? fail_to_find(symbol.symbol) : report_bad_argument(symbol, answer);
  }
  return result;
}

}  // namespace heddle::preload
