/// Operands held as several planes of bytes.
///
/// A line has row_bytes for each stage of a mainloop. The order of k within those is scrambled, alike in A and B, so
/// that neighbouring threads read neighbouring elements.
#pragma once

#include "gpu/kernels.hpp"
#include "gpu/workspace.hpp"

namespace heddle::detail::gpu {

inline constexpr int line_threads = row_bytes / vector_bytes;

enum class ByteLayout : std::uint8_t {
  layers,        ///< Unsigned. A plane is a run of layers, each with one stage of every line.
  signed_lines,  ///< As cuBLAS needs. A plane is a run of whole lines, padded to a multiple of copy_ld_multiple.
};

struct BytePlanes {
  Operand source;  ///< With a row for each line.
  int planes;
  std::byte* memory = nullptr;
  ByteLayout layout = ByteLayout::layers;

  [[nodiscard]] constexpr int steps() const { return static_cast<int>(ceil_div(source.cols, row_bytes)); }
  [[nodiscard]] constexpr Index layer_bytes() const { return source.rows * row_bytes; }
  [[nodiscard]] constexpr Index line_bytes() const { return Index{steps()} * row_bytes; }
  [[nodiscard]] constexpr Index lines() const {
    return layout == ByteLayout::layers ? source.rows : round_up(source.rows, copy_ld_multiple);
  }
  [[nodiscard]] Index bytes() const { return round_up(lines() * line_bytes() * planes, workspace_alignment); }
  [[nodiscard]] constexpr std::byte* row(int plane, Index line, int step) const {
    return memory + plane * lines() * line_bytes() +
           (layout == ByteLayout::layers ? step * layer_bytes() + line * row_bytes
                                         : line * line_bytes() + step * row_bytes);
  }

  /// The first layer, with a row for each line. The others follow it as the items of a batch.
  [[nodiscard]] Operand layers() const { return dense(memory, Type::i8, row_bytes, source.rows).transposed(); }
};

}  // namespace heddle::detail::gpu
