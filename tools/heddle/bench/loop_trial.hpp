#pragma once

#include <functional>
#include <heddle/handle.hpp>

#include "bench/case.hpp"
#include "bench/trial.hpp"

namespace heddle::command {

/// For a case with a Loop. It checks the case now, and sets it up when asked.
std::function<Trials()> prepare_loop(const Case& c, const Handle& handle, const std::string& peer);

}  // namespace heddle::command
