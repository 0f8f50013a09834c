/// Finds the uses of watched memory that no wait puts in order. A task runs as late as it can, so anything that
/// happened between its sending and its running, and that it does not follow, could have gone either way on a GPU.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "check/task_queue.hpp"
#include "core/call.hpp"

namespace heddle::detail::check {

using Action = std::function<void()>;

/// Each returns the task to add to `queue`. If it finds a race, it warns and throws. The uses of the first kind of work
/// are observed, and `arguments` hold the addresses that it is given.
Action watched(TaskQueue& queue, std::string name, std::span<const std::byte> arguments, Action work);
Action watched(TaskQueue& queue, std::string name, const Transfer& copy, Action work);
Action watched(Action host_function);

/// At exit, runs the device's queued work if any could show a race.
void look_for_races_at_exit(BusyQueues& device);

}  // namespace heddle::detail::check
