// The unblocked factorisations at the leaves of the solvers' recursion.

#include <utility>

#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::cpu {
namespace {

// One item of a Factor.
template <class T>
class Panel {
  using Real = RealOf<T>;

 public:
  Panel(const Factor& call, Index item) : call_(call), item_(item), a_(call.a.item(item)) {}

  void factor_lu() const {
    const Operand pivots = call_.pivots.item(item_);
    for (Index j = 0; j < a_.cols; ++j) {
      if (pivots.data != nullptr) {
        const Index row = pivot_row(j);
        set_index(pivots, j, call_.first + row + 1);
        for (Index c = 0; c < a_.cols; ++c) std::swap(at(j, c), at(row, c));
      }
      const T pivot = at(j, j);
      if (equals(pivot, 0)) {
        note_failure(call_, item_, j);
      } else {
        for (Index i = j + 1; i < a_.rows; ++i) at(i, j) = divide(at(i, j), pivot);
      }
      for (Index c = j + 1; c < a_.cols; ++c) add_column(-at(j, c), j, c, j + 1);
    }
  }

  void factor_cholesky() const {
    if (index_at(call_.info.item(item_)) != 0) return;
    for (Index j = 0; j < a_.cols; ++j) {
      const Real square = part_of(at(j, j), 0);
      if (!std::isgreater(square, Real{0})) {
        at(j, j) = from_real<T>(square);
        return note_failure(call_, item_, j);
      }
      const Real root = std::sqrt(square);
      at(j, j) = from_real<T>(root);
      for (Index i = j + 1; i < a_.rows; ++i) at(i, j) = over_real(at(i, j), root);
      for (Index c = j + 1; c < a_.cols; ++c) {
        at(c, c) = real_part_if(true, at(c, c));
        add_column(-conjugate_if(true, at(c, j)), j, c, c);
      }
    }
  }

  void factor_qr() const {
    for (Index j = 0; j < a_.cols; ++j) {
      Real largest = 0;
      for (Index i = j + 1; i < a_.rows; ++i) largest = larger_part(largest, at(i, j));
      const Real scale = Reflector<T>::scale_for(at(j, j), largest);
      const Reflector<T> reflector(at(j, j), largest, part_of(dot(j, scale, j, scale), 0));
      call_.tau.item(item_).template at<T>(j) = reflector.tau;
      if (reflector.is_identity()) continue;
      at(j, j) = reflector.beta;
      for (Index i = j + 1; i < a_.rows; ++i) at(i, j) = reflector.vector_element(at(i, j));
      for (Index c = j + 1; c < a_.cols; ++c) {
        const T multiple = -multiply(conjugate_if(true, reflector.tau), at(j, c) + dot(j, 1, c, 1));
        at(j, c) = at(j, c) + multiple;
        add_column(multiple, j, c, j + 1);
      }
    }
  }

 private:
  [[nodiscard]] T& at(Index i, Index j) const { return a_.at<T>(i, j); }

  [[nodiscard]] Index pivot_row(Index j) const {
    Index row = j;
    Real highest = pivot_rank(at(j, j), true);
    for (Index i = j + 1; i < a_.rows; ++i) {
      if (const Real rank = pivot_rank(at(i, j), false); rank > highest) {
        highest = rank;
        row = i;
      }
    }
    return row;
  }

  // Adds a multiple of column `from` to column `to`, from row `first` down.
  void add_column(T multiple, Index from, Index to, Index first) const {
    const T* x = &at(0, from);
    T* y = &at(0, to);
    const Index step = a_.row_stride;
    for (Index i = first; i < a_.rows; ++i) y[i * step] = multiply_add(x[i * step], multiple, y[i * step]);
  }

  // The adjoint of column j times column c, below row j, with each scaled. Several sums hide the adder's latency.
  [[nodiscard]] T dot(Index j, Real j_scale, Index c, Real c_scale) const {
    constexpr int ways = 8;
    const auto add = [&](Index i, T& sum) {
      sum = multiply_add(conjugate_if(true, times_real(at(i, j), j_scale)), times_real(at(i, c), c_scale), sum);
    };
    T sums[ways] = {};
    Index i = j + 1;
    for (; i + ways <= a_.rows; i += ways) {
      for (int way = 0; way < ways; ++way) add(i + way, sums[way]);
    }
    for (; i < a_.rows; ++i) add(i, sums[0]);
    for (int way = 1; way < ways; ++way) sums[0] = sums[0] + sums[way];
    return sums[0];
  }

  const Factor& call_;
  Index item_;
  Operand a_;
};

}  // namespace

void run(const Factor& call) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    for_ranges(call.batch, 1, call.a.rows * call.a.cols * call.a.cols, [&](Index item, Index, Index) {
      const Panel<T> panel(call, item);
      if (call.method == Factor::lu) return panel.factor_lu();
      call.method == Factor::cholesky ? panel.factor_cholesky() : panel.factor_qr();
    });
  });
}

}  // namespace heddle::detail::cpu
