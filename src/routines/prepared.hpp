#pragma once

#include <heddle/memory.hpp>
#include <heddle/prepared.hpp>

#include "core/access.hpp"
#include "core/packed_operand.hpp"

namespace heddle {

struct Prepared::State {
  Side side = Side::left;
  Buffer<std::byte> plain_memory;
  Buffer<std::byte> packed_memory;
  Matrix matrix;
  detail::PackedOperand packed;
};

}  // namespace heddle
