#include "plan/offload/least_squares.hpp"

#include <cmath>

#include "cpu/copy.hpp"
#include "kernels/solver_steps.hpp"
#include "plan/factor/steps.hpp"
#include "plan/offload/spare_workspace.hpp"

namespace heddle::detail {
namespace {

Index rank_of(const Spectrum& svd, double rcond) {
  // LAPACK takes the unit roundoff in place of a ratio that is out of range.
  const double roundoff = svd.values().type == Type::f32 ? 0x1p-24 : 0x1p-53;
  const double least = (rcond > 0 && rcond < 1 ? rcond : roundoff) * svd.value(0);
  Index rank = 0;
  for (Index i = 0; i < svd.values().rows; ++i) {
    if (std::abs(svd.value(i) - least) <= svd.uncertainty()) fail(Status::invalid_value, "the rank is in doubt");
    rank += svd.value(i) > least ? 1 : 0;
  }
  return rank;
}

}  // namespace

Index solve_least_squares(const Spectrum& svd, double rcond, const Operand& b) {
  const Index rank = rank_of(svd, rcond);
  const Index m = svd.u().rows;
  const Index n = svd.vt().cols;
  const Operand u = cols_of(svd.u(), 0, rank);
  const auto memory = spare_workspace((b.rows + rank) * b.cols * size_of(b.type));
  const Operand result = dense(memory.get(), b.type, b.rows, b.cols);
  const Operand along_u = dense(result.item(1).data, b.type, rank, b.cols);
  cpu::CpuExecutor host;
  Steps steps(host, {});
  steps.multiply(1, adjoint(u), rows_of(b, 0, m), 0, along_u);

  // Below the solution, the squares of each column add up to those of its residual.
  if (m > n) {
    cpu::copy_stored(result, b);
    steps.multiply(-1, u, along_u, 1, result);
  }
  with_blas_type(b.type, [&]<class T>(T) {
    for (Index j = 0; j < b.cols; ++j) {
      for (Index i = 0; i < rank; ++i)
        along_u.at<T>(i, j) = over_real(along_u.at<T>(i, j), svd.values().at<RealOf<T>>(i));
      if (m <= n) continue;
      RealOf<T> norm{};
      const Operand column{.data = &result.at<T>(0, j), .type = b.type, .rows = m, .cols = 1};
      host.run(Reduce{.op = ReduceOp::nrm2, .x = column, .result = dense(&norm, svd.values().type, 1, 1)});
      std::fill_n(&column.at<T>(n), m - n, T{});
      column.at<T>(n) = from_real<T>(norm);
    }
  });
  steps.multiply(1, adjoint(rows_of(svd.vt(), 0, rank)), along_u, 0, rows_of(result, 0, n));
  cpu::copy_stored(b, result);
  return rank;
}

}  // namespace heddle::detail
