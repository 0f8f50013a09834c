/// LAPACK's eigenvalue and SVD drivers, each in terms of one Spectrum.
#pragma once

#include <memory>

#include "faces/interposer/named_arguments.hpp"
#include "plan/offload/offload_target.hpp"
#include "plan/route.hpp"

namespace heddle::interposer {

class SpectralDriver : public detail::NonCopyable {
 public:
  /// False for a bad argument, a workspace query or an empty matrix, all of which the program's LAPACK handles.
  [[nodiscard]] virtual bool is_computation() const = 0;
  [[nodiscard]] virtual detail::Workload workload() const = 0;
  /// Sets all the results but `info` and the workspaces' lengths. It throws only if nothing was written.
  virtual void run(detail::OffloadTarget& gpu) const = 0;
};

/// For syev, syevd, syevr and syevx, and their complex forms.
std::unique_ptr<SpectralDriver> eigen_driver(const NamedArguments& arguments);
/// For gesvd, gesdd and gelsd.
std::unique_ptr<SpectralDriver> singular_driver(const NamedArguments& arguments);

}  // namespace heddle::interposer
