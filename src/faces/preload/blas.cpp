// The part of the drop-in BLAS that is not generated: its error handlers, and BLAS's auxiliary functions.

#include "faces/preload/blas.hpp"

#include <algorithm>
#include <cmath>
#include <cstdarg>
#include <cstdio>

using namespace heddle::preload;

namespace {

char capital(char letter) { return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are Netlib's.

// While this is set, Netlib's cblas_xerbla renumbers the arguments of a row-major call. heddle's numbers need no such
// change.
HEDDLE_INTERPOSED [[gnu::weak]] int RowMajorStrg;

// A handler in the program overrides these two. Otherwise they forward to one in any of its libraries.
HEDDLE_INTERPOSED [[gnu::weak]] void xerbla_(const char* routine, const int* position, std::size_t length) {
  static constinit Symbol symbol{"xerbla_"};
  if (void* theirs = bind(symbol, HEDDLE_CALLER).target)
    return reinterpret_cast<decltype(&xerbla_)>(theirs)(routine, position, length);
  constexpr std::size_t longest = 32;
  std::fprintf(stderr, "heddle: argument %d of %.*s has an illegal value; nothing was written\n", *position,
               static_cast<int>(std::min(length, longest)), routine);
}

HEDDLE_INTERPOSED [[gnu::weak]] void cblas_xerbla(Word position, const char* routine, const char* form, ...) {
  static constinit Symbol symbol{"cblas_xerbla"};
  std::array<char, 256> detail{};
  std::va_list values;
  va_start(values, form);
  std::vsnprintf(detail.data(), detail.size(), form, values);
  va_end(values);
  if (void* theirs = bind(symbol, HEDDLE_CALLER).target)
    return reinterpret_cast<decltype(&cblas_xerbla)>(theirs)(position, routine, "%s", detail.data());
  std::fprintf(stderr, "heddle: argument %d of %s has an illegal value; nothing was written\n%s",
               static_cast<int>(position), routine, detail.data());
}

HEDDLE_INTERPOSED void xerbla_array_(const char* routine, const int* length, const int* position) {
  xerbla_(routine, position, std::max(*length, 0));
}

HEDDLE_INTERPOSED Word lsame_(const char* a, const char* b) { return capital(*a) == capital(*b) ? 1 : 0; }
HEDDLE_INTERPOSED float scabs1_(const Pair<float>* z) { return std::abs(z->re) + std::abs(z->im); }
HEDDLE_INTERPOSED double dcabs1_(const Pair<double>* z) { return std::abs(z->re) + std::abs(z->im); }
HEDDLE_INTERPOSED float cblas_scabs1(const Pair<float>* z) { return scabs1_(z); }
HEDDLE_INTERPOSED double cblas_dcabs1(const Pair<double>* z) { return dcabs1_(z); }

// NOLINTEND(readability-identifier-naming)

namespace heddle::preload {

void report_bad_argument(const BlasSymbol& symbol, int position) {
  std::array<char, 32> name{};
  if (symbol.is_cblas) {
    if (&RowMajorStrg != nullptr) RowMajorStrg = 0;
    std::snprintf(name.data(), name.size(), "cblas_%s", symbol.routine);
    return cblas_xerbla(position, name.data(), "%s", "");
  }
  const int length = std::snprintf(name.data(), name.size(), "%-6s", symbol.routine);
  std::ranges::transform(name, name.begin(), capital);
  // A handler that was built with 64-bit integers reads both words.
  const std::array<int, 2> wide{position, 0};
  xerbla_(name.data(), wide.data(), length);
}

}  // namespace heddle::preload
