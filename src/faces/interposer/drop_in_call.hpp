#pragma once

#include <optional>
#include <string>

#include "faces/interposer/conventions.hpp"
#include "faces/preload/protocol.hpp"
#include "plan/offload/offload_target.hpp"
#include "plan/route.hpp"

namespace heddle::interposer {

/// Decides where a valid call of the drop-in BLAS or LAPACK runs, runs it, and tells the log.
class DropInCall : detail::NonCopyable {
 public:
  /// If it throws, the call is not done.
  preload::Outcome run();
  /// Whether `run` would try a GPU.
  [[nodiscard]] bool moves() const { return choose().route.site != detail::Site::cpu; }

 protected:
  DropInCall(const preload::BlasCall& call, const Conventions& library) : call_(call), library_(library) {}

  [[nodiscard]] const preload::BlasCall& call() const { return call_; }
  void report_gpu_failure(const Error& cause) const;

 private:
  /// Operations from level 3 up, and otherwise bytes moved.
  [[nodiscard]] virtual double work() const = 0;
  /// From level 3 up.
  [[nodiscard]] virtual detail::Workload workload() const = 0;
  /// False if no step needed the GPU. It throws only if nothing was written.
  virtual bool run_on(detail::OffloadTarget& gpu) = 0;
  virtual void run_on_cpu() = 0;

  struct Choice {
    detail::Route route;
    std::shared_ptr<detail::OffloadTarget> gpu;
  };
  // It opens the GPU only for a call that the quickest would take.
  [[nodiscard]] Choice choose() const;
  [[nodiscard]] detail::Route route_on(const detail::Machine& machine) const;
  void explain(std::string_view where, const std::string& why) const;

  const preload::BlasCall& call_;
  const Conventions& library_;
};

/// Makes a call of this many operations to the host BLAS's own `function`, if there is one and it may be called.
[[nodiscard]] bool ran_in_host_blas(const preload::BlasCall& call, void* function, double work);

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
