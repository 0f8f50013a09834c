#include "faces/hip/cpu/block.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming): HIP's names.
__thread uint3 threadIdx;
__thread uint3 blockIdx;
__thread dim3 blockDim;
__thread dim3 gridDim;
// NOLINTEND(readability-identifier-naming)
__thread bool heddle_hip::has_waited;

namespace heddle::hip {
namespace {

using heddle_hip::Exchange;
using heddle_hip::has_waited;

[[gnu::tls_model("initial-exec")]] thread_local Block* own_block = nullptr;

struct Stacks {
  // A GPU's thread has less, but printf needs room.
  static constexpr std::size_t bytes = std::size_t{512} << 10U;

  static boost::context::stack_context allocate() {
    void* base =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();
    madvise(base, bytes, MADV_NOHUGEPAGE);
    static std::atomic<std::size_t> made = 0;
    const std::size_t number = made++;
    // Each guard page takes two of the 65530 mappings that a process may have.
    if (number < 8192) mprotect(base, getpagesize(), PROT_NONE);
    // Tops at one offset in their pages would all share a few sets of the cache.
    boost::context::stack_context stack;
    stack.size = bytes - number % 16 * 256;
    stack.sp = static_cast<std::byte*>(base) + stack.size;
    return stack;
  }
  static void deallocate(const boost::context::stack_context& stack) {
    munmap(static_cast<std::byte*>(stack.sp) - stack.size, bytes);
  }
};

template <class F>
void for_each_lane(std::uint64_t lanes, F f) {
  for (; lanes != 0; lanes &= lanes - 1) f(std::countr_zero(lanes));
}

constexpr std::uint64_t bit(int lane) { return std::uint64_t{1} << static_cast<unsigned>(lane); }

}  // namespace

// Exit handlers may run kernels after the main thread's thread_local objects are gone, so a key owns the block.
Block& Block::own() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* /*block*/) { delete std::exchange(own_block, nullptr); });
    return made;
  }();
  if (own_block == nullptr) pthread_setspecific(key, own_block = new Block);
  return *own_block;
}

Block* Block::running() { return own_block != nullptr && own_block->kernel_ != nullptr ? own_block : nullptr; }

void Block::run(const heddle_hip::Kernel& kernel, std::int64_t count) {
  kernel_ = &kernel;
  blocks_left_ = count - 1;
  size_ = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
  for (bool more = count > 0; more; more = go_to_next_block()) {
    start_threads();
    finish_threads();
  }
  kernel_ = nullptr;
}

bool Block::go_to_next_block() {
  if (blocks_left_ == 0) return false;
  --blocks_left_;
  threadIdx = {};
  if (++blockIdx.x < gridDim.x) return true;
  blockIdx = blockIdx.y + 1 < gridDim.y ? uint3{0, blockIdx.y + 1, blockIdx.z} : uint3{0, 0, blockIdx.z + 1};
  return true;
}

void Block::finish_threads() {
  while (waiting_ > 0) {
    for (int first = 0; exchanging_ > 0 && first < size_; first += kernel_->warp_size) {
      while (settle_exchange(first)) {
      }
    }
    // All that have not returned are at the barrier.
    last_votes_ = std::exchange(votes_, 0);
    for (int id = 0; id < size_; ++id) {
      if (threads_[id].fiber) resume(threads_[id]);
    }
  }
}

void Block::start_threads() {
  for (unsigned next = 0; std::cmp_less(next, size_);) {
    threadIdx = {next % blockDim.x, next / blockDim.x % blockDim.y, next / blockDim.x / blockDim.y};
    has_waited = false;
    Fiber fiber = idle_fiber().resume();
    if (!has_stopped_) return idle_.push_back(std::move(fiber));
    const unsigned id = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    threads_[id] = {std::move(fiber), threadIdx, stopped_in_};
    ++waiting_;
    next = id + 1;
  }
}

Block::Fiber Block::idle_fiber() {
  if (!idle_.empty()) {
    Fiber fiber = std::move(idle_.back());
    idle_.pop_back();
    return fiber;
  }
  return {std::allocator_arg, Stacks(), [this](Fiber&& scheduler) -> Fiber {
            for (scheduler_ = std::move(scheduler);; scheduler_ = std::move(scheduler_).resume()) {
              kernel_->run_threads(kernel_->body);
              // Blocks in which nothing waits need no switch of fibers.
              while (waiting_ == 0 && go_to_next_block()) kernel_->run_threads(kernel_->body);
              has_stopped_ = false;
            }
          }};
}

void Block::resume(Thread& thread) {
  threadIdx = thread.at;
  has_waited = true;
  thread.fiber = std::move(thread.fiber).resume();
  thread.exchange = has_stopped_ ? stopped_in_ : nullptr;
  if (has_stopped_) return;
  idle_.push_back(std::move(thread.fiber));
  --waiting_;
}

void Block::wait(Exchange* exchange) {
  has_stopped_ = true;
  stopped_in_ = exchange;
  scheduler_ = std::move(scheduler_).resume();
}

int Block::barrier(bool vote) {
  votes_ += vote ? 1 : 0;
  wait(nullptr);
  return last_votes_;
}

void Block::exchange(Exchange& own) {
  ++exchanging_;
  wait(&own);
  --exchanging_;
}

bool Block::settle_exchange(int first) {
  Thread* warp = &threads_[first];
  Lanes live = 0;
  Lanes pending = 0;
  for (int lane = 0; lane < std::min(kernel_->warp_size, size_ - first); ++lane) {
    if (warp[lane].fiber) live |= bit(lane);
    if (warp[lane].exchange != nullptr) pending |= bit(lane);
  }
  if (pending == 0) return false;

  // A group with all its lanes goes first. Failing that, the earliest in the source does, so that it can catch up.
  Lanes chosen = 0;
  int chosen_line = 0;
  while (pending != 0) {
    const Exchange& leader = *warp[std::countr_zero(pending)].exchange;
    Lanes group = 0;
    for_each_lane(pending, [&](int lane) {
      const Exchange& other = *warp[lane].exchange;
      if (other.mask == leader.mask && (leader.mask != 0 || other.line == leader.line)) group |= bit(lane);
    });
    pending &= ~group;
    const bool is_whole = ((leader.mask != 0 ? leader.mask : ~Lanes{0}) & live & ~group) == 0;
    if (is_whole || chosen == 0 || leader.line < chosen_line)
      std::tie(chosen, chosen_line) = std::pair(group, leader.line);
    if (is_whole) break;
  }

  Lanes votes = 0;
  for_each_lane(chosen, [&](int lane) { votes |= warp[lane].exchange->value != 0 ? bit(lane) : 0; });
  for_each_lane(chosen, [&](int lane) {
    Exchange& own = *warp[lane].exchange;
    const bool has_source = own.source < kernel_->warp_size && (chosen & bit(own.source)) != 0;
    // An AMD GPU reads 0 from a lane that takes no part.
    own.received = has_source ? warp[own.source].exchange->value : 0;
    own.active = chosen;
    own.votes = votes;
  });
  for_each_lane(chosen, [&](int lane) { resume(warp[lane]); });
  return true;
}

}  // namespace heddle::hip
