#pragma once

#include <sys/mman.h>

#include <memory>

#include "core/fail.hpp"
#include "core/rank.hpp"
#include "core/spare_memory.hpp"
#include "cpu/executor.hpp"

namespace heddle::detail {

/// Host memory that an unmodified program did not plan for. It throws Status::out_of_memory unless the host can easily
/// spare it, since Linux grants more than it has, and kills the process that then uses it. A job's ranks tend to
/// ask together, so each counts on its share alone.
inline std::unique_ptr<std::byte[]> spare_workspace(Index bytes) {
  constexpr Index always_spare = Index{64} << 20;
  if (bytes > always_spare && bytes > spare_host_bytes() / 2 / std::max(rank_in_job().local_count, 1))
    fail(Status::out_of_memory, "the host cannot spare ", readable_bytes(static_cast<double>(bytes)), " for a copy");
  std::unique_ptr<std::byte[]> memory = cpu::host_workspace(bytes);
  // Huge pages avoid most of the faults.
  constexpr std::size_t huge_page = 2 << 20;
  void* start = memory.get();
  if (auto room = static_cast<std::size_t>(bytes); std::align(huge_page, huge_page, start, room) != nullptr)
    madvise(start, room / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

}  // namespace heddle::detail
