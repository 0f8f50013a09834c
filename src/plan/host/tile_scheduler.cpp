#include "plan/host/tile_scheduler.hpp"

#include <cmath>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/fail.hpp"
#include "core/service_thread.hpp"
#include "cpu/executor.hpp"
#include "cpu/threads.hpp"
#include "plan/host/tile_worker.hpp"

namespace heddle::detail {
namespace {

// Hands out the columns of C, item by item.
class Columns {
 public:
  struct Share {
    Index item;
    Index first;
    Index count;
  };

  Columns(Index per_item, Index batch) : per_item_(per_item), end_(per_item * batch) {}

  std::optional<Share> take(Index most) {
    const std::lock_guard lock(mutex_);
    if (next_ >= end_) return std::nullopt;
    const Share share{next_ / per_item_, next_ % per_item_, std::min(most, per_item_ - next_ % per_item_)};
    next_ += share.count;
    return share;
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    next_ = end_;
  }

 private:
  std::mutex mutex_;
  Index per_item_;
  Index end_;
  Index next_ = 0;
};

void take_all(TileWorker& worker, const Level3& call, Columns& columns) {
  while (const auto share = columns.take(worker.tiling().width))
    worker.run(call.item(share->item), share->first, share->count);
}

class HostTileScheduler {
 public:
  HostTileScheduler(const char* routine, const Level3& call, const OperandSpaces& spaces, Index gpu_columns, Index gpus,
                    const Marker& start, HostMemory& pageable)
      : routine_(routine),
        call_(call),
        spaces_(spaces),
        start_(start),
        pageable_(pageable),
        columns_(gpu_columns, call.batch),
        fair_share_(ceil_div(gpu_columns, gpus)) {}

  void work_on(GpuBackend& gpu) noexcept {
    std::optional<TileWorker> worker;
    if (!attempt(allocation_failure_,
                 [&] { worker.emplace(routine_, gpu, call_, spaces_, fair_share_, start_, pageable_); }))
      return;
    any_gpu_ = true;
    const bool worked = attempt(failure_, [&] {
      take_all(*worker, call_, columns_);
      worker->finish()->wait();
    });
    if (worked) return;
    columns_.stop();
    worker->wait_ignoring_errors();
  }

  void work_on_cpu(Index first, Index count) noexcept {
    cpu_worked_ = true;
    attempt(failure_, [&] {
      cpu::CpuExecutor executor;
      run_whole(executor, call_.columns(first, count));
    });
  }

  [[nodiscard]] bool any_gpu() const { return any_gpu_; }

  void report() const {
    if (!failure_ && (any_gpu_ || cpu_worked_)) return;
    if (!failure_) std::rethrow_exception(allocation_failure_);
    try {
      std::rethrow_exception(failure_);
    } catch (const std::exception& cause) {
      fail_part_way(cause);
    }
  }

 private:
  template <class F>
  bool attempt(std::exception_ptr& first, F f) {
    try {
      f();
      return true;
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!first) first = std::current_exception();
      return false;
    }
  }

  const char* routine_;
  const Level3& call_;
  const OperandSpaces& spaces_;
  const Marker& start_;
  HostMemory& pageable_;
  Columns columns_;
  Index fair_share_;
  std::atomic<bool> any_gpu_{false};
  bool cpu_worked_ = false;
  std::mutex mutex_;
  std::exception_ptr allocation_failure_;
  std::exception_ptr failure_;
};

}  // namespace

void run_tiled(const char* routine, const Level3& call, const OperandSpaces& spaces, std::span<GpuBackend* const> gpus,
               double cpu_share, const Marker& start, HostMemory& pageable) {
  // A symmetric B cannot be divided by columns, so one GPU takes the whole call.
  if (call.b.mirrored()) gpus = gpus.first(1);
  const auto n = static_cast<double>(call.n());
  const Index on_cpu = call.b.mirrored() ? 0 : std::min(call.n() - 1, static_cast<Index>(std::ceil(cpu_share * n)));
  const Index on_gpus = call.n() - on_cpu;
  HostTileScheduler scheduler(routine, call, spaces, on_gpus, std::ssize(gpus), start, pageable);
  if (gpus.size() == 1 && on_cpu == 0) {
    scheduler.work_on(*gpus.front());
    return scheduler.report();
  }

  const int threads = cpu::threads_for(omp_get_max_threads());
  const auto count = static_cast<int>(gpus.size());
  const int copy_threads = spaces.has(MemorySpace::pageable) ? std::max(1, threads / (on_cpu > 0 ? 2 : 1) / count) : 1;
  {
    std::vector<std::jthread> helpers;
    for (GpuBackend* gpu : gpus) {
      try {
        helpers.emplace_back([&scheduler, gpu, copy_threads] {
          unbind_thread();
          omp_set_num_threads(copy_threads);
          scheduler.work_on(*gpu);
        });
      } catch (const std::system_error&) {
        // No thread can be started, so the caller drives this GPU.
        scheduler.work_on(*gpu);
      }
    }
    if (on_cpu > 0) {
      const cpu::TeamSize team(threads - copy_threads * count);
      scheduler.work_on_cpu(on_gpus, on_cpu);
    }
  }
  if (on_cpu > 0 && !scheduler.any_gpu()) scheduler.work_on_cpu(0, on_gpus);
  scheduler.report();
}

void queue_tiled(const char* routine, const Level3& call, const OperandSpaces& spaces, GpuQueue& home) {
  HostMemory unused;
  TileWorker worker(routine, home.gpu(), call, spaces, call.n(), *home.record(), unused);
  try {
    Columns columns(call.n(), call.batch);
    take_all(worker, call, columns);
    home.start_after(*worker.finish());
  } catch (const std::exception& cause) {
    fail_part_way(cause);
  }
}

std::string_view queue_in_place(const char* routine, const Level3& call, const OperandSpaces& spaces, GpuQueue& home) {
  const Tiling tiling = tiling_for(call, spaces, home.gpu(), call.n(), tiling_budget(home.gpu()));
  std::string_view kernel;
  const auto run_block = [&](const Level3& item, Index i, Index j, Index height, Index width) {
    const Operand sums = item.c.block(i, j, height, width);
    const Operand source = item.source.block(i, j, height, width);
    const std::vector<Term> terms = terms_of(item, tiling, i, j, height, width);
    for (const Term& term : terms) {
      const bool loads = &term == &terms.front() && source.data != sums.data && !term.old_factor().is(0);
      const auto apply = [&](Executor& device) {
        device.begin_host_tile(std::min(call.m(), call.n()));
        if (loads) device.run(Combine{.alpha = term.old_factor().gate(1), .a = source, .c = sums}.normalized());
        return run_whole(device, term.on(sums, 0, item.math));
      };
      try {
        kernel = home.run(routine, apply);
      } catch (const std::exception& cause) {
        if (kernel.empty() && !loads) throw;
        fail_part_way(cause);
      }
    }
  };
  Columns columns(call.n(), call.batch);
  while (const auto share = columns.take(tiling.width)) {
    const Level3 item = call.item(share->item);
    for_each_block(item, tiling, share->first, share->count,
                   [&](Index i, Index height) { run_block(item, i, share->first, height, share->count); });
  }
  return kernel;
}

}  // namespace heddle::detail
