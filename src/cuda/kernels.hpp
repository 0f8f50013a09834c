#pragma once

#include <string_view>

#include "core/call.hpp"
#include "cuda/target.hpp"

namespace heddle::detail::cuda {

template <class Call>
struct Kernel {
  std::string_view name;
  bool (*accepts)(const Call&, const Chip&);
  void (*launch)(const Call&, const Target&);
  bool takes_batches = false;  ///< Otherwise it is launched for each item.
};

/// The first kernel that accepts the call. Free memory and other threads play no part, so results repeat.
const Kernel<Matmul>& choose(const Matmul& call, const Chip& chip);
const Kernel<Map>& choose(const Map& call, const Chip& chip);

void launch_general_matmul(const Matmul& call, const Target& target);
/// It takes any strides, in C too.
void launch_small_batch(const Matmul& call, const Target& target);
void launch_complex_as_real(const Matmul& call, const Target& target);
void launch_general_map(const Map& call, const Target& target);
void launch_vector_map(const Map& call, const Target& target);

/// The primitives that have one kernel.
void run(const PairMap& call, const Target& target);
void run(const Combine& call, const Target& target);
void run(const Reduce& call, const Target& target);
void run(const MakeRotation& call, const Target& target);
void run(const Matvec& call, const Target& target);
void run(const RankUpdate& call, const Target& target);
void run(const VectorSolve& call, const Target& target);
void run(const TriangleBlock& call, const Target& target);
void run(const Merged& call, const Target& target);

/// The shape of the real product that a complex one can be computed as.
Matmul real_shape_of(const Matmul& call);

namespace sm90 {
void launch_half(const Matmul& call, const Target& target);
void launch_split(const Matmul& call, const Target& target);
void launch_f64(const Matmul& call, const Target& target);
}  // namespace sm90

/// Bytes in the widest load or store that a thread can make, and the alignment that TMA needs.
inline constexpr Index vector_bytes = 16;

}  // namespace heddle::detail::cuda
