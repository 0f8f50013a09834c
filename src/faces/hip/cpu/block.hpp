/// Runs the blocks of kernels on one of the system's threads. A kernel's threads run in turn on one fiber until one has
/// to wait. That one keeps the fiber, and another takes the rest.
#pragma once

#include <hip/detail/cpu_runtime.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <cstddef>
#include <vector>

namespace heddle::hip {

class Block {
 public:
  /// This system thread's own.
  static Block& own();
  /// Null outside a kernel.
  static Block* running();

  /// Runs `count` blocks, from blockIdx on. blockDim and gridDim are set.
  void run(const heddle_hip::Kernel& kernel, std::int64_t count);

  int barrier(bool vote);
  void exchange(heddle_hip::Exchange& own);
  void* dynamic_shared() { return shared_.data(); }

 private:
  using Fiber = boost::context::fiber;
  using Lanes = std::uint64_t;

  struct Thread {
    Fiber fiber;  ///< Empty unless it waits.
    uint3 at{};
    heddle_hip::Exchange* exchange = nullptr;  ///< Null at a barrier.
  };

  /// False if there is none.
  bool go_to_next_block();
  void start_threads();
  void finish_threads();
  Fiber idle_fiber();
  void resume(Thread& thread);
  void wait(heddle_hip::Exchange* exchange);
  /// False if no lane of the warp that begins at `first` is in an exchange.
  bool settle_exchange(int first);

  const heddle_hip::Kernel* kernel_ = nullptr;
  std::int64_t blocks_left_ = 0;
  int size_ = 0;
  int waiting_ = 0;
  int exchanging_ = 0;
  int votes_ = 0;
  int last_votes_ = 0;
  bool has_stopped_ = false;  ///< Whether the fiber that last ran is waiting, and so not idle.
  heddle_hip::Exchange* stopped_in_ = nullptr;
  Fiber scheduler_;
  std::vector<Fiber> idle_;
  std::array<Thread, HEDDLE_CPU_BLOCK_THREADS> threads_;
  alignas(256) std::array<std::byte, HEDDLE_CPU_SHARED_BYTES> shared_{};
};

}  // namespace heddle::hip
