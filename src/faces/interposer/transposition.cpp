#include "faces/interposer/transposition.hpp"

#include <cstring>

#include "core/overlap.hpp"
#include "cpu/copy_pool.hpp"
#include "cpu/threads.hpp"
#include "faces/preload/slow_copy.hpp"
#include "kernels/number.hpp"
#include "plan/machine.hpp"

namespace heddle::interposer {

using namespace detail;

bool copied_on_threads(const flat::Arguments& copy, const Conventions& library) {
  const Index size = size_of(copy.type);
  if (!preload::is_slow_copy(copy.n, copy.incx, copy.incy, size)) return false;
  // Waking the threads would not repay a lone copy. The result is the same either way.
  static thread_local constinit std::uintptr_t next_row = 0;
  const auto row = reinterpret_cast<std::uintptr_t>(copy.incx > 1 ? copy.x.data : copy.y.data);
  if (std::exchange(next_row, row + size) != row) return false;

  constexpr Index least_share = 256;
  constexpr Index most_threads = 16;
  const int threads = cpu::threads_for(static_cast<double>(
      std::min<Index>({copy.n / least_share, most_threads, this_host().blas_cores, library.threads_allowed()})));
  // With one piece each, a thread gets the same rows in every call, and finds their pages in its TLB.
  const Index piece = round_up(ceil_div(copy.n, threads), 64 / size);
  const Index pieces = ceil_div(copy.n, piece);
  const Operand x{copy.x.data, copy.type, false, copy.n, 1, copy.incx};
  const Operand y{copy.y.data, copy.type, false, copy.n, 1, copy.incy};
  if (threads == 1 || overlaps(x, 1, y, 1)) return false;
  with_blas_type(copy.type, [&]<class T>(T) {
    const auto copy_piece = [&](Index index, int /*thread*/) {
      const Operand from = x;
      const Operand to = y;
      for (Index i = index * piece; i < std::min(from.rows, (index + 1) * piece); ++i)
        std::memcpy(&to.at<T>(i), &from.at<T>(i), sizeof(T));
    };
    cpu::pool_for(pieces, threads, std::cref(copy_piece));
  });
  return true;
}

}  // namespace heddle::interposer
