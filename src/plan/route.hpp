/// Where a level-3 call or a solver runs. This is the only place that asks whether a GPU is worth it.
#pragma once

#include <cstdint>
#include <heddle/handle.hpp>
#include <string>

#include "core/decomposition.hpp"
#include "plan/machine.hpp"

namespace heddle::detail {

/// A drop-in call of fewer operations stays on the CPU. Opening a GPU takes about a second, which such calls would not
/// repay, and whether one is open already must not change a result.
inline constexpr double least_drop_in_flops = 0x1p29;

/// Two of the reasons for a route.
inline constexpr const char* asked_for = "that was asked for";
inline constexpr const char* too_small = "it is too small";

/// The library that the program called. cuSOLVER counts as cuBLAS, and LAPACK as BLAS.
enum class Caller : std::uint8_t { heddle, blas, cublas };

/// All that a call's route depends on, beside the machine.
struct Workload {
  Caller caller = Caller::heddle;
  Type type = Type::f64;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batch = 1;
  double flops = 0;  ///< Of the whole batch.
  double bytes = 0;  ///< That would cross the bus.
  bool is_solver = false;
  Index panel_columns = 0;  ///< The columns that a solver factors, one after another.
  double serial_bytes = 0;  ///< Of a triangle that each core reads whole, since a BLAS shares a solve by its columns.
  /// For an eigenproblem or an SVD, which the vendor's solver does: its own operations, and the bytes that LAPACK's
  /// reduction to condensed form reads by level 2.
  double vendor_flops = 0;
  double reduction_bytes = 0;

  bool has_pageable = false;
  bool has_pinned = false;
  bool has_resident = false;  ///< Some operand is in the GPU's own memory.

  Placement placement = Placement::automatic;
  bool names_helpers = false;
  /// It is a product in one type that the emulations may take.
  bool may_emulate = false;
  /// Its work is on triangles, so its products are half its size at most.
  bool is_triangular = false;
};

/// That of a drop-in call which wants this many of the vectors.
Workload workload_of(Decomposition::Method method, Type type, Index m, Index n, Index vectors);

enum class Site : std::uint8_t {
  cpu,
  gpu,    ///< On the GPU, with its operands in place.
  tiled,  ///< On the GPU, through the tiler, or for a solver through whole copies.
  both,   ///< The same, but the CPU takes some columns.
  cublas,
};

struct Route {
  Site site;
  const char* reason;
  bool takes_helpers = false;  ///< Other GPUs take columns too.
  double cpu_share = 0;
  /// The estimates that decided it, if any did.
  double cpu_seconds = 0;
  double gpu_seconds = 0;

  /// The reason, with those estimates.
  [[nodiscard]] std::string explanation() const;
};

/// It is pure, so that a call always runs in the same place and gives the same bits.
Route route_for(const Workload& call, const Machine& machine);

}  // namespace heddle::detail
