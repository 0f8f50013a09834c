#include "plan/offload/gpu_process.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "core/fail.hpp"
#include "plan/offload/spawn.hpp"

namespace heddle::detail {

GpuProcess::GpuProcess(const std::string& program, const std::string& device)
    : segment_(shmget(IPC_PRIVATE, SharedSegment::bytes, SHM_R | SHM_W | SHM_NORESERVE)) {
  SharedSegment* memory = segment_ >= 0 ? attach_segment(segment_) : nullptr;
  const int cause = errno;
  // The segment is marked for removal now, and lasts while either process is attached.
  if (segment_ >= 0) shmctl(segment_, IPC_RMID, nullptr);
  if (memory == nullptr) fail(Status::no_device, "no memory can be shared: ", std::generic_category().message(cause));
  madvise(memory, SharedSegment::bytes, MADV_DONTFORK);
  shared_ = std::construct_at(memory);
  try {
    spawn_detached({program, std::to_string(segment_), device});
    HostMemory unused;
    handle_requests(shared_->handshake, unused);
  } catch (const std::exception& error) {
    shmdt(shared_);
    fail(Status::no_device, error.what());
  }
  properties_ = {.kind = shared_->kind,
                 .name = shared_->name.text(),
                 .architecture = shared_->architecture.text(),
                 .processors = shared_->processors};
}

GpuProcess::~GpuProcess() {
  if (fork_depth_ == fork_depth()) shmdt(shared_);
}

bool GpuProcess::enter() {
  if (fork_depth_ != fork_depth()) return false;
  for (int callers = shared_->callers; callers != SharedSegment::closed;) {
    if (shared_->callers.compare_exchange_weak(callers, callers + 1)) return true;
  }
  return false;
}

void GpuProcess::run(const OffloadTask& task, HostMemory& memory) {
  free_channels_.acquire();
  // The first channels are preferred, since each pins its ring at its first use.
  std::size_t index = 0;
  while (is_taken_.at(index).exchange(true)) index = (index + 1) % is_taken_.size();
  const auto give_back = [&](GpuProcess* /*self*/) {
    is_taken_.at(index) = false;
    free_channels_.release();
  };
  const std::unique_ptr<GpuProcess, decltype(give_back)> taken(this, give_back);
  ++shared_->tasks;
  shared_->channels.at(index).task = task;
  shared_->channels.at(index).pass_to(Channel::server, Channel::Message::task);
  handle_requests(shared_->channels.at(index), memory);
}

// Makes the copies that the GPU process asks for, until it reports the end of the task.
void GpuProcess::handle_requests(Channel& own, HostMemory& memory) {
  using Message = Channel::Message;
  constexpr timespec timeout{.tv_sec = 0, .tv_nsec = 100'000'000};
  for (;; own.pass_to(Channel::server, Message::done)) {
    while (!own.await(Channel::program, &timeout)) {
      if (!has_both_sides(segment_) && own.owner != Channel::program)
        fail(Status::device_failure, "the process that drives the GPU has ended");
    }
    if (own.message == Message::done) return;
    if (own.message == Message::failed) fail(own.status, own.problem.text());
    if (own.message == Message::before_writes) {
      memory.before_writes();
      continue;
    }
    Operand slot = own.slot;
    slot.data =
        reinterpret_cast<std::byte*>(shared_) + (reinterpret_cast<std::uintptr_t>(slot.data) - shared_->server_address);
    own.message == Message::write ? memory.write(own.part, slot)
                                  : memory.read(slot, own.part, own.message == Message::read_output);
  }
}

}  // namespace heddle::detail
