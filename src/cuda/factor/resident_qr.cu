// Householder QR of a panel that stays in registers. A warp has 32 rows, and each lane a column or two of them, so a
// product with a column needs no shuffle. Each step moves a lane's values down a register, in a ring, so the row on the
// diagonal is always in the first.
//
// For each column x, every block posts its share of x^H A, and they all add the shares in the same order. A share is
// scaled to suit its own part of x, so the norm and the products take one exchange.

#include "cuda/factor/launchers.hpp"
#include "cuda/factor/mailbox.cuh"
#include "cuda/kernels.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::cuda {
namespace {

template <class T>
class ResidentQr {
  using Real = RealOf<T>;
  static constexpr int width = resident_width(Factor::qr, sizeof(T));
  static constexpr int per_lane = width / warp_threads;
  static constexpr int most_warps = most_resident_threads / warp_threads;

  // The exponent's bits of the largest part in some rows of x, or 0 if they are all zero.
  using Size = std::uint32_t;

  // Element c is the product with column c. For x itself it is the sum of the scaled squares.
  struct Share {
    T dots[width];
    Size size;
  };

  struct alignas(vector_bytes) Mailbox {
    Slot<T> dots[width];
    Slot<Size> size;
  };

  struct alignas(vector_bytes) Column {
    T values[warp_threads];
  };

 public:
  struct Shared {
    Column columns[most_warps];
    Share by_warp[most_warps];
    Share by_team[most_resident_threads / width];
    T top_row[width];
  };

  __device__ ResidentQr(const Factor& call, Shared& shared)
      : call_(call), a_(call.a.item(0)), shared_(shared), mail_(static_cast<Mailbox*>(call.workspace)) {}

  __device__ __forceinline__ void factor() {
    open_mailboxes(mail_, Index{cols_} * (gridDim.x + 1), [&] {
#pragma unroll
      for (int e = 0; e < per_lane * warp_threads; ++e) {
        const int i = first_row_ + e % warp_threads;
        const int c = column_of(e / warp_threads);
        own_[e / warp_threads][e % warp_threads] = i < a_.rows && c < cols_ ? a_.at<T>(i, c) : T{};
      }
    });
    factor_from<0>();
    if constexpr (per_lane > 1) factor_from<1>();
  }

 private:
  static __device__ int column_of(int slot) { return slot * warp_threads + lane_index(); }
  static __device__ int warps() { return static_cast<int>(blockDim.x) / warp_threads; }
  static __device__ int teams() { return static_cast<int>(blockDim.x) / width; }

  static __device__ Size size_of_part(Real largest) {
    const Real power = largest == 0 ? 0 : unit_scale(unit_scale(largest));
    if constexpr (sizeof(Real) == 4) {
      return std::bit_cast<Size>(power);
    } else {
      return static_cast<Size>(std::bit_cast<std::uint64_t>(power) >> 32U);
    }
  }

  static __device__ Real power_of(Size size) {
    if constexpr (sizeof(Real) == 4) {
      return std::bit_cast<Real>(size);
    } else {
      return std::bit_cast<Real>(std::uint64_t{size} << 32U);
    }
  }

  // A dot of a share with this size, as it is at another scale.
  static __device__ T rescaled(T dot, Size size, Real scale, bool is_squares) {
    const Real ratio = power_of(size) * scale;
    return times_real(dot, is_squares ? ratio * ratio : ratio);
  }

  template <int Most>
  static __device__ __forceinline__ Size largest_size(const Share (&shares)[Most], int count) {
    Size size = 0;
#pragma unroll
    for (int e = 0; e < Most; ++e) size = std::max(size, e < count ? shares[e].size : 0);
    return size;
  }

  template <int Most>
  static __device__ __forceinline__ T sum_of(const Share (&shares)[Most], int count, int c, Real scale, int j) {
    T sum{};
#pragma unroll
    for (int e = 0; e < Most; ++e) {
      if (e < count) sum = plus(sum, rescaled(shares[e].dots[c], shares[e].size, scale, c == j));
    }
    return sum;
  }

  // The one after the blocks' has the row on the diagonal.
  [[nodiscard]] __device__ Mailbox& mailbox(int j, unsigned block) const { return mail_[j * (gridDim.x + 1) + block]; }
  [[nodiscard]] __device__ T* column() const { return shared_.columns[thread_index() / warp_threads].values; }
  // The row that is in this register at step j.
  [[nodiscard]] __device__ int row_in(int index, int j) const { return first_row_ + (index + j) % warp_threads; }

  // The steps whose columns are in this slot of their lanes. Earlier slots are finished.
  template <int First>
  __device__ __forceinline__ void factor_from() {
#pragma unroll 1
    for (int j = First * warp_threads; j < std::min(cols_, (First + 1) * warp_threads); ++j) {
      const T x = share_in_warp<First>(j);
      __syncthreads();
      post_share(j);
      gather_shares(j);
      __syncthreads();
      reflect<First>(j, x);
    }
  }

  // Returns this lane's element of x.
  template <int First>
  __device__ __forceinline__ T share_in_warp(int j) {
    if (row_in(0, j) == j) {
#pragma unroll
      for (int slot = First; slot < per_lane; ++slot) {
        mailbox(j, gridDim.x).dots[column_of(slot)].post(own_[slot][0]);
        own_[slot][0] = T{};
      }
      if (lane_index() == 0) mailbox(j, gridDim.x).size.post(0);
    }
    __syncwarp();
    if (column_of(First) == j) {
#pragma unroll
      for (int r = 0; r < warp_threads; ++r) column()[r] = own_[First][r];
    }
    __syncwarp();
    const T x = column()[lane_index()];
    const Size size = __reduce_max_sync(full_mask, size_of_part(larger_part(Real{0}, x)));
    const T scaled = conjugate_if(true, times_real(x, unit_scale(power_of(size))));
    column()[lane_index()] = scaled;
    __syncwarp();
    constexpr int chains = 2;
    T dots[per_lane][chains] = {};
#pragma unroll
    for (int r = 0; r < warp_threads; ++r) {
#pragma unroll
      for (int slot = First; slot < per_lane; ++slot)
        dots[slot][r % chains] = multiply_add(column()[r], own_[slot][r], dots[slot][r % chains]);
    }
    const Real squares =
        over_warp(part_of(multiply(conjugate_if(true, scaled), scaled), 0), [](Real p, Real q) { return plus(p, q); });
    Share& share = shared_.by_warp[thread_index() / warp_threads];
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot)
      share.dots[column_of(slot)] = column_of(slot) == j ? from_real<T>(squares) : dots[slot][0] + dots[slot][1];
    if (lane_index() == 0) share.size = size;
    return x;
  }

  __device__ __forceinline__ void post_share(int j) {
    const int c = thread_index();
    if (c < j || c >= cols_) return;
    const Size size = largest_size(shared_.by_warp, warps());
    mailbox(j, blockIdx.x).dots[c].post(sum_of(shared_.by_warp, warps(), c, unit_scale(power_of(size)), j));
    if (c == j) mailbox(j, blockIdx.x).size.post(size);
  }

  // A team has a thread for each column, and adds the shares of some of the blocks.
  __device__ __forceinline__ void gather_shares(int j) {
    constexpr int at_once = 9;
    const int c = thread_index() % width;
    if (c < j || c >= cols_) return;
    T sum{};
    Size size = 0;
#pragma unroll 1
    for (unsigned first = threadIdx.x / width; first <= gridDim.x; first += at_once * teams()) {
      typename Slot<T>::Contents dots[at_once] = {};
      Slot<Size>::Contents sizes[at_once] = {};
      poll([&] {
        bool has_all = true;
#pragma unroll
        for (int e = 0; e < at_once; ++e) {
          if (const unsigned block = first + e * teams(); block <= gridDim.x) {
            dots[e] = mailbox(j, block).dots[c].peek();
            sizes[e] = mailbox(j, block).size.peek();
          }
        }
#pragma unroll
        for (int e = 0; e < at_once; ++e) has_all = has_all && dots[e].has_arrived() && sizes[e].has_arrived();
        return has_all;
      });
      const Size before = size;
#pragma unroll
      for (const auto& other : sizes) size = std::max(size, other.value());
      const Real scale = unit_scale(power_of(size));
      sum = rescaled(sum, before, scale, c == j);
#pragma unroll
      for (int e = 0; e < at_once; ++e) {
        const bool is_top_row = first + e * teams() == gridDim.x;
        if (is_top_row) shared_.top_row[c] = dots[e].value();
        sum = plus(sum, rescaled(is_top_row ? T{} : dots[e].value(), sizes[e].value(), scale, c == j));
      }
    }
    Share& share = shared_.by_team[thread_index() / width];
    share.dots[c] = sum;
    if (c == j) share.size = size;
  }

  // Stores column j of V and row j of R. That row is zeros from now on, in the registers.
  template <int First>
  __device__ __forceinline__ void reflect(int j, T x) {
    const T alpha = shared_.top_row[j];
    const Real largest = power_of(largest_size(shared_.by_team, teams()));
    const Real scale = Reflector<T>::scale_for(alpha, largest);
    const Reflector<T> reflector(alpha, largest, part_of(sum_of(shared_.by_team, teams(), j, scale, j), 0));
    const T v = reflector.is_identity() ? x : reflector.vector_element(x);
    column()[lane_index()] = v;
    __syncwarp();
    if (const int i = row_in(lane_index(), j); i > j && i < a_.rows) a_.at<T>(i, j) = v;
    if (grid_thread_index() == 0) call_.tau.item(0).at<T>(j) = reflector.tau;
    T multiples[per_lane] = {};
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot) {
      const int c = column_of(slot);
      if (c < j || c >= cols_) continue;
      const T top = shared_.top_row[c];
      if (!reflector.is_identity())
        multiples[slot] = reflector.multiple_for(top, sum_of(shared_.by_team, teams(), c, scale, j));
      if (row_in(0, j) == j) a_.at<T>(j, c) = c == j ? reflector.beta : top + multiples[slot];
    }
    T wrapped[per_lane];
#pragma unroll
    for (int r = 0; r < warp_threads; ++r) {
#pragma unroll
      for (int slot = First; slot < per_lane; ++slot)
        (r > 0 ? own_[slot][std::max(r - 1, 0)] : wrapped[slot]) = multiply_add(column()[r], multiples[slot], own_[slot][r]);
    }
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot) own_[slot][warp_threads - 1] = wrapped[slot];
  }

  const Factor& call_;
  Operand a_;
  Shared& shared_;
  Mailbox* mail_;
  int cols_ = static_cast<int>(a_.cols);
  int first_row_ = static_cast<int>(grid_thread_index()) - lane_index();
  T own_[per_lane][warp_threads];
};

template <class T>
__global__ __launch_bounds__(most_resident_threads, 1) void resident_qr(const __grid_constant__ Factor call) {
  ResidentQr<T>(call, *reinterpret_cast<typename ResidentQr<T>::Shared*>(dynamic_shared())).factor();
}

}  // namespace

void launch_resident_qr(const Factor& call, const Target& target) {
  with_blas_type(call.a.type, [&]<class T>(T) {
    Grid grid = resident_grid(call.a.rows, target.chip);
    grid.shared_bytes = sizeof(typename ResidentQr<T>::Shared);
    launch(resident_qr<T>, grid, target, call);
  });
}

}  // namespace heddle::detail::cuda
