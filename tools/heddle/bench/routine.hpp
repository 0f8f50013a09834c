/// What the benchmark knows about each routine.
#pragma once

#include <heddle/blas.hpp>
#include <string>
#include <vector>

#include "bench/case.hpp"
#include "oracle/verdict.hpp"

namespace heddle::command {

/// The elements in each of a call's Arrays.
struct Lengths {
  Index first = 0;
  Index second = 0;
  Index output = 0;
};

struct Routine {
  const char* name;
  Lengths (*lengths)(const Case&);
  /// Operations for a product; otherwise bytes read and written.
  double (*work)(const Case&);
  void (*run)(const Handle&, const Case&, const Arrays&);
  /// `before` is the output array as it was. All are in host memory.
  oracle::Verdict (*check)(const Case&, const Arrays&, const void* before);
};

GemmItem product_of(const Case& c, const Arrays& arrays);

std::vector<std::string> routine_names();
const Routine& routine_of(const Case& c);

/// Throws what heddle would for the case's sizes, before anything is allocated for them.
void validate(const Handle& handle, const Case& c);

}  // namespace heddle::command
