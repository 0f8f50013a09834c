// Hopper's kernel family: its product kernels, and the tile shapes that each is built for.

#include "cuda/family.hpp"

#include <array>

#include "cuda/sm90/launchers.hpp"

namespace heddle::detail::cuda {
namespace sm90 {
namespace {

// Below this many real terms, the promised bound leaves too little room for the error of three TF32 products.
constexpr Index min_triple_terms = 64;

bool allows_triple(const MatmulProblem& p) { return allows_f32_emulation(p, min_triple_terms); }

constexpr Kernel fma{.name = "sm90.fma", .launch = launch_fma, .accepts = always, .takes_block_triangular = true};
constexpr Kernel mma{.name = "sm90.mma", .launch = launch_f64, .accepts = always, .takes_block_triangular = true};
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
                        .is_emulation = true};
constexpr Kernel planes{"sm90.planes", launch_planes, always, Packing::always, false};
constexpr Kernel residues{.name = "sm90.modular",
                          .launch = launch_modular,
                          .accepts = allows_modular,
                          .packing = Packing::always,
                          .can_split_k = false,
                          .is_emulation = true,
                          .is_modular = true};

// The costs are fitted to an H100's times on random shapes. tools/tune/fit.py rewrites them.
// clang-format off
constexpr auto configs = std::to_array<KernelConfig>({
    {fma, Type::f32, {128, 128}, 1, 2, {1.56, 217, 50.4, 0.33, 0.03, 0, 0.27, 0.59, 3.34}},
    {fma, Type::f32, {64, 64}, 1, 4, {3.02, 172, 41.6, 0.31, 0.05, 0, 0.14, 0.33, 2.23}},
    {fma, Type::f32, {32, 32}, 1, 4, {2.03, 124, 79.4, 0.72, 0, 0, 0.38, 0, 1.83}},
    {fma, Type::f32, {64, 16}, 1, 4, {2.3, 115, 72.4, 0.65, 0, 0, 0.23, 0, 1.7}},
    {fma, Type::f32, {16, 64}, 1, 4, {2.16, 115, 73.4, 0.66, 0.1, 0, 0.45, 0, 1.75}},
    {triple, Type::f32, {128, 128}, 1, 1, {1.16, 409, 152, 0.04, 0.04, 0, 0.47, 0.5, 2.8}},
    {triple, Type::f32, {64, 128}, 1, 1, {0.99, 320, 194, 0.08, 0.1, 0, 0.23, 0.3, 2.27}},
    {triple, Type::f32, {64, 64}, 1, 2, {1.52, 394, 179, 0.81, 0.1, 0, 0.12, 0.27, 2.08}},
    {halves, Type::f32, {128, 128}, 2, 1, {11.8, 947, 440, 0.03, 0.06, 0.76, 0.91, 0.45, 0}},
    {halves, Type::f32, {128, 128}, 1, 1, {11.5, 891, 431, 0.07, 0.17, 0.76, 0.85, 0.54, 0}},
    {halves, Type::f32, {64, 128}, 1, 1, {10.8, 631, 245, 0.05, 0.42, 0.8, 0.74, 0.67, 0}},
    {tf32, Type::f32, {256, 128}, 2, 1, {3.65, 1230, 69.2, 0, 0.36, 1.71, 0.62, 0.59, 0}},
    {tf32, Type::f32, {128, 128}, 1, 1, {1.58, 1100, 157, 0, 0.26, 1.74, 0.62, 0.36, 3.06}},
    {fma, Type::c32, {64, 64}, 1, 2, {2.41, 44.5, 26.7, 0.24, 0.06, 0, 0.46, 0.35, 2.52}},
    {fma, Type::c32, {32, 32}, 1, 4, {1.63, 40.1, 35.4, 0.44, 0.09, 0, 0.25, 0, 2.02}},
    {fma, Type::c32, {64, 16}, 1, 4, {1.69, 38.7, 33.7, 0.39, 0, 0, 0.41, 0, 2.08}},
    {fma, Type::c32, {16, 64}, 1, 4, {1.89, 38.1, 32.2, 0.36, 0, 0, 0.39, 0.03, 2.01}},
    {triple, Type::c32, {128, 64}, 1, 1, {1.21, 106, 82.7, 0.05, 0.06, 0, 0.27, 0.28, 3.01}},
    {triple, Type::c32, {64, 32}, 1, 2, {2.54, 92, 75.1, 0.62, 0.09, 0, 0.29, 0.08, 1.85}},
    {halves, Type::c32, {64, 128}, 2, 1, {12.2, 239, 165, 0.04, 0.22, 1.07, 0.72, 0.38, 0}},
    {mma, Type::f64, {128, 64}, 1, 2, {2.36, 249, 69.6, 0.4, 0.03, 0, 0.36, 0.35, 2.78}},
    {mma, Type::f64, {64, 64}, 1, 3, {2.7, 244, 56.7, 0.72, 0.03, 0, 0.33, 0.34, 1.87}},
    {mma, Type::f64, {64, 32}, 1, 3, {2.19, 186, 87, 0.51, 0.1, 0, 0.28, 0.1, 1.62}},
    {mma, Type::f64, {32, 64}, 1, 3, {2.23, 183, 77.1, 0.51, 0.05, 0, 0.34, 0.18, 1.87}},
    {mma, Type::f64, {32, 32}, 1, 4, {2.08, 148, 77.4, 1.18, 0.09, 0, 0.29, 0.09, 1.54}},
    {mma, Type::f64, {64, 16}, 1, 4, {2.02, 120, 63.9, 0.89, 0.23, 0, 0.23, 0, 1.23}},
    {mma, Type::f64, {16, 64}, 1, 4, {2.13, 116, 61.1, 0.82, 0.34, 0, 0.36, 0.17, 1.3}},
    {wide, Type::f64, {128, 128}, 2, 1, {5.46, 219, 22.3, 0.03, 0, 0.59, 0.43, 0.53, 0}},
    {wide, Type::f64, {128, 128}, 1, 1, {4.79, 219, 30.2, 0.03, 0, 0.57, 0.41, 0.5, 0}},
    {wide, Type::f64, {64, 128}, 1, 1, {4.99, 203, 23.8, 0.07, 0.09, 0.56, 0.36, 0.42, 0}},
    {residues, Type::f64, {256, 128}, 2, 1, {27.7, 399, 951, 0, 0.23, 1.51, 0.84, 0.5, 0}},
    {mma, Type::c64, {64, 64}, 1, 2, {1.94, 70.6, 38.5, 0.69, 0.09, 0, 0.4, 0.21, 3.99}},
    {mma, Type::c64, {32, 32}, 1, 4, {1.64, 59.5, 45.7, 1.23, 0.21, 0, 0.35, 0.17, 2.01}},
    {mma, Type::c64, {64, 16}, 1, 4, {1.11, 58.4, 59.4, 1.16, 0.14, 0, 0.25, 0.02, 1.63}},
    {mma, Type::c64, {16, 64}, 1, 4, {1.71, 58.1, 47.7, 1.16, 0.24, 0, 0.34, 0.1, 2.05}},
    {residues, Type::c64, {256, 128}, 2, 1, {33.3, 208, 1080, 0.03, 0.81, 1.58, 1.13, 0.5, 0}},
    {half, Type::f16, {256, 128}, 2, 1, {5.8, 2960, 185, 0.02, 0.26, 0.81, 0.42, 0.87, 0}},
    {half, Type::f16, {192, 128}, 2, 1, {4.87, 2760, 188, 0.02, 0.31, 0.8, 0.39, 0.81, 0}},
    {half, Type::f16, {256, 128}, 1, 1, {5.97, 2400, 120, 0.04, 0.46, 0.77, 0.4, 0.81, 0}},
    {half, Type::f16, {192, 128}, 1, 1, {4.96, 2230, 125, 0.03, 0.47, 0.78, 0.38, 0.77, 0}},
    {half, Type::f16, {128, 128}, 2, 1, {4.78, 2280, 159, 0.07, 0.36, 0.71, 0.39, 0.73, 0}},
    {half, Type::f16, {128, 128}, 1, 1, {3.41, 1990, 224, 0.06, 0.43, 0.67, 0.35, 0.69, 3.66}},
    {half, Type::f16, {64, 128}, 1, 1, {3.64, 1410, 204, 0.05, 0.41, 0.66, 0.39, 0.48, 3.37}},
    {bytes, Type::i8, {256, 128}, 2, 1, {5.83, 6460, 672, 0, 0, 1.88, 0.49, 0.77, 0}},
    {bytes, Type::i8, {192, 128}, 2, 1, {5.93, 5210, 429, 0, 0.26, 1.84, 0.47, 0.63, 0}},
    {bytes, Type::i8, {256, 128}, 1, 1, {6.21, 5510, 501, 0, 0.11, 1.88, 0.49, 0.75, 0}},
    {bytes, Type::i8, {192, 128}, 1, 1, {6.9, 4230, 120, 0.03, 0.45, 1.83, 0.45, 0.72, 0}},
    {bytes, Type::i8, {128, 128}, 2, 1, {6.48, 4050, 0, 0.02, 0.45, 1.81, 0.45, 0.63, 0}},
    {bytes, Type::i8, {128, 128}, 1, 1, {4.75, 3960, 545, 0, 0.42, 1.72, 0.46, 0.48, 3.35}},
    {bytes, Type::i8, {64, 128}, 1, 1, {4.32, 2620, 388, 0, 0.48, 1.64, 0.44, 0.32, 2.47}},
    {fma, Type::i32, {64, 64}, 1, 4, {3.91, 109, 15.3, 0.13, 0, 0, 0.85, 0.35, 2.19}},
    {planes, Type::i32, {256, 128}, 2, 1, {0, 711, 315, 0.03, 0.11, 1.04, 0.71, 0.5, 0}},
});
// clang-format on

bool has_kernel(std::string_view name) {
  return std::ranges::any_of(configs,
                             [&](const KernelConfig& config) { return names_kernel(name, config.kernel.name); });
}

}  // namespace

std::span<const KernelConfig> kernel_configs() { return configs; }

}  // namespace sm90

constexpr KernelFamily hopper_family{
    .add_plans = [](const MatmulProblem& p, std::vector<Plan>& plans) { add_plans(p, sm90::configs, plans); },
    .has_kernel = sm90::has_kernel,
    .min_workspace = min_block_workspace,
    .try_trmm = sm90::try_trmm,
    .try_rank2k = sm90::try_rank2k,
    .whole_call_kernel = sm90::mma.name,
};

}  // namespace heddle::detail::cuda
