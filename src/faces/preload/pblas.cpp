// The two functions of ScaLAPACK's PBLAS that heddle interposes. Its panels are 32 wide, which suits no GPU.

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "faces/preload/blas.hpp"
#include "faces/preload/loader.hpp"
#include "faces/preload/panel.hpp"

using namespace heddle::preload;

thread_local constinit Sweep* heddle::preload::current_sweep = nullptr;

namespace {

// 0 if none was asked for.
int asked_width() {
  const char* given = std::getenv("HEDDLE_PANEL");  // NOLINT(concurrency-mt-unsafe): heddle never sets a variable.
  if (given == nullptr || *given == '\0') return 0;
  if (const int width = panel_width(given)) return width;
  static constinit std::atomic_flag warned;
  if (!warned.test_and_set()) {
    std::fprintf(stderr, "heddle: warning: HEDDLE_PANEL=%s is ignored; use a whole number from 1 to %d\n", given,
                 widest_panel);
  }
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are Netlib's.

HEDDLE_INTERPOSED int pilaenv_(const int* context, const char* precision, std::size_t length) {
  if (const int width = asked_width()) return width;
  static constinit Symbol symbol{"pilaenv_"};
  constexpr int netlibs = 32;
  void* theirs = bind(symbol, HEDDLE_CALLER).target;
  return theirs != nullptr ? reinterpret_cast<decltype(&pilaenv_)>(theirs)(context, precision, length) : netlibs;
}

// p?gemm's algorithm that leaves C in place. Between its products it does not touch C. Each argument is a whole word,
// whatever the width of the library's integers.
HEDDLE_INTERPOSED void PB_CpgemmAB(Word type, Word a_order, Word b_order, Word transa, Word transb, Word m, Word n,
                                   Word k, Word alpha, Word a, Word ia, Word ja, Word a_layout, Word b, Word ib,
                                   Word jb, Word b_layout, Word beta, Word c, Word ic, Word jc, Word c_layout) {
  static constinit Symbol symbol{"PB_CpgemmAB", true};
  void* theirs = bind(symbol, HEDDLE_CALLER).target;
  if (theirs == nullptr) fail_to_find(symbol);
  Sweep sweep{static_cast<std::int32_t>(k)};
  Sweep* outer = std::exchange(current_sweep, &sweep);
  reinterpret_cast<decltype(&PB_CpgemmAB)>(theirs)(type, a_order, b_order, transa, transb, m, n, k, alpha, a, ia, ja,
                                                   a_layout, b, ib, jb, b_layout, beta, c, ic, jc, c_layout);
  current_sweep = outer;
  if (sweep.gathered != nullptr) call_libheddle("heddle_end_sweep_1", sweep);
}

// NOLINTEND(readability-identifier-naming)
