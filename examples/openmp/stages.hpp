/// What the OpenMP examples share: a stopwatch, and a way to end.
#pragma once

#include <omp.h>

#include <cstdio>
#include <exception>

/// Runs f, and prints how long it took.
template <class F>
void stage(const char* name, F f) {
  const double start = omp_get_wtime();
  f();
  std::printf("  %-44s %9.3f ms\n", name, 1e3 * (omp_get_wtime() - start));
}

/// The exit status for a function that counts wrong elements.
template <class F>
int verdict(F count_wrong) try {
  const long wrong = count_wrong();
  std::printf("%ld wrong elements\n", wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
