#include <heddle/blas.hpp>

#include "faces/cxx/access.hpp"
#include "routines/routines.hpp"

namespace heddle {
namespace {

thread_local std::string_view latest = detail::no_kernel;

}  // namespace

using detail::Access;

void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c) {
  latest = detail::gemm(Access::settings(handle), alpha, a, b, beta, c);
}

void scal(const Handle& handle, Scalar alpha, Vector x) { latest = detail::scal(Access::settings(handle), alpha, x); }

void copy(const Handle& handle, ConstVector x, Vector y) { latest = detail::copy(Access::settings(handle), x, y); }

void axpy(const Handle& handle, Scalar alpha, ConstVector x, Vector y) {
  latest = detail::axpy(Access::settings(handle), alpha, x, y);
}

std::string_view last_kernel() { return latest; }

}  // namespace heddle
