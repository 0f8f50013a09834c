// The process that drives a GPU for an unmodified program.

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "core/fail.hpp"
#include "plan/devices.hpp"
#include "plan/offload/gpu_process.hpp"

namespace heddle::detail {
namespace {

using Message = Channel::Message;

// Restarting takes about a second, but an idle context holds some of the GPU's memory.
constexpr std::chrono::seconds longest_idle{60};
constexpr std::chrono::milliseconds watch_period{50};

// The program's memory, which the program itself copies to and from the ring.
class ProgramMemory final : public HostMemory {
 public:
  ProgramMemory(Channel& channel, std::byte* ring) : channel_(channel), ring_(ring) {}

  void read(const Operand& slot, const Operand& part, bool is_output) override {
    ask(is_output ? Message::read_output : Message::read_input, part, slot);
  }
  void write(const Operand& part, const Operand& slot) override { ask(Message::write, part, slot); }
  void before_writes() override { ask(Message::before_writes, {}, {}); }
  [[nodiscard]] std::byte* ring() const override { return ring_; }

  void await_reply() const {
    while (!channel_.await(Channel::server, nullptr)) continue;
  }

 private:
  void ask(Message message, const Operand& part, const Operand& slot) {
    channel_.part = part;
    channel_.slot = slot;
    channel_.pass_to(Channel::program, message);
    await_reply();
  }

  Channel& channel_;
  std::byte* ring_;
};

template <class F>
bool answer(Channel& channel, F work) {
  try {
    work();
    channel.pass_to(Channel::program, Message::done);
    return true;
  } catch (const std::exception& cause) {
    const auto* error = dynamic_cast<const Error*>(&cause);
    channel.status = error != nullptr ? error->status() : Status::device_failure;
    channel.problem = FixedString(cause.what());
    channel.pass_to(Channel::program, Message::failed);
    return false;
  }
}

GpuBackend& gpu_named(const std::string& name) {
  const auto [backend, problem] = name == "auto" ? chosen_gpu() : ChosenGpu{&backend_named(name), name + " is no GPU"};
  GpuBackend* gpu = backend != nullptr ? gpu_behind(*backend) : nullptr;
  if (gpu == nullptr) fail(Status::no_device, problem);
  if (name == "auto" && gpu->is_exclusive()) {
    fail(Status::no_device, gpu->properties().name,
         " admits one process at a time, and the program may want it; set HEDDLE_DEVICE=cuda if it does not");
  }
  return *gpu;
}

[[noreturn]] void run_channel(OffloadTarget& target, GpuBackend& gpu, Channel& channel, std::byte* ring) {
  ProgramMemory memory(channel, ring);
  for (bool is_pinned = false;;) {
    memory.await_reply();
    answer(channel, [&] {
      if (!std::exchange(is_pinned, true)) gpu.pin(ring, HostMemory::ring_bytes);
      target.run(channel.task, memory);
    });
  }
}

void open_channels(SharedSegment& shared, const std::string& name) {
  GpuBackend& gpu = gpu_named(name);
  OffloadTarget& target = *new LocalTarget(gpu);
  shared.server_address = reinterpret_cast<std::uintptr_t>(&shared);
  shared.kind = gpu.properties().kind;
  shared.processors = gpu.properties().processors;
  shared.name = FixedString(gpu.properties().name);
  shared.architecture = FixedString(gpu.properties().architecture);
  for (std::size_t index = 0; index < shared.channels.size(); ++index) {
    std::thread([&shared, &target, &gpu, index] {
      run_channel(target, gpu, shared.channels.at(index), shared.ring(index));
    }).detach();
  }
}

// It must not hold the program's pipes open, nor share its terminal's signals.
void detach_from_program() {
  setsid();
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  // The wheel's C library is too old for closefrom.
  std::vector<int> open_files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    open_files.push_back(std::stoi(entry.path().filename()));
  for (const int file : open_files) {
    if (file > STDERR_FILENO) close(file);
  }
}

void wait_until_unused(int segment, SharedSegment& shared) {
  std::uint64_t tasks = 0;
  for (auto last_busy = std::chrono::steady_clock::now(); has_both_sides(segment);) {
    std::this_thread::sleep_for(watch_period);
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(tasks, shared.tasks) != shared.tasks) last_busy = now;
    if (int none = 0;
        now - last_busy > longest_idle && shared.callers.compare_exchange_strong(none, SharedSegment::closed))
      return;
  }
}

}  // namespace

int gpu_process_main(int argc, char** argv) {
  const int segment = argc == 3 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : -1;
  SharedSegment* shared = attach_segment(segment);
  if (shared == nullptr) {
    std::fputs("heddle starts this program itself, to drive a GPU\n", stderr);
    return EXIT_FAILURE;
  }
  // A double fork detaches the server from the program. From then on, the segment's count of attachments shows whether
  // it is alive.
  if (const pid_t second = fork(); second != 0) _exit(second > 0 ? EXIT_SUCCESS : EXIT_FAILURE);
  detach_from_program();
  if (answer(shared->handshake, [&] { open_channels(*shared, argv[2]); })) wait_until_unused(segment, *shared);
  // The driver frees all that the process held.
  _exit(EXIT_SUCCESS);
}

}  // namespace heddle::detail
