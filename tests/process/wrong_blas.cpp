// A host BLAS whose dgemm does nothing, for showing that `heddle bench --verify` notices.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void dgemm_() {}
