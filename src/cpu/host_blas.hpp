/// Finds and opens the host BLAS, at first need.
#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <heddle/device.hpp>
#include <heddle/types.hpp>
#include <optional>
#include <string>
#include <thread>

#include "core/fork_guard.hpp"
#include "core/fork_safe_mutex.hpp"
#include "cpu/threads.hpp"

namespace heddle::detail::cpu {

class HostBlas {
 public:
  /// Each has one name for real types and one for complex types.
  enum class Routine {
    gemm,
    gemv,
    gbmv,
    hemv,
    hbmv,
    hpmv,
    trmv,
    tbmv,
    tpmv,
    trsv,
    tbsv,
    tpsv,
    geru,
    gerc,
    her,
    hpr,
    her2,
    hpr2,
    syrk,
    herk,
    count
  };

  /// Takes HEDDLE_HOST_BLAS's value: a path, "none", or nothing for the default.
  explicit HostBlas(const std::string& wanted);

  [[nodiscard]] const HostBlasInfo& info() const { return info_; }
  /// The Fortran function, with 32-bit integers. Null if there is none for this type.
  [[nodiscard]] void* find(Routine routine, Type type) const;
  /// Any of its functions. Null if it has none of that name.
  [[nodiscard]] void* find(const char* name) const;

  /// Held during each call of the host BLAS. It limits the concurrent callers, since OpenBLAS fails past a number that
  /// is fixed when it is built.
  ///
  /// OpenBLAS's OpenMP build also hangs if its team is smaller than it asked for, spins while another caller has a
  /// team, and changes the thread's OpenMP settings. So large calls run one at a time with a team, and small ones on
  /// one thread.
  class CallGuard {
   public:
    CallGuard(HostBlas& blas, double operations);
    CallGuard(const CallGuard&) = delete;
    CallGuard& operator=(const CallGuard&) = delete;
    ~CallGuard();

    /// False once another thread has begun to exit, which will unmap the library's memory.
    [[nodiscard]] bool is_granted() const { return is_granted_; }

   private:
    HostBlas& blas_;
    ForkGuard hold_;
    bool is_granted_;
    std::unique_lock<ForkSafeMutex> team_lock_;
    std::optional<TeamSize> team_;
  };

  /// Resets the counts of callers that the parent's other threads held.
  void recover_in_child();
  /// At exit: waits for other threads' calls, and refuses new ones.
  void close();

 private:
  bool open(const std::string& name, int flags);

  HostBlasInfo info_;
  void* library_ = nullptr;
  std::array<std::array<void*, 4>, static_cast<int>(Routine::count)> functions_{};  // For s, d, c and z.
  bool uses_openmp_ = false;
  ForkSafeMutex team_;
  unsigned most_callers_ = 1;
  sem_t caller_slots_{};
  std::atomic<int> callers_{0};
  std::atomic<std::thread::id> exiting_thread_;
};

HostBlas& host_blas();

}  // namespace heddle::detail::cpu
