/// The table of GPU chips: which kernel families each can run, and at what rates. No other code compares a compute
/// capability.
#pragma once

#include <algorithm>
#include <cstdint>
#include <heddle/types.hpp>
#include <span>
#include <string_view>

namespace heddle::detail {

/// A GPU's pool keeps one part in this many of its memory between calls, so a call may take that much.
inline constexpr std::size_t pool_share = 8;

/// Kernels that need the same instructions. gpu/family.hpp says what each family provides.
enum class Family : std::uint8_t {
  hopper,    ///< wgmma, TMA and clusters.
  portable,  ///< mma.sync and cp.async, on any supported GPU.
  vendor,    ///< cuBLAS or rocBLAS, if it is installed.
  general,   ///< Plain arithmetic, on any supported GPU.
};

/// The most multiply-adds that one multiprocessor does in a clock cycle.
struct PeakRates {
  int f32;  ///< On the vector units.
  int f64;
  int f64_tensor;  ///< This and the rest are by mma.sync.
  int tf32;
  int half;  ///< With FP32 sums.
  int i8;
};

/// One row of the table.
struct ChipModel {
  std::string_view architecture;     ///< As in DeviceProperties.
  std::span<const Family> families;  ///< heddle's fastest comes first, and `general` last.
  double hertz;
  PeakRates peak;
  int shared_bytes;     ///< The most that a block may have.
  double memory_bytes;  ///< A second, for each multiprocessor.
  double link_bytes;    ///< A second, each way between pinned memory and the GPU.
  double f32_flops;     ///< A second on one multiprocessor, in heddle's large products.
  double f64_flops;
  /// How many times the rates of mma.sync its own instructions have, for TF32 and narrower types.
  int tensor_gain = 1;
  bool is_geforce = false;
  /// Whether its rates and its tensor cores' rounding are known, as the emulations need.
  bool may_emulate = true;
  /// The least size from which heddle's products are clearly faster than cuBLAS's, or 0 if they never are.
  Index f32_lead = 0;
  Index f64_lead = 0;

  [[nodiscard]] bool runs(Family family) const { return std::ranges::count(families, family) > 0; }
};

/// The rows of the GPUs that heddle knows.
std::span<const ChipModel> chip_models();

/// `product` is the card's name. An unknown architecture gets rates that no known chip is slower than.
const ChipModel& chip_model(std::string_view architecture, std::string_view product = {});

/// The same for an AMD GPU, by a name such as "gfx90a".
const ChipModel& amd_chip_model(std::string_view architecture);

/// The row that `name` gives, for HEDDLE_CHIP. It throws unless the card has all that this row's kernels need.
const ChipModel& limited_chip_model(const ChipModel& card, std::string_view name);

/// The row with the highest rates, and that chip's multiprocessors.
const ChipModel& fastest_chip_model();
inline constexpr int fastest_chip_multiprocessors = 132;

/// Whether any kernel family runs on a GPU of this major compute capability.
constexpr bool is_supported_capability(int major) { return major >= 8; }
inline constexpr std::string_view oldest_architecture = "sm_80";

}  // namespace heddle::detail
