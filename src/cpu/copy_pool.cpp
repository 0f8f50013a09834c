#include "cpu/copy_pool.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "core/service_thread.hpp"
#include "core/spin_lock.hpp"

namespace heddle::detail::cpu {
namespace {

using Body = std::function<void(Index, int)>;

// A job may last only microseconds, so a thread touches few cache lines that another has written.
constexpr std::size_t line_bytes = 64;
// A thread keeps its place in every team. The caller's is 0.
constexpr int most_places = 256;

// The pieces that one place starts with.
class alignas(line_bytes) Share {
 public:
  static constexpr Index most_pieces = (Index{1} << 27) - 1;

  struct Range {
    std::uint64_t next : 27;
    std::uint64_t end : 27;
    std::uint64_t team : 10;
  };

  void set(Index first, Index end, int team) {
    unfinished_.store(end - first, std::memory_order_relaxed);
    left_.store({static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(end), static_cast<std::uint64_t>(team)},
                std::memory_order_release);
  }

  // Takes the piece `next` of the result. Its job lasts until that is finished, and has room for this place.
  std::optional<Range> take(int place) {
    for (Range left = left_.load(); left.next < left.end && place < static_cast<int>(left.team);) {
      Range rest = left;
      ++rest.next;
      if (left_.compare_exchange_weak(left, rest)) return left;
    }
    return std::nullopt;
  }

  void finish_piece() { --unfinished_; }
  [[nodiscard]] bool is_finished() const { return unfinished_ == 0; }

 private:
  std::atomic<Range> left_;
  std::atomic<Index> unfinished_{0};
};

// Holds one job at a time.
class Board {
 public:
  bool try_post(const Body& f, Index count, int team) {
    if (is_used_.exchange(true)) return false;
    f_ = &f;
    is_uneven_ = count > team;
    for (int place = 0; place < team; ++place)
      shares_[place].set(place * count / team, (place + 1) * count / team, team);
    return true;
  }

  // A helper goes on to the other shares, unless each has only one piece.
  void help(int place) { take_from_others(place, drain(place, place)); }

  void finish(int team) {
    drain(0, 0);
    take_from_others(0, team);
    for (int place = 0, tries = 0; place < team;) {
      if (shares_[place].is_finished()) {
        ++place;
      } else {
        wait_a_moment(tries);
      }
    }
    is_used_ = false;
  }

  // It soon yields, since a busy host may have put the awaited thread on this core.
  static void wait_a_moment(int& tries) {
    constexpr int spins = 200;
    tries < spins ? (++tries, relax()) : std::this_thread::yield();
  }

 private:
  // Runs what is left of a share. If there was any, and other shares may have more, it returns the team's size.
  int drain(int share, int place) {
    int team = 0;
    while (const auto taken = shares_[share].take(place)) {
      if (is_uneven_) team = static_cast<int>(taken->team);
      (*f_)(static_cast<Index>(taken->next), place);
      shares_[share].finish_piece();
    }
    return team;
  }

  void take_from_others(int place, int team) {
    for (int step = 1; step < team; ++step) drain((place + step) % team, place);
  }

  alignas(line_bytes) std::atomic<bool> is_used_{false};
  const Body* f_ = nullptr;
  bool is_uneven_ = false;
  std::array<Share, most_places> shares_;
};

class CopyPool {
 public:
  // False if every board is in use, and so most likely every core.
  bool try_run(const Body& f, Index count, int team) {
    auto* const board = std::ranges::find_if(boards_, [&](Board& each) { return each.try_post(f, count, team); });
    if (board == boards_.end()) return false;
    if (helpers_ < team - 1) start_helpers(team - 1);
    ++posts_;
    posts_.notify_all();
    board->finish(team);
    return true;
  }

 private:
  void start_helpers(int count) {
    const std::lock_guard guard(lock_);
    try {
      for (; helpers_ < count; ++helpers_)
        start_service_thread("heddle-copy", [this, place = helpers_ + 1] { run_helper(place); }).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller does the pieces that no helper takes.
    }
  }

  [[noreturn]] void run_helper(int place) {
    // About the time that a staging slot takes to cross the bus.
    constexpr std::chrono::microseconds spin_time{500};
    for (;;) {
      const unsigned seen = posts_;
      for (Board& board : boards_) board.help(place);
      const auto limit = std::chrono::steady_clock::now() + spin_time;
      for (int tries = 0; posts_ == seen && std::chrono::steady_clock::now() < limit;) Board::wait_a_moment(tries);
      posts_.wait(seen);
    }
  }

  SpinLock lock_;
  std::atomic<int> helpers_{0};
  alignas(line_bytes) std::atomic<unsigned> posts_{0};
  std::array<Board, 8> boards_;
};

}  // namespace

void pool_for(Index count, int threads, const Body& f) {
  const auto team = static_cast<int>(std::min<Index>({threads, count, most_places}));
  if (team > 1 && count <= Share::most_pieces && immortal<CopyPool>().try_run(f, count, team)) return;
  for (Index piece = 0; piece < count; ++piece) f(piece, 0);
}

}  // namespace heddle::detail::cpu
