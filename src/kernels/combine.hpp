/// The general element-wise kernel for matrices.
#pragma once

#include "kernels/element.hpp"
#include "kernels/epilogue.hpp"

namespace heddle::detail {

/// One item of a Combine.
template <class T>
class Combiner {
 public:
  HEDDLE_HD Combiner(const Combine& call, Index item)
      : epilogue_(call.alpha, call.beta),
        a_(call.a.item(item)),
        b_(call.b.item(item)),
        c_(call.c.item(item)),
        multiply_(call.multiply) {}

  /// Whether C is B, and stays as it is.
  [[nodiscard]] HEDDLE_HD bool is_noop() const { return !multiply_ && epilogue_.is_noop() && b_.data == c_.data; }
  [[nodiscard]] HEDDLE_HD bool writes(Index i, Index j) const {
    return i < c_.rows && j < c_.cols && c_.band.holds(i, j);
  }

  [[nodiscard]] HEDDLE_HD bool reads_a() const { return multiply_ || epilogue_.reads_operands(); }
  [[nodiscard]] HEDDLE_HD bool reads_b() const { return multiply_ || epilogue_.reads_output(); }

  struct Inputs {
    T a;
    T b;
  };

  /// Loading is separate from `value`, so that a GPU thread can have several elements' loads in flight.
  [[nodiscard]] HEDDLE_HD Inputs load(Index i, Index j, bool wanted = true) const {
    const bool flips = is_mirror(i, j);
    return {wanted && reads_a() ? a_.at<T>(flips ? j : i, flips ? i : j) : T{},
            wanted && reads_b() ? b_.at<T>(i, j) : T{}};
  }

  [[nodiscard]] HEDDLE_HD T value(Index i, Index j, Inputs loaded) const {
    const bool hermitian = complex_number<T> && a_.structure == Structure::hermitian;
    const Wide<T> a = conjugate_if(a_.conjugated != (hermitian && is_mirror(i, j)),
                                   real_part_if(hermitian && i == j, widen(loaded.a)));
    const bool real = complex_number<T> && c_.structure == Structure::hermitian && c_.on_diagonal(i, j);
    const Wide<T> b = real_part_if(real, conjugate_if(b_.conjugated, widen(loaded.b)));
    return real_part_if(real, with_rule([&](auto rule) { return rule(a, b); }));
  }

  /// Calls f(rule), where rule(a, b) is the result for those values. A loop inside f then has no branches.
  template <class F>
  [[nodiscard]] HEDDLE_HD auto with_rule(F f) const {
    using W = Wide<T>;
    if (multiply_) return f([](W a, W b) { return narrow<T>(multiply(a, b)); });
    if (reads_a() && reads_b())
      return f([&](W a, W b) { return narrow<T>(plus(times(epilogue_.alpha, a), times(epilogue_.beta, b))); });
    if (!reads_a() && !reads_b()) return f([](W /*a*/, W /*b*/) { return T{}; });
    const W factor = reads_a() ? epilogue_.alpha : epilogue_.beta;
    return f([&, takes_a = reads_a()](W a, W b) { return narrow<T>(times(factor, takes_a ? a : b)); });
  }

  HEDDLE_HD void store(Index i, Index j, T result) const { c_.at<T>(i, j) = result; }

 private:
  [[nodiscard]] HEDDLE_HD bool is_mirror(Index i, Index j) const { return a_.mirrored() && !a_.band.holds(i, j); }

  Epilogue<T> epilogue_;
  Operand a_;
  Operand b_;
  Operand c_;
  bool multiply_;
};

}  // namespace heddle::detail
