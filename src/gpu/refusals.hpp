/// The record of the elements of C that an emulation leaves to plain arithmetic.
#pragma once

#include <cstdint>

#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {

/// A byte for each square of C, in column-major order.
struct SquareFlags {
  static constexpr int edge = 256;
  std::uint8_t* bytes = nullptr;
  int down = 0;
  /// While this word is 0, every flag is `usual`, so that a kernel need not search them.
  std::uint32_t* has_exceptions = nullptr;
  bool usual = true;

  [[nodiscard]] constexpr std::uint8_t& at(int i, int j) const { return bytes[i / edge + j / edge * down]; }
};

/// A guard fills it in before the product, which skips the squares that have no accepted element.
struct Refusals {
  static constexpr int word_rows = 32;

  Refusals() = default;
  Refusals(const Matmul& call, BumpAllocator& allocator) : cols(round_up(call.n(), SquareFlags::edge)) {
    const auto down = static_cast<int>(ceil_div(call.m(), SquareFlags::edge));
    flag_words = 1 + ceil_div(down * cols / SquareFlags::edge, sizeof(*any));
    any = allocator.allocate<std::uint32_t>(flag_words);
    accepted = {any != nullptr ? reinterpret_cast<std::uint8_t*>(any + 1) : nullptr, down, any};
    bits = allocator.allocate<std::uint32_t>(down * (SquareFlags::edge / word_rows) * cols);
  }

  [[nodiscard]] constexpr std::uint32_t& word(Index i, Index j) const { return bits[i / word_rows * cols + j]; }
  [[nodiscard]] constexpr bool has(Index i, Index j) const {
    return *any != 0 && (word(i, j) >> i % word_rows & 1U) != 0;
  }

  /// Records the guard's results for the word that starts at (i, j). `present` has a bit for each row that C has.
  constexpr void record(int i, int j, std::uint32_t refused, std::uint32_t present) const {
    word(i, j) = refused & present;
    flag(i, j, (refused & present) != 0, (~refused & present) != 0);
  }

  /// Sets the flags alone, for elements in the square of (i, j).
  constexpr void flag(int i, int j, bool some_refused, bool some_accepted) const {
    if (some_refused && *any == 0) *any = 1;
    if (some_accepted && accepted.at(i, j) == 0) accepted.at(i, j) = 1;
  }

  /// The bits of the word at (i, j) that stand for stored elements of C.
  static constexpr std::uint32_t present_in(const Operand& c, int i, int j) {
    const auto above = [&](Index row) {
      return static_cast<std::uint32_t>((std::uint64_t{1} << std::clamp<Index>(row - i, 0, Index{word_rows})) - 1);
    };
    return j < c.cols ? above(std::min(c.rows, j + c.band.below + 1)) & ~above(j - c.band.above) : 0;
  }

  Index cols = 0;
  Index flag_words = 0;           ///< The words from `any` on, which include `accepted`. `flag` needs them zeroed.
  std::uint32_t* any = nullptr;   ///< Nonzero if any element is refused. Otherwise `bits` may be uninitialised.
  SquareFlags accepted;           ///< The squares that have an accepted element.
  std::uint32_t* bits = nullptr;  ///< A word for each 32 rows of each column, padded to whole squares.
};

/// Computes the refused elements in plain arithmetic, by tiles. Each sum depends on its two lines alone.
using Repair = void (*)(const Matmul& call, const Refusals& refusals, const Target& target);

}  // namespace heddle::detail::gpu
