#include "check/queue.hpp"

#include <chrono>
#include <cstring>
#include <mutex>

#include "check/kernels.hpp"
#include "check/memory.hpp"
#include "core/fail.hpp"
#include "core/shrink.hpp"

namespace heddle::detail::check {
namespace {

// A query gives each task a turn before it says that all is done, so a program that polls goes on, and one that
// assumes does not.
bool poll(const Point& point, bool take_failure) {
  if (!point.reached()) {
    point.lane->advance();
    return false;
  }
  point.report(take_failure);
  return true;
}

class CheckMarker final : public Marker {
 public:
  CheckMarker(Backend& backend, Lane& lane)
      : backend_(backend), point_(lane.add([time = time_] { *time = Clock::now(); })) {}

  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] Backend& backend() const override { return backend_; }
  void wait() const override {
    point_.reach();
    point_.report(false);
  }
  [[nodiscard]] bool done() const override { return poll(point_, false); }
  [[nodiscard]] double seconds_since(const Marker& start) const override {
    return std::chrono::duration<double>(*time_ - *dynamic_cast<const CheckMarker&>(start).time_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Backend& backend_;
  std::shared_ptr<Clock::time_point> time_ = std::make_shared<Clock::time_point>();
  Point point_;
};

// A step that outlives its call.
class KeptStep {
 public:
  KeptStep(const char* routine, const Step& step, bool doomed) : routine_(routine), step_(step), doomed_(doomed) {
    if (const auto* merged = std::get_if<Merged>(&step)) calls_.assign(merged->calls, merged->calls + merged->count);
    if (const auto* copy = std::get_if<Transfer>(&step)) known_sides_ = known_sides(*copy);
  }

  void operator()() const {
    if (!calls_.empty()) {
      if (doomed_) fail(Status::device_failure, description_of(calls_.front()), ": an injected fault");
      return execute(Merged{calls_.data(), static_cast<int>(calls_.size())});
    }
    try {
      if (doomed_) fail(Status::device_failure, "an injected fault");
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
  bool doomed_;
  int known_sides_ = 0;
  std::vector<SmallCall> calls_;
};

class CheckExecutor final : public Executor {
 public:
  CheckExecutor(CheckBackend& backend, Lane& lane, const char* routine)
      : backend_(backend), lane_(lane), routine_(routine) {}
  ~CheckExecutor() override {
    if (scratch_ != nullptr) lane_.add([&backend = backend_, data = scratch_] { backend.release(data); });
  }

  std::string_view run(const Step& step) override {
    const bool copies = std::holds_alternative<Transfer>(step);
    if (!copies && backend_.strikes(Fault::launch))
      fail(Status::device_failure, "an injected fault refused the launch");
    const Point after =
        lane_.add(KeptStep(routine_, step, backend_.strikes(copies ? Fault::copy : Fault::kernel)), {}, true);
    if (const auto* reduce = std::get_if<Reduce>(&step); reduce != nullptr && reduce->to_host) {
      after.reach();
      after.report(true);
    }
    return "check";
  }

  [[nodiscard]] void* scratch(Index bytes) override {
    if (confined_ != nullptr && bytes <= confined_bytes_) return confined_;
    if (confined_ == nullptr) scratch_ = backend_.allocate(bytes, Memory::device);
    if (scratch_ != nullptr) return scratch_;
    fail(Status::out_of_memory, "the GPU is too full for the least workspace, ",
         readable_bytes(static_cast<double>(bytes)), "; nothing was written");
  }
  // The CPU's general kernel needs no workspace.
  void reserve_for_products(Type /*type*/, Index /*k*/) override {}
  void confine(std::byte* memory, Index bytes) override {
    confined_ = memory;
    confined_bytes_ = bytes;
  }

 private:
  CheckBackend& backend_;
  Lane& lane_;
  const char* routine_;
  void* scratch_ = nullptr;
  std::byte* confined_ = nullptr;
  Index confined_bytes_ = 0;
};

class CheckQueue final : public Queue {
 public:
  CheckQueue(CheckBackend& backend, std::shared_ptr<Lane> lane) : backend_(backend), lane_(std::move(lane)) {}
  ~CheckQueue() override { lane_->abandon(); }

  [[nodiscard]] Backend& backend() const override { return backend_; }
  [[nodiscard]] NativeStream native(bool /*seen*/) override {
    fail(Status::invalid_value, "Stream::native: this stream is on a check device, so it has no CUDA stream");
  }

  std::string_view run(const char* routine, const Work& work) override {
    const std::lock_guard lock(mutex_);
    CheckExecutor executor(backend_, *lane_, routine);
    return work(executor);
  }

  void hold(const std::function<void(Queue&)>& f) override {
    const std::lock_guard lock(mutex_);
    f(*this);
  }

  void fill(void* to, std::byte value, std::size_t bytes) override {
    add([=] {
      const Backing backing = backing_of(to);
      if (backing.after < bytes) fail(Status::device_failure, "fill: the memory at ", to, " is freed");
      std::memset(backing.data, static_cast<int>(value), bytes);
    });
  }
  void run_on_host(std::function<void()> function) override { add(std::move(function)); }

  [[nodiscard]] void* allocate(std::size_t bytes) override { return backend_.allocate(bytes, Memory::device); }
  void deallocate(void* data) override {
    add([&backend = backend_, data] { backend.release(data); });
  }

  void wait() override {
    const Point end = lane_->end_with_others();
    end.reach();
    end.report(true);
  }
  [[nodiscard]] bool done() override { return poll(lane_->end_with_others(), true); }

  [[nodiscard]] std::shared_ptr<const Marker> record() override {
    const std::lock_guard lock(mutex_);
    return std::make_shared<CheckMarker>(backend_, *lane_);
  }

  void start_after(const Marker& marker) override {
    const auto* simulated = dynamic_cast<const CheckMarker*>(&marker);
    simulated != nullptr ? add(nullptr, simulated->point()) : marker.wait();
  }

 private:
  void add(std::function<void()> work, const Point& after = {}) {
    const std::lock_guard lock(mutex_);
    lane_->add(std::move(work), after);
  }

  CheckBackend& backend_;
  std::shared_ptr<Lane> lane_;
  ForkSafe<std::recursive_mutex> mutex_;  // Keeps the steps of one call together.
};

}  // namespace

std::shared_ptr<Queue> make_queue(CheckBackend& backend, std::shared_ptr<Lane> lane) {
  return std::make_shared<CheckQueue>(backend, std::move(lane));
}

}  // namespace heddle::detail::check
