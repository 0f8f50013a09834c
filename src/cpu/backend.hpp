#pragma once

#include "core/backend.hpp"

namespace heddle::detail::cpu {

Backend& backend();

}  // namespace heddle::detail::cpu
