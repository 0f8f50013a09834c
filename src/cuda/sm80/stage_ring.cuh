/// A ring of stages in shared memory, which all of a block's threads fill by cp.async and then read.
///
/// A stage has a panel of A and one of B, laid out as Hopper's TMA would. A panel has rows of row_bytes, and the
/// swizzle moves the 16-byte chunk c of row r to c ^ r % 8. If the operand is k-major, a row is one line. If not, the
/// panel is a run of boxes, in which a row is one value of k for 64 neighbouring lines.
#pragma once

#include "cuda/emulation/byte_planes.hpp"
#include "cuda/sm80/launchers.hpp"
#include "gpu/launch.cuh"

namespace heddle::detail::gpu::sm80 {

inline constexpr int block_threads = 256;
inline constexpr int box_lines = 64;
inline constexpr int row_chunks = row_bytes / vector_bytes;

/// An operand in global memory. Its address and pitches are multiples of 16 bytes.
struct PanelSource {
  /// `x` has a row for each line. Only 16-bit elements may be other than k-major.
  explicit PanelSource(const Operand& x)
      : data(static_cast<const std::byte*>(x.data)),
        k_major(x.col_stride == 1),
        pitch((k_major ? x.row_stride : x.col_stride) * size_of(x.type)),
        stage_pitch(k_major ? row_bytes : box_lines * pitch),
        item_pitch(x.batch_stride * size_of(x.type)),
        lines(static_cast<int>(x.rows)),
        length(static_cast<int>(x.cols)) {}

  /// The planes are its items.
  explicit PanelSource(const BytePlanes& x) : PanelSource(x.layers()) {
    stage_pitch = x.layer_bytes();
    item_pitch = x.layer_bytes() * x.steps();
    length = row_bytes * x.steps();
  }

  const std::byte* data;
  bool k_major;
  Index pitch;  ///< Between the rows of a panel.
  Index stage_pitch;
  Index item_pitch;
  int lines;
  int length;  ///< The values of k.
};

/// The panels that one block reads of an operand.
struct PanelRange {
  const PanelSource& source;
  int item;
  int first_line;
  int first_stage;
  int stages;
};

/// One thread's share in the copying of an operand's panels.
template <class T, int Lines, bool KMajor>
class PanelLoader {
  static constexpr int size = sizeof(T);
  static constexpr int vector = vector_bytes / size;
  static constexpr int depth = row_bytes / size;
  static constexpr int pass_rows = block_threads / row_chunks;
  static_assert(KMajor || depth == box_lines);

 public:
  __device__ explicit PanelLoader(const PanelRange& range) : source_(range.source) {
    const int row = thread_index() / row_chunks;
    const int along = thread_index() % row_chunks * vector;
    const int line = range.first_line + (KMajor ? row : along);
    const int l = KMajor ? along : row;
    from_ =
        source_.data + range.item * source_.item_pitch + range.first_stage * source_.stage_pitch + offset_of(line, l);
    lines_left_ = source_.lines - line;
    k_left_ = length_of(range) - l;
  }

  /// How many of the range's first panels lie wholly inside the operand.
  static __device__ int whole_panels(const PanelRange& range) {
    return range.first_line + Lines <= range.source.lines ? length_of(range) / depth : 0;
  }

  /// Starts to copy the next panel. What lies outside the operand, or past the range, is not read and becomes zeros.
  template <bool IsWhole>
  __device__ __forceinline__ void fetch(SharedAddress panel) {
    const int row = thread_index() / row_chunks;
    const SharedAddress to = panel + row * row_bytes + (thread_index() ^ row) % row_chunks * vector_bytes;
#pragma unroll
    for (int row0 = 0; row0 < Lines; row0 += pass_rows) {
      const int line = KMajor ? row0 : row0 / box_lines * box_lines;
      const int l = KMajor ? 0 : row0 % box_lines;
      if constexpr (IsWhole) {
        cp_async<vector_bytes>(to + row0 * row_bytes, from_ + offset_of(line, l), true);
      } else {
        const bool has_row = KMajor ? line < lines_left_ : l < k_left_;
        const int elements = std::min(std::max(KMajor ? k_left_ : lines_left_ - line, 0), int{vector});
        cp_async_prefix(to + row0 * row_bytes, from_ + offset_of(line, l), has_row ? elements * size : 0);
      }
    }
    from_ += source_.stage_pitch;
    k_left_ -= depth;
  }

 private:
  static __device__ int length_of(const PanelRange& range) {
    return std::min(range.source.length - range.first_stage * depth, range.stages * depth);
  }
  [[nodiscard]] __device__ Index offset_of(int line, int l) const {
    return (KMajor ? line : l) * source_.pitch + Index{KMajor ? l : line} * size;
  }

  const PanelSource& source_;
  const std::byte* from_;
  int lines_left_;
  int k_left_;
};

/// Every thread calls take(), then for each stage refill(0), refill(1) and take(), and last drain().
template <class T, int Rows, int Cols, bool AKMajor = true, bool BKMajor = true>
class StageRing {
  static constexpr int stage_bytes = (Rows + Cols) * row_bytes;
  using LoaderA = PanelLoader<T, Rows, AKMajor>;
  using LoaderB = PanelLoader<T, Cols, BKMajor>;

 public:
  struct Stage {
    SharedAddress a;
    SharedAddress b;
  };

  __device__ __forceinline__ StageRing(const PanelRange& a, const PanelRange& b)
      : a_(a), b_(b), whole_refills_(std::min(LoaderA::whole_panels(a), LoaderB::whole_panels(b)) - (ring_stages - 1)) {
#pragma unroll
    for (int index = 0; index < ring_stages - 1; ++index) {
      fill<false>(index, 0);
      fill<false>(index, 1);
    }
  }

  /// Calls f(is_whole) for each of the next stages. The constant says that its refill needs no bounds, which would take
  /// a quarter of the loop's instructions.
  template <class F>
  __device__ __forceinline__ void for_each_stage(int stages, F f) {
    const int whole = std::min(stages, whole_refills_);
    whole_refills_ -= stages;
    int done = 0;
#pragma unroll 1
    for (; done < whole; ++done) f(std::true_type{});
#pragma unroll 1
    for (; done < stages; ++done) f(std::false_type{});
  }

  /// Waits for the next stage. The same barrier shows that every warp has finished with the one before.
  __device__ __forceinline__ Stage take() {
    cp_async_wait<ring_stages - 2>();
    __syncthreads();
    spare_ = current_;
    current_ = current_ == ring_stages - 1 ? 0 : current_ + 1;
    return stage(current_);
  }

  /// Part 0 is A's panel, and part 1 is B's. Any other is nothing.
  template <bool IsWhole>
  __device__ __forceinline__ void refill(int part) {
    fill<IsWhole>(spare_, part);
  }
  static __device__ void drain() { cp_async_wait_all(); }

 private:
  static __device__ Stage stage(int index) {
    const SharedAddress start = shared_address(dynamic_shared()) + index * stage_bytes;
    return {start, start + Rows * row_bytes};
  }

  template <bool IsWhole>
  __device__ __forceinline__ void fill(int index, int part) {
    if (part == 0) a_.template fetch<IsWhole>(stage(index).a);
    if (part != 1) return;
    b_.template fetch<IsWhole>(stage(index).b);
    cp_async_commit();
  }

  LoaderA a_;
  LoaderB b_;
  int whole_refills_;
  int current_ = ring_stages - 1;
  int spare_ = 0;
};

}  // namespace heddle::detail::gpu::sm80
