/// The 16-bit floating-point storage types. They convert to and from float, rounding to nearest even.
#pragma once

#include <bit>
#include <cstdint>

namespace heddle {

/// IEEE binary16, laid out like CUDA's __half.
struct f16 {
  std::uint16_t bits;

  f16() = default;

  // Both conversions select with masks, so that loops over them vectorise.
  constexpr explicit f16(float value) : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = word & 0x7fffffffU;
    // Floats from 0.5 to 1 are 2^-24 apart, as f16 subnormals are, so this addition does the rounding.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000U;
    const std::uint32_t normal = (size - 0x38000000U + 0xfffU + ((size >> 13U) & 1U)) >> 13U;
    const std::uint32_t special = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
    const std::uint32_t is_small = size < 0x38800000U ? ~0U : 0U;
    const std::uint32_t large = size >= 0x47800000U ? special : normal;
    bits = static_cast<std::uint16_t>((subnormal & is_small) | (large & ~is_small) | ((word >> 16U) & 0x8000U));
  }

  constexpr explicit operator float() const {
    const std::uint32_t size = bits & 0x7fffU;
    const auto subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size + 0x3f000000U) - 0.5F);
    const std::uint32_t large = (size << 13U) + (size >= 0x7c00U ? 0x70000000U : 0x38000000U);
    const std::uint32_t is_small = size < 0x400U ? ~0U : 0U;
    return std::bit_cast<float>((subnormal & is_small) | (large & ~is_small) | ((bits & 0x8000U) << 16U));
  }
};

/// bfloat16, the upper half of a float, laid out like CUDA's __nv_bfloat16.
struct bf16 {
  std::uint16_t bits;

  bf16() = default;

  constexpr explicit bf16(float value) : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>((is_nan ? word | 0x400000U : word + 0x7fffU + ((word >> 16U) & 1U)) >> 16U);
  }

  constexpr explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};

}  // namespace heddle
