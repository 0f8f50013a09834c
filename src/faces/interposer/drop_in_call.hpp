#pragma once

#include <optional>
#include <string>

#include "faces/preload/protocol.hpp"
#include "plan/offload/offload_target.hpp"
#include "plan/route.hpp"

namespace heddle::interposer {

/// Decides where a valid call of the drop-in BLAS or LAPACK runs, runs it, and tells the log and the report.
class DropInCall : detail::NonCopyable {
 public:
  /// Returns where it ran. If it throws, `answer` says whether the call is done.
  std::string run(int& answer);

 protected:
  /// Below level 3, a call moves only if it is forced to, and its work is counted in bytes.
  DropInCall(const preload::BlasCall& call, bool is_below_level3) : call_(call), is_below_level3_(is_below_level3) {}

  [[nodiscard]] const preload::BlasCall& call() const { return call_; }
  void report_gpu_failure(const Error& cause) const;
  /// Makes the call to the host BLAS's own `function`, if there is one and it may be called.
  [[nodiscard]] bool ran_in_host_blas(void* function) const;

 private:
  [[nodiscard]] virtual double work() const = 0;
  /// From level 3 up.
  [[nodiscard]] virtual detail::Workload workload() const = 0;
  /// False if no step needed the GPU. It throws only if nothing was written.
  virtual bool run_on(detail::OffloadTarget& gpu) = 0;
  virtual void run_on_cpu() = 0;

  std::string place_and_run();
  [[nodiscard]] detail::Route route_on(const detail::Machine& machine) const;
  void explain(std::string_view where, const std::string& why) const;

  const preload::BlasCall& call_;
  bool is_below_level3_;
};

/// Once BLAS's own checks have passed, only overlapping operands can cause these errors.
inline bool is_overlap(const Error& cause) {
  return cause.status() == Status::invalid_pointer || cause.status() == Status::invalid_size;
}

/// libheddle's own data about a binding, which `make` gives at the first call.
template <class F>
const auto& cached(const preload::Binding& binding, F make) {
  using Data = decltype(make());
  if (binding.cache == nullptr) {
    const auto* made = new Data(make());
    // Another thread may have cached one first.
    if (const void* none = nullptr; !binding.cache.compare_exchange_strong(none, made)) delete made;
  }
  return *static_cast<const Data*>(binding.cache.load());
}

}  // namespace heddle::interposer
