// FP64 calls on triangles that would otherwise take two kernels: a whole trmm, and a small syr2k.

#include "cuda/gemm/tiled/mma_core.cuh"
#include "cuda/sm90/tiled/kernel.cuh"
#include "kernels/number.hpp"

namespace heddle::detail::gpu::sm90 {
namespace {

// One tile of a product by a triangle. In the square that the diagonal crosses, the tensor cores get zeros for the
// diagonal and for what lies beyond it. The diagonal's term is added last, since it is often the largest.
template <class Core>
class TriangularTile : public Tiled<Core> {
  using T = typename Core::Element;
  using Panel = typename Core::PanelA;
  using Tiled<Core>::call_, Tiled<Core>::sum_at;
  static constexpr int edge = Core::rows;
  static_assert(Core::cols == edge);

 public:
  __device__ TriangularTile(const Matmul& call, typename Tiled<Core>::Barriers& barriers, const WorkTile& tile)
      : Tiled<Core>(call, barriers), work(tile) {
    const int end = is_lower() ? corner() + edge : static_cast<int>(call.k());
    work.first_step = is_lower() ? 0 : corner() / tiled_step;
    work.steps = static_cast<int>(ceil_div(end, tiled_step)) - work.first_step;
  }

  // The square comes last, wherever it lies. Only it or the rest ends in part of a stage, so the stages add up.
  __device__ __forceinline__ void fetch() {
    const int square = std::min(static_cast<int>(call_.k()) - corner(), int{edge});
    WorkTile rest = work;
    rest.first_step = is_lower() ? 0 : (corner() + edge) / tiled_step;
    this->fetch_product(call_, rest, depth_of(call_, work) - square);
    auto lines = Lines<T>::of(triangle(), corner(), corner());
    auto others = Lines<T>::of(general(), is_left() ? work.j0 : work.i0, corner());
    const int side = is_lower() ? 1 : -1;
    this->fill(square, [&](SharedAddress a, SharedAddress b, int left) {
      Panel::fetch_if(is_left() ? a : b, lines, left,
                      [&](int line, int l) { return side * (line - l - square + left) > 0; });
      Panel::fetch(is_left() ? b : a, others, left);
    });
    cp_async_wait_all();
  }

  // It works on the sums in shared memory.
  __device__ __forceinline__ void add_diagonal() const {
    const int i = thread_index() % edge;
#pragma unroll 1
    for (int j0 = thread_index() / edge; j0 < edge && work.i0 + i < call_.m(); j0 += batch * per_pass)
      add_diagonal_to_batch(i, j0);
    named_barrier_sync<Core::threads>();
  }

  WorkTile work;

 private:
  // A thread's elements are `per_pass` columns apart, and it loads a batch of them at once.
  static constexpr int per_pass = Core::threads / edge;
  static constexpr int batch = 64 / sizeof(T);

  __device__ __forceinline__ void add_diagonal_to_batch(int i, int j0) const {
    const Operand t = triangle();
    const Operand x = general();
    const auto for_each = [&](auto f) {
#pragma unroll
      for (int e = 0; e < batch; ++e) {
        if (const int j = j0 + e * per_pass; work.j0 + j < call_.n())
          f(e, j, is_left() ? work.i0 + i : work.j0 + j, is_left() ? work.j0 + j : work.i0 + i);
      }
    };
    T diagonal[batch] = {};
    T values[batch] = {};
    for_each([&](int e, int /*j*/, int line, int other) {
      if (!t.unit_diagonal) diagonal[e] = conjugate_if(t.conjugated, t.at<T>(line, line));
      values[e] = conjugate_if(x.conjugated, x.at<T>(other, line));
    });
    for_each([&](int e, int j, int line, int other) {
      T sum = sum_at(i, j);
      if (has_nan(sum)) sum = sum_without_zeros(call_, line, other);
      sum_at(i, j) = t.unit_diagonal ? sum + values[e] : multiply_add(diagonal[e], values[e], sum);
    });
  }

  // Each has a row for each line.
  static __device__ Operand triangle_of(const Matmul& call) {
    return call.a.is_triangular() ? call.a : call.b.transposed();
  }
  static __device__ Operand general_of(const Matmul& call) {
    return call.a.is_triangular() ? call.b.transposed() : call.a;
  }
  [[nodiscard]] __device__ Operand triangle() const { return triangle_of(call_); }
  [[nodiscard]] __device__ Operand general() const { return general_of(call_); }
  [[nodiscard]] __device__ bool is_left() const { return call_.a.is_triangular(); }
  [[nodiscard]] __device__ bool is_lower() const { return triangle().band.above == 0; }
  [[nodiscard]] __device__ int corner() const { return is_left() ? work.i0 : work.j0; }

  static __device__ bool has_nan(T x) { return std::isnan(part_of(x, 0)) || std::isnan(part_of(x, 1)); }

  // A zero that meets an Inf or a NaN makes a NaN that does not belong. This goes outward from the diagonal.
  static __device__ __forceinline__ T sum_without_zeros(const Matmul& call, int line, int other) {
    const Operand t = triangle_of(call);
    const Operand x = general_of(call);
    const int step = t.band.above == 0 ? -1 : 1;
    T sum{};
#pragma unroll 1
    for (int l = line + step; l >= 0 && l < call.k() && !has_nan(sum); l += step)
      sum = multiply_add(conjugate_if(t.conjugated, t.at<T>(line, l)), conjugate_if(x.conjugated, x.at<T>(other, l)),
                         sum);
    return sum;
  }
};

template <class Core>
__global__ __launch_bounds__(tiled_threads<Core>,
                             Core::resident_blocks) void multiply_by_triangle(const __grid_constant__ Matmul call,
                                                                              TileScheduler scheduler, int first_wave) {
  __shared__ typename Tiled<Core>::Barriers barriers;
  // The first wave is reversed, so that a multiprocessor with one of the longest sums gets a short one beside it.
  const auto block = static_cast<int>(blockIdx.x);
  TriangularTile<Core> tile(call, barriers,
                            scheduler.longest_first(block < first_wave ? first_wave - 1 - block : block, call));
  __syncthreads();
  wait_for_prior_grid();
  const bool reads_operands = !resolved(call.alpha).is(0);
  const auto produce = [&] {
    if (reads_operands) tile.fetch();
  };
  specialize_warps<Core>(produce, [&] {
    const Core core = tile.sum(tile.work, reads_operands);
    named_barrier_sync<Core::threads>();
    tile.store_shared(core);
    if (reads_operands) tile.add_diagonal();
    tile.store(tile.work, {call.alpha, call.beta});
  });
}

template <class T, int Edge>
void launch_trmm(const Matmul& call, const Target& target) {
  using Core = SquareMmaCore<T, Edge>;
  const TileScheduler scheduler(call, {Edge, Edge}, 1);
  launch_dependent(multiply_by_triangle<Core>, {scheduler.count(), tiled_threads<Core>, Tiled<Core>::shared_bytes},
                   target, call, scheduler, std::min(scheduler.count(), target.chip.multiprocessors));
}

using PairCore = SquareMmaCore<f64, 32>;

// Both products are one sum. The k of `call` is that of the whole, in which each product has whole stages.
__global__ __launch_bounds__(tiled_threads<PairCore>,
                             PairCore::resident_blocks) void multiply_pair(const __grid_constant__ Matmul call,
                                                                           const __grid_constant__ Matmul mirror) {
  __shared__ Tiled<PairCore>::Barriers barriers;
  Tiled<PairCore> tile(call, barriers);
  int far = 0;
  auto near = static_cast<int>(blockIdx.x);
  while (near > far) near -= ++far;
  const bool is_lower = call.c.band.above == 0;
  const WorkTile work{.i0 = (is_lower ? far : near) * PairCore::rows,
                      .j0 = (is_lower ? near : far) * PairCore::cols,
                      .steps = static_cast<int>(ceil_div(call.k(), tiled_step))};
  __syncthreads();
  wait_for_prior_grid();
  const bool reads_operands = !resolved(call.alpha).is(0);
  if (!reads_operands && resolved(call.beta).is(1)) return;
  const auto produce = [&] {
#pragma unroll 1
    for (int turn = 0; turn < 2 && reads_operands; ++turn)
      tile.fetch_product(turn == 0 ? call : mirror, work, static_cast<int>(mirror.k()));
    cp_async_wait_all();
  };
  specialize_warps<PairCore>(produce, [&] {
    const PairCore core = tile.sum(work, reads_operands);
    named_barrier_sync<PairCore::threads>();
    tile.store_shared(core);
    tile.store(work, {call.alpha, call.beta});
  });
}

}  // namespace

bool try_trmm(const Matmul& call, const Target& target) {
  constexpr int large = 64;
  constexpr Index most_area = Index{1} << 38;
  if (real_type(call.a.type) != Type::f64 || call.m() * call.n() > most_area ||
      std::max(call.m(), call.n()) > max_product_extent)
    return false;
  // Sums of all lengths are shared evenly only if each multiprocessor has several. Small real tiles are bound by L2.
  const double tiles_each = static_cast<double>(call.m() * call.n()) / (large * large * target.chip.multiprocessors);
  const bool has_many_tiles = tiles_each >= (is_complex(call.a.type) ? 4 : 1.5);
  const auto launch_as = [&]<class T>(T) {
    has_many_tiles ? launch_trmm<T, large>(call, target) : launch_trmm<T, large / 2>(call, target);
  };
  call.a.type == Type::f64 ? launch_as(f64{}) : launch_as(Complex<double>{});
  return true;
}

bool try_rank2k(const Matmul& first, const Matmul& mirror, const Target& target) {
  constexpr Index short_k = 512;
  const Index down = ceil_div(first.m(), PairCore::rows);
  const Index tiles = down * (down + 1) / 2;
  const int wave = target.chip.multiprocessors;
  // More tiles are quicker as larger ones, and fewer as slices of a long k.
  if (first.a.type != Type::f64 || first.batch > 1 || first.a.by_pointers || first.k() == 0 || tiles > 3 * wave ||
      first.k() > (2 * tiles < wave ? short_k : max_product_extent / 2) || first.m() != first.n() ||
      first.c.diagonal() != 0 || is_k_major(first.a) != is_k_major(mirror.a) ||
      is_k_major(first.b.transposed()) != is_k_major(mirror.b.transposed()))
    return false;
  Matmul both = first;
  both.a.cols = 2 * round_up(first.k(), PairCore::depth);
  launch_dependent(multiply_pair, {tiles, tiled_threads<PairCore>, Tiled<PairCore>::shared_bytes}, target, both,
                   mirror);
  return true;
}

}  // namespace heddle::detail::gpu::sm90
