// A host BLAS whose dgemm never returns. A soak must say which call that was.

#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void dgemm_() {
  for (;;) pause();
}
