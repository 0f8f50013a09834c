#pragma once

#include "core/fail.hpp"
#include "cpu/host_blas.hpp"
#include "faces/interposer/drop_in_call.hpp"
#include "faces/interposer/named_arguments.hpp"

namespace heddle::interposer {

/// The LAPACK behind a routine that heddle cannot always run: the program's, or else the host BLAS's.
class OtherLapack {
 public:
  static const OtherLapack& of(const preload::BlasCall& call) {
    return cached(call.binding, [&] { return OtherLapack(call); });
  }

  [[nodiscard]] const Conventions& conventions() const { return conventions_; }
  [[nodiscard]] NamedArguments arguments_of(const preload::BlasCall& call) const {
    return {call, call.symbol.is_wide || conventions_.has_wide_integers};
  }

  /// `work` is the call's operations.
  void run(const preload::BlasCall& call, double work) const {
    if (call.binding.target != nullptr) return call.forward(call.binding.target);
    if (!ran_in_host_blas(call, in_host_blas_, work)) detail::fail(Status::no_device, "no LAPACK is loaded");
  }

 private:
  explicit OtherLapack(const preload::BlasCall& call)
      : conventions_(conventions_of(call.binding.library)),
        in_host_blas_(call.binding.target == nullptr ? detail::cpu::host_blas().find(call.symbol.symbol.name)
                                                     : nullptr) {}

  Conventions conventions_;
  void* in_host_blas_;
};

}  // namespace heddle::interposer
