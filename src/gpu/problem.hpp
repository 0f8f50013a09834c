#pragma once

#include <string_view>

#include "core/call.hpp"
#include "gpu/target.hpp"

namespace heddle::detail::gpu {

/// How an operand lies in memory, as far as that decides whether a kernel can read it with no copy.
struct OperandLayout {
  OperandLayout() = default;
  /// `lines` is A, or B transposed.
  OperandLayout(const Operand& lines, Index batch);

  bool operator==(const OperandLayout&) const = default;

  bool is_aligned = true;  ///< Its address and strides are multiples of 16 bytes, as TMA and wide copies need.
  bool is_k_major = true;
};

/// All that the plans for a product depend on. It holds no address, so it is also the key of the cache of plans.
struct MatmulProblem {
  MatmulProblem() = default;
  MatmulProblem(const Matmul& call, const Chip& chip, std::string_view only_kernel = {});

  bool operator==(const MatmulProblem&) const = default;

  /// A large general product with the same types and k, which stands for every tile of a product on host operands.
  [[nodiscard]] MatmulProblem typical_host_tile(Index edge) const;
  [[nodiscard]] bool is_block_triangular() const { return a_is_triangular || b_is_triangular; }

  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 1;
  Type type = Type::f32;
  Type output_type = Type::f32;
  Math math = Math::automatic;
  OperandLayout a_layout;
  OperandLayout b_layout;
  bool is_output_aligned = true;
  bool reads_output = false;
  bool is_whole = true;  ///< Otherwise only a triangle of C is written.
  bool by_pointers = false;
  /// A and B are one matrix, in a rank-k update or in QR. Never in a gemm, where a copy must give the same bits.
  bool is_gram = false;
  bool is_small = false;  ///< Each item is small enough to be merged.
  bool a_is_triangular = false;
  bool b_is_triangular = false;
  bool is_host_tile = false;
  bool sums_in_runs = false;
  const ChipModel* model = nullptr;
  int multiprocessors = 0;
  const ChipModel* vendor = nullptr;  ///< As in Chip, but also null once the library is known to be missing.
  bool suits_vendor = false;          ///< It has a routine for the whole call.
  /// If set, only this kernel's plans are wanted, and only those that cover all of C with no split-k. Such plans all
  /// give the same bits.
  std::string_view kernel;
};

}  // namespace heddle::detail::gpu
