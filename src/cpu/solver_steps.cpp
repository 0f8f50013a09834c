// Loops for the solvers' primitives other than the panels.

#include "kernels/solver_steps.hpp"

#include <utility>

#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"

namespace heddle::detail::cpu {
namespace {

template <class T>
void swap_rows(const RowSwaps& call, Index item, Index first, Index end) {
  const Operand a = call.a.item(item);
  const Operand pivots = call.pivots.item(item);
  // A few columns at a time stay in the cache.
  const Index width = a.row_stride == 1 ? 4 : end - first;
  for (Index left = first; left < end; left += width) {
    const Index right = std::min(left + width, end);
    for (Index step = 0; step < pivots.rows; ++step) {
      const Index i = call.backwards ? pivots.rows - 1 - step : step;
      const Index partner = partner_of(call, pivots, i);
      for (Index j = left; j < right && partner != i; ++j) std::swap(a.at<T>(i, j), a.at<T>(partner, j));
    }
  }
}

template <class T>
void scan(const Scan& call, Index item) {
  const Operand result = call.result.item(item);
  if (call.op == Scan::zero_on_diagonal) {
    const Index found = first_zero_on_diagonal<T>(call, item, 0, 1);
    return set_index(result, 0, found < call.a.rows ? found + 1 : 0);
  }
  const Operand a = call.a.item(item).stored();
  RealOf<T> largest = 0;
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) largest = larger_part(largest, a.at<T>(i, j));
  }
  result.at<double>(0) = std::max<double>(result.at<double>(0), largest);
}

}  // namespace

void run(const RowSwaps& call) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    constexpr Index least_range = 16;
    for_ranges(
        call.batch, call.a.cols, 4 * call.pivots.rows,
        [&](Index item, Index first, Index end) { swap_rows<T>(call, item, first, end); }, least_range);
  });
}

void run(const Assign& call) {
  const auto is_whole_below = [&](const Operand& x) { return x.row_stride == 1 && x.band.below >= call.to.rows; };
  const bool is_plain_copy = call.op != Assign::rescale && is_whole_below(call.from) && is_whole_below(call.to) &&
                             call.from.data != nullptr && !call.from.conjugated && call.to.band.above >= call.to.cols;
  with_blas_type(call.to.type, [&]<class T>(T) {
    for_ranges(call.batch, call.to.cols, call.to.rows, [&](Index item, Index first, Index end) {
      const Assigner<T> assigner(call, item);
      const Operand from = call.from.item(item);
      const Operand to = call.to.item(item);
      for (Index j = first; j < end && !assigner.is_noop(); ++j) {
        // The rows that the diagonal of `from` does not reach are a plain copy.
        const Index plain = is_plain_copy ? std::clamp<Index>(j - from.band.above + 1, 0, to.rows) : to.rows;
        for (Index i = 0; i < plain; ++i) assigner.assign(i, j);
        if (plain < to.rows) std::copy_n(&from.at<T>(plain, j), to.rows - plain, &to.at<T>(plain, j));
      }
    });
  });
}

void run(const Scan& call) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    for (Index item = 0; item < call.batch; ++item) scan<T>(call, item);
  });
}

}  // namespace heddle::detail::cpu
