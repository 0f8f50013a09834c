#include "cuda/sm90/tensor_map.hpp"

#include <array>
#include <cstdint>

#include "cuda/driver.hpp"
#include "gpu/kernels.hpp"

namespace heddle::detail::gpu::sm90 {

CUtensorMap tensor_map(const Operand& x, Index layers, int box_cols, bool rounds) {
  const Index size = size_of(x.type);
  const std::array extents{static_cast<cuuint64_t>(x.rows), static_cast<cuuint64_t>(x.cols),
                           static_cast<cuuint64_t>(layers)};
  const std::array pitches{static_cast<cuuint64_t>(x.col_stride * size),
                           static_cast<cuuint64_t>((layers > 1 ? x.batch_stride : x.col_stride) * size)};
  const std::array<cuuint32_t, 3> box{static_cast<cuuint32_t>(row_bytes / size), static_cast<cuuint32_t>(box_cols), 1};
  const std::array<cuuint32_t, 3> steps{1, 1, 1};
  CUtensorMapDataType type = size == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8;
  if (size == 8) type = CU_TENSOR_MAP_DATA_TYPE_UINT64;
  if (size == 4) type = rounds ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  // Wider L2 fills help a matrix that comes from memory, but not one that stays in L2.
  constexpr Index cached_bytes = Index{40} << 20;
  const auto promotion =
      x.rows * x.cols * size > cached_bytes ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  CUtensorMap map{};
  check(driver().encode_tensor_map(&map, type, 3, x.data, extents.data(), pitches.data(), box.data(), steps.data(),
                                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, promotion,
                                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "describing an operand to the copy engine");
  return map;
}

}  // namespace heddle::detail::gpu::sm90
