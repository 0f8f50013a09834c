// Householder QR of a panel that stays in registers. A warp has 32 rows, and each lane a column or two of them, so a
// product with a column needs no shuffle. Each step moves a lane's values down a register, in a ring, so the row on the
// diagonal is always in the first.
//
// For each column x, every block posts its share of x^H A, and they all add the shares in the same order. A share is
// scaled to suit its own part of x, so the norm and the products take one exchange.

#include "cuda/factor/mailbox.cuh"
#include "gpu/factor/launchers.hpp"
#include "gpu/kernels.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::gpu {
namespace {

template <class T>
class ResidentQr {
  using Real = RealOf<T>;
  static constexpr int width = resident_width(Factor::qr, sizeof(T));
  static constexpr int per_lane = width / warp_threads;
  static constexpr int most_warps = most_resident_threads / warp_threads;

  // A power of two by its top 32 bits, which one instruction can compare or shuffle.
  using Power = std::uint32_t;

  // A value for each of a lane's columns.
  struct alignas(per_lane * sizeof(T)) Values {
    T in[per_lane];
  };

  // The products of some rows of x with each column. For x itself it has the sum of the scaled squares.
  struct Share {
    Values dots[warp_threads];
    Power size;  // Of the largest part in those rows, or 0 if they are all zero.
  };

  struct alignas(vector_bytes) Mailbox {
    Slot<Values> dots[warp_threads];
    Slot<Power> size;
  };

  struct alignas(vector_bytes) Column {
    T values[warp_threads];
  };

 public:
  struct Shared {
    Column columns[most_warps];
    Share own_rows[most_warps];
    Share gathered[most_warps];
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
  static __device__ int warp() { return thread_index() / warp_threads; }

  static __device__ Power top_bits(Real power) {
    return static_cast<Power>(std::bit_cast<BitsOf<Real>>(power) >> (8 * sizeof(Real) - 32));
  }
  static __device__ Real value_of(Power power) {
    return std::bit_cast<Real>(BitsOf<Real>{power} << (8 * sizeof(Real) - 32));
  }

  // Adds a share's dots, which `ratio` brings to the sum's scale.
  template <int First>
  static __device__ __forceinline__ void add(Values& sum, const Values& dots, Real ratio, int j) {
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot) {
      const Real factor = slot == First && column_of(First) == j ? ratio * ratio : ratio;
      sum.in[slot] = sum.in[slot] + times_real(dots.in[slot], factor);
    }
  }

  // Lane e gets the size of warp e's share.
  static __device__ Power sizes_of(const Share* shares) {
    return lane_index() < warps() ? shares[lane_index()].size : 0;
  }

  template <int First>
  static __device__ __forceinline__ Values sum_of(const Share* shares, Power sizes, Real scale, int j) {
    const Power ratios = top_bits(value_of(sizes) * scale);
    Values sum{};
    const auto add_half = [&](int first) {
#pragma unroll
      for (int e = first; e < first + most_warps / 2; ++e)
        add<First>(sum, shares[e].dots[lane_index()], value_of(shuffle(ratios, e)), j);
    };
    add_half(0);
    if (warps() == most_warps) add_half(most_warps / 2);
    return sum;
  }

  // The one after the blocks' has the row on the diagonal.
  [[nodiscard]] __device__ Mailbox& mailbox(int j, unsigned block) const { return mail_[j * (gridDim.x + 1) + block]; }
  [[nodiscard]] __device__ T* column() const { return shared_.columns[warp()].values; }
  // The row that is in this register at step j.
  [[nodiscard]] __device__ int row_in(int index, int j) const { return first_row_ + (index + j) % warp_threads; }

  // The steps whose columns are in this slot of their lanes. Earlier slots are finished.
  template <int First>
  __device__ __forceinline__ void factor_from() {
#pragma unroll 1
    for (int j = First * warp_threads; j < std::min(cols_, (First + 1) * warp_threads); ++j) {
      const T x = share_in_warp<First>(j);
      __syncthreads();
      if (warp() == 0) post_share<First>(j);
      const Values top_row = gather_shares<First>(j);
      __syncthreads();
      reflect<First>(j, x, top_row);
    }
  }

  // Returns this lane's element of x.
  template <int First>
  __device__ __forceinline__ T share_in_warp(int j) {
    if (row_in(0, j) == j) {
      Values top_row{};
#pragma unroll
      for (int slot = First; slot < per_lane; ++slot) {
        top_row.in[slot] = own_[slot][0];
        own_[slot][0] = T{};
      }
      mailbox(j, gridDim.x).dots[lane_index()].post(top_row);
    }
    __syncwarp();
    if (column_of(First) == j) {
#pragma unroll
      for (int r = 0; r < warp_threads; ++r) column()[r] = own_[First][r];
    }
    __syncwarp();
    const T x = column()[lane_index()];
    const Real largest = larger_part(Real{0}, x);
    const Power size = __reduce_max_sync(full_mask, largest == 0 ? 0 : top_bits(unit_scale(unit_scale(largest))));
    const T scaled = conjugate_if(true, times_real(x, unit_scale(value_of(size))));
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
    Values share{};
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot)
      share.in[slot] = column_of(slot) == j ? from_real<T>(squares) : dots[slot][0] + dots[slot][1];
    shared_.own_rows[warp()].dots[lane_index()] = share;
    if (lane_index() == 0) shared_.own_rows[warp()].size = size;
    return x;
  }

  template <int First>
  __device__ __forceinline__ void post_share(int j) {
    const Power sizes = sizes_of(shared_.own_rows);
    const Power size = __reduce_max_sync(full_mask, sizes);
    Mailbox& own = mailbox(j, blockIdx.x);
    own.dots[lane_index()].post(sum_of<First>(shared_.own_rows, sizes, unit_scale(value_of(size)), j));
    if (lane_index() == 0) own.size.post(size);
  }

  // Each warp adds the shares of some adjacent blocks. It returns the row on the diagonal.
  template <int First>
  __device__ __forceinline__ Values gather_shares(int j) {
    const Mailbox* boxes = &mailbox(j, first_block_);
    const Slot<Values>& top_slot = mailbox(j, gridDim.x).dots[lane_index()];
    const int last = std::max(blocks_ - 1, 0);
    Values top_row;
    Values sum{};
    Power size = 0;
    const auto add_shares = [&]<int Most>(int first, std::integral_constant<int, Most>) {
      Values dots[Most];
      Power seen_size = 0;
      poll([&](Arrivals& arrivals) {
        seen_size = boxes[std::min(lane_index(), last)].size.peek(arrivals);
        top_row = top_slot.peek(arrivals);
#pragma unroll
        for (int e = 0; e < Most; ++e) dots[e] = boxes[std::min(first + e, last)].dots[lane_index()].peek(arrivals);
      });
      const Power sizes = lane_index() < blocks_ ? seen_size : 0;
      size = __reduce_max_sync(full_mask, sizes);
      const Power ratios = top_bits(value_of(sizes) * unit_scale(value_of(size)));
#pragma unroll
      for (int e = 0; e < Most; ++e) add<First>(sum, dots[e], value_of(shuffle(ratios, first + e)), j);
    };
    if (blocks_ <= 2) {
      add_shares(0, std::integral_constant<int, 2>{});
    } else if (blocks_ <= 4) {
      add_shares(0, std::integral_constant<int, 4>{});
    } else {
#pragma unroll 1
      for (int first = 0; first < blocks_; first += 8) add_shares(first, std::integral_constant<int, 8>{});
    }
    shared_.gathered[warp()].dots[lane_index()] = sum;
    if (lane_index() == 0) shared_.gathered[warp()].size = size;
    return top_row;
  }

  // Stores column j of V and row j of R. That row is zeros from now on, in the registers.
  template <int First>
  __device__ __forceinline__ void reflect(int j, T x, const Values& top_row) {
    const T alpha = shuffle(top_row.in[First], j % warp_threads);
    const Power sizes = sizes_of(shared_.gathered);
    const Real largest = value_of(__reduce_max_sync(full_mask, sizes));
    const Values dots = sum_of<First>(shared_.gathered, sizes, Reflector<T>::scale_for(alpha, largest), j);
    const Reflector<T> reflector(alpha, largest, shuffle(part_of(dots.in[First], 0), j % warp_threads));
    const bool is_identity = reflector.is_identity();
    const T v = is_identity ? x : reflector.vector_element(x);
    column()[lane_index()] = v;
    __syncwarp();
    if (const int i = row_in(lane_index(), j); i > j && i < a_.rows) a_.at<T>(i, j) = v;
    T multiples[per_lane];
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot)
      multiples[slot] = is_identity ? T{} : reflector.multiple_for(top_row.in[slot], dots.in[slot]);
    if (row_in(0, j) == j) {
      if (lane_index() == 0) call_.tau.item(0).at<T>(j) = reflector.tau;
#pragma unroll
      for (int slot = First; slot < per_lane; ++slot) {
        if (const int c = column_of(slot); c >= j && c < cols_)
          a_.at<T>(j, c) = c == j ? reflector.beta : top_row.in[slot] + multiples[slot];
      }
    }
    add_and_rotate<First>(multiples);
  }

  // Adds these multiples of the warp's column to a lane's own.
  template <int First>
  __device__ __forceinline__ void add_and_rotate(const T (&multiples)[per_lane]) {
    T wrapped[per_lane];
#pragma unroll
    for (int slot = First; slot < per_lane; ++slot)
      wrapped[slot] = multiply_add(column()[0], multiples[slot], own_[slot][0]);
#pragma unroll
    for (int r = 1; r < warp_threads; ++r) {
#pragma unroll
      for (int slot = First; slot < per_lane; ++slot)
        own_[slot][r - 1] = multiply_add(column()[r], multiples[slot], own_[slot][r]);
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
  // The blocks whose shares this warp gathers.
  int first_block_ = static_cast<int>(gridDim.x) * warp() / warps();
  int blocks_ = static_cast<int>(gridDim.x) * (warp() + 1) / warps() - first_block_;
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

}  // namespace heddle::detail::gpu
