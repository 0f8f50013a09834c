// Which kernels can take a product, and how long each would take.

#include "cuda/sm90/variants.hpp"

#include <array>
#include <cmath>

#include "cuda/sm90/align.hpp"
#include "cuda/sm90/methods.hpp"
#include "kernels/modular.hpp"
#include "kernels/split.hpp"

namespace heddle::detail::cuda::sm90 {
namespace {

// Below this many real terms, the promised bound leaves too little room for the error of three TF32 products.
constexpr Index min_triple_terms = 32;
// least_workspace relies on this.
constexpr Index min_slice_depth = 128;

Index real_terms(const Matmul& call) { return call.k() * (is_complex(call.a.type) ? 2 : 1); }
double elements_of(const Operand& x) { return static_cast<double>(x.rows) * static_cast<double>(x.cols); }
double bytes_of(const Operand& x) { return elements_of(x) * static_cast<double>(size_of(x.type)); }

double packed_bytes(const Matmul& call) {
  return bytes_of(call.a) + (call.a.lies_as(call.b.transposed()) ? 0 : bytes_of(call.b));
}

double copied_bytes(const Matmul& call) {
  return (needs_copy(call.a, call.batch) ? bytes_of(call.a) : 0) +
         (needs_copy(call.b.transposed(), call.batch) ? bytes_of(call.b) : 0);
}

struct Method {
  std::string_view name;
  decltype(Plan::launch) launch;
  bool (*accepts)(const Matmul&);
  // The bytes of one item's operands that are prepared before the product, if any can be.
  double (*prepared_bytes)(const Matmul&) = nullptr;
  bool takes_batches = true;
  bool takes_slices = true;
  // The workspace that it needs to be quick, as a multiple of the three matrices, where that is over 1.
  double appetite = 0;
};

bool always(const Matmul& /*call*/) { return true; }
bool may_emulate(const Matmul& call) { return call.math != Math::ieee; }

constexpr Method fma{"sm90.fma", launch_fma, always};
constexpr Method mma{"sm90.mma", launch_f64, always};
constexpr Method wide{"sm90.f64", launch_wide_f64, always, copied_bytes};
constexpr Method triple{"sm90.triple", launch_triple,
                        [](const Matmul& call) { return may_emulate(call) && real_terms(call) >= min_triple_terms; }};
constexpr Method half{"sm90.half", launch_direct, always, copied_bytes};
constexpr Method bytes{"sm90.i8", launch_direct, always, copied_bytes};
constexpr Method tf32{"sm90.tf32", launch_direct, [](const Matmul& call) { return call.math == Math::tf32; }, copied_bytes};
constexpr Method halves{"sm90.split", launch_split,
                        [](const Matmul& call) { return may_emulate(call) && real_terms(call) >= split::min_k; },
                        packed_bytes, false};
constexpr Method planes{"sm90.planes", launch_planes, always, packed_bytes, false, false};
constexpr Method residues{"sm90.modular", launch_modular,
                          [](const Matmul& call) { return may_emulate(call) && call.k() >= modular::min_k && call.k() <= modular::max_k; },
                          packed_bytes, false, false, 2};

// tools/tune/fit.py fits them to an H100's times on random shapes.
struct Costs {
  double start;      // Microseconds for the launches.
  double rate;       // Multiply-adds of its own type that one multiprocessor does in a nanosecond.
  double overhead;   // What a tile costs apart from its sums, in values of k.
  double latency;    // The share of a tile's time that a multiprocessor idles, once for each round of resident blocks.
  double evenness;   // How far the time follows the mean load on a multiprocessor, and not the greatest.
  double preparing;  // Picoseconds for each byte that is prepared,
  double moving;     // for each of the three matrices,
  double adding;     // and for each of the slices' sums.
};

struct Variant {
  const Method& method;
  Type type;  // f16 stands for bf16 too.
  Tile tile;
  int cluster;
  int resident;  // Blocks on one multiprocessor.
  Costs costs;
};

// clang-format off
constexpr auto variants = std::to_array<Variant>({
    {fma, Type::f32, {128, 128}, 1, 2, {3.03, 209, 45.4, 0.22, 0, 0, 0.41, 0.49}},
    {fma, Type::f32, {64, 64}, 1, 4, {2.76, 170, 41.5, 0.24, 0, 0, 0.33, 0.42}},
    {fma, Type::f32, {32, 32}, 1, 4, {1.9, 117, 71.3, 0.73, 0.12, 0, 0.46, 0.08}},
    {fma, Type::f32, {64, 16}, 1, 4, {1.92, 102, 59.6, 0.46, 0, 0, 0.53, 0.11}},
    {fma, Type::f32, {16, 64}, 1, 4, {2.06, 101, 64.8, 0.46, 0, 0, 0.55, 0}},
    {triple, Type::f32, {128, 64}, 1, 2, {3.03, 265, 62.3, 0.28, 0, 0, 0.36, 0.43}},
    {triple, Type::f32, {64, 64}, 1, 3, {2.76, 230, 65.3, 0.55, 0, 0, 0.32, 0.41}},
    {triple, Type::f32, {32, 32}, 1, 4, {2, 132, 92, 0.6, 0, 0, 0.35, 0.1}},
    {halves, Type::f32, {128, 128}, 2, 1, {9.6, 986, 313, 0, 0.14, 0.94, 0.63, 0.37}},
    {halves, Type::f32, {128, 128}, 1, 1, {9.23, 958, 328, 0, 0.18, 0.96, 0.58, 0.43}},
    {halves, Type::f32, {64, 128}, 1, 1, {7.51, 665, 128, 0, 0.38, 0.89, 0.62, 0.58}},
    {tf32, Type::f32, {256, 128}, 2, 1, {4.01, 1420, 31.4, 0, 0, 1.27, 0.57, 1.15}},
    {tf32, Type::f32, {128, 128}, 1, 1, {6.28, 944, 5.13, 0, 0.4, 1.21, 0.45, 0.65}},
    {fma, Type::c32, {64, 64}, 1, 2, {1.8, 41.4, 24.4, 0.17, 0.07, 0, 0.32, 0.26}},
    {fma, Type::c32, {32, 32}, 1, 4, {2.46, 35.2, 25, 0.28, 0.18, 0, 0.27, 0.16}},
    {fma, Type::c32, {64, 16}, 1, 4, {2.43, 34.5, 25.1, 0.24, 0.1, 0, 0.29, 0.2}},
    {fma, Type::c32, {16, 64}, 1, 4, {2.43, 35.5, 26.8, 0.28, 0.09, 0, 0.33, 0.18}},
    {triple, Type::c32, {64, 64}, 1, 2, {1.4, 71.8, 39, 0.79, 0.02, 0, 0.37, 0.34}},
    {triple, Type::c32, {32, 32}, 1, 4, {2.43, 45.6, 29.6, 0.93, 0.06, 0, 0.35, 0.24}},
    {halves, Type::c32, {64, 128}, 2, 1, {8.63, 247, 141, 0, 0.18, 1.2, 0.62, 0.1}},
    {mma, Type::f64, {128, 64}, 1, 2, {2.33, 254, 51.3, 0.42, 0.01, 0, 0.33, 0.32}},
    {mma, Type::f64, {64, 64}, 1, 3, {2.04, 234, 54.2, 0.54, 0, 0, 0.34, 0.23}},
    {mma, Type::f64, {32, 32}, 1, 4, {1.19, 162, 89.3, 1.34, 0.12, 0, 0.35, 0.02}},
    {mma, Type::f64, {64, 16}, 1, 4, {1.31, 121, 63.6, 0.75, 0.12, 0, 0.37, 0.07}},
    {mma, Type::f64, {16, 64}, 1, 4, {1.36, 127, 66.1, 0.96, 0.36, 0, 0.34, 0.02}},
    {wide, Type::f64, {128, 128}, 2, 1, {5.42, 221, 26.2, 0.03, 0.06, 0.94, 0.39, 0.24}},
    {wide, Type::f64, {128, 128}, 1, 1, {5.91, 220, 16.6, 0.03, 0.06, 1.11, 0.38, 0.34}},
    {wide, Type::f64, {64, 128}, 1, 1, {4.66, 206, 27, 0.05, 0.11, 0.78, 0.32, 0.24}},
    {residues, Type::f64, {256, 128}, 2, 1, {29, 414, 896, 0.02, 0.1, 1.45, 0.82, 0.5}},
    {mma, Type::c64, {64, 64}, 1, 2, {3.85, 69, 30.8, 0.62, 0.1, 0, 0.34, 0.1}},
    {mma, Type::c64, {32, 32}, 1, 4, {1.95, 58.6, 27.6, 1.09, 0.13, 0, 0.34, 0.28}},
    {mma, Type::c64, {64, 16}, 1, 4, {2.07, 53.2, 26, 0.87, 0.04, 0, 0.32, 0.23}},
    {mma, Type::c64, {16, 64}, 1, 4, {1.23, 57.8, 32.3, 1.18, 0, 0, 0.35, 0.3}},
    {residues, Type::c64, {256, 128}, 2, 1, {29, 216, 1060, 0, 0.32, 1.7, 0.82, 0.5}},
    {half, Type::f16, {256, 128}, 2, 1, {0.07, 3150, 646, 0, 0, 1.17, 0.34, 0.69}},
    {half, Type::f16, {192, 128}, 2, 1, {4.64, 2880, 202, 0, 0.23, 1.32, 0.53, 0.63}},
    {half, Type::f16, {256, 128}, 1, 1, {0.28, 2840, 557, 0, 0.09, 1.18, 0.38, 0.68}},
    {half, Type::f16, {192, 128}, 1, 1, {3.95, 2260, 271, 0, 0.41, 1.29, 0.36, 0.57}},
    {half, Type::f16, {128, 128}, 2, 1, {4.53, 2590, 243, 0, 0.32, 1.08, 0.48, 0.52}},
    {half, Type::f16, {128, 128}, 1, 1, {4.08, 2080, 294, 0, 0.44, 1.02, 0.35, 0.5}},
    {half, Type::f16, {64, 128}, 1, 1, {3.75, 1500, 304, 0, 0.41, 0.86, 0.38, 0.44}},
    {bytes, Type::i8, {256, 128}, 2, 1, {7, 5600, 43.8, 0, 0.21, 1.13, 0.47, 0.82}},
    {bytes, Type::i8, {192, 128}, 2, 1, {6.29, 5320, 83.3, 0.01, 0.23, 1, 0.47, 0.86}},
    {bytes, Type::i8, {256, 128}, 1, 1, {6.67, 4630, 0, 0.02, 0.35, 0.99, 0.46, 0.81}},
    {bytes, Type::i8, {192, 128}, 1, 1, {6.26, 4400, 0, 0.04, 0.38, 0.93, 0.45, 0.8}},
    {bytes, Type::i8, {128, 128}, 2, 1, {5.67, 4510, 136, 0, 0.27, 1.08, 0.47, 0.75}},
    {bytes, Type::i8, {128, 128}, 1, 1, {5.78, 3660, 89.5, 0.01, 0.38, 0.95, 0.44, 0.65}},
    {bytes, Type::i8, {64, 128}, 1, 1, {5.53, 2690, 182, 0, 0.39, 0.92, 0.44, 0.4}},
    {fma, Type::i32, {64, 64}, 1, 4, {3.07, 109, 15.1, 0.15, 0, 0, 0.44, 0.39}},
    {planes, Type::i32, {256, 128}, 2, 1, {6.72, 718, 223, 0, 0.17, 0.96, 0.38, 0.5}},
});
// clang-format on

// What it takes to start preparing operands, or adding up slices.
constexpr double step_microseconds = 4;

class Estimate {
 public:
  Estimate(const Matmul& call, const Variant& variant, const Chip& chip)
      : call_(call),
        variant_(variant),
        places_(chip.multiprocessors / variant.cluster),
        items_(variant.method.takes_batches ? static_cast<double>(call.batch) : 1),
        tiles_(items_ * tiles_of(call, {variant.tile.rows, variant.tile.cols * variant.cluster})) {}

  // Kernels count their units of work in 32 bits.
  [[nodiscard]] bool is_countable() const { return tiles_ * 2 * modular::System<f64>::planes < 0x1p29; }

  // The most slices that give each multiprocessor no more than `blocks` units.
  [[nodiscard]] int slices_for(int blocks) const {
    return static_cast<int>(std::min<Index>(static_cast<Index>(places_ * blocks / tiles_), call_.k() / min_slice_depth));
  }

  [[nodiscard]] double seconds(int slices) const {
    const Costs& costs = variant_.costs;
    const double planes_of_residues = &variant_.method != &residues ? 1 : is_complex(call_.a.type) ? 31 : 15;
    const double mean = tiles_ * slices * planes_of_residues / places_;
    const double most = std::ceil(mean);
    const double load = std::lerp(most, mean, costs.evenness) + costs.latency * std::ceil(most / variant_.resident);
    const double depth = static_cast<double>(call_.k()) / slices + costs.overhead;
    const double arithmetic = load / planes_of_residues * variant_.tile.rows * variant_.tile.cols * depth / costs.rate / 1e3;
    const double memory = items_ * (bytes_of(call_.a) + bytes_of(call_.b) + bytes_of(call_.c) * (call_.beta.is(0) ? 1 : 2)) * costs.moving / 1e6;
    double total = costs.start + std::cbrt(arithmetic * arithmetic * arithmetic + memory * memory * memory);

    const double prepared = variant_.method.prepared_bytes != nullptr ? variant_.method.prepared_bytes(call_) : 0;
    if (prepared > 0) total += step_microseconds + items_ * prepared * costs.preparing / 1e6;
    const auto sum_bytes = static_cast<double>(std::max<Index>(4, size_of(call_.c.type)));
    if (slices > 1) total += step_microseconds + items_ * slices * elements_of(call_.c) * sum_bytes * costs.adding / 1e6;
    return 1e-6 * total * static_cast<double>(call_.batch) / items_;
  }

 private:
  static double tiles_of(const Matmul& call, Tile tile) {
    const auto down = static_cast<double>(ceil_div(call.m(), tile.rows));
    const auto across = static_cast<double>(ceil_div(call.n(), tile.cols));
    const bool is_whole = call.c.band.covers(0, 0, call.m(), call.n());
    return is_whole ? down * across : std::ceil((down * across + std::max(down, across)) / 2);
  }

  const Matmul& call_;
  const Variant& variant_;
  int places_;
  double items_;
  double tiles_;
};

bool suits(const Variant& variant, const Matmul& call, Index room) {
  const Method& method = variant.method;
  if (variant.type != (call.a.type == Type::bf16 ? Type::f16 : call.a.type) || !method.accepts(call)) return false;
  // Items that are launched one by one must be found by the host.
  if (!method.takes_batches && (call.a.by_pointers || call.b.by_pointers || call.c.by_pointers)) return false;
  return room == 0 || method.appetite * (packed_bytes(call) + bytes_of(call.c)) <= static_cast<double>(room);
}

}  // namespace

std::vector<Plan> plans_for(const Matmul& call, const Chip& chip, Index room) {
  // Coordinates are 32-bit, and a complex split makes k four times as long.
  constexpr Index max_extent = Index{1} << 28;
  std::vector<Plan> plans;
  if (call.k() == 0 || std::max({call.m(), call.n(), call.k()}) > max_extent) return plans;
  plans.reserve(variants.size());
  for (const Variant& variant : variants) {
    if (!suits(variant, call, room)) continue;
    const Estimate estimate(call, variant, chip);
    if (!estimate.is_countable()) continue;
    const Method& method = variant.method;
    int previous = 0;
    for (const int blocks : {0, 1, 2, std::max(3, variant.resident), std::max(4, 2 * variant.resident)}) {
      const int slices = method.takes_slices ? std::max(1, estimate.slices_for(blocks)) : 1;
      if (slices <= previous) continue;
      previous = slices;
      plans.push_back({method.name, method.launch, method.takes_batches, variant.tile, variant.cluster, slices, estimate.seconds(slices)});
    }
  }
  return plans;
}

}  // namespace heddle::detail::cuda::sm90
