/// The memory that a program shares with its GPU process.
///
/// It is a System V segment. That takes no file descriptor, which the program could close or see, and its count of
/// attachments tells each side whether the other still lives.
#pragma once

#include <linux/futex.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <heddle/error.hpp>
#include <thread>

#include "plan/offload/offload_target.hpp"

namespace heddle::detail {

/// Text of a bounded length.
struct FixedString {
  std::array<char, 512> letters{};

  FixedString() = default;
  explicit FixedString(std::string_view text) { text.copy(letters.data(), letters.size() - 1); }
  [[nodiscard]] const char* text() const { return letters.data(); }
};

/// The mailbox for one call at a time. Only its owner may write it, and each message passes it to the other side.
struct Channel {
  enum Side : std::uint32_t { program, server };
  enum class Message : std::uint8_t { task, read_input, read_output, before_writes, write, done, failed };

  std::atomic<Side> owner{program};
  std::array<std::atomic<bool>, 2> is_asleep{};

  Message message = Message::done;
  OffloadTask task;
  Operand part;  ///< In the program's memory.
  Operand slot;  ///< In the ring, by the server's address.
  Status status{};
  FixedString problem;

  void pass_to(Side other, Message next) {
    message = next;
    owner = other;
    if (is_asleep.at(other)) syscall(SYS_futex, &owner, FUTEX_WAKE, 1);
  }

  /// Waits until this side owns the channel, for at most `timeout` if given, and returns whether it does.
  bool await(Side own, const timespec* timeout) {
    // Most answers come in the time that a slot takes to fill.
    const auto limit = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    while (owner != own && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
    if (owner == own) return true;
    is_asleep.at(own) = true;
    syscall(SYS_futex, &owner, FUTEX_WAIT, own == program ? server : program, timeout);
    is_asleep.at(own) = false;
    return owner == own;
  }
};

struct SharedSegment {
  /// More callers would only share the same bus.
  static constexpr int channel_count = 8;
  static constexpr int closed = -1;

  /// The number of calls in progress. An idle server changes 0 to `closed`, and exits.
  std::atomic<int> callers{0};
  std::atomic<std::uint64_t> tasks{0};
  std::array<Channel, channel_count> channels;

  /// The server reports here whether it has opened the GPU, after filling in the fields below.
  Channel handshake{.owner = Channel::server};
  std::uintptr_t server_address = 0;
  DeviceKind kind = DeviceKind::cpu;
  int processors = 0;
  FixedString name;
  FixedString architecture;

  static constexpr std::size_t header_bytes = std::size_t{2} << 20U;
  static constexpr std::size_t bytes = header_bytes + channel_count * HostMemory::ring_bytes;

  /// The staging rings follow this header.
  [[nodiscard]] std::byte* ring(std::size_t channel) {
    return reinterpret_cast<std::byte*>(this) + header_bytes + channel * HostMemory::ring_bytes;
  }
};
static_assert(sizeof(SharedSegment) <= SharedSegment::header_bytes && std::is_trivially_copyable_v<OffloadTask>);

/// Null if it fails.
inline SharedSegment* attach_segment(int segment) {
  void* address = shmat(segment, nullptr, 0);
  return reinterpret_cast<std::intptr_t>(address) != -1 ? static_cast<SharedSegment*>(address) : nullptr;
}

inline bool has_both_sides(int segment) {
  shmid_ds state{};
  return shmctl(segment, IPC_STAT, &state) == 0 && state.shm_nattch >= 2;
}

}  // namespace heddle::detail
