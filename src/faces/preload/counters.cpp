#include "faces/preload/counters.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "core/rank.hpp"

namespace heddle::preload {

// The link's target is checked, since on another machine of a job the same path could be any file.
CallCounters* open_counters(const char* setting) {
  const char* space = std::strchr(setting, ' ');
  if (space == nullptr) return nullptr;
  std::array<char, PATH_MAX> path{};
  std::array<char, PATH_MAX> wanted{};
  std::array<char, PATH_MAX> target{};
  std::snprintf(path.data(), path.size(), "%.*s", static_cast<int>(space - setting), setting);
  std::snprintf(wanted.data(), wanted.size(), "/memfd:%s (deleted)", space + 1);
  if (readlink(path.data(), target.data(), target.size() - 1) < 0 || target != wanted) return nullptr;
  const int file = open(path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  const bool fits = lseek(file, 0, SEEK_END) == sizeof(CallCounters);
  void* memory = fits ? mmap(nullptr, sizeof(CallCounters), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  return memory != MAP_FAILED ? static_cast<CallCounters*>(memory) : nullptr;
}

// No one waits for the names to be written, since a reader skips a row until it has a call.
CallCounters::Row* CallCounters::row_for(std::string_view routine, std::string_view where, std::string_view reason,
                                         bool counts_bytes) {
  constexpr int unread = -2;
  static constinit std::atomic<int> rank{unread};
  if (rank == unread) rank = detail::rank_in_job().global;
  constexpr std::uint64_t prime = 0x100000001b3;
  std::uint64_t hash = static_cast<std::uint64_t>(rank + 2) * shards + own_shard();
  for (const std::string_view name : {routine, where, reason}) {
    for (const unsigned char letter : name) hash = (hash * prime) ^ letter;
  }
  const auto write = [](auto& field, std::string_view name) {
    std::copy_n(name.begin(), std::min(name.size(), field.size() - 1), field.data());
  };
  const std::uint64_t key = hash * prime | 1U;
  for (std::size_t probe = 0; probe < rows.size(); ++probe) {
    Row& row = rows[((key >> 32U) + probe) % rows.size()];
    std::uint64_t found = row.key;
    if (found == 0 && row.key.compare_exchange_strong(found, key)) {
      write(row.routine, routine);
      write(row.where, where);
      write(row.reason, reason);
      row.rank = rank;
      row.counts_bytes = counts_bytes;
      return &row;
    }
    if (found == key) return &row;
  }
  return nullptr;
}

}  // namespace heddle::preload
