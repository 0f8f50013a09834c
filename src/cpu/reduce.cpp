#include "kernels/reduce.hpp"

#include <array>

#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"

namespace heddle::detail::cpu {
namespace {

constexpr Index least_piece = 1 << 15;
constexpr Index most_pieces = 256;
// Separate sums, so that each addition need not wait for the last.
constexpr int lanes = 4;

template <class State>
State reduce_range(const Operand& x, const Operand& y, Index first, Index end) {
  using T = typename State::Value;
  std::array<State, lanes> states{};
  const auto add = [&](State& state, Index i) {
    state.add(conjugate_if(x.conjugated, x.at<T>(i)), State::reads_y ? y.at<T>(i) : T{}, i);
  };
  for (; first + lanes <= end; first += lanes) {
    for (int lane = 0; lane < lanes; ++lane) add(states[lane], first + lane);
  }
  for (; first < end; ++first) add(states[0], first);
  for (int lane = 1; lane < lanes; ++lane) states[0].merge(states[lane]);
  return states[0];
}

template <class State>
State reduce(const Operand& x, const Operand& y) {
  if (x.rows <= least_piece) return reduce_range<State>(x, y, 0, x.rows);
  const Index piece = std::max(least_piece, ceil_div(x.rows, most_pieces));
  const Index count = ceil_div(x.rows, piece);
  std::array<State, most_pieces> pieces{};
  parallel_for(count, threads_for(static_cast<double>(count)), [&](Index index, int /*thread*/) {
    pieces[index] = reduce_range<State>(x, y, index * piece, std::min(x.rows, (index + 1) * piece));
  });
  for (Index index = 1; index < count; ++index) pieces[0].merge(pieces[index]);
  return pieces[0];
}

}  // namespace

void run(const Reduce& call) {
  with_reduction(call, [&]<class State>(State) {
    for (Index item = 0; item < call.batch; ++item) {
      reduce<State>(call.x.item(item), call.y.item(item)).store(call.result.item(item), call.start);
    }
  });
}

}  // namespace heddle::detail::cpu
