#include "faces/interposer/conventions.hpp"

#include <dlfcn.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/hidden_results.hpp"
#include "cpu/team.hpp"
#include "plan/machine.hpp"

namespace heddle::interposer {
namespace {

// Fortran's name for a routine, as plain libraries and SciPy's spell it.
template <class Function>
Function* find(void* library, const std::string& name) {
  void* found = dlsym(library, name.c_str());
  return reinterpret_cast<Function*>(found != nullptr ? found : dlsym(library, ("scipy_" + name).c_str()));
}

bool has_wide_integers(void* library) {
  if (auto* config = find<const char*()>(library, "openblas_get_config"))
    return std::string_view(config()).find("USE64BITINT") != std::string_view::npos;
  using Wide = const std::int64_t*;
  auto* dot = find<double(Wide, const double*, Wide, const double*, Wide)>(library, "ddot_");
  // As a 32-bit integer the length is 1, and as a 64-bit integer it is negative.
  const std::int64_t length = 1 - (std::int64_t{1} << 32U);
  const std::int64_t step = 1;
  const double one = 1;
  return dot != nullptr && dot(&length, &one, &step, &one, &step) == 0;
}

}  // namespace

int Conventions::threads_allowed() const {
  const int own = omp_get_max_threads();
  if (detail::cpu::has_openmp() || get_threads == nullptr) return own;
  const int theirs = get_threads();
  return theirs < detail::this_host().blas_cores ? std::min(theirs, own) : own;
}

Conventions conventions_of(void* library) {
  if (library == nullptr) return {};
  Conventions found{has_wide_integers(library), detail::has_hidden_results(find<void>(library, "zdotu_"))};
  for (const char* name : {"openblas_get_num_threads", "openblas_get_num_threads64_", "MKL_Get_Max_Threads"}) {
    if (found.get_threads == nullptr) found.get_threads = find<int()>(library, name);
  }
  dlerror();  // NOLINT(concurrency-mt-unsafe): this clears the thread's own.
  return found;
}

}  // namespace heddle::interposer
