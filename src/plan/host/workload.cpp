#include "plan/host/workload.hpp"

namespace heddle::detail {
namespace {

double flops_of(const Level3& call) {
  const bool halved = call.is_triangular() || (call.c.structure != Structure::general && call.kind != Level3::rank2k);
  return (is_complex(call.a.type) ? 8 : 2) * (halved ? 0.5 : 1) * call.volume() * static_cast<double>(call.batch);
}

double bytes_of(const Operand& x) {
  return static_cast<double>(x.rows) * static_cast<double>(x.cols * size_of(x.type)) *
         (x.structure == Structure::general ? 1 : 0.5);
}

}  // namespace

Workload workload_of(const Level3& call, const OperandSpaces& spaces, Placement placement) {
  const bool by_pointers = call.a.by_pointers || call.b.by_pointers || call.c.by_pointers || call.source.by_pointers;
  const double item_bytes = bytes_of(call.a) + bytes_of(call.b) + bytes_of(call.c) * (call.beta.is(0) ? 1 : 2);
  return {.type = call.a.type,
          .m = call.m(),
          .n = call.n(),
          .k = call.k(),
          .batch = call.batch,
          .flops = flops_of(call),
          .bytes = item_bytes * static_cast<double>(call.batch),
          .has_pageable = spaces.has(MemorySpace::pageable),
          .has_pinned = spaces.has(MemorySpace::pinned) && !by_pointers,
          .has_resident = spaces.has(MemorySpace::device),
          .placement = placement};
}

Workload workload_of(const Solver& call, const OperandSpaces& spaces, Placement placement) {
  // Pinned pivots and the like are too small to be worth a copy.
  const auto is_pinned = [&](const Operand& x) { return !x.empty() && spaces.of(x) == MemorySpace::pinned; };
  const bool only_solves = !call.writes_a() && !call.uses_reflectors();
  const double item_bytes = bytes_of(call.a) * (call.writes_a() ? 2 : 1) + 2 * bytes_of(call.b);
  return {.type = call.a.type,
          .m = call.a.rows,
          .n = std::max(call.a.cols, call.b.cols),
          .k = call.a.cols,
          .batch = call.batch,
          .flops = flops_of(call),
          .bytes = item_bytes * static_cast<double>(call.batch),
          .is_solver = true,
          .panel_columns = call.factors() ? std::min(call.a.rows, call.a.cols) : 0,
          .serial_bytes = only_solves ? bytes_of(call.a) * (call.kind == Solver::potrs ? 2 : 1) : 0,
          .has_pageable = spaces.has(MemorySpace::pageable),
          .has_pinned = is_pinned(call.a) || is_pinned(call.b),
          .has_resident = spaces.has(MemorySpace::device),
          // One GPU does a whole solver.
          .placement = placement == Placement::both ? Placement::automatic : placement};
}

}  // namespace heddle::detail
