/// A family lists its product kernels and their tile shapes as configurations. Their plans are enumerated and costed
/// here, alike for every family.
#pragma once

#include <span>

#include "cuda/gemm/cost_model.hpp"
#include "gpu/plan.hpp"
#include "gpu/problem.hpp"

namespace heddle::detail::gpu {

/// What is done to the operands before the product.
enum class Packing : std::uint8_t { none, if_unaligned, always };

struct Kernel {
  std::string_view name;
  decltype(Plan::launch) launch;
  /// Whether it keeps the error bound of the problem's math mode.
  bool (*accepts)(const MatmulProblem&);
  Packing packing = Packing::none;
  bool can_split_k = true;
  bool takes_block_triangular = false;
  bool is_emulation = false;
  bool sums_in_runs = false;  ///< It is only for the problems that ask for that.
  PackedOperand::Format packed_format = PackedOperand::none;

  /// It makes one byte product for each plane of residues.
  [[nodiscard]] constexpr bool is_modular() const { return packed_format == PackedOperand::residues; }
  /// A kernel that always packs is launched for each item.
  [[nodiscard]] constexpr bool takes_batches() const { return packing != Packing::always; }
};

struct KernelConfig {
  const Kernel& kernel;
  Type type;  ///< f16 stands for bf16 too.
  Tile tile;
  int cluster;
  int resident_blocks;  ///< On one multiprocessor.
  Costs costs;
};

/// The kernels' coordinates and tile counts have 32 bits, and a complex split makes k four times as long.
inline constexpr Index max_product_extent = Index{1} << 28;

using Configs = std::span<const KernelConfig>;

/// For Kernel::accepts.
inline bool always(const MatmulProblem& /*p*/) { return true; }
inline bool allows_tf32(const MatmulProblem& p) { return p.math == Math::tf32; }
bool allows_f32_emulation(const MatmulProblem& p, Index min_terms);
bool allows_split(const MatmulProblem& p);
bool allows_modular(const MatmulProblem& p);

/// The byte products that the modular method makes where norms settle its guard: one for each plane of residues.
int modular_products(Type type);

/// For KernelFamily.
void add_plans(const MatmulProblem& p, Configs configs, std::vector<Plan>& plans);
Index min_block_workspace(Type type, Index k);

/// What the cost model needs to know of a problem that one configuration runs with this split-k.
CostInputs cost_inputs(const MatmulProblem& problem, const KernelConfig& config, int split_k, bool reduces_in_cluster);

/// Whether a configuration can run the problem.
bool suits(const KernelConfig& config, const MatmulProblem& problem);

}  // namespace heddle::detail::gpu
