/// Scratch memory that belongs to one call, from the device's stream-ordered pool.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/call.hpp"
#include "cuda/target.hpp"

namespace heddle::detail::cuda {

/// Each array in a workspace starts at a multiple of this.
inline constexpr Index workspace_alignment = 1024;

/// Blocks of C that start on multiples of this start on a tile of every kernel, and keep their operands' alignment.
inline constexpr Index block_grain = 256;

/// Null if the GPU lacks the memory.
void* from_pool(const Target& target, std::size_t bytes);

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
  Target target_;
  void* data_ = nullptr;
  Arena before_;
};

/// Enough for the smallest block that run_in_blocks tries, whatever the kernel.
Index least_workspace(Type type, Index k);

/// Runs a product as run(block, workspace) over blocks of C: one block if its workspace of bytes_for(block) can be
/// had, and otherwise smaller ones. Each block keeps the whole of k, so no sum changes.
template <class BytesFor, class Run>
void run_in_blocks(const Matmul& call, const Target& target, BytesFor bytes_for, Run run) {
  // Past this, more workspace buys no speed and crowds out the caller's own data.
  constexpr Index ample_bytes = Index{4} << 30;
  constexpr Index ample_edge = 4096;

  Workspace workspace(target);
  Index height = call.m();
  Index width = call.n();
  std::byte* memory = nullptr;
  for (;;) {
    const Index bytes = bytes_for(call.block(0, 0, height, width));
    Index& longer = height >= width ? height : width;
    if ((bytes <= ample_bytes || longer <= ample_edge) && workspace.reserve(bytes)) {
      memory = workspace.data();
      break;
    }
    if (longer <= block_grain) {
      memory = target.spare != nullptr ? target.spare : workspace.require(bytes);
      break;
    }
    longer = round_up(ceil_div(longer, 2), block_grain);
  }
  for (Index j = 0; j < call.n(); j += width) {
    for (Index i = 0; i < call.m(); i += height) {
      run(call.block(i, j, std::min(height, call.m() - i), std::min(width, call.n() - j)), memory);
    }
  }
}

}  // namespace heddle::detail::cuda
