#include "plan/submit.hpp"
#include "routines/checker.hpp"
#include "routines/routines.hpp"

namespace heddle::detail {
namespace {

Map of_two_vectors(const Checker& check, Routine routine, MapOp op, ConstVector x, Vector y) {
  const Map call{.routine = routine, .op = op, .x = check.operand("x", x), .y = check.operand("y", y)};
  check.same_type("y", y.type, "x", x.type);
  if (x.size != y.size) {
    check.refuse(Status::invalid_size, "x has ", x.size, " elements, but y has ", y.size, "; they must be equal");
  }
  return call;
}

std::string_view submit_two_vectors(const Settings& settings, const Checker& check, const Map& call) {
  check.pointer("x", call.x.data, call.x.type);
  check.pointer("y", call.y.data, call.y.type);
  return submit(*settings.queue, call);
}

}  // namespace

std::string_view scal(const Settings& settings, Scalar alpha, Vector x) {
  const Checker check(Routine::scal);
  const bool by_parts = is_complex(x.type) && !is_complex(alpha.type());
  Map call{.routine = Routine::scal, .op = by_parts ? MapOp::scale_parts : MapOp::scale, .y = check.operand("x", x)};
  if (call.y.row_stride == 0) {
    check.refuse(Status::invalid_size, "incx is 0, which would scale one element ", x.size, " times");
  }
  if (call.y.empty()) return no_kernel;
  call.alpha = check.coefficient("alpha", alpha, x.type, settings.pointer_mode);
  if (call.alpha.is(1)) return no_kernel;
  check.pointer("x", x.data, x.type);
  return submit(*settings.queue, call);
}

std::string_view copy(const Settings& settings, ConstVector x, Vector y) {
  const Checker check(Routine::copy);
  const Map call = of_two_vectors(check, Routine::copy, MapOp::copy, x, y);
  return call.y.empty() ? no_kernel : submit_two_vectors(settings, check, call);
}

std::string_view axpy(const Settings& settings, Scalar alpha, ConstVector x, Vector y) {
  const Checker check(Routine::axpy);
  Map call = of_two_vectors(check, Routine::axpy, MapOp::axpy, x, y);
  if (call.y.empty()) return no_kernel;
  call.alpha = check.coefficient("alpha", alpha, y.type, settings.pointer_mode);
  return call.alpha.is(0) ? no_kernel : submit_two_vectors(settings, check, call);
}

}  // namespace heddle::detail
