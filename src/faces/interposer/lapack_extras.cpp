#include "faces/interposer/lapack_extras.hpp"

#include <cmath>

#include "faces/preload/protocol.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::interposer {

LapackExtras::LapackExtras(const catalog::Entry& entry, const flat::Arguments& arguments, void* const* rest,
                           bool is_wide)
    : entry_(entry), arguments_(arguments), is_wide_(is_wide), info_(rest[entry.least_work != nullptr ? 2 : 0]) {
  if (entry.least_work == nullptr) return;
  work_ = rest[0];
  length_ = preload::integer_at(rest[1], is_wide);
}

bool LapackExtras::allows(const catalog::Parameter& parameter) const {
  const flat::Arguments& p = arguments_;
  if (parameter.name == "trans" && (entry_.name == "ormqr" || entry_.name == "gels"))
    return p.trans != (is_complex(p.type) ? flat::transpose : flat::conjugate_transpose);
  if (parameter.name == "k") return p.k <= (entry_.name == "ormqr" ? flat::by_side(p.side, p.m, p.n) : p.n);
  return parameter.name != "n" || entry_.name != "orgqr" || p.n <= p.m;
}

void LapackExtras::set_info(Index value) const { detail::set_index(detail::dense(info_, info().type, 1, 1), 0, value); }

void LapackExtras::report_length() const {
  if (work_ != nullptr) store_length(work_, arguments_.type, is_query() ? least_length() : length_);
}

void store_length(void* work, Type type, Index length) {
  detail::with_blas_type(type, [&]<class T>(T) {
    using Real = detail::RealOf<T>;
    // The caller truncates it, so it must not be rounded down.
    auto value = static_cast<Real>(length);
    if (static_cast<long double>(value) < length) value = std::nextafter(value, 2 * value);
    *static_cast<T*>(work) = detail::from_real<T>(value);
  });
}

}  // namespace heddle::interposer
