#include "cuda/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/shrink.hpp"
#include "kernels/split.hpp"

namespace heddle::detail::cuda {
namespace {

// Multiply-adds below which the general kernel finishes first on an H100.
constexpr double min_half_volume = 0x1p20;
constexpr double min_f64_volume = 0x1p25;
constexpr double min_split_volume = 0x1p26;
constexpr double min_complex_volume = 0x1p26;
constexpr double min_batched_volume = 0x1p28;

// TMA coordinates are 32-bit, and the split doubles k.
constexpr Index max_pipeline_extent = Index{1} << 29;

bool suits_pipeline(const Matmul& call, const Chip& chip, double min_volume) {
  // The items of a batch are launched one by one, which the host must be able to find, and each must be worth it.
  if (call.a.by_pointers || call.b.by_pointers || call.c.by_pointers) return false;
  return chip.sm == 90 && call.volume() >= (call.batch > 1 ? min_batched_volume : min_volume) &&
         std::max({call.m(), call.n(), call.k()}) <= max_pipeline_extent;
}

bool accepts_small(const Matmul& call, const Chip& /*chip*/) { return has_small_items(call.a, call.b, call.c); }

bool accepts_half(const Matmul& call, const Chip& chip) {
  return (call.a.type == Type::f16 || call.a.type == Type::bf16) && suits_pipeline(call, chip, min_half_volume);
}

bool accepts_split(const Matmul& call, const Chip& chip) {
  // Packing reads an operand twice, which a thin product does not repay.
  constexpr Index min_edge = 64;
  return call.a.type == Type::f32 && call.math != Math::ieee && call.k() >= split::min_k &&
         std::min(call.m(), call.n()) >= min_edge && suits_pipeline(call, chip, min_split_volume);
}

bool accepts_f64(const Matmul& call, const Chip& chip) {
  return call.a.type == Type::f64 && suits_pipeline(call, chip, min_f64_volume);
}

bool accepts_complex(const Matmul& call, const Chip& chip) {
  if (!is_complex(call.a.type) || call.k() < 64 || !suits_pipeline(call, chip, min_complex_volume)) return false;
  return accepts_split(real_shape_of(call), chip) || accepts_f64(real_shape_of(call), chip);
}

// The vectors must be dense, and reach a vector boundary together after a whole number of elements.
bool accepts_vectors(const Map& call, const Chip& /*chip*/) {
  const auto phase = [](const Operand& v) { return reinterpret_cast<std::uintptr_t>(v.data) % vector_bytes; };
  return call.batch == 1 && !call.x.by_pointers && !call.y.by_pointers && call.y.row_stride == 1 &&
         phase(call.y) % size_of(call.y.type) == 0 &&
         (call.x.empty() || (call.x.row_stride == 1 && phase(call.x) == phase(call.y)));
}

template <class Call>
bool accepts_all(const Call& /*call*/, const Chip& /*chip*/) {
  return true;
}

constexpr std::array<Kernel<Matmul>, 6> matmul_kernels{{
    {"cuda.small", accepts_small, launch_small_batch, true},
    {"sm90.half", accepts_half, sm90::launch_half},
    {"sm90.split", accepts_split, sm90::launch_split},
    {"sm90.f64", accepts_f64, sm90::launch_f64},
    {"sm90.complex", accepts_complex, launch_complex_as_real},
    {"cuda.general", accepts_all, launch_general_matmul, true},
}};

constexpr std::array<Kernel<Map>, 2> map_kernels{{
    {"cuda.vector", accepts_vectors, launch_vector_map, true},
    {"cuda.general", accepts_all, launch_general_map, true},
}};

template <class Call, std::size_t N>
const Kernel<Call>& first_to_accept(const std::array<Kernel<Call>, N>& kernels, const Call& call, const Chip& chip) {
  return *std::ranges::find_if(kernels, [&](const Kernel<Call>& kernel) { return kernel.accepts(call, chip); });
}

}  // namespace

const Kernel<Matmul>& choose(const Matmul& call, const Chip& chip) {
  return first_to_accept(matmul_kernels, call, chip);
}

const Kernel<Map>& choose(const Map& call, const Chip& chip) { return first_to_accept(map_kernels, call, chip); }

}  // namespace heddle::detail::cuda
