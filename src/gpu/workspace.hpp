/// Scratch memory that belongs to one call, from the device's stream-ordered pool.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include "core/call.hpp"
#include "core/non_copyable.hpp"
#include "gpu/target.hpp"

namespace heddle::detail::gpu {

/// Each array in a workspace starts at a multiple of this.
inline constexpr Index workspace_alignment = PackedOperand::alignment;

/// Blocks of C that start on multiples of this start on a tile of every kernel, and keep their operands' alignment.
inline constexpr Index block_grain = 256;

/// Null if the GPU lacks the memory.
void* from_pool(const Target& target, std::size_t bytes);

/// Workspace for the calls that a graph is capturing, which must last as long as the graph.
class GraphMemory : NonCopyable {
 public:
  struct Loan {
    void* data = nullptr;                    ///< Null if the GPU lacks the memory.
    std::atomic<bool>* is_in_use = nullptr;  ///< The call clears it, and a later one in the capture may then have it.
  };

  /// Nothing, unless the target's stream is being captured.
  virtual std::optional<Loan> lend(const Target& target, std::size_t bytes) = 0;
  /// Frees what destroyed graphs had.
  virtual void reclaim(std::uint64_t epoch) = 0;
};

class Workspace {
 public:
  explicit Workspace(const Target& target) : target_(target) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  /// The memory goes back to the pool when the work already on the stream has finished with it.
  ~Workspace();

  /// False if the GPU lacks the memory. It succeeds at most once.
  [[nodiscard]] bool reserve(Index bytes);
  /// As reserve, but throws Status::out_of_memory.
  std::byte* require(Index bytes);
  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  void* from_device(std::size_t bytes);

  Target target_;
  void* data_ = nullptr;
  Arena before_;
  std::atomic<bool>* is_lent_ = nullptr;
};

/// Allocates arrays from a workspace, one after another. With no memory, it only counts their bytes.
class BumpAllocator {
 public:
  explicit BumpAllocator(std::byte* memory) : memory_(memory) {}

  template <class T>
  T* allocate(Index count) {
    const Index start = std::exchange(bytes_, round_up(bytes_ + count * Index{sizeof(T)}, workspace_alignment));
    return memory_ != nullptr ? reinterpret_cast<T*>(memory_ + start) : nullptr;
  }

  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  Index bytes_ = 0;
};

/// Calls run(block, workspace) over blocks of C. If bytes_for(call) can be allocated, there is one block. Otherwise the
/// batch is halved, and then the block of C, until the workspace fits. Each block keeps the whole of k, so no sum
/// changes.
void run_in_blocks(const Matmul& call, const Target& target, const std::function<Index(const Matmul&)>& bytes_for,
                   const std::function<void(const Matmul&, std::byte*)>& run);

}  // namespace heddle::detail::gpu
