#pragma once

namespace heddle::interposer {

/// The parts of a BLAS's interface that its symbol names do not show.
struct Conventions {
  bool has_wide_integers = false;
  /// A Fortran function gives a complex result through a first argument, as Intel's compilers do.
  bool has_hidden_results = false;
  int (*get_threads)() = nullptr;

  /// The most threads that heddle may use. If the program has lowered the library's number, as threadpoolctl does, it
  /// is no more than that.
  [[nodiscard]] int threads_allowed() const;
};

/// Probes a loaded library, with calls that are valid under every convention.
Conventions conventions_of(void* library);

}  // namespace heddle::interposer
