// Hopper's kernel family: its product kernels, and the tile shapes that each is built for.

#include <array>

#include "cuda/emulation/prepack.hpp"
#include "cuda/families.hpp"
#include "cuda/sm90/launchers.hpp"

namespace heddle::detail::gpu {
namespace sm90 {
namespace {

// Below this many real terms, the promised bound leaves too little room for the error of three TF32 products.
constexpr Index min_triple_terms = 64;

bool allows_triple(const MatmulProblem& p) { return allows_f32_emulation(p, min_triple_terms); }

constexpr Kernel fma{.name = "sm90.fma", .launch = launch_fma, .accepts = always, .takes_block_triangular = true};
constexpr Kernel mma{.name = "sm90.mma", .launch = launch_f64, .accepts = always, .takes_block_triangular = true};
constexpr Kernel runs{.name = "sm90.runs", .launch = launch_runs, .accepts = always, .sums_in_runs = true};
constexpr Kernel wide{"sm90.f64", launch_wide_f64, always, Packing::if_unaligned};
constexpr Kernel triple{.name = "sm90.triple",
                        .launch = launch_triple,
                        .accepts = allows_triple,
                        .takes_block_triangular = true,
                        .is_emulation = true};
constexpr Kernel half{"sm90.half", launch_direct, always, Packing::if_unaligned};
constexpr Kernel bytes{"sm90.i8", launch_direct, always, Packing::if_unaligned};
constexpr Kernel tf32{"sm90.tf32", launch_direct, allows_tf32, Packing::if_unaligned};
constexpr Kernel halves{.name = "sm90.split",
                        .launch = launch_split,
                        .accepts = allows_split,
                        .packing = Packing::always,
                        .takes_block_triangular = true,
                        .is_emulation = true,
                        .packed_format = PackedOperand::halves};
constexpr Kernel planes{"sm90.planes", launch_planes, always, Packing::always, false};
constexpr Kernel residues{.name = "sm90.modular",
                          .launch = launch_modular,
                          .accepts = allows_modular,
                          .packing = Packing::always,
                          .can_split_k = false,
                          .is_emulation = true,
                          .packed_format = PackedOperand::residues};

// The costs are fitted to an H100's times on random shapes. tools/tune/fit.py rewrites them. Those of the
// residues are cut by a tenth, which is what plain FP64 loses to the power limit on such large shapes.
// clang-format off
constexpr auto configs = std::to_array<KernelConfig>({
    {fma, Type::f32, {128, 128}, 1, 2, {2.19, 212, 52.9, 0.26, 0, 0, 0.39, 0.69, 3.37}},
    {fma, Type::f32, {64, 64}, 1, 4, {3.06, 173, 40.7, 0.32, 0.04, 0, 0.35, 0.45, 2.29}},
    {fma, Type::f32, {32, 32}, 1, 4, {2.18, 121, 74.4, 0.66, 0, 0, 0.27, 0, 1.75}},
    {fma, Type::f32, {64, 16}, 1, 4, {2.23, 115, 70.1, 0.6, 0, 0, 0.34, 0.01, 1.73}},
    {fma, Type::f32, {16, 64}, 1, 4, {2.32, 112, 71.9, 0.57, 0, 0, 0.12, 0, 1.76}},
    {triple, Type::f32, {128, 128}, 1, 1, {0.14, 411, 188, 0.04, 0.04, 0, 0.19, 0.65, 2.59}},
    {triple, Type::f32, {64, 128}, 1, 1, {0.4, 319, 203, 0.09, 0.07, 0, 0.24, 0.46, 2.38}},
    {triple, Type::f32, {64, 64}, 1, 2, {1.7, 402, 169, 0.96, 0.13, 0, 0.23, 0.24, 1.94}},
    {halves, Type::f32, {128, 128}, 2, 1, {16.7, 1090, 577, 0.04, 0.19, 1.14, 0.68, 1.22, 0}},
    {halves, Type::f32, {128, 128}, 1, 1, {16.1, 1050, 664, 0.01, 0.25, 1.18, 0.62, 1.06, 0}},
    {halves, Type::f32, {64, 128}, 1, 1, {8.19, 753, 284, 0, 0.43, 1.23, 0.64, 0.94, 0}},
    {tf32, Type::f32, {256, 128}, 2, 1, {2.85, 1240, 123, 0, 0.6, 0.56, 0.39, 0.87, 0}},
    {tf32, Type::f32, {128, 128}, 1, 1, {2.91, 832, 51.9, 0, 0.81, 0.56, 0.4, 1.06, 2.96}},
    {fma, Type::c32, {64, 64}, 1, 2, {2.11, 43.9, 26.3, 0.19, 0.03, 0, 0.33, 0.52, 4.2}},
    {fma, Type::c32, {32, 32}, 1, 4, {2.77, 38.5, 29.5, 0.43, 0.06, 0, 0.34, 0.01, 1.83}},
    {fma, Type::c32, {64, 16}, 1, 4, {2.87, 39, 30.6, 0.35, 0, 0, 0.35, 0.02, 2.21}},
    {fma, Type::c32, {16, 64}, 1, 4, {2.65, 39.4, 28.9, 0.38, 0.06, 0, 0.41, 0.04, 2.1}},
    {triple, Type::c32, {128, 64}, 1, 1, {0.5, 107, 86.7, 0.05, 0.04, 0, 0.18, 0.34, 3.29}},
    {triple, Type::c32, {64, 32}, 1, 2, {1.42, 103, 84.1, 0.93, 0.07, 0, 0.17, 0.33, 2.69}},
    {halves, Type::c32, {64, 128}, 2, 1, {19.9, 263, 153, 0, 0.28, 1.68, 0.18, 0.67, 0}},
    {mma, Type::f64, {128, 64}, 1, 2, {2.23, 258, 68.3, 0.44, 0, 0, 0.37, 0.4, 3.37}},
    {mma, Type::f64, {64, 64}, 1, 3, {2.34, 246, 63.7, 0.72, 0.03, 0, 0.31, 0.32, 2.33}},
    {mma, Type::f64, {64, 32}, 1, 3, {1.96, 194, 93.3, 0.63, 0.22, 0, 0.33, 0.16, 2.15}},
    {mma, Type::f64, {32, 64}, 1, 3, {1.91, 202, 91.9, 0.75, 0.21, 0, 0.35, 0.16, 2.24}},
    {mma, Type::f64, {32, 32}, 1, 4, {2.09, 134, 82.8, 0.45, 0.41, 0, 0.33, 0.15, 1.7}},
    {mma, Type::f64, {64, 16}, 1, 4, {1.68, 123, 72.8, 0.95, 0.42, 0, 0.37, 0.18, 1.98}},
    {mma, Type::f64, {16, 64}, 1, 4, {1.49, 124, 81.5, 0.97, 0.34, 0, 0.37, 0.2, 2.17}},
    {wide, Type::f64, {128, 128}, 2, 1, {3.6, 219, 49.3, 0.03, 0, 0.71, 0.44, 0.39, 0}},
    {wide, Type::f64, {128, 128}, 1, 1, {3.55, 219, 51.7, 0.03, 0, 0.73, 0.41, 0.39, 0}},
    {wide, Type::f64, {64, 128}, 1, 1, {3.81, 205, 48.2, 0.06, 0.06, 0.64, 0.36, 0.22, 0}},
    {residues, Type::f64, {256, 128}, 2, 1, {25.9, 408, 545, 0.02, 0.29, 0.86, 0.86, 0.5, 0}},
    {mma, Type::c64, {64, 64}, 1, 2, {2.04, 70.7, 39.4, 0.67, 0.03, 0, 0.38, 0.28, 4.62}},
    {mma, Type::c64, {32, 32}, 1, 4, {2.51, 57, 44.2, 0.85, 0.28, 0, 0.36, 0.25, 2.38}},
    {mma, Type::c64, {64, 16}, 1, 4, {2.9, 53.7, 36.4, 0.91, 0.3, 0, 0.36, 0.26, 2.06}},
    {mma, Type::c64, {16, 64}, 1, 4, {2.81, 56.2, 29.1, 1.07, 0.33, 0, 0.46, 0.2, 2.52}},
    {residues, Type::c64, {256, 128}, 2, 1, {32.9, 210, 606, 0.05, 0.53, 1.26, 0.86, 0.5, 0}},
    {half, Type::f16, {256, 128}, 2, 1, {3.7, 2950, 220, 0.01, 0.29, 0.86, 0.37, 0.75, 0}},
    {half, Type::f16, {256, 128}, 1, 1, {3.77, 2400, 133, 0.03, 0.47, 0.81, 0.38, 0.75, 0}},
    {half, Type::f16, {224, 128}, 2, 1, {4.1, 2710, 155, 0.04, 0.36, 0.8, 0.4, 0.71, 0}},
    {half, Type::f16, {224, 128}, 1, 1, {4.43, 2130, 72.7, 0.05, 0.56, 0.79, 0.4, 0.69, 0}},
    {half, Type::f16, {192, 128}, 2, 1, {3.53, 2640, 127, 0.04, 0.36, 0.76, 0.4, 0.77, 0}},
    {half, Type::f16, {192, 128}, 1, 1, {3.7, 2170, 82.9, 0.04, 0.51, 0.75, 0.39, 0.76, 0}},
    {half, Type::f16, {160, 128}, 2, 1, {3.48, 2320, 105, 0.04, 0.45, 0.74, 0.44, 0.74, 0}},
    {half, Type::f16, {160, 128}, 1, 1, {3.74, 1900, 66, 0.05, 0.6, 0.8, 0.4, 0.68, 0}},
    {half, Type::f16, {128, 128}, 2, 1, {3.65, 2120, 61.5, 0.04, 0.54, 0.7, 0.41, 0.8, 0}},
    {half, Type::f16, {128, 128}, 1, 1, {2.8, 1780, 149, 0.01, 0.65, 0.68, 0.33, 0.71, 4.47}},
    {half, Type::f16, {96, 128}, 1, 1, {3.18, 1480, 103, 0.04, 0.64, 0.7, 0.38, 0.63, 0}},
    {half, Type::f16, {64, 128}, 1, 1, {2.34, 1290, 139, 0.04, 0.57, 0.65, 0.35, 0.69, 3.5}},
    {bytes, Type::i8, {256, 128}, 2, 1, {4.54, 6070, 181, 0.02, 0.19, 1.64, 0.49, 0.91, 0}},
    {bytes, Type::i8, {256, 128}, 1, 1, {4.49, 4830, 98.7, 0.01, 0.38, 1.6, 0.49, 0.91, 0}},
    {bytes, Type::i8, {224, 128}, 2, 1, {4.03, 5370, 22.1, 0.02, 0.31, 1.57, 0.48, 0.92, 0}},
    {bytes, Type::i8, {192, 128}, 2, 1, {2.98, 5170, 0, 0.01, 0.26, 1.54, 0.49, 0.96, 0}},
    {bytes, Type::i8, {192, 128}, 1, 1, {3.15, 4150, 0, 0.03, 0.49, 1.56, 0.48, 0.88, 0}},
    {bytes, Type::i8, {160, 128}, 2, 1, {2.96, 4470, 0, 0.02, 0.41, 1.49, 0.49, 0.89, 0}},
    {bytes, Type::i8, {160, 128}, 1, 1, {2.77, 3690, 0, 0.04, 0.59, 1.49, 0.47, 0.83, 0}},
    {bytes, Type::i8, {128, 128}, 2, 1, {3.62, 3960, 0, 0, 0.53, 1.42, 0.47, 0.84, 0}},
    {bytes, Type::i8, {128, 128}, 1, 1, {2.4, 3350, 355, 0.01, 0.62, 1.24, 0.43, 0.74, 5.13}},
    {bytes, Type::i8, {96, 128}, 1, 1, {3.41, 2960, 4.47, 0, 0.72, 1.52, 0.43, 0.54, 0}},
    {bytes, Type::i8, {64, 128}, 1, 1, {3.89, 2350, 172, 0, 0.71, 1.17, 0.41, 0.42, 3.65}},
    {fma, Type::i32, {64, 64}, 1, 4, {3.91, 109, 15.3, 0.13, 0, 0, 0.85, 0.35, 2.19}},
    {planes, Type::i32, {256, 128}, 2, 1, {0, 711, 315, 0.03, 0.11, 1.04, 0.71, 0.5, 0}},
});

// These costs are those of the plain tiles of like size, at a little less than their rates.
constexpr auto run_configs = std::to_array<KernelConfig>({
    {runs, Type::f32, {64, 64}, 1, 3, {3.06, 165, 40.7, 0.32, 0.04, 0, 0.35, 0.45, 2.29}},
    {runs, Type::c32, {64, 32}, 1, 3, {2.77, 40, 29.5, 0.43, 0.06, 0, 0.34, 0.25, 2.29}},
    {runs, Type::f64, {64, 64}, 1, 2, {2.34, 225, 63.7, 0.72, 0.03, 0, 0.31, 0.32, 2.33}},
    {runs, Type::c64, {64, 32}, 1, 2, {2.51, 60, 44.2, 0.85, 0.28, 0, 0.36, 0.25, 2.38}},
});
// clang-format on

void add_own_plans(const MatmulProblem& p, std::vector<Plan>& plans) {
  add_plans(p, configs, plans);
  add_plans(p, run_configs, plans);
}

bool has_kernel(std::string_view name) {
  return std::ranges::any_of(configs,
                             [&](const KernelConfig& config) { return names_kernel(name, config.kernel.name); });
}

}  // namespace

std::span<const KernelConfig> kernel_configs() { return configs; }

}  // namespace sm90

constexpr KernelFamily hopper_family{
    .add_plans = sm90::add_own_plans,
    .has_kernel = sm90::has_kernel,
    .min_workspace = min_block_workspace,
    .try_trmm = sm90::try_trmm,
    .try_rank2k = sm90::try_rank2k,
    .whole_call_kernel = sm90::mma.name,
    .pack = prepack,
};

}  // namespace heddle::detail::gpu
