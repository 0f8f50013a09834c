#include <algorithm>
#include <limits>
#include <optional>

#include "cpu/host_blas.hpp"
#include "cpu/kernels.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::cpu {
namespace {

struct BlasOperand {
  char trans;
  int ld;
};

constexpr Index largest_extent = std::numeric_limits<int>::max();
// OpenBLAS's AVX-512 kernels for small matrices reach across several columns with 32-bit offsets, and crash past this.
constexpr Index largest_ld = largest_extent / 64;

// BLAS cannot conjugate without transposing.
std::optional<BlasOperand> as_blas(const Operand& x) {
  const Index ld = x.column_major() ? x.col_stride : x.row_stride;
  if (ld > largest_ld || std::max(x.rows, x.cols) > largest_extent) return std::nullopt;
  if (!x.column_major()) return BlasOperand{x.conjugated ? 'C' : 'T', static_cast<int>(ld)};
  if (x.conjugated) return std::nullopt;
  return BlasOperand{'N', static_cast<int>(ld)};
}

}  // namespace

bool host_blas_matmul(const Matmul& call) {
  const Type type = call.a.type;
  if (call.k() == 0 || is_integer(type) || size_of(type) == 2) return false;
  const auto a = as_blas(call.a);
  const auto b = as_blas(call.b);
  const auto c = as_blas(call.c);
  if (!a || !b || !c) return false;
  HostBlas& blas = host_blas();
  HostBlas::Gemm* gemm = blas.gemm(type);
  if (gemm == nullptr) return false;

  const auto m = static_cast<int>(call.m());
  const auto n = static_cast<int>(call.n());
  const auto k = static_cast<int>(call.k());
  with_type(type, [&]<class T>(T) {
    const auto alpha = value_of<Wide<T>>(call.alpha);
    const auto beta = value_of<Wide<T>>(call.beta);
    const HostBlas::Turn turn(blas);
    gemm(&a->trans, &b->trans, &m, &n, &k, &alpha, call.a.data, &a->ld, call.b.data, &b->ld, &beta, call.c.data, &c->ld,
         1, 1);
  });
  return true;
}

}  // namespace heddle::detail::cpu
