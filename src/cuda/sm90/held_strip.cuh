/// An epilogue that keeps a warp's strip of C in registers, so that its loads and stores overlap the products. It
/// loads during a tile's last step, and stores a quarter in each of the next tile's first steps.
#pragma once

#include "cuda/gemm/strip.cuh"
#include "cuda/sm90/ptx.cuh"

namespace heddle::detail::gpu::sm90 {

/// For `Count` elements in each thread. Whole warps call its members.
template <class T, int Count>
class HeldStrip {
  using Run = typename Strip<T>::Run;
  static constexpr int run = Strip<T>::run;
  static constexpr int pieces = 4;
  static constexpr int piece_count = Count / pieces;

 public:
  /// Stores the next piece of the previous strip, or `all` that are left.
  __device__ __forceinline__ void store(bool all) {
    if (next_ == pieces) return;
#pragma unroll
    for (int piece = 0; piece < pieces; ++piece) {
      if (next_ > piece || (!all && !selects(next_, piece))) continue;
#pragma unroll
      for (int e = 0; e < piece_count; e += run) in_c(piece * piece_count + e) = held_[(piece * piece_count + e) / run];
    }
    next_ = all ? pieces : next_ + 1;
  }

  /// Starts on a strip, once the previous one is stored.
  __device__ __forceinline__ void prepare(const Operand& c, const Strip<T>& strip, bool reads_output) {
    is_plain_ = Strip<T>::is_aligned(c) && strip.lies_within(c, Count);
    if (!is_plain_) return;
    columns_[0] = &c.at<T>(strip.row(0), strip.col(0));
    columns_[1] = &c.at<T>(strip.row(0), strip.col(run));
    if (!reads_output) return;
#pragma unroll
    for (int e = 0; e < Count; e += run) held_[e / run] = in_c(e);
  }

  /// Declines a strip that is unaligned, meets an edge or a diagonal, or has elements to skip.
  __device__ __forceinline__ bool try_take(const Epilogue<T>& epilogue, const T (&sums)[Count], std::uint64_t skipped) {
    if (!in_all_lanes(is_plain_ && skipped == 0)) return false;
    const auto update = [&](auto result) {
#pragma unroll
      for (int e = 0; e < Count; ++e) held_[e / run].items[e % run] = result(sums[e], held_[e / run].items[e % run]);
    };
    epilogue.reads_output() ? update([&](T sum, T old) { return epilogue(sum, old); })
                            : update([&](T sum, T /*old*/) { return epilogue(sum); });
    next_ = 0;
    return true;
  }

 private:
  [[nodiscard]] __device__ Run& in_c(int e) const {
    return reinterpret_cast<Run&>(columns_[Strip<T>::side(e)][Strip<T>::row_step(e)]);
  }

  Run held_[Count / run] = {};
  T* columns_[2] = {};
  int next_ = pieces;
  bool is_plain_ = false;
};

}  // namespace heddle::detail::gpu::sm90
