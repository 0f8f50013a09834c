/// The counts behind a report. `heddle run` or the Python module owns this memory, and every process under it adds to
/// it. python/heddle/_report.py reads the same layout.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace heddle::preload {

/// HEDDLE_REPORT holds the path of an anonymous file, a space, and that file's unique name.
struct CallCounters {
  /// One routine's calls in one place for one reason, from some of the threads.
  struct alignas(64) Row {
    std::atomic<std::uint64_t> calls;
    /// Of the longest side of any operand. They are 0 until one is known.
    std::atomic<std::int64_t> least_size;
    std::atomic<std::int64_t> most_size;
    std::atomic<double> seconds;
    std::atomic<double> nested_seconds;  ///< The part that another row has too.
    std::atomic<double> work;            ///< Done in that time, if it is known.
    std::atomic<std::uint64_t> key;      ///< 0 while the row is free.
    int rank;                            ///< In an MPI job, or -1.
    bool counts_bytes;
    alignas(64) std::array<char, 48> routine;
    std::array<char, 16> where;
    std::array<char, 64> reason;

    /// Returns the number of calls before this one.
    std::uint64_t add_call(std::int64_t size) {
      constexpr auto relaxed = std::memory_order_relaxed;
      for (auto known = most_size.load(relaxed); size > known;) most_size.compare_exchange_weak(known, size);
      for (auto known = least_size.load(relaxed); size > 0 && (known == 0 || size < known);)
        least_size.compare_exchange_weak(known, size);
      return calls.fetch_add(1, relaxed);
    }
  };

  /// Threads that shared a row would contend for it.
  static constexpr int shards = 16;
  static int own_shard() {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    return static_cast<int>((reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer()) * odd >> 40U) % shards);
  }

  /// This thread's row. It is null if there is no room.
  Row* row_for(std::string_view routine, std::string_view where, std::string_view reason, bool counts_bytes);

  /// While the owner sets this, the processes under it leave every call to their own libraries.
  std::atomic<bool> is_paused;
  std::array<Row, 1 << 14> rows;
};
static_assert(sizeof(CallCounters) == 64 + (192 << 14));

/// Maps the counters that a value of HEDDLE_REPORT names. It is null if they are not on this machine.
CallCounters* open_counters(const char* setting);

}  // namespace heddle::preload
