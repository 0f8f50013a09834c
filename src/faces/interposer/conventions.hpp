#pragma once

namespace heddle::interposer {

/// The parts of a BLAS's interface that its symbol names do not show.
struct Conventions {
  bool has_wide_integers = false;
  /// A Fortran function gives a complex result through a first argument, as Intel's compilers do.
  bool has_hidden_results = false;
  int (*get_threads)() = nullptr;

  /// The most threads that heddle may use. threadpoolctl lowers OpenMP's number and the BLAS's, and the Python wheel
  /// has only the second to go by.
  [[nodiscard]] int threads_allowed() const;
};

/// Probes a loaded library, with calls that are valid under every convention.
Conventions conventions_of(void* library);

}  // namespace heddle::interposer
