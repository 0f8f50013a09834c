#include "gpu/workspace.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "gpu/pool_trimmer.hpp"

namespace heddle::detail::gpu {
namespace {

template <class F>
void for_blocks(const Matmul& call, Index items, Index height, Index width, F f) {
  for (Index item = 0; item < call.batch; item += items) {
    const Matmul some = call.items(item, std::min(items, call.batch - item));
    for (Index j = 0; j < call.n(); j += width) {
      for (Index i = 0; i < call.m(); i += height) {
        const Matmul block = some.block(i, j, std::min(height, call.m() - i), std::min(width, call.n() - j));
        if (block.c.band.meets(0, 0, block.m(), block.n())) f(block);
      }
    }
  }
}

}  // namespace

void* from_pool(const Target& target, std::size_t bytes) {
  void* data = nullptr;
  const api::Error error = api::malloc_from_pool_async(&data, bytes, target.pool, target.stream);
  if (error == api::out_of_memory) return tolerate(error), nullptr;
  check(error, "taking memory from the pool");
  if (target.trimmer != nullptr) target.trimmer->note_use(target.pool);
  return data;
}

Workspace::~Workspace() {
  if (before_.next != nullptr) {
    *target_.arena = before_;
  } else if (is_lent_ != nullptr) {
    *is_lent_ = false;
  } else if (data_ != nullptr) {
    tolerate(api::free_async(data_, target_.stream));
  }
}

void* Workspace::from_device(std::size_t bytes) {
  const auto loan = target_.graph_memory != nullptr ? target_.graph_memory->lend(target_, bytes) : std::nullopt;
  if (!loan) return from_pool(target_, bytes);
  is_lent_ = loan->is_in_use;
  return loan->data;
}

bool Workspace::reserve(Index bytes) {
  if (bytes == 0) return true;
  Arena* arena = target_.arena;
  if (arena == nullptr || arena->next == nullptr) return (data_ = from_device(bytes)) != nullptr;
  bytes = round_up(bytes, workspace_alignment);
  if (bytes > arena->bytes) return false;
  before_ = std::exchange(*arena, {arena->next + bytes, arena->bytes - bytes});
  data_ = before_.next;
  return true;
}

std::byte* Workspace::require(Index bytes) {
  if (!reserve(bytes)) {
    fail(Status::out_of_memory, "the GPU is too full for the least workspace, ",
         readable_bytes(static_cast<double>(bytes)), "; nothing was written");
  }
  return data();
}

void run_in_blocks(const Matmul& call, const Target& target, const std::function<Index(const Matmul&)>& bytes_for,
                   const std::function<void(const Matmul&, std::byte*)>& run) {
  // Past this, more workspace buys little speed and crowds out the caller's own data.
  const Index ample_bytes = std::max(Index{4} << 30, static_cast<Index>(target.chip.memory_bytes / pool_share));
  constexpr Index ample_edge = 4096;

  Workspace workspace(target);
  Index items = call.batch;
  Index height = call.m();
  Index width = call.n();
  std::byte* memory = nullptr;
  for (;;) {
    Matmul first = call.items(0, items).block(0, 0, height, width);
    // In A A^T the operands share a packed copy, but only in diagonal blocks. The size must be that of the other
    // blocks.
    const bool is_cut = height < call.m() || width < call.n();
    if (is_cut && first.a.data == first.b.data)
      first.b.data = static_cast<std::byte*>(first.b.data) + workspace_alignment;
    const Index bytes = bytes_for(first);
    Index& longer = height >= width ? height : width;
    if ((bytes <= ample_bytes || (items == 1 && longer <= ample_edge)) && workspace.reserve(bytes)) {
      memory = workspace.data();
      break;
    }
    if (items > 1) {
      items = ceil_div(items, 2);
    } else if (longer > block_grain) {
      longer = round_up(ceil_div(longer, 2), block_grain);
    } else {
      memory = target.fallback != nullptr ? target.fallback : workspace.require(bytes);
      break;
    }
  }
  for_blocks(call, items, height, width, [&](const Matmul& block) { run(block, memory); });
}

}  // namespace heddle::detail::gpu
