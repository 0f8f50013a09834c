#include "check/races.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <optional>
#include <set>

#include "check/watched_memory.hpp"
#include "core/fail.hpp"

namespace heddle::detail::check {
namespace {

// What a task or the host did.
struct Record {
  std::string name;
  Position position;  // After the task. The host's has no queue.
  std::uint64_t time;
  std::vector<Use> uses;
};

struct History {
  ForkSafeMutex running;
  ForkSafeMutex mutex;
  std::uint64_t now = 0;
  std::set<std::uint64_t> sent;  // The times of the tasks that have not run.
  std::deque<Record> records;    // From the first of those on.
  std::atomic<bool> is_exiting{false};

  // The host's uses must have their time before any other is given out.
  std::uint64_t tick() {
    if (const std::vector<Use> uses = take_host_uses(); !uses.empty()) records.push_back({"the host", {}, ++now, uses});
    return ++now;
  }
};

History& history() { return immortal<History>(); }

std::optional<std::string> race_between(const Record& earlier, const Record& later) {
  for (const Use& first : earlier.uses) {
    const auto second = std::ranges::find_if(later.uses, [&](const Use& use) { return first.conflicts_with(use); });
    if (second == later.uses.end()) continue;
    const auto verb = [](const Use& use) { return use.writes ? " writes " : " reads "; };
    const bool is_host = earlier.position.queue == nullptr;
    return text("a wait is missing: ", earlier.name, verb(first),
                static_cast<const void*>(std::max(first.first, second->first)), ", which ", later.name, verb(*second),
                is_host ? "in a stream that it has not waited for" : "in another stream, with no event between them");
  }
  return std::nullopt;
}

class Task {
 public:
  template <class Claimed>
  Task(TaskQueue& queue, std::string name, const Claimed& claimed, std::vector<Use> known = {})
      : queue_(queue), name_(std::move(name)), known_(std::move(known)) {
    const std::lock_guard lock(history().mutex);
    history().sent.insert(sent_ = history().tick());
    claim_.emplace(claimed);
  }
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  ~Task() {
    History& all = history();
    const std::lock_guard lock(all.mutex);
    all.sent.erase(sent_);
    while (!all.records.empty() && (all.sent.empty() || all.records.front().time < *all.sent.begin()))
      all.records.pop_front();
  }

  void run(const Action& work) {
    History& all = history();
    const std::lock_guard running(all.running);
    const TaskQueue::Predecessors before = queue_.predecessors();
    Record own{name_, queue_.after_running(), 0, run_on_device(work)};
    claim_.reset();
    if (!known_.empty()) own.uses = known_;
    const std::lock_guard lock(all.mutex);
    own.time = all.tick();
    std::optional<std::string> race;
    for (auto other = all.records.rbegin(); !race && other != all.records.rend() && other->time > sent_; ++other) {
      if (other->position.queue != own.position.queue && !before.include(other->position))
        race = race_between(*other, own);
    }
    all.records.push_back(std::move(own));
    if (!race) return;
    warn(*race);
    fail(Status::device_failure, *race);
  }

 private:
  TaskQueue& queue_;
  std::string name_;
  std::vector<Use> known_;
  std::uint64_t sent_ = 0;
  std::optional<Claim> claim_;
};

// Memory may come to be watched while a task waits.
template <class MakeTask>
Action as_task(Action work, MakeTask make_task) {
  if (watches_any()) return [task = make_task(), work = std::move(work)] { task->run(work); };
  return [work = std::move(work)] {
    if (!watches_any()) return work();
    const std::lock_guard running(history().running);
    run_on_device(work);
  };
}

// A sample of its runs.
std::vector<Use> uses_of(const Transfer& copy) {
  constexpr std::size_t most_runs = 64;
  std::vector<Use> uses;
  for (std::size_t index = 0; index < copy.height; index += copy.height / most_runs + 1) {
    const Transfer part = copy.run(index);
    for (const auto& [address, writes] : {std::pair<const void*, bool>(part.to, true), {part.from, false}}) {
      if (const auto* first = static_cast<const std::byte*>(address); first != nullptr)
        uses.push_back({first, first + part.width, writes});
    }
  }
  return uses;
}

}  // namespace

Action watched(TaskQueue& queue, std::string name, std::span<const std::byte> arguments, Action work) {
  return as_task(std::move(work), [&] { return std::make_shared<Task>(queue, std::move(name), arguments); });
}

Action watched(TaskQueue& queue, std::string name, const Transfer& copy, Action work) {
  return as_task(std::move(work), [&] {
    const std::vector<Use> uses = uses_of(copy);
    return std::make_shared<Task>(queue, std::move(name), std::span(uses), uses);
  });
}

// At exit its data may be gone.
Action watched(Action host_function) {
  return [function = std::move(host_function)] { history().is_exiting ? void() : run_in_order(function); };
}

void look_for_races_at_exit(BusyQueues& device) {
  History& all = history();
  {
    const std::lock_guard lock(all.mutex);
    all.tick();
    if (all.sent.empty() || all.records.empty()) return;
  }
  all.is_exiting = true;
  for (const Position& end : device.ends()) end.reach();
  all.is_exiting = false;
}

}  // namespace heddle::detail::check
