#pragma once

#include <optional>

#include "core/log.hpp"
#include "faces/flat/catalog.hpp"
#include "faces/interposer/conventions.hpp"
#include "faces/interposer/lapack_extras.hpp"
#include "faces/preload/protocol.hpp"
#include "plan/route.hpp"

namespace heddle::interposer {

/// One call of the Fortran BLAS, CBLAS or LAPACK, read by the routine table.
class BlasRequest {
 public:
  explicit BlasRequest(const preload::BlasCall& call);
  /// False if the library's calling convention differs from heddle's. Check it before constructing a request.
  static bool can_read(const preload::BlasCall& call);

  /// The position that Netlib's routine would give xerbla, or 0 if all the arguments are legal.
  [[nodiscard]] int first_bad() const;

  /// Null for a routine of BLAS.
  [[nodiscard]] const LapackExtras* lapack() const { return lapack_ ? &*lapack_ : nullptr; }

  [[nodiscard]] const Conventions& conventions() const;
  [[nodiscard]] const flat::Arguments& arguments() const { return arguments_; }
  [[nodiscard]] int level() const { return entry_.level; }
  /// In a program with no BLAS of its own: the host BLAS's function, if it has one.
  [[nodiscard]] void* in_host_blas() const;
  /// Whether it is a level-3 call that the host BLAS gets right, whatever the values.
  [[nodiscard]] bool suits_host_blas() const;
  /// Operations from level 3 up, and otherwise bytes moved.
  [[nodiscard]] double work() const;
  /// From level 3 up.
  [[nodiscard]] detail::Workload workload() const;
  [[nodiscard]] detail::CallLine line() const;

  /// Runs it if it is part of a transposition. See copied_on_threads.
  [[nodiscard]] bool ran_as_transposition() const;
  /// It is complete on return.
  void run(const Handle& handle) const;
  /// Runs an element-wise routine one element at a time, which is what Netlib's do with vectors that overlap.
  void run_in_order(const Handle& handle) const;

 private:
  [[nodiscard]] bool has_wide_integers() const;
  void read(const catalog::Parameter& parameter, void* address);

  const preload::BlasCall& call_;
  const catalog::Entry& entry_;
  flat::Arguments arguments_;
  bool has_layout_;
  Index layout_ = 0;
  std::optional<LapackExtras> lapack_;
};

}  // namespace heddle::interposer
