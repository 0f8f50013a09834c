#pragma once

#include <functional>
#include <heddle/handle.hpp>

#include "bench/case.hpp"
#include "bench/trial.hpp"

namespace heddle::command {

/// For a gemm on host memory, where a peer may have several ways to try. It checks the case now, and sets it up when
/// asked.
std::function<Trials()> prepare_on_host(const Case& c, const Handle& handle, const std::string& peer);

}  // namespace heddle::command
