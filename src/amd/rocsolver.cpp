// rocSOLVER's symmetric and Hermitian eigenproblems.

#include <rocsolver/rocsolver.h>

#include <memory>

#include "amd/library.hpp"
#include "core/process.hpp"
#include "gpu/vendor/library.hpp"

namespace heddle::detail::gpu::vendor {
namespace {

// The handle's functions are those of the rocBLAS that rocSOLVER itself loads.
struct Rocsolver {
  AmdLibrary library{"librocsolver.so.0"};
  HEDDLE_FUNCTION(rocblas_create_handle);
  HEDDLE_FUNCTION(rocblas_destroy_handle);
  HEDDLE_FUNCTION(rocblas_set_atomics_mode);
  HEDDLE_FUNCTION(rocblas_set_stream);
  HEDDLE_TYPED(eigen, rocsolver_ssyevd, rocsolver_dsyevd, rocsolver_cheevd, rocsolver_zheevd);
};

// `info` comes first in the workspace, and then the tridiagonal matrix's other diagonal.
constexpr Index info_bytes = 1024;

const Rocsolver& solver_for(const Decomposition& step, const Target& target) {
  if (target.chip.vendor == nullptr) fail(Status::invalid_value, "HEDDLE_VENDOR turns rocSOLVER off");
  if (step.method != Decomposition::eigen) fail(Status::invalid_value, "an AMD GPU is given no SVD");
  if (step.a.col_stride * step.a.cols > INT_MAX) fail(Status::invalid_value, "the matrix is too large for rocSOLVER");
  const auto& solver = immortal<Rocsolver>();
  if (!solver.library.has_all()) fail(Status::invalid_value, "rocSOLVER was not found");
  return solver;
}

// A fault of the GPU itself shows in the stream's next wait.
void check_status(rocblas_status status) {
  if (status != rocblas_status_success) fail(Status::invalid_value, "rocSOLVER gives status ", status);
}

}  // namespace

Index workspace_for(const Decomposition& step, const Target& target) {
  solver_for(step, target);
  return info_bytes + step.a.rows * size_of(step.values.type);
}

// The handle allocates the rest of the workspace, and holds none of the GPU's memory afterwards.
void decompose(const Decomposition& step, const Target& target) {
  const Rocsolver& all = solver_for(step, target);
  rocblas_handle handle = nullptr;
  check_status(all.rocblas_create_handle(&handle));
  const std::unique_ptr<std::remove_pointer_t<rocblas_handle>, decltype(all.rocblas_destroy_handle)> owner(
      handle, all.rocblas_destroy_handle);
  check_status(all.rocblas_set_atomics_mode(handle, rocblas_atomics_not_allowed));
  check_status(all.rocblas_set_stream(handle, target.stream));
  const Stored a(step.a);
  check_status(all.eigen(step.a.type, handle, rocblas_evect_original, a.fill(rocblas_fill_lower, rocblas_fill_upper),
                         static_cast<int>(step.a.rows), Untyped{step.a.data}, a.ld(), Untyped{step.values.data},
                         Untyped{step.workspace + info_bytes}, Untyped{step.workspace}));
  check(hipStreamSynchronize(target.stream), "running rocSOLVER");
}

}  // namespace heddle::detail::gpu::vendor
