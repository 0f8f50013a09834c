#pragma once

#include <string_view>

#include "core/call.hpp"
#include "gpu/target.hpp"

namespace heddle::detail::gpu {

struct MapKernel {
  std::string_view name;
  void (*launch)(const Map&, const Target&);
};

MapKernel choose(const Map& call);

/// It takes any strides, in C too.
void launch_small_batch(const Matmul& call, const Target& target);
void launch_general_map(const Map& call, const Target& target);
void launch_vector_map(const Map& call, const Target& target);

bool suits_dense_kernel(const Matvec& call, const Chip& chip);
void launch_dense_matvec(const Matvec& call, const Target& target);

/// The largest triangle of a TriangleBlock. For a multiply it is also the edge of a block-triangular product's diagonal
/// blocks, whose time grows with it.
constexpr int triangle_edge(Type type, bool solves) {
  const int usual = type == Type::c64 || (type == Type::f64 && !solves) ? 64 : 128;
  // These would need over 64 KiB of shared memory.
  const bool is_large = type == Type::c32 || (type == Type::f64 && solves) || (type == Type::c64 && !solves);
  return is_large && platform::most_shared_bytes <= 64 << 10 ? usual / 2 : usual;
}

/// An element that one instruction can move. A complex one may otherwise be aligned only as its parts are.
template <class T>
struct alignas(sizeof(T)) Whole {
  T value;
};

inline bool has_whole_elements(const Operand& x) {
  return !x.by_pointers && reinterpret_cast<std::uintptr_t>(x.data) % size_of(x.type) == 0;
}

/// The primitives that have one kernel.
void run(const PairMap& call, const Target& target);
void run(const Combine& call, const Target& target);
void run(const Reduce& call, const Target& target);
void run(const MakeRotation& call, const Target& target);
void run(const Matvec& call, const Target& target);
void run(const RankUpdate& call, const Target& target);
void run(const VectorSolve& call, const Target& target);
void run(const TriangleBlock& call, const Target& target);
void run(const Factor& call, const Target& target);
void run(const RowSwaps& call, const Target& target);
void run(const Assign& call, const Target& target);
void run(const Scan& call, const Target& target);
void run(const Merged& call, const Target& target);

/// Bytes in the widest load or store that a thread can make, and the alignment that TMA needs.
inline constexpr Index vector_bytes = 16;
/// The bytes of each line in one stage of a tensor-core mainloop: a cache line, and the span of the swizzle.
inline constexpr int row_bytes = 128;

}  // namespace heddle::detail::gpu
