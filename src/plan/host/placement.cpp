#include "plan/host/placement.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/log.hpp"
#include "cpu/executor.hpp"
#include "plan/devices.hpp"
#include "plan/host/fp_exceptions.hpp"
#include "plan/host/out_of_core.hpp"
#include "plan/host/staged_solver.hpp"
#include "plan/host/staged_step.hpp"
#include "plan/host/tile_scheduler.hpp"
#include "plan/merge/merging_queue.hpp"

namespace heddle::detail {
namespace {

constexpr const char* asked = "the handle asks for it";
constexpr const char* resident = "an operand is in its memory";

// Only a GPU's streams have host operands.
MergingQueue& stream_of(const Settings& settings) { return *MergingQueue::of(*settings.queue); }

// Runs f(the GPU's queue) with other threads locked out of the stream.
template <class F>
std::string_view with_stream_locked(MergingQueue& stream, const F& f) {
  std::string_view name;
  GpuQueue& queue = stream.flushed();
  const auto locked = [&] { name = f(queue); };
  queue.with_lock(std::cref(locked));
  return name;
}

// The same, once all the stream's earlier work is done.
template <class F>
std::string_view when_idle(MergingQueue& stream, const OperandSpaces& spaces, const F& f) {
  return with_stream_locked(stream, [&](GpuQueue& queue) {
    if (queue.is_capturing())
      fail(Status::invalid_pointer, "an operand is pageable host memory, which a graph cannot capture");
    if (!spaces.all_pageable() || !queue.is_idle()) {
      // Recording an event makes the wait cover the null stream too.
      [[maybe_unused]] const auto marker = queue.record();
      queue.wait();
    }
    stream.report_failure();
    return f(queue);
  });
}

bool is_out_of_memory(const Error& error) { return error.status() == Status::out_of_memory; }

// Runs f, and returns false if it finds the GPU too full.
template <class F>
bool had_memory_for(const F& f) {
  try {
    return f(), true;
  } catch (const Error& error) {
    if (!is_out_of_memory(error)) throw;
    return false;
  }
}

// One level-3 call on its route.
class HostCall {
 public:
  HostCall(const char* routine, const Settings& settings, const OperandSpaces& spaces, const Level3& call,
           const Route& route)
      : routine_(routine), settings_(settings), spaces_(spaces), call_(call), route_(route) {}

  std::string_view queue_on_gpu(GpuQueue& queue) const {
    const std::string& gpu = queue.gpu().properties().name;
    if (!queue.is_capturing() && had_memory_for([&] { queue_tiled(routine_, call_, spaces_, queue); })) {
      explain(gpu, route_.reason);
      return "tiled";
    }
    explain(gpu, "it reads pinned memory in place, being in a graph or short of memory");
    return queue_in_place(routine_, call_, spaces_, queue);
  }

  std::string_view run_now(GpuQueue& queue) const {
    if (route_.site == Site::cpu) return on_cpu(logs_ ? route_.explanation() : "");
    try {
      return on_gpus(queue);
    } catch (const Error& error) {
      if (!is_out_of_memory(error) || settings_.placement == Placement::gpu || spaces_.has(MemorySpace::device)) throw;
      return on_cpu(error.what());
    }
  }

 private:
  std::string_view on_gpus(GpuQueue& queue) const {
    std::vector<GpuBackend*> gpus{&queue.gpu()};
    for (GpuBackend* helper : helpers_of(queue.gpu().properties(), route_.takes_helpers ? settings_.helpers : 0))
      gpus.push_back(helper);
    if (logs_) explain(names_of(gpus, route_.cpu_share), route_.explanation());
    HostMemory pageable;
    run_tiled(routine_, call_, spaces_, gpus, route_.cpu_share, *queue.record(), pageable);
    raise_exceptions(call_, spaces_, pageable.output());
    return route_.site == Site::both ? "tiled+cpu" : "tiled";
  }

  static std::string names_of(const std::vector<GpuBackend*>& gpus, double cpu_share) {
    std::string names;
    for (const GpuBackend* gpu : gpus) names += text(names.empty() ? "" : ", ", gpu->properties().name);
    return cpu_share > 0 ? text(names, " and, for ", std::lround(100 * cpu_share), "% of it, cpu") : names;
  }

  [[nodiscard]] std::string_view on_cpu(std::string_view why) const {
    explain("cpu", why);
    cpu::CpuExecutor executor;
    return run_whole(executor, call_);
  }

  void explain(std::string_view where, std::string_view why) const {
    if (!logs_) return;
    log_line(text("# ", routine_, ' ', call_.a.type, ' ', call_.m(), 'x', call_.n(), 'x', call_.k(), " runs on ", where,
                  ": ", why));
  }

  const char* routine_;
  const Settings& settings_;
  const OperandSpaces& spaces_;
  const Level3& call_;
  const Route& route_;
  // logs() may throw, so it is called before any work.
  bool logs_ = logs();
};

// A solver on its route to the GPU, with the stream idle.
std::string_view solve_on_gpu(const char* routine, GpuQueue& queue, const OperandSpaces& spaces, const Solver& call,
                              Placement placement) {
  const auto stage = [&](const Solver& part, const OperandSpaces& where) {
    HostMemory pageable;
    run_staged(routine, queue.gpu(), part, where, pageable);
    raise_exceptions(part, where, pageable.output());
  };
  const auto tile = [&](const Level3& part, const OperandSpaces& where) {
    HostMemory pageable;
    run_tiled(routine, part, where, std::array{&queue.gpu()}, 0, *queue.record(), pageable);
    raise_exceptions(part, where, pageable.output());
  };
  if (spaces.has(MemorySpace::device)) return stage(call, spaces), "staged";
  if (had_memory_for([&] { stage(call, spaces); })) return "staged";
  const auto if_it_fits = [](const auto& f) {
    return [&f](const auto& part, const OperandSpaces& where) { return had_memory_for([&] { f(part, where); }); };
  };
  const OutOfCoreGpu gpu{machine_with(queue.gpu().properties()), placement, if_it_fits(stage), if_it_fits(tile)};
  try {
    for (Index item = 0; item < call.batch; ++item) run_out_of_core(call.item(item), gpu);
  } catch (const Error& cause) {
    if (is_out_of_memory(cause) && call.batch == 1) throw;
    fail_part_way(cause);
  }
  return "out-of-core";
}

}  // namespace

Route route_of(const Settings& settings, const OperandSpaces& spaces, const Level3& call) {
  Workload workload = workload_of(call, spaces, settings.placement);
  workload.names_helpers = settings.helpers != 0;
  return route_for(workload, machine_with(settings.queue->backend().properties()));
}

Route route_of(const Settings& settings, const OperandSpaces& spaces, const Solver& call) {
  return route_for(workload_of(call, spaces, settings.placement), machine_with(settings.queue->backend().properties()));
}

std::string_view run_on_host_operands(const char* routine, const Settings& settings, const OperandSpaces& spaces,
                                      const Step& step) {
  return when_idle(stream_of(settings), spaces, [&](GpuQueue& queue) {
    const bool on_gpu = spaces.has(MemorySpace::device) || settings.placement == Placement::gpu;
    if (logs()) {
      const char* why = spaces.has(MemorySpace::device) ? resident : asked;
      if (!on_gpu && settings.placement != Placement::cpu)
        why = "it reads each element once, which is quicker than sending it";
      log_line(text("# ", routine, " runs on ", on_gpu ? queue.gpu().properties().name : "cpu", ": ", why));
    }
    return on_gpu ? run_staged(routine, queue.gpu(), step, spaces) : cpu::CpuExecutor().run(step);
  });
}

std::string_view run_on_host_operands(const char* routine, const Settings& settings, const OperandSpaces& spaces,
                                      const Level3& call, const Route& route) {
  const HostCall host_call(routine, settings, spaces, call, route);
  if (spaces.has(MemorySpace::pageable) || route.site != Site::tiled || route.takes_helpers) {
    return when_idle(stream_of(settings), spaces, [&](GpuQueue& queue) { return host_call.run_now(queue); });
  }
  return with_stream_locked(stream_of(settings), [&](GpuQueue& queue) { return host_call.queue_on_gpu(queue); });
}

std::string_view run_on_host_operands(const char* routine, const Settings& settings, const OperandSpaces& spaces,
                                      const Solver& call, const Route& route) {
  MergingQueue& stream = stream_of(settings);
  if (!spaces.has(MemorySpace::pageable) && stream.flushed().is_capturing())
    return stream.run(routine, [&](Executor& device) { return run_whole(device, call); });
  return when_idle(stream, spaces, [&](GpuQueue& queue) {
    const bool on_cpu = route.site == Site::cpu;
    if (logs())
      log_line(
          text("# ", routine, " runs on ", on_cpu ? "cpu" : queue.gpu().properties().name, ": ", route.explanation()));
    if (cpu::CpuExecutor executor; on_cpu) return run_whole(executor, call);
    if (spaces.of(call.pivots) != MemorySpace::device) check_pivots(call);
    return solve_on_gpu(routine, queue, spaces, call, settings.placement);
  });
}

}  // namespace heddle::detail
