/// Memory whose uses are observed by page faults. A watched allocation's bytes lie at its own address, behind a
/// protection that is lifted, a chunk at a time, for whoever may touch them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace heddle::detail::check {

/// Bytes that were surely read or written. They are only a sample of all that were.
struct Use {
  const std::byte* first;
  const std::byte* end;
  bool writes;

  [[nodiscard]] bool conflicts_with(const Use& other) const {
    return (writes || other.writes) && first < other.end && other.first < end;
  }
  auto operator<=>(const Use&) const = default;
};

/// `data` starts a page, and the allocation owns all of its last one.
void start_watching(std::byte* data, std::size_t bytes, bool on_host);
void stop_watching(std::byte* data);
[[nodiscard]] bool watches_any();

/// While it lives, the host's uses of some pinned or shared memory are recorded, since queued work will use that.
class Claim {
 public:
  /// For all the allocations that any word of these arguments points into.
  explicit Claim(std::span<const std::byte> arguments);
  /// For the pages that these fill.
  explicit Claim(std::span<const Use> uses);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

 private:
  void add(const Use& use);
  std::vector<Use> uses_;
};

/// Runs work that may touch any device memory, and returns its uses. One thread at a time may call it.
std::vector<Use> run_on_device(const std::function<void()>& work);
/// Runs a function that is in a stream's order, so that its uses of claimed memory are not the host's.
void run_in_order(const std::function<void()>& function);
/// Whether this thread is inside run_on_device.
[[nodiscard]] bool is_running_on_device();
/// Runs a part of such work on another thread, whose uses then count as that work's.
void help_on_device(const std::function<void()>& part);
/// The host's uses of claimed memory since the last call.
std::vector<Use> take_host_uses();

}  // namespace heddle::detail::check
