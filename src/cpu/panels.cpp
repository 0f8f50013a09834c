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
        divide_column(j, pivot);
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
      divide_column(j, from_real<T>(root));
      for (Index c = j + 1; c < a_.cols; ++c) {
        at(c, c) = real_part_if(true, at(c, c));
        add_column(-conjugate_if(true, at(c, j)), j, c, c);
      }
    }
  }

  void factor_qr() const {
    for (Index j = 0; j < a_.cols; ++j) {
      const Real largest = highest(j, [](T x) { return larger_part(Real{0}, x); });
      const Real scale = Reflector<T>::scale_for(at(j, j), largest);
      const Reflector<T> reflector(at(j, j), largest, part_of(dot(j, scale, j, scale), 0));
      call_.tau.item(item_).template at<T>(j) = reflector.tau;
      if (reflector.is_identity()) continue;
      at(j, j) = reflector.beta;
      for_rows(j + 1, [=, x = &at(0, j)](Index e) { x[e] = reflector.vector_element(x[e]); });
      for (Index c = j + 1; c < a_.cols; ++c) {
        const T multiple = -multiply(conjugate_if(true, reflector.tau), at(j, c) + dot(j, 1, c, 1));
        at(j, c) = at(j, c) + multiple;
        add_column(multiple, j, c, j + 1);
      }
    }
  }

 private:
  [[nodiscard]] T& at(Index i, Index j) const { return a_.at<T>(i, j); }

  // Calls f(the offset of a row) from row `first` down. The calls must be independent.
  template <class F>
  void for_rows(Index first, F f) const {
    const Index end = a_.rows;
    const Index step = a_.row_stride;
    if (step != 1) {
      for (Index i = first; i < end; ++i) f(i * step);
      return;
    }
#pragma omp simd
    for (Index i = first; i < end; ++i) f(i);
  }

  // Folds the rows below row j with f(result, the offset of a row), in lanes that `combine` then joins.
  template <class Result, class F, class Combine>
  [[nodiscard]] Result fold(Index j, F f, Combine combine) const {
    constexpr int lanes = 64 / sizeof(Result);
    Result results[lanes] = {};
    Index i = j + 1;
    for (; a_.row_stride == 1 && i + lanes <= a_.rows; i += lanes) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) results[lane] = f(results[lane], i + lane);
    }
    Result all{};
    for (; i < a_.rows; ++i) all = f(all, i * a_.row_stride);
    for (const Result& result : results) all = combine(all, result);
    return all;
  }

  // The highest size(element) below the diagonal of column j, or 0. A NaN is ignored.
  template <class F>
  [[nodiscard]] Real highest(Index j, F size) const {
    const auto higher = [](Real so_far, Real x) { return x > so_far ? x : so_far; };
    return fold<Real>(j, [&, x = &at(0, j)](Real so_far, Index e) { return higher(so_far, size(x[e])); }, higher);
  }

  [[nodiscard]] Index pivot_row(Index j) const {
    const Real size = highest(j, [](T x) { return sum_of_parts(x); });
    if (pivot_rank(at(j, j), true) >= size) return j;
    Index row = j + 1;
    while (sum_of_parts(at(row, j)) != size) ++row;
    return row;
  }

  void divide_column(Index j, T by) const {
    T* x = &at(0, j);
    if (!complex_number<T> || part_of(by, 1) == 0)
      return for_rows(j + 1, [=](Index e) { x[e] = over_real(x[e], part_of(by, 0)); });
    if (const T reciprocal = safe_reciprocal(by); !equals(reciprocal, 0))
      return for_rows(j + 1, [=](Index e) { x[e] = multiply(x[e], reciprocal); });
    for (Index i = j + 1; i < a_.rows; ++i) at(i, j) = divide(at(i, j), by);
  }

  // Adds a multiple of column `from` to column `to`, from row `first` down.
  void add_column(T multiple, Index from, Index to, Index first) const {
    for_rows(first, [=, x = &at(0, from), y = &at(0, to)](Index e) { y[e] = multiply_add(x[e], multiple, y[e]); });
  }

  // The adjoint of column j times column c, below row j, with each scaled.
  [[nodiscard]] T dot(Index j, Real j_scale, Index c, Real c_scale) const {
    const auto add_term = [=, x = &at(0, j), y = &at(0, c)](T sum, Index e) {
      return multiply_add(conjugate_if(true, times_real(x[e], j_scale)), times_real(y[e], c_scale), sum);
    };
    return fold<T>(j, add_term, [](T a, T b) { return a + b; });
  }

  const Factor& call_;
  Index item_;
  Operand a_;
};

}  // namespace

void run(const Factor& call) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    for_ranges(call.batch, 1, call.a.rows * call.a.cols * call.a.cols, [&](Index item, Index, Index) {
      run_as(best_isa(), [&](auto /*unit*/) {
        const Panel<T> panel(call, item);
        if (call.method == Factor::lu) return panel.factor_lu();
        call.method == Factor::cholesky ? panel.factor_cholesky() : panel.factor_qr();
      });
    });
  });
}

}  // namespace heddle::detail::cpu
