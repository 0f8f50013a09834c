#include "cuda/gemm/configs.hpp"

#include <array>

#include "cuda/gemm/align.hpp"
#include "cuda/gemm/tile_scheduler.hpp"
#include "gpu/workspace.hpp"
#include "kernels/modular.hpp"
#include "kernels/split.hpp"

namespace heddle::detail::gpu {
namespace {

// The least k in one slice of a split-k. min_block_workspace relies on it.
constexpr Index min_slice_depth = 128;

double bytes_of(Index rows, Index cols, Index size) {
  return static_cast<double>(rows * cols) * static_cast<double>(size);
}

// Of one item.
double packed_bytes(const MatmulProblem& p, const Kernel& kernel) {
  Index lines = 0;
  if (kernel.packing == Packing::always) lines = p.m + (p.is_gram ? 0 : p.n);
  if (kernel.packing == Packing::if_unaligned)
    lines = (needs_copy(p.type, p.a_layout) ? p.m : 0) + (needs_copy(p.type, p.b_layout) ? p.n : 0);
  return bytes_of(lines, p.k, size_of(p.type));
}

// How the tiles of one launch fill the GPU. Here a tile is that of a whole cluster.
struct Occupancy {
  Occupancy(const MatmulProblem& p, const KernelConfig& config)
      : tile_width(Index{config.tile.cols} * config.cluster),
        tiles_down(ceil_div(p.m, config.tile.rows)),
        tiles_across(ceil_div(p.n, tile_width)),
        slots(p.multiprocessors / config.cluster),
        items(config.kernel.takes_batches() ? static_cast<double>(p.batch) : 1) {
    const double all = static_cast<double>(tiles_down) * static_cast<double>(tiles_across);
    tiles = items * (p.is_whole ? all : std::ceil((all + static_cast<double>(std::max(tiles_down, tiles_across))) / 2));
  }

  // The largest split-k that gives each multiprocessor at most `blocks` tiles.
  [[nodiscard]] int max_split_k(int blocks, Index k) const {
    return static_cast<int>(std::min<Index>(static_cast<Index>(slots * blocks / tiles), k / min_slice_depth));
  }

  // A cluster lies within one GPC, so some multiprocessors go unused. These are an H100's counts, out of its 132.
  [[nodiscard]] int slots_in_clusters_of(int size) const {
    constexpr std::array<int, max_cluster_split_k + 1> usable{0, 132, 132, 117, 120, 110, 102, 105, 120};
    return slots * usable.at(size) / usable[1];
  }

  Index tile_width;
  Index tiles_down;
  Index tiles_across;
  int slots;  // The tiles in one wave.
  double items;
  double tiles = 0;
};

Plan plan_with(const MatmulProblem& p, const KernelConfig& config, int split_k = 1, bool reduces_in_cluster = false) {
  const Kernel& kernel = config.kernel;
  double seconds = 1e-6 * estimate_microseconds(config.costs, cost_inputs(p, config, split_k, reduces_in_cluster));
  // The longest sums have all of k.
  if (p.is_block_triangular())
    seconds = std::max(seconds, 1e-9 * config.tile.rows * config.tile.cols * static_cast<double>(p.k) *
                                    config.resident_blocks / config.costs.rate);
  return {kernel.name,        kernel.launch, kernel.takes_batches(), config.tile,         config.cluster, split_k,
          reduces_in_cluster, seconds,       kernel.is_emulation,    kernel.packed_format};
}

// Adds the plans that cover only whole waves of tiles, and leave the last rows or columns to smaller tiles.
void add_partial_plans(const MatmulProblem& p, const KernelConfig& config, Configs configs, std::vector<Plan>& plans) {
  constexpr double nearly_full = 0.88;
  const Occupancy grid(p, config);
  const double waves = std::floor(grid.tiles / grid.slots);
  if (p.batch > 1 || !p.is_whole || packed_bytes(p, config.kernel) > 0) return;
  if (grid.tiles > nearly_full * (waves + 1) * grid.slots || grid.tiles == waves * grid.slots) return;
  const Index tiles = static_cast<Index>(waves) * grid.slots;
  for (const bool of_rows : {true, false}) {
    const Index extent =
        of_rows ? tiles / grid.tiles_across * config.tile.rows : tiles / grid.tiles_down * grid.tile_width;
    if (extent == 0) continue;
    MatmulProblem part = p;
    (of_rows ? part.m : part.n) = extent;
    MatmulProblem remainder = p;
    (of_rows ? remainder.m : remainder.n) -= extent;
    remainder.kernel = config.kernel.name;
    double remainder_seconds = HUGE_VAL;
    for (const KernelConfig& other : configs) {
      if (suits(other, remainder)) remainder_seconds = std::min(remainder_seconds, plan_with(remainder, other).seconds);
    }
    Plan& plan = plans.emplace_back(plan_with(part, config));
    plan.seconds += remainder_seconds;
    (of_rows ? plan.rows : plan.cols) = extent;
  }
}

void add_split_k_plans(const MatmulProblem& p, const KernelConfig& config, std::vector<Plan>& plans) {
  const Occupancy grid(p, config);
  int previous = 1;
  for (const int blocks : {1, 2, std::max(3, config.resident_blocks), std::max(4, 2 * config.resident_blocks)}) {
    const int split_k = grid.max_split_k(blocks, p.k);
    if (split_k <= previous) continue;
    plans.push_back(plan_with(p, config, split_k));
    previous = split_k;
  }
  // Half of a triangle's blocks exit at once, which spreads the rest less evenly. So smaller shares pay for longer.
  const int waves = p.is_whole ? 2 : 4;
  const int most =
      config.costs.cluster_reduce_microseconds > 0 ? grid.max_split_k(waves * config.resident_blocks, p.k) : 0;
  for (int split_k = 2; split_k <= std::min(most, max_cluster_split_k); ++split_k)
    plans.push_back(plan_with(p, config, split_k, true));
}

}  // namespace

bool allows_f32_emulation(const MatmulProblem& p, Index min_terms) {
  return p.math != Math::ieee && p.k * (is_complex(p.type) ? 2 : 1) >= min_terms;
}

bool allows_split(const MatmulProblem& p) { return allows_f32_emulation(p, split::min_k); }

bool allows_modular(const MatmulProblem& p) {
  return p.math != Math::ieee && p.k >= modular::min_k && p.k <= modular::max_k;
}

int modular_products(Type type) {
  return is_complex(type) ? modular::System<Complex<double>>::usual_planes : modular::System<f64>::usual_planes;
}

bool suits(const KernelConfig& config, const MatmulProblem& p) {
  const Kernel& kernel = config.kernel;
  if (config.type != (p.type == Type::bf16 ? Type::f16 : p.type) || !kernel.accepts(p)) return false;
  // The emulations that pack have short runs or exact sums, and are repaired as the problem asks.
  if (kernel.sums_in_runs != p.sums_in_runs && kernel.packing != Packing::always) return false;
  if (p.is_block_triangular()) {
    // A tile's lines must all have one range of k. The blocks of a cluster share rows.
    const int lines = p.a_is_triangular ? config.tile.rows : config.tile.cols * config.cluster;
    return kernel.takes_block_triangular && triangle_edge(p.type, false) % lines == 0;
  }
  // To launch each item by itself, the host must know its address.
  if (!kernel.takes_batches() && p.by_pointers) return false;
  return p.kernel.empty() || p.kernel == kernel.name;
}

void add_plans(const MatmulProblem& p, Configs configs, std::vector<Plan>& plans) {
  // The modular kernel has a tile for each plane.
  constexpr double max_tiles = 0x1p28 / modular::System<f64>::usual_planes;
  if (p.k == 0 || std::max({p.m, p.n, p.k}) > max_product_extent) return;
  plans.reserve(plans.size() + configs.size());
  for (const KernelConfig& config : configs) {
    if (!suits(config, p) || Occupancy(p, config).tiles >= max_tiles) continue;
    plans.push_back(plan_with(p, config));
    if (!p.kernel.empty() || p.is_block_triangular()) continue;
    add_partial_plans(p, config, configs, plans);
    if (config.kernel.can_split_k) add_split_k_plans(p, config, plans);
  }
}

Index min_block_workspace(Type type, Index k) {
  // Each element of 256 lines of each operand needs its copy or residues, its masks, and its share of the partial sums.
  // The extra depth leaves room for padding, the residues of C and the guards' records.
  const Index residue_bytes = real_type(type) == Type::f64 ? 17 * size_of(type) / 8 : 0;
  const Index element_bytes = type == Type::c32 ? 24 : std::max<Index>(9, residue_bytes);
  return 2 * block_grain * element_bytes * (k + 256);
}

CostInputs cost_inputs(const MatmulProblem& p, const KernelConfig& config, int split_k, bool reduces_in_cluster) {
  const Occupancy grid(p, config);
  // The modular kernel's rate is that of all its products together.
  const double products = config.kernel.is_modular() ? modular_products(p.type) : 1;
  const double output_bytes = bytes_of(p.m, p.n, size_of(p.output_type));
  const double sum_bytes = bytes_of(p.m, p.n, std::max<Index>(4, size_of(p.output_type)));
  return {
      .tiles_per_multiprocessor =
          grid.tiles * split_k * products / (reduces_in_cluster ? grid.slots_in_clusters_of(split_k) : grid.slots),
      .resident_blocks = static_cast<double>(config.resident_blocks),
      .tile_area = config.tile.rows * config.tile.cols / products,
      .depth = static_cast<double>(p.k) / (p.is_block_triangular() ? 2 : split_k),
      .memory_bytes =
          grid.items * (bytes_of(p.m + p.n, p.k, size_of(p.type)) + output_bytes * (p.reads_output ? 2 : 1)),
      .packed_bytes = grid.items * packed_bytes(p, config.kernel),
      .partial_sum_bytes = split_k > 1 && !reduces_in_cluster ? grid.items * split_k * sum_bytes : 0,
      .reduces_in_cluster = reduces_in_cluster ? 1.0 : 0.0,
      .launches = static_cast<double>(p.batch) / grid.items,
  };
}

}  // namespace heddle::detail::gpu
