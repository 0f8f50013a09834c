// The portable family: its product kernels, and the tile shapes that each is built for. Its costs are worked out from
// the chip's published rates, and the shares of them that its largest tiles reach on an H100.

#include <array>

#include "cuda/emulation/prepack.hpp"
#include "cuda/families.hpp"
#include "cuda/gemm/configs.hpp"
#include "cuda/sm80/launchers.hpp"
#include "kernels/modular.hpp"

namespace heddle::detail::gpu {
namespace sm80 {
namespace {

constexpr Kernel fma{"sm80.fma", launch_tiled, always};
constexpr Kernel mma{"sm80.mma", launch_tiled, always};
constexpr Kernel runs{.name = "sm80.runs", .launch = launch_tiled, .accepts = always, .sums_in_runs = true};
constexpr Kernel half{"sm80.half", launch_direct, always, Packing::if_unaligned};
constexpr Kernel bytes{"sm80.i8", launch_direct, always, Packing::if_unaligned};
constexpr Kernel tf32{"sm80.tf32", launch_direct, allows_tf32, Packing::if_unaligned};
constexpr Kernel halves{.name = "sm80.split",
                        .launch = launch_split,
                        .accepts = allows_split,
                        .packing = Packing::always,
                        .is_emulation = true,
                        .packed_format = PackedOperand::halves};
constexpr Kernel residues{.name = "sm80.modular",
                          .launch = launch_modular,
                          .accepts = allows_modular,
                          .packing = Packing::always,
                          .can_split_k = false,
                          .is_emulation = true,
                          .packed_format = PackedOperand::residues};

struct Shape {
  const Kernel& kernel;
  Type type;
  Tile tile;
  int PeakRates::* units;  // That do its multiply-adds.
  double share;            // Of their peak rate, that its mainloop is expected to reach.
};

constexpr auto shapes = std::to_array<Shape>({
    {fma, Type::f32, {128, 64}, &PeakRates::f32, 0.7},        {fma, Type::f32, {64, 64}, &PeakRates::f32, 0.6},
    {fma, Type::f32, {32, 32}, &PeakRates::f32, 0.4},         {halves, Type::f32, {128, 128}, &PeakRates::half, 0.62},
    {tf32, Type::f32, {256, 128}, &PeakRates::tf32, 0.8},     {tf32, Type::f32, {128, 128}, &PeakRates::tf32, 0.7},
    {tf32, Type::f32, {64, 64}, &PeakRates::tf32, 0.35},      {fma, Type::c32, {64, 64}, &PeakRates::f32, 0.7},
    {fma, Type::c32, {32, 32}, &PeakRates::f32, 0.55},        {halves, Type::c32, {64, 128}, &PeakRates::half, 0.62},
    {mma, Type::f64, {64, 64}, &PeakRates::f64_tensor, 0.85}, {mma, Type::f64, {32, 32}, &PeakRates::f64_tensor, 0.65},
    {residues, Type::f64, {256, 128}, &PeakRates::i8, 0.8},   {residues, Type::f64, {128, 128}, &PeakRates::i8, 0.7},
    {mma, Type::c64, {64, 64}, &PeakRates::f64_tensor, 0.85}, {mma, Type::c64, {32, 32}, &PeakRates::f64_tensor, 0.75},
    {residues, Type::c64, {256, 128}, &PeakRates::i8, 0.8},   {residues, Type::c64, {128, 128}, &PeakRates::i8, 0.7},
    {half, Type::f16, {256, 128}, &PeakRates::half, 0.8},     {half, Type::f16, {128, 128}, &PeakRates::half, 0.7},
    {half, Type::f16, {64, 64}, &PeakRates::half, 0.35},      {bytes, Type::i8, {256, 128}, &PeakRates::i8, 0.8},
    {bytes, Type::i8, {128, 128}, &PeakRates::i8, 0.7},       {bytes, Type::i8, {64, 64}, &PeakRates::i8, 0.35},
    {fma, Type::i32, {64, 64}, &PeakRates::f32, 0.35},        {runs, Type::f32, {64, 64}, &PeakRates::f32, 0.57},
    {runs, Type::c32, {64, 32}, &PeakRates::f32, 0.6},        {runs, Type::f64, {64, 64}, &PeakRates::f64_tensor, 0.8},
    {runs, Type::c64, {64, 32}, &PeakRates::f64_tensor, 0.8},
});

// The real multiply-adds in one of this type.
int plain_products(Type type) { return is_complex(type) ? 4 : 1; }

// The multiply-adds of its units that a kernel spends on each of its own type.
int products_of(const Shape& shape) {
  if (shape.kernel.is_modular()) return modular_products(shape.type);
  return plain_products(shape.type) * (&shape.kernel == &halves ? 3 : 1);
}

// An emulation is offered only where its peak rate is above that of plain arithmetic.
bool suits(const Shape& shape, const ChipModel& chip) {
  if (shape.kernel.packing != Packing::none && ring_bytes(shape.tile) > chip.shared_bytes) return false;
  if (!shape.kernel.is_emulation) return true;
  const double emulated_rate = chip.peak.*shape.units;
  const double plain_rate = shape.kernel.is_modular() ? chip.peak.f64_tensor : chip.peak.f32;
  return chip.may_emulate && emulated_rate / products_of(shape) > plain_rate / plain_products(shape.type);
}

Costs costs_of(const Shape& shape, const ChipModel& chip, int multiprocessors) {
  const double cycles = chip.hertz / 1e9;
  const double byte_picoseconds = 1e12 / (0.8 * chip.memory_bytes * multiprocessors);
  // Packing reads an operand twice and writes it once. An epilogue takes about as long as four stages.
  Costs costs{.launch_microseconds = shape.kernel.is_emulation ? 15.0 : 3.0,
              .rate = shape.share * chip.peak.*shape.units * cycles / products_of(shape),
              .tile_overhead = 4.0 * row_bytes / static_cast<double>(size_of(shape.type)),
              .wave_latency = 0.05,
              .pack_cost = (shape.kernel.is_emulation ? 3 : 2) * byte_picoseconds,
              .memory_cost = byte_picoseconds,
              .split_k_cost = 2 * byte_picoseconds};
  if (!shape.kernel.is_modular()) return costs;
  const double f64_rate = chip.peak.f64 * cycles;
  const double parts = is_complex(shape.type) ? 2 : 1;
  costs.launch_microseconds = 30;
  costs.tile_overhead = 4.0 * row_bytes + parts * modular::rebuilding_operations * costs.rate / f64_rate;
  costs.pack_cost =
      4 * byte_picoseconds + 1e3 * modular::packing_operations / sizeof(f64) / (f64_rate * multiprocessors);
  return costs;
}

void add_own_plans(const MatmulProblem& p, std::vector<Plan>& plans) {
  std::vector<KernelConfig> configs;
  for (const Shape& shape : shapes) {
    if (!suits(shape, *p.model)) continue;
    const int resident_blocks = shape.tile.rows * shape.tile.cols >= 128 * 128 || shape.kernel.is_emulation ? 1 : 2;
    configs.push_back(
        {shape.kernel, shape.type, shape.tile, 1, resident_blocks, costs_of(shape, *p.model, p.multiprocessors)});
  }
  add_plans(p, configs, plans);
}

bool has_own_kernel(std::string_view name) {
  return std::ranges::any_of(shapes, [&](const Shape& shape) { return names_kernel(name, shape.kernel.name); });
}

}  // namespace
}  // namespace sm80

constexpr KernelFamily portable_family{
    .add_plans = sm80::add_own_plans,
    .has_kernel = sm80::has_own_kernel,
    .min_workspace = min_block_workspace,
    .pack = prepack,
};

}  // namespace heddle::detail::gpu
