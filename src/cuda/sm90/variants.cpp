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
    {fma, Type::f32, {128, 128}, 1, 2, {3, 180, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::f32, {64, 64}, 1, 4, {3, 150, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::f32, {32, 32}, 1, 4, {3, 90, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::f32, {64, 16}, 1, 4, {3, 90, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::f32, {16, 64}, 1, 4, {3, 90, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {triple, Type::f32, {128, 64}, 1, 2, {3, 300, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {triple, Type::f32, {64, 64}, 1, 3, {3, 250, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {triple, Type::f32, {32, 32}, 1, 4, {3, 140, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {halves, Type::f32, {128, 128}, 2, 1, {12, 800, 40, 0, 0.2, 1.2, 0.37, 0.5}},
    {halves, Type::f32, {128, 128}, 1, 1, {12, 750, 40, 0, 0.2, 1.2, 0.37, 0.5}},
    {halves, Type::f32, {64, 128}, 1, 1, {12, 600, 40, 0, 0.2, 1.2, 0.37, 0.5}},
    {tf32, Type::f32, {256, 128}, 2, 1, {4, 1300, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {tf32, Type::f32, {128, 128}, 1, 1, {4, 1000, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {fma, Type::c32, {64, 64}, 1, 2, {3, 45, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::c32, {32, 32}, 1, 4, {3, 35, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::c32, {64, 16}, 1, 4, {3, 35, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {fma, Type::c32, {16, 64}, 1, 4, {3, 35, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {triple, Type::c32, {64, 64}, 1, 2, {3, 65, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {triple, Type::c32, {32, 32}, 1, 4, {3, 50, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {halves, Type::c32, {64, 128}, 2, 1, {12, 200, 40, 0, 0.2, 1.4, 0.37, 0.5}},
    {mma, Type::f64, {128, 64}, 1, 2, {3, 205, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::f64, {64, 64}, 1, 3, {3, 190, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::f64, {32, 32}, 1, 4, {3, 130, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::f64, {64, 16}, 1, 4, {3, 110, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::f64, {16, 64}, 1, 4, {3, 110, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {wide, Type::f64, {128, 128}, 2, 1, {4, 225, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {wide, Type::f64, {128, 128}, 1, 1, {4, 225, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {wide, Type::f64, {64, 128}, 1, 1, {4, 215, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {residues, Type::f64, {256, 128}, 2, 1, {25, 420, 700, 0, 0.2, 1.4, 0.37, 0.5}},
    {mma, Type::c64, {64, 64}, 1, 2, {3, 52, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::c64, {32, 32}, 1, 4, {3, 45, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::c64, {64, 16}, 1, 4, {3, 40, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {mma, Type::c64, {16, 64}, 1, 4, {3, 40, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {residues, Type::c64, {256, 128}, 2, 1, {25, 205, 700, 0, 0.2, 1.4, 0.37, 0.5}},
    {half, Type::f16, {256, 128}, 2, 1, {4, 2700, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {half, Type::f16, {192, 128}, 2, 1, {4, 2700, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {half, Type::f16, {256, 128}, 1, 1, {4, 2500, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {half, Type::f16, {192, 128}, 1, 1, {4, 2500, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {half, Type::f16, {128, 128}, 2, 1, {4, 2300, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {half, Type::f16, {128, 128}, 1, 1, {4, 2000, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {half, Type::f16, {64, 128}, 1, 1, {4, 1400, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {256, 128}, 2, 1, {4, 5400, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {192, 128}, 2, 1, {4, 5400, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {256, 128}, 1, 1, {4, 5000, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {192, 128}, 1, 1, {4, 5000, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {128, 128}, 2, 1, {4, 4600, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {128, 128}, 1, 1, {4, 4000, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {bytes, Type::i8, {64, 128}, 1, 1, {4, 2800, 40, 0, 0.2, 0.8, 0.37, 0.5}},
    {fma, Type::i32, {64, 64}, 1, 4, {3, 90, 40, 0.3, 0.2, 0, 0.37, 0.5}},
    {planes, Type::i32, {256, 128}, 2, 1, {8, 530, 40, 0, 0.2, 0.8, 0.37, 0.5}},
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
    for (const int blocks : {0, 1, 2, variant.resident, 2 * variant.resident}) {
      const int slices = method.takes_slices ? std::max(1, estimate.slices_for(blocks)) : 1;
      if (slices <= previous) continue;
      previous = slices;
      plans.push_back({method.name, method.launch, method.takes_batches, variant.tile, variant.cluster, slices, estimate.seconds(slices)});
    }
  }
  return plans;
}

}  // namespace heddle::detail::cuda::sm90
