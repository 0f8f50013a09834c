#include "check/queue.hpp"

#include <chrono>
#include <cstring>
#include <mutex>

#include "check/jacobi.hpp"
#include "check/kernels.hpp"
#include "check/memory.hpp"
#include "check/races.hpp"
#include "core/fail.hpp"
#include "core/small_call_encoder.hpp"

namespace heddle::detail::check {
namespace {

// A query runs one queued task and answers "not done". So a polling loop ends, and a program that assumes completion
// reads stale data.
bool poll(const Position& position, bool take_failure) {
  if (!position.reached()) {
    position.queue->advance();
    return false;
  }
  position.report(take_failure);
  return true;
}

template <class Call>
std::span<const std::byte> bytes_of(const Call& call) {
  return std::as_bytes(std::span(&call, 1));
}

class CheckMarker final : public Marker {
 public:
  CheckMarker(Backend& backend, TaskQueue& queue)
      : backend_(backend), position_(queue.add([time = time_] { *time = Clock::now(); })) {}

  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] Backend& backend() const override { return backend_; }
  void wait() const override {
    position_.reach();
    position_.report(false);
  }
  [[nodiscard]] bool done() const override { return poll(position_, false); }
  [[nodiscard]] double seconds_since(const Marker& start) const override {
    return std::chrono::duration<double>(*time_ - *dynamic_cast<const CheckMarker&>(start).time_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Backend& backend_;
  std::shared_ptr<Clock::time_point> time_ = std::make_shared<Clock::time_point>();
  Position position_;
};

// A step that outlives its call.
class DeferredStep {
 public:
  DeferredStep(const char* routine, const Step& step, bool fails) : routine_(routine), step_(step), fails_(fails) {
    if (const auto* merged = std::get_if<Merged>(&step)) calls_.assign(merged->calls, merged->calls + merged->count);
    if (const auto* copy = std::get_if<Transfer>(&step)) known_sides_ = known_sides(*copy);
  }

  void operator()() const {
    if (!calls_.empty()) {
      if (fails_) fail(Status::device_failure, description_of(calls_.front()), ": an injected fault");
      return execute(Merged{calls_.data(), static_cast<int>(calls_.size())});
    }
    try {
      if (fails_) fail(Status::device_failure, "an injected fault");
      const auto* copy = std::get_if<Transfer>(&step_);
      if (copy != nullptr && known_sides(*copy) < known_sides_)
        fail(Status::device_failure, "a copy used freed memory");
      execute(step_);
    } catch (const Error& error) {
      fail(error.status(), routine_, ": ", error.what());
    }
  }

 private:
  static int known_sides(const Transfer& copy) {
    return (backing_of(copy.to).data != nullptr ? 1 : 0) + (backing_of(copy.from).data != nullptr ? 1 : 0);
  }

  const char* routine_;
  Step step_;
  bool fails_;
  int known_sides_ = 0;
  std::vector<SmallCall> calls_;
};

class CheckExecutor final : public Executor {
 public:
  CheckExecutor(CheckBackend& backend, TaskQueue& queue, const char* routine)
      : backend_(backend), tasks_(queue), routine_(routine) {}
  ~CheckExecutor() override {
    if (scratch_ != nullptr) tasks_.add([&backend = backend_, data = scratch_] { backend.release(data); });
  }

  std::string_view run(const Step& step) override {
    const bool copies = std::holds_alternative<Transfer>(step);
    if (!copies && backend_.should_fail(Fault::launch))
      fail(Status::device_failure, "an injected fault refused the launch");
    const Position after =
        tasks_.add(task_for(step, backend_.should_fail(copies ? Fault::copy : Fault::kernel)), {}, true);
    if (const auto* reduce = std::get_if<Reduce>(&step); reduce != nullptr && reduce->to_host) {
      after.reach();
      after.report(true);
    }
    return "check";
  }

  [[nodiscard]] Index workspace_for(const Decomposition& step) override {
    if (step.a.rows > jacobi_rows)
      fail(Status::invalid_value, "a check device decomposes ", jacobi_rows, " rows at most");
    return 0;
  }
  // An injected fault of this kernel is a silent one, which leaves its outputs unwritten.
  void decompose(const Decomposition& step) override {
    if (backend_.should_fail(Fault::launch)) fail(Status::device_failure, "an injected fault refused the launch");
    const bool fails = backend_.should_fail(Fault::kernel);
    const Position after =
        tasks_.add(watched(tasks_, routine_, bytes_of(step), [=] { fails ? void() : execute(step); }), {}, true);
    after.reach();
    after.report(true);
  }

  [[nodiscard]] void* scratch(Index bytes) override {
    if (workspace_ != nullptr && bytes <= workspace_bytes_) return workspace_;
    if (workspace_ == nullptr) scratch_ = backend_.allocate(bytes, Memory::device);
    if (scratch_ != nullptr) return scratch_;
    fail(Status::out_of_memory, "the GPU is too full for the least workspace, ",
         readable_bytes(static_cast<double>(bytes)), "; nothing was written");
  }
  void use_workspace(std::byte* memory, Index bytes) override {
    workspace_ = memory;
    workspace_bytes_ = bytes;
  }

 private:
  [[nodiscard]] Action task_for(const Step& step, bool fails) const {
    const DeferredStep work(routine_, step, fails);
    return std::visit(
        [&]<class Call>(const Call& call) {
          if constexpr (std::is_same_v<Call, Transfer>) {
            return watched(tasks_, "a copy", call, work);
          } else if constexpr (std::is_same_v<Call, Merged>) {
            return watched(tasks_, "a small BLAS call", std::as_bytes(std::span(call.calls, call.count)), work);
          } else {
            return watched(tasks_, routine_, bytes_of(call), work);
          }
        },
        step);
  }

  CheckBackend& backend_;
  TaskQueue& tasks_;
  const char* routine_;
  void* scratch_ = nullptr;
  std::byte* workspace_ = nullptr;
  Index workspace_bytes_ = 0;
};

class CheckQueue final : public GpuQueue {
 public:
  CheckQueue(CheckBackend& backend, std::shared_ptr<TaskQueue> queue)
      : GpuQueue(backend), backend_(backend), tasks_(std::move(queue)) {}
  ~CheckQueue() override { tasks_->abandon(); }

  [[nodiscard]] NativeStream native(bool /*exposed*/) override {
    fail(Status::invalid_value, "Stream::native: this stream is on a check device, so it has no CUDA stream");
  }

  std::string_view run(const char* routine, const Work& work) override {
    const std::lock_guard lock(mutex_);
    CheckExecutor executor(backend_, *tasks_, routine);
    return work(executor);
  }

  void launch(const Merged& calls) override {
    run("a merged launch", [&](Executor& device) { return device.run(calls); });
  }

  void with_lock(const std::function<void()>& f) override {
    const std::lock_guard lock(mutex_);
    f();
  }

  void fill(void* to, std::byte value, std::size_t bytes) override {
    add(watched(*tasks_, "a fill", Transfer{to, nullptr, bytes}, [=] {
      const Backing backing = backing_of(to);
      if (backing.after < bytes) fail(Status::device_failure, "fill: the memory at ", to, " is freed");
      std::memset(backing.data, static_cast<int>(value), bytes);
    }));
  }
  void run_on_host(std::function<void()> function) override { add(watched(std::move(function))); }

  void run_cpu_kernel(const char* name, std::span<const std::byte> arguments, std::function<void()> kernel) override {
    backend_.watch_all();
    const std::lock_guard lock(mutex_);
    tasks_->add(watched(*tasks_, text("the kernel ", name), arguments, std::move(kernel)), {}, true);
  }

  [[nodiscard]] void* allocate(std::size_t bytes) override { return backend_.allocate(bytes, Memory::device); }
  void deallocate(void* data) override {
    add([&backend = backend_, data] { backend.release(data); });
  }

  void wait() override {
    const Position end = tasks_->end_with_others();
    end.reach();
    end.report(true);
  }
  [[nodiscard]] bool done() override { return poll(tasks_->end_with_others(), true); }

  [[nodiscard]] std::shared_ptr<const Marker> record() override {
    const std::lock_guard lock(mutex_);
    return std::make_shared<CheckMarker>(backend_, *tasks_);
  }

  void start_after(const Marker& marker) override {
    const auto* simulated = dynamic_cast<const CheckMarker*>(&marker);
    simulated != nullptr ? add(nullptr, simulated->position()) : marker.wait();
  }

 private:
  void add(std::function<void()> work, const Position& after = {}) {
    const std::lock_guard lock(mutex_);
    tasks_->add(std::move(work), after);
  }

  CheckBackend& backend_;
  std::shared_ptr<TaskQueue> tasks_;
  ForkSafe<std::recursive_mutex> mutex_;  // Keeps the steps of one call together.
};

}  // namespace

std::shared_ptr<GpuQueue> make_queue(CheckBackend& backend, std::shared_ptr<TaskQueue> queue) {
  return std::make_shared<CheckQueue>(backend, std::move(queue));
}

}  // namespace heddle::detail::check
