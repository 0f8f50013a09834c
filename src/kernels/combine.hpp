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
    return {wanted && reads_a() && a_.structure == Structure::general ? a_.at<T>(i, j) : T{},
            wanted && reads_b() ? b_.at<T>(i, j) : T{}};
  }

  [[nodiscard]] HEDDLE_HD T value(Index i, Index j, Inputs loaded) const {
    const bool is_structured = reads_a() && a_.structure != Structure::general;
    const Wide<T> a = is_structured ? element<T>(a_, i, j) : conjugate_if(a_.conjugated, widen(loaded.a));
    const bool real = complex_number<T> && c_.structure == Structure::hermitian && c_.on_diagonal(i, j);
    return real_part_if(real, combined(a, real_part_if(real, conjugate_if(b_.conjugated, widen(loaded.b)))));
  }

  /// The result for these values of A and B.
  [[nodiscard]] HEDDLE_HD T combined(Wide<T> a, Wide<T> b) const {
    if (multiply_) return narrow<T>(multiply(a, b));
    const Wide<T> sum = epilogue_.reads_operands() ? times(epilogue_.alpha, a) : Wide<T>{};
    if (!epilogue_.reads_output()) return narrow<T>(sum);
    const Wide<T> kept = times(epilogue_.beta, b);
    return narrow<T>(epilogue_.reads_operands() ? plus(sum, kept) : kept);
  }

  HEDDLE_HD void store(Index i, Index j, T result) const { c_.at<T>(i, j) = result; }

 private:
  Epilogue<T> epilogue_;
  Operand a_;
  Operand b_;
  Operand c_;
  bool multiply_;
};

}  // namespace heddle::detail
