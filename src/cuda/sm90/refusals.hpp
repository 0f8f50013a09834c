#pragma once

#include <cstdint>
#include <heddle/types.hpp>

namespace heddle::detail::cuda::sm90 {

/// The elements of C that the split's guard refused. It starts zeroed.
struct Refusals {
  static constexpr int word_rows = 32;
  std::uint32_t* any = nullptr;
  std::uint32_t* bits = nullptr;  ///< A bit for each element, in column-major order. Each column takes whole words.
  Index down = 0;

  [[nodiscard]] constexpr std::uint32_t& word(Index i, Index j) const { return bits[i / word_rows + j * down]; }
  [[nodiscard]] constexpr bool has(Index i, Index j) const { return (word(i, j) >> i % word_rows & 1U) != 0; }
};

}  // namespace heddle::detail::cuda::sm90
