// LU of a panel that stays in registers, with a row in each thread. Rows never move: a thread keeps count of where the
// exchanges would have put its row, and a RowSwaps follows the kernel.
//
// For each column, every block posts its best candidate for pivot, and then that candidate's row. Only the column that
// is searched is brought up to date first. The others are done while the candidates travel. A block that
// has all the rows posts nothing.

#include "cuda/factor/mailbox.cuh"
#include "gpu/factor/launchers.hpp"
#include "gpu/kernels.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::gpu {
namespace {

struct Candidate {
  std::uint64_t rank;   // In the order of pivot_rank, and 0 for none. Its low half is 0 in single precision.
  std::uint64_t place;  // The row's position after the exchanges so far, and below that its block and its thread.

  [[nodiscard]] __device__ int position() const { return static_cast<int>(place >> 16U); }
  [[nodiscard]] __device__ unsigned block() const { return place >> 8U & 0xffU; }
  [[nodiscard]] __device__ unsigned thread() const { return place & 0xffU; }
  [[nodiscard]] __device__ bool beats(Candidate other) const {
    return rank > other.rank || (rank == other.rank && place < other.place);
  }
};
static_assert(most_resident_threads <= 0x100 && most_resident_blocks <= 0x100);

// A part of a row, of which each lane of a warp moves one.
struct alignas(vector_bytes) Piece {
  std::uint64_t words[2];
};

struct RowSlots {
  Slot<Piece> pieces[warp_threads];
};

template <class T, bool IsAlone>
class ResidentLu {
  static constexpr int width = resident_width(Factor::lu, sizeof(T));
  static constexpr bool is_double = sizeof(RealOf<T>) == 8;

 public:
  union Row {
    T values[width];
    Piece pieces[warp_threads];
  };
  static_assert(sizeof(Row) == sizeof(RowSlots));

  struct Shared {
    Row pivot_rows[2];  // Of this column and the last, from the diagonal on.
    Row offered;
    Candidate by_warp[most_resident_threads / warp_threads];
    Candidate pivot;
  };

  __device__ ResidentLu(const Factor& call, Shared& shared)
      : call_(call), a_(call.a.item(0)), shared_(shared), rows_(static_cast<RowSlots*>(call.workspace)) {}

  __device__ __forceinline__ void factor() {
    const auto load = [&] {
#pragma unroll
      for (int c = 0; c < width; ++c) x_[c] = is_open_ && c < cols_ ? a_.at<T>(own_row(), c) : T{};
    };
    IsAlone ? load() : open_mailboxes(rows_->pieces, Index{cols_} * gridDim.x * (warp_threads + 1), load);
#pragma unroll 1
    for (int j = 0; j < cols_; ++j) {
      const Candidate best = nominate(j);
      if (j > 0) update_the_rest(j);
      offer_row(j, best);
      if (!IsAlone && thread_index() < warp_threads) fetch_pivot_row(j);
      __syncthreads();
      eliminate(j);
    }
  }

 private:
  static __device__ int own_row() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

  [[nodiscard]] __device__ RowSlots& row_slots(int j, unsigned block) const { return rows_[j * gridDim.x + block]; }
  [[nodiscard]] __device__ Slot<Candidate>* candidate_slots(int j) const {
    return reinterpret_cast<Slot<Candidate>*>(rows_ + cols_ * gridDim.x) + j * gridDim.x;
  }

  static __device__ __forceinline__ Candidate best_in_warp(Candidate own) {
    const auto high = static_cast<unsigned>(own.rank >> 32U);
    std::uint64_t rank = std::uint64_t{__reduce_max_sync(full_mask, high)} << 32U;
    if constexpr (is_double)
      rank |= __reduce_max_sync(full_mask, high == rank >> 32U ? static_cast<unsigned>(own.rank) : 0U);
    return {rank, __reduce_min_sync(full_mask, own.rank == rank ? static_cast<unsigned>(own.place) : ~0U)};
  }

  [[nodiscard]] __device__ std::uint64_t own_rank(int j) const {
    const RealOf<T> size = pivot_rank(x_[0], position_ == j);
    const bool competes = is_open_ && size >= 0 && (call_.pivots.data != nullptr || position_ == j);
    return competes ? std::uint64_t{std::bit_cast<BitsOf<RealOf<T>>>(size) + 1} << (is_double ? 0U : 32U) : 0;
  }

  __device__ __forceinline__ Candidate nominate(int j) {
    const unsigned place = static_cast<unsigned>(position_) << 16U | blockIdx.x << 8U | threadIdx.x;
    const Candidate in_warp = best_in_warp({own_rank(j), place});
    if (lane_index() == 0) shared_.by_warp[thread_index() / warp_threads] = in_warp;
    __syncthreads();
    const Candidate best = best_in_warp(shared_.by_warp[threadIdx.x & (blockDim.x / warp_threads - 1)]);
    if (thread_index() == 0) IsAlone ? void(shared_.pivot = best) : candidate_slots(j)[blockIdx.x].post(best);
    return best;
  }

  // Applies column j - 1 to the columns after j. Each result moves down a register, so column j is always in the first.
  __device__ __forceinline__ void update_the_rest(int j) {
    constexpr int group = width / 8;
    const T* pivot_row = shared_.pivot_rows[(j - 1) % 2].values;
#pragma unroll
    for (int first = 0; first < width; first += group) {
      if (j - 1 + first >= cols_) break;
#pragma unroll
      for (int c = first; c < first + group; ++c) {
        if (c >= 2) x_[c - 1] = multiply_add(-multiplier_, pivot_row[c], x_[c]);
      }
    }
  }

  __device__ __forceinline__ void offer_row(int j, Candidate best) {
    constexpr int group = width / 4;
    if (best.thread() / warp_threads != threadIdx.x / warp_threads) return;
    Row& offered = IsAlone ? shared_.pivot_rows[j % 2] : shared_.offered;
    if (best.thread() == threadIdx.x) {
#pragma unroll
      for (int first = 0; first < width; first += group) {
        if (j + first >= cols_) break;
#pragma unroll
        for (int c = first; c < first + group; ++c) offered.values[c] = x_[c];
      }
    }
    if (IsAlone) return;
    __syncwarp();
    row_slots(j, blockIdx.x).pieces[lane_index()].post(shared_.offered.pieces[lane_index()]);
  }

  __device__ __forceinline__ void fetch_pivot_row(int j) {
    Candidate best{0, ~0U};
#pragma unroll 1
    for (unsigned first = 0; first < gridDim.x; first += 2 * warp_threads) {
      Candidate seen[2];
      poll([&](Arrivals& arrivals) {
#pragma unroll
        for (int e = 0; e < 2; ++e)
          seen[e] = candidate_slots(j)[std::min(first + e * warp_threads + lane_index(), gridDim.x - 1)].peek(arrivals);
      });
#pragma unroll
      for (const Candidate& other : seen) best = other.beats(best) ? other : best;
    }
    best = best_in_warp(best);
    Piece piece;
    poll([&](Arrivals& arrivals) { piece = row_slots(j, best.block()).pieces[lane_index()].peek(arrivals); });
    shared_.pivot_rows[j % 2].pieces[lane_index()] = piece;
    if (lane_index() == 0) shared_.pivot = best;
  }

  // Stores column j of L and row j of U, and brings the next column up to date.
  __device__ __forceinline__ void eliminate(int j) {
    const T* pivot_row = shared_.pivot_rows[j % 2].values;
    const Candidate pivot = shared_.pivot;
    const bool is_zero = equals(pivot_row[0], 0);
    const bool is_here = pivot.block() == blockIdx.x;
    if (is_here && pivot.thread() == threadIdx.x) is_open_ = false;
    if (position_ == j) position_ = pivot.position();
    // A closed row's zeros would send the division down its slow path.
    const T x = is_open_ ? x_[0] : on_parts(T{}, [](RealOf<T>) { return RealOf<T>{1}; });
    multiplier_ = is_zero ? x : over_pivot(x, pivot_row[0]);
    x_[0] = multiply_add(-multiplier_, pivot_row[1], x_[1]);
    if (is_open_) a_.at<T>(own_row(), j) = multiplier_;
    if (is_here && j + thread_index() < cols_)
      a_.at<T>(blockIdx.x * blockDim.x + pivot.thread(), j + thread_index()) = pivot_row[thread_index()];
    if (blockIdx.x == 0 && threadIdx.x == blockDim.x - 1) {
      if (call_.pivots.data != nullptr) set_index(call_.pivots.item(0), j, call_.first + pivot.position() + 1);
      if (is_zero) note_failure(call_, 0, j);
    }
  }

  const Factor& call_;
  Operand a_;
  Shared& shared_;
  RowSlots* rows_;
  int cols_ = static_cast<int>(a_.cols);
  int position_ = own_row();
  bool is_open_ = own_row() < a_.rows;  // The row exists, and has not been a pivot.
  T multiplier_{};
  T x_[width];
};

template <class T, bool IsAlone>
__global__ __launch_bounds__(most_resident_threads, 1) void resident_lu(const __grid_constant__ Factor call) {
  using Lu = ResidentLu<T, IsAlone>;
  wait_for_prior_grid();
  Lu(call, *reinterpret_cast<typename Lu::Shared*>(dynamic_shared())).factor();
}

}  // namespace

void launch_resident_lu(const Factor& call, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    Grid grid = resident_grid(call.a.rows, target.chip);
    const bool is_alone = call.a.rows <= most_resident_threads;
    if (is_alone) grid = {1, static_cast<int>(grid.blocks) * grid.threads};
    grid.shared_bytes = sizeof(typename ResidentLu<T, true>::Shared);
    is_alone ? launch_dependent(resident_lu<T, true>, grid, target, call)
             : launch(resident_lu<T, false>, grid, target, call);
  });
  if (call.pivots.data != nullptr) run(RowSwaps{call.exchanged(), call.pivots, call.first}, target);
}

}  // namespace heddle::detail::gpu
