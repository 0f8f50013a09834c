/// The GPU that an unmodified program's calls on host memory go to.
#pragma once

#include <heddle/handle.hpp>
#include <memory>

namespace heddle::served {

/// Whether HEDDLE_PLACEMENT sends every call to the GPU.
bool is_forced();

struct GiveBack {
  void operator()(Handle* handle) const noexcept;
};
/// A handle with a stream of its own, for one call.
using Loan = std::unique_ptr<Handle, GiveBack>;

/// Null if there is no GPU to use: none is usable, it has failed, the parent opened it before a fork, or it is not yet
/// open and not `worth_opening`. The first time that it is unusable, a warning says why.
Loan borrow_gpu(bool worth_opening);
/// No later call gets it.
void give_up_gpu();

}  // namespace heddle::served
