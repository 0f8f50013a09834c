/// One tile of a product, computed by one block. A producer warpgroup copies operands into a ring of stages in shared
/// memory. One or two consumer warpgroups run a Core's mainloop, and store the sums through the same memory. When
/// several blocks share a multiprocessor, one's prologue and epilogue overlap another's mainloop.
#pragma once

#include "cuda/gemm/tiled/tile_epilogue.cuh"
#include "cuda/sm90/cluster_sum.cuh"

namespace heddle::detail::gpu::sm90 {

template <class Core>
inline constexpr int tiled_threads = Core::threads + warpgroup_threads;

/// Runs produce() in the producer warps and consume() in the rest, and moves registers to the consumers.
template <class Core, class Produce, class Consume>
__device__ __forceinline__ void specialize_warps(Produce produce, Consume consume) {
  constexpr int groups = Core::threads / warpgroup_threads;
  constexpr int mean_registers = 65536 / (tiled_threads<Core> * Core::resident_blocks) / 8 * 8;
  constexpr int producer_registers = groups == 1 ? 32 : 40;
  if (warp_index() >= Core::threads / warp_threads) {
    lower_registers<producer_registers>();
    produce();
  } else {
    raise_registers<mean_registers + (mean_registers - producer_registers) / groups>();
    consume();
  }
}

template <class Core>
class Tiled : public TileEpilogue<Core> {
  using Base = TileEpilogue<Core>;
  using Base::end_col_, Base::exchange, Base::first_col_;
  using T = typename Core::Element;
  using W = Wide<T>;
  static constexpr int stage_elements = Core::PanelA::elements + Core::PanelB::elements;
  static constexpr int stages = Core::stages_of(stage_elements * sizeof(T));
  static constexpr int threads = Core::threads;

 public:
  static constexpr int shared_bytes =
      std::max<int>(Core::scratch_bytes + stages * stage_elements * sizeof(T), Base::sums_bytes);

  struct Barriers {
    std::uint64_t full[stages];
    std::uint64_t empty[stages];
  };

  /// The block must synchronise between this and its first tile.
  __device__ Tiled(const Matmul& call, Barriers& barriers) : Base(call), barriers_(barriers) {
    if (thread_index() >= stages) return;
    full(thread_index()).init(warpgroup_threads);
    empty(thread_index()).init(threads / warp_threads * arrivals_per_warp);
  }

  /// For producers.
  __device__ __forceinline__ void fetch(const WorkTile& work, bool reads_operands) {
    // An array of pointers to operands that are not needed may be null.
    if (!reads_operands) return;
    fetch_product(call_, work, depth_of(call_, work));
    cp_async_wait_all();
  }

  /// Starts to copy the stages of one product.
  __device__ __forceinline__ void fetch_product(const Matmul& product, const WorkTile& work, int depth) {
    const Index l0 = Index{work.first_step} * tiled_step;
    auto a = Lines<T>::of(product.a.item(work.item), work.i0, l0);
    auto b = Lines<T>::of(product.b.item(work.item).transposed(), work.j0, l0);
    fill(depth, [&](SharedAddress a_panel, SharedAddress b_panel, int left) {
      Core::PanelA::fetch(a_panel, a, left);
      Core::PanelB::fetch(b_panel, b, left);
    });
  }

  /// Calls copy(A's panel, B's panel, the values of k that are left) as each stage comes free.
  template <class Copy>
  __device__ __forceinline__ void fill(int depth, Copy copy) {
#pragma unroll 1
    for (int left = depth; left > 0; left -= Core::depth, state_.advance()) {
      // Waiting on the opposite parity passes at once in the first round.
      empty(state_.index).wait(state_.parity ^ 1);
      copy(shared_address(stage()), shared_address(stage() + Core::PanelA::elements), left);
      full(state_.index).arrive_after_copies();
    }
  }

  /// For consumers, as are the rest.
  __device__ __forceinline__ Core sum(const WorkTile& work, bool reads_operands) {
    Core core(call_.a.conjugated != call_.b.conjugated);
    core.start(static_cast<int>(call_.m()) - work.i0, static_cast<int>(call_.n()) - work.j0);
    const int depth = reads_operands ? depth_of(call_, work) : 0;
    const bool b_k_major = is_k_major(call_.b.transposed());
    if constexpr (Core::PanelA::by_lines) {
      accumulate<false, false>(core, depth);
    } else if (is_k_major(call_.a)) {
      b_k_major ? accumulate<true, true>(core, depth) : accumulate<true, false>(core, depth);
    } else {
      b_k_major ? accumulate<false, true>(core, depth) : accumulate<false, false>(core, depth);
    }
    return core;
  }

  /// Split-k within a cluster, once each block has its partial sums in shared memory. Each block adds them up for its
  /// share of the columns, and `store` then writes only those. The block must call await_cluster before it exits.
  __device__ __forceinline__ void reduce_split_k(int slice, int split_k) {
    constexpr int down = Core::rows * sizeof(W) / vector_bytes;
    first_col_ = Core::cols * slice / split_k;
    end_col_ = Core::cols * (slice + 1) / split_k;
    sync_cluster();
#pragma unroll 1
    for (int j = first_col_ + thread_index() / down; j < end_col_; j += threads / down) {
      sum_across_cluster<W>(shared_address(&sum_at(exchange, j)) + thread_index() % down * vector_bytes, split_k);
    }
    arrive_in_cluster();
    named_barrier_sync<threads>();
  }

 protected:
  using Base::call_, Base::sum_at;

 private:
  [[nodiscard]] __device__ T* stage() const {
    return reinterpret_cast<T*>(dynamic_shared() + Core::scratch_bytes) + state_.index * stage_elements;
  }
  [[nodiscard]] __device__ Barrier full(int index) const { return {shared_address(&barriers_.full[index])}; }
  [[nodiscard]] __device__ Barrier empty(int index) const { return {shared_address(&barriers_.empty[index])}; }

  template <bool AKMajor, bool BKMajor>
  __device__ __forceinline__ void accumulate(Core& core, int depth) {
#pragma unroll 1
    for (; depth > 0; depth -= Core::depth, state_.advance()) {
      full(state_.index).wait(state_.parity);
      core.template accumulate<AKMajor, BKMajor>(stage(), stage() + Core::PanelA::elements, depth,
                                                 [&] { empty(state_.index).arrive_as_warp(); });
    }
    core.finish();
  }

  Barriers& barriers_;
  PipelineState<stages> state_;
};

}  // namespace heddle::detail::gpu::sm90
