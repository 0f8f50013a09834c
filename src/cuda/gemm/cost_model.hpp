/// The estimate of a plan's time. The planner and tools/tune share it. Both structs are plain arrays of doubles to
/// that tool.
#pragma once

#include <cmath>

namespace heddle::detail::gpu {

/// The coefficients of one kernel configuration.
struct Costs {
  double launch_microseconds;
  double rate;           ///< Multiply-adds of its own type that one multiprocessor does in a nanosecond.
  double tile_overhead;  ///< The cost of a tile's prologue and epilogue, in values of k.
  double wave_latency;   ///< The share of a tile's time that a multiprocessor idles in each wave of resident blocks.
  double mean_weight;    ///< From 0 if the time follows the busiest multiprocessor, to 1 if it follows the mean.
  double pack_cost;      ///< Picoseconds for each byte that is packed or copied before the product.
  double memory_cost;    ///< Picoseconds for each byte of A, B and C.
  double split_k_cost;   ///< Picoseconds for each byte of partial sums in workspace.
  double cluster_reduce_microseconds;  ///< For split-k within a cluster, or 0 if the kernel cannot do that.
};

/// The work in one launch of a plan.
struct CostInputs {
  double tiles_per_multiprocessor;  ///< The mean, counting each slice of k.
  double resident_blocks;
  double tile_area;
  double depth;  ///< The values of k in one slice.
  double memory_bytes;
  double packed_bytes;
  double partial_sum_bytes;
  double reduces_in_cluster;  ///< 1 or 0.
  double launches;            ///< How many such launches the call takes.
};

inline double estimate_microseconds(const Costs& costs, const CostInputs& work) {
  constexpr double extra_kernel_microseconds = 4;
  const double most_tiles = std::ceil(work.tiles_per_multiprocessor);
  const double waves = std::ceil(most_tiles / work.resident_blocks);
  const double tiles =
      std::lerp(most_tiles, work.tiles_per_multiprocessor, costs.mean_weight) + costs.wave_latency * waves;
  const double arithmetic = tiles * work.tile_area * (work.depth + costs.tile_overhead) / costs.rate / 1e3;
  const double memory = work.memory_bytes * costs.memory_cost / 1e6;
  // Arithmetic and memory traffic mostly overlap, so they combine as a smooth maximum.
  double total = costs.launch_microseconds + std::cbrt(arithmetic * arithmetic * arithmetic + memory * memory * memory);
  if (work.packed_bytes > 0) total += extra_kernel_microseconds + work.packed_bytes * costs.pack_cost / 1e6;
  if (work.partial_sum_bytes > 0)
    total += extra_kernel_microseconds + work.partial_sum_bytes * costs.split_k_cost / 1e6;
  total += work.reduces_in_cluster * costs.cluster_reduce_microseconds * waves;
  return total * work.launches;
}

}  // namespace heddle::detail::gpu
