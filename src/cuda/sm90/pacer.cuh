/// Keeps the blocks of a long kernel in step.
///
/// Each GPC has its own clock, and they differ by a few percent. Blocks that drift apart by more than L2 holds read
/// their shared operands from memory separately. So after each lap of some tiles, a block waits for those behind it.
/// That wait is only a hint: it is bounded, and passes over blocks that have not started.
#pragma once

#include <atomic>
#include <cstdint>

#include "gpu/launch.cuh"

namespace heddle::detail::gpu::sm90 {

/// What one launch tells its pacers.
struct Pace {
  static constexpr int most_clusters = 256;

  /// For clusters that each take about `tiles` tiles of `stages` stages.
  static Pace of(Index clusters, Index tiles, Index stages) {
    // About 150 microseconds, so the wait for the others' posts is lost in a lap, and so is the drift.
    constexpr Index lap_stages = 256;
    static constinit std::atomic<std::uint32_t> launches{0};
    const Index lap_tiles = ceil_div(lap_stages, stages);
    if (tiles <= 2 * lap_tiles || clusters > most_clusters) return {};
    return {launches.fetch_add(1, std::memory_order_relaxed) << 16U, static_cast<int>(lap_tiles)};
  }

  std::uint32_t origin = 0;  ///< Its laps count from here, which tells them from those of other launches.
  int lap_tiles = 0;         ///< With 0, nothing waits.
};

/// The lap that each cluster is on.
static __device__ std::uint32_t posted_laps[Pace::most_clusters][1];

/// A whole warp of each block calls its members.
class Pacer {
 public:
  __device__ Pacer(Pace pace, int cluster)
      : origin_(pace.origin),
        lap_tiles_(blockIdx.x % cluster == 0 ? pace.lap_tiles : 0),
        own_(static_cast<int>(blockIdx.x) / cluster),
        clusters_(static_cast<int>(gridDim.x) / cluster) {}

  __device__ void before_tile() {
    constexpr int most_polls = 32;
    if (lap_tiles_ == 0 || tiles_left_-- > 0) return;
    tiles_left_ = lap_tiles_ - 1;
    post(lap_);
#pragma unroll 1
    for (int poll = 0; lap_ > 0 && poll < most_polls && is_ahead(); ++poll) __nanosleep(100);
    ++lap_;
  }

  __device__ void finish() const {
    if (lap_tiles_ > 0) post(UINT32_MAX);
  }

 private:
  __device__ void post(std::uint32_t lap) const {
    if (lane_index() == 0) store_relaxed(posted_laps[own_], {origin_ + lap});
  }

  [[nodiscard]] __device__ bool is_ahead() const {
    bool found = false;
#pragma unroll
    for (int first = 0; first < Pace::most_clusters; first += warp_threads) {
      const int other = first + lane_index();
      std::uint32_t post[1] = {origin_ + lap_};
      if (other < clusters_ && other != own_) load_relaxed(post, posted_laps[other]);
      found = found || post[0] - origin_ < lap_;
    }
    return in_any_lane(found);
  }

  std::uint32_t origin_;
  int lap_tiles_;
  int own_;
  int clusters_;
  int tiles_left_ = 0;
  std::uint32_t lap_ = 0;
};

}  // namespace heddle::detail::gpu::sm90
