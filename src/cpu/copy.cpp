#include "cpu/copy.hpp"

#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "cpu/copy_pool.hpp"
#include "cpu/specials.hpp"
#include "cpu/threads.hpp"
#include "kernels/level2.hpp"

namespace heddle::detail::cpu {
namespace {

void copy_streaming(std::byte* to, const std::byte* from, Index bytes) {
#ifdef __x86_64__
  // NOLINTBEGIN(portability-simd-intrinsics): standard C++ has no such store.
  constexpr Index line = 64;
  const Index head = std::min<Index>(bytes, -reinterpret_cast<std::uintptr_t>(to) % line);
  std::memcpy(to, from, head);
  for (to += head, from += head, bytes -= head; bytes >= line; to += line, from += line, bytes -= line) {
    for (std::size_t at = 0; at < line; at += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  _mm_sfence();
  // NOLINTEND(portability-simd-intrinsics)
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace

void copy_stored(const Operand& to, const Operand& from, std::atomic<bool>* finite, Stores stores) {
  constexpr Index piece_bytes = Index{128} << 10;
  const Index size = size_of(from.type);
  const Index height = std::clamp<Index>(piece_bytes / size, 1, from.rows);
  const Index longest = std::min(height, from.band.below + from.band.above + 1);
  const Index width = std::max<Index>(piece_bytes / size / std::max<Index>(longest, 1), 1);
  const Index down = ceil_div(from.rows, height);
  const Index pieces = down * ceil_div(from.cols, width);
  // A small result is better left in the cache, and short runs would not repay the fence.
  const bool streams = stores == Stores::streaming && pieces >= 32 && longest * size >= 8192;
  // More threads than this add no bandwidth, and some cores must stay free for the driver and the program.
  constexpr double most_threads = 12;
  pool_for(pieces, pieces < 4 ? 1 : threads_for(most_threads), [&](Index piece, int /*thread*/) {
    const Index top = piece % down * height;
    for (Index j = piece / down * width; j < std::min(from.cols, (piece / down + 1) * width); ++j) {
      const RowRange stored = stored_rows(from, j);
      const Index first = std::max(stored.first, top);
      const Index end = std::min(stored.end, top + height);
      if (first >= end) continue;
      const std::byte* source = static_cast<const std::byte*>(from.data) + from.offset_of(first, j) * size;
      std::byte* destination = static_cast<std::byte*>(to.data) + to.offset_of(first, j) * size;
      if (streams) {
        copy_streaming(destination, source, (end - first) * size);
      } else {
        std::memcpy(destination, source, (end - first) * size);
      }
      if (finite != nullptr && !are_finite(source, from.type, end - first)) *finite = false;
    }
  });
}

}  // namespace heddle::detail::cpu
