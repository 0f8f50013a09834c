#include "core/chips.hpp"

#include <array>
#include <cctype>

#include "core/fail.hpp"

namespace heddle::detail {
namespace {

constexpr std::array hopper_families{Family::hopper, Family::vendor, Family::general};
constexpr std::array portable_families{Family::portable, Family::vendor, Family::general};

constexpr double pcie3 = 11e9;
constexpr double pcie4 = 22e9;
constexpr double pcie5 = 45e9;

// Works out a row's own rates and leads from its peak rates. On an H100, the portable family reaches about these shares
// of them.
constexpr ChipModel with_estimates(ChipModel chip) {
  constexpr double plain_share = 0.5;
  constexpr double emulated_share = 0.55;
  constexpr double split_products = 3;
  constexpr double modular_products = 15;
  const PeakRates& peak = chip.peak;
  const double split = chip.may_emulate ? emulated_share * peak.half / split_products : 0;
  const double modular = chip.may_emulate ? emulated_share * peak.i8 / modular_products : 0;
  // The tiler's short panels reach only a part of the modular method's rate.
  chip.f64_flops = 2 * chip.hertz * std::max(plain_share * peak.f64_tensor, modular / 4);
  // The smaller the gain over plain arithmetic, the larger a product must be to repay its packing.
  const auto lead = [](double gain, double least_gain, Index least_size) -> Index {
    if (gain < least_gain) return 0;
    return gain >= 2 * least_gain ? least_size : 4 * least_size;
  };
  chip.f32_lead = lead(split / peak.f32, 1.3, 1024);
  chip.f32_flops = 2 * chip.hertz * (chip.f32_lead > 0 ? split : plain_share * peak.f32);
  chip.f64_lead = lead(chip.tensor_gain * modular / peak.f64_tensor, 3, 1024);
  if (chip.f64_lead == 0) chip.f64_lead = lead(modular / peak.f64_tensor, 1.15, 2048);
  return chip;
}

constexpr ChipModel published(std::string_view architecture, double hertz, PeakRates peak, int shared_kib,
                              double memory_bytes, double link_bytes, int tensor_gain = 1) {
  return with_estimates(
      {architecture, portable_families, hertz, peak, shared_kib << 10, memory_bytes, link_bytes, 0, 0, tensor_gain});
}

// A GeForce card has half the workstation card's rate wherever the sums are FP32.
constexpr ChipModel geforce(ChipModel chip) {
  chip.is_geforce = true;
  chip.peak.tf32 /= 2;
  chip.peak.half /= 2;
  return chip;
}

// NVIDIA's published dense rates, divided by each card's multiprocessors and clock.
constexpr PeakRates workstation{128, 2, 2, 256, 512, 1024};
constexpr ChipModel a100 = published("sm_80", 1.4e9, {64, 32, 64, 512, 1024, 2048}, 163, 14e9, pcie4);
constexpr ChipModel ampere = published("sm_86", 1.7e9, workstation, 99, 9e9, pcie4);
constexpr ChipModel ada = published("sm_89", 2.0e9, workstation, 99, 7e9, pcie4);
constexpr ChipModel rtx_blackwell = published("sm_120", 2.4e9, workstation, 99, 9e9, pcie5);
// The B200's published tensor rates need instructions of its own, so mma.sync is given the A100's for each cycle.
constexpr ChipModel b200 = published("sm_100", 1.9e9, {128, 64, 64, 512, 1024, 2048}, 227, 50e9, pcie5, 4);

// Its products' rates and leads are measured on an H100 SXM.
constexpr ChipModel hopper = [] {
  ChipModel chip = published("sm_90", 1.75e9, {128, 64, 128, 512, 1024, 2048}, 227, 25e9, pcie5, 2);
  chip.families = hopper_families;
  chip.f32_flops = 1200e9;
  chip.f64_flops = 400e9;
  chip.f32_lead = 512;
  chip.f64_lead = 4096;
  return chip;
}();

// A GeForce row comes after its architecture's other row.
constexpr std::array chips{a100, ampere,        geforce(ampere),       ada, geforce(ada), hopper,
                           b200, rtx_blackwell, geforce(rtx_blackwell)};

constexpr ChipModel unknown = [] {
  ChipModel chip = published("", 1.0e9, {64, 2, 2, 128, 256, 512}, 99, 4e9, pcie3);
  chip.may_emulate = false;
  return with_estimates(chip);
}();

// The check device's one multiprocessor has a whole H100's rates, so that tests on it take the same routes.
constexpr ChipModel check_device = [] {
  ChipModel chip = unknown;
  chip.architecture = "check";
  chip.link_bytes = hopper.link_bytes;
  chip.f32_flops = fastest_chip_multiprocessors * hopper.f32_flops;
  chip.f64_flops = fastest_chip_multiprocessors * hopper.f64_flops;
  chip.hertz = hopper.hertz;
  return chip;
}();

// From AMD's published rates. The tiler has only the general kernel there, which is taken to reach a fifth of the
// vector units' rate.
constexpr std::array amd_families{Family::vendor, Family::general};
constexpr ChipModel amd(std::string_view architecture, double hertz, PeakRates peak, double memory_bytes,
                        double link_bytes) {
  const double flops = 2 * hertz / 5;
  return {architecture, amd_families,     hertz,           peak, 64 << 10, memory_bytes,
          link_bytes,   flops * peak.f32, flops * peak.f64};
}

// The last is for any other. On gfx1100, HIP counts a pair of compute units as one multiprocessor.
constexpr std::array amd_chips{amd("gfx90a", 1.7e9, {64, 64, 128, 0, 512, 512}, 14e9, pcie4),
                               amd("gfx942", 2.1e9, {64, 64, 128, 512, 1024, 2048}, 17e9, pcie5),
                               amd("gfx1100", 2.3e9, {128, 4, 0, 0, 512, 512}, 19e9, pcie4),
                               amd("", 1.0e9, {64, 2, 0, 0, 64, 64}, 4e9, pcie3)};

// Every supported GPU has the instructions of every family but Hopper's.
bool can_stand_for(const ChipModel& card, const ChipModel& other) {
  return other.shared_bytes <= card.shared_bytes && (card.runs(Family::hopper) || !other.runs(Family::hopper));
}

}  // namespace

std::span<const ChipModel> chip_models() { return chips; }

const ChipModel& chip_model(std::string_view architecture, std::string_view product) {
  const bool is_geforce = product.find("GeForce") != std::string_view::npos;
  const ChipModel* found = architecture == check_device.architecture ? &check_device : &unknown;
  for (const ChipModel& chip : chips) {
    if (chip.architecture == architecture && (is_geforce || !chip.is_geforce)) found = &chip;
  }
  return *found;
}

const ChipModel& amd_chip_model(std::string_view architecture) {
  return *std::ranges::find(amd_chips.begin(), amd_chips.end() - 1, architecture, &ChipModel::architecture);
}

const ChipModel& limited_chip_model(const ChipModel& card, std::string_view name) {
  std::string choices;
  for (const ChipModel& chip : chips) {
    if (chip.is_geforce || !can_stand_for(card, chip)) continue;
    if (std::ranges::equal(chip.architecture, name, {}, {}, [](unsigned char letter) { return std::tolower(letter); }))
      return chip;
    choices += text(choices.empty() ? "" : ", ", chip.architecture);
  }
  fail(Status::invalid_value, "this GPU can stand only for ", choices);
}

const ChipModel& fastest_chip_model() { return hopper; }

}  // namespace heddle::detail
