#include "cuda/sm90/tensor_map.hpp"

#include <array>
#include <cstdint>

#include "cuda/driver.hpp"
#include "cuda/kernels.hpp"

namespace heddle::detail::cuda::sm90 {

bool suits_tma(const Operand& x) {
  constexpr Index pitch_limit = Index{1} << 40;
  const Index ld = as_stored(x).col_stride;
  return reinterpret_cast<std::uintptr_t>(x.data) % vector_bytes == 0 && ld < pitch_limit / size_of(x.type) &&
         ld * size_of(x.type) % vector_bytes == 0;
}

CUtensorMap tensor_map(const Operand& x, int box_cols) {
  const Index size = size_of(x.type);
  const std::array extents{static_cast<cuuint64_t>(x.rows), static_cast<cuuint64_t>(x.cols)};
  const auto pitch = static_cast<cuuint64_t>(x.col_stride * size);
  const std::array box{static_cast<cuuint32_t>(row_bytes / size), static_cast<cuuint32_t>(box_cols)};
  const std::array<cuuint32_t, 2> steps{1, 1};
  const auto type = size == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT64;
  CUtensorMap map{};
  check(driver().encode_tensor_map(&map, type, 2, x.data, extents.data(), &pitch, box.data(), steps.data(),
                                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                   CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "describing an operand to the copy engine");
  return map;
}

}  // namespace heddle::detail::cuda::sm90
