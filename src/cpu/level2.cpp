// Level 2 on any storage. Each loop walks down stored columns.

#include "kernels/level2.hpp"

#include <array>

#include "cpu/executor.hpp"
#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"
#include "kernels/epilogue.hpp"

namespace heddle::detail::cpu {
namespace {

// The fewest rows for one thread, so that it reads long runs of each column.
constexpr Index least_rows = 512;

template <class T>
void add_column(const T* __restrict column, bool conjugate, T factor, RowRange rows, T* __restrict sums) {
  if constexpr (complex_number<T>) {
    // Both parts only add. If one subtracts, GCC fuses it in the loop's body but not in its tail, and equal rows
    // differ.
    const T turned = conjugate ? T{factor.im, -factor.re} : T{-factor.im, factor.re};
    for (Index i = rows.first; i < rows.end; ++i) {
      const auto [re, im] = column[i];
      sums[i] = {multiply_add(im, turned.re, multiply_add(re, factor.re, sums[i].re)),
                 multiply_add(im, turned.im, multiply_add(re, factor.im, sums[i].im))};
    }
  } else {
    for (Index i = rows.first; i < rows.end; ++i) sums[i] = multiply_add(column[i], factor, sums[i]);
  }
}

template <class T>
T dot_column(const T* column, bool conjugate, const T* x, RowRange rows) {
  constexpr int lanes = 64 / sizeof(T);
  std::array<T, lanes> sums{};
  Index i = rows.first;
  for (; i + lanes <= rows.end; i += lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      sums[lane] = multiply_add(conjugate_if(conjugate, column[i + lane]), x[i + lane], sums[lane]);
    }
  }
  T total{};
  for (; i < rows.end; ++i) total = multiply_add(conjugate_if(conjugate, column[i]), x[i], total);
  for (const T& sum : sums) total = total + sum;
  return total;
}

// The stored rows of column j, less the diagonal of a structured matrix.
RowRange plain_rows(const Operand& stored, Index j) {
  RowRange rows = stored_rows(stored, j);
  if (stored.structure != Structure::general) rows.first == j ? ++rows.first : --rows.end;
  return rows;
}

// Computes elements `first` up to `end` of A x.
template <class T>
void multiply_range(const Operand& a, const T* x, Index first, Index end, T* sums) {
  const StoredMatvec form(a);
  const Operand& s = form.stored;
  for (Index i = first; i < end; ++i) {
    sums[i] = a.structure != Structure::general ? multiply(element<T>(a, i, i), x[i]) : T{};
    if (form.across) sums[i] = sums[i] + dot_column(s.address<T>(0, i), form.conjugate_across, x, plain_rows(s, i));
  }
  if (!form.down) return;
  for (Index j = std::max<Index>(0, first - s.band.below); j < std::min(s.cols, end + s.band.above); ++j) {
    const RowRange rows = plain_rows(s, j);
    add_column(s.address<T>(0, j), form.conjugate_down, x[j], {std::max(first, rows.first), std::min(end, rows.end)},
               sums);
  }
}

Index band_width(const Operand& a) { return std::min(a.cols, a.band.below + a.band.above + 1); }

template <class T>
void gather(const Operand& x, T* dense) {
  for (Index i = 0; i < x.rows; ++i) dense[i] = x.at<T>(i);
}

template <class T>
void matvec(const Matvec& call) {
  const Epilogue<T> epilogue(call.alpha, call.beta);
  if (epilogue.is_noop()) return;
  const auto workspace = host_workspace((call.a.rows + call.a.cols) * Index{sizeof(T)});
  T* x = reinterpret_cast<T*>(workspace.get());
  T* sums = x + call.a.cols;
  for (Index item = 0; item < call.batch; ++item) {
    const Operand y = call.y.item(item);
    if (epilogue.reads_operands()) gather(call.x.item(item), x);
    const auto range = [&](Index, Index first, Index end) {
      if (epilogue.reads_operands()) {
        run_as(best_isa(), [&](auto) { multiply_range(call.a.item(item), x, first, end, sums); });
      }
      for (Index i = first; i < end; ++i) epilogue.update(y.at<T>(i), epilogue.reads_operands() ? sums[i] : T{});
    };
    for_ranges(1, y.rows, band_width(call.a), range, least_rows);
  }
}

template <class T>
void solve(const Operand& a, T* x) {
  const StoredMatvec form(a);
  for (Index step = 0; step < a.rows; ++step) {
    const Index j = a.band.above == 0 ? step : a.rows - 1 - step;
    const T* column = form.stored.address<T>(0, j);
    if (form.across) x[j] = x[j] + -dot_column(column, a.conjugated, x, plain_rows(form.stored, j));
    if (!a.unit_diagonal) x[j] = divide(x[j], element<T>(a, j, j));
    if (form.down) add_column(column, a.conjugated, -x[j], plain_rows(form.stored, j), x);
  }
}

template <class T>
void update_columns(const RankUpdate& call, Index item, Index first, Index end) {
  const RankUpdater<T> updater(call, item);
  const Operand a = call.a.item(item);
  for (Index j = first; j < end && !updater.is_noop(); ++j) {
    T* column = a.address<T>(0, j);
    const auto terms = updater.column(j);
    const RowRange rows = stored_rows(a, j);
    for (Index i = rows.first; i < rows.end; ++i) column[i] = updater.updated(column[i], updater.row(i), terms, i == j);
  }
}

}  // namespace

void run(const Matvec& call) {
  with_blas_type(call.y.type, [&]<class T>(T) { matvec<T>(call); });
}

void run(const VectorSolve& call) {
  const auto workspace = host_workspace(call.x.rows * size_of(call.x.type));
  with_blas_type(call.x.type, [&]<class T>(T) {
    T* dense = reinterpret_cast<T*>(workspace.get());
    for (Index item = 0; item < call.batch; ++item) {
      const Operand x = call.x.item(item);
      gather(x, dense);
      run_as(best_isa(), [&](auto) { solve(call.a.item(item), dense); });
      for (Index i = 0; i < x.rows; ++i) x.at<T>(i) = dense[i];
    }
  });
}

void run(const RankUpdate& call) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    for_ranges(call.batch, call.a.cols, call.a.rows,
               [&](Index item, Index first, Index end) { update_columns<T>(call, item, first, end); });
  });
}

}  // namespace heddle::detail::cpu
