#include "routines/checker.hpp"

#include <cmath>
#include <cstdint>
#include <iomanip>
#include <limits>

#include "kernels/number.hpp"
#include "plan/devices.hpp"
#include "plan/locate.hpp"

namespace heddle::detail {

void Checker::known_type(const char* name, Type type) const {
  if (size_of(type) == 0) refuse(Status::invalid_value, name, " has the unknown type ", static_cast<int>(type));
}

void Checker::same_type(const char* name, Type type, const char* other_name, Type other) const {
  if (type != other) {
    refuse(Status::invalid_value, name, " is ", name_of(type), ", but ", other_name, " is ", name_of(other),
           "; they must have one type");
  }
}

void Checker::addressable(const char* name, Index runs, Index stride, Index run_length, Type type) const {
  Index span = 0;
  if (runs > 0 &&
      (__builtin_mul_overflow(runs - 1, stride, &span) || __builtin_mul_overflow(span, stride < 0 ? -1 : 1, &span) ||
       __builtin_add_overflow(span, run_length, &span) || __builtin_mul_overflow(span, size_of(type), &span))) {
    refuse(Status::invalid_size, name, " would span more than 2^63 bytes (", runs, " steps of ", stride, " elements)");
  }
}

Operand Checker::operand(const char* name, const char* ld_name, ConstMatrix a) const {
  known_type(name, a.type);
  if (a.rows < 0 || a.cols < 0) {
    refuse(Status::invalid_size, name, " is ", a.rows, " by ", a.cols, "; a size cannot be negative");
  }
  const ConstMatrix stored = a.is_transposed ? transposed(a) : a;
  if (stored.ld < stored.rows) {
    refuse(Status::invalid_size, ld_name, " is ", stored.ld, ", but ", name, " has ", stored.rows, " rows",
           a.is_transposed ? " before it is transposed" : "", "; ", ld_name, " must be at least ", stored.rows);
  }
  addressable(name, stored.cols, stored.ld, stored.rows, a.type);
  const Operand x{
      const_cast<void*>(a.data), a.type, a.is_conjugated && is_complex(a.type), stored.rows, stored.cols, 1, stored.ld};
  return a.is_transposed ? x.transposed() : x;
}

Operand Checker::operand(const char* name, ConstVector x) const {
  known_type(name, x.type);
  if (x.size < 0) refuse(Status::invalid_size, name, " has ", x.size, " elements; a size cannot be negative");
  addressable(name, x.size, x.inc, 1, x.type);
  const Operand v{const_cast<void*>(x.data), x.type, false, x.size, 1, x.size > 1 ? x.inc : 1, 0};
  return v.row_stride < 0 && v.data != nullptr ? v.block(1 - x.size, 0, x.size, 1) : v;
}

void Checker::pointer(const char* name, const void* data, Type type) const {
  if (data == nullptr) refuse(Status::invalid_pointer, name, " is a null pointer");
  const Index alignment = size_of(type) / (is_complex(type) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    refuse(Status::invalid_pointer, name, " (", data, ") is not aligned to the ", alignment, " bytes that ",
           name_of(type), " needs");
  }
}

Coefficient Checker::coefficient(const char* name, Scalar scalar, Type type, PointerMode mode) const {
  Coefficient c{scalar.address(), scalar.type(), scalar.value().real(), scalar.value().imag()};
  if (scalar.is_address()) {
    known_type(name, c.type);
    pointer(name, c.address, c.type);
    if (mode == PointerMode::device) {
      // Its value cannot be checked, so its type must leave no doubt.
      if ((is_complex(c.type) && !is_complex(type)) || (is_integer(type) && !is_integer(c.type))) {
        refuse(Status::invalid_value, name, " points to ", name_of(c.type), ", which cannot scale ", name_of(type));
      }
      return c;
    }
    if (locate(cpu_backend(), {routine_, name, c.address, static_cast<std::size_t>(size_of(c.type))}) !=
        Place::reachable) {
      refuse(Status::invalid_pointer, name, " is in GPU memory, but the handle is in host pointer mode");
    }
    c = resolved(c);
  }
  if (c.im != 0 && !is_complex(type)) {
    refuse(Status::invalid_value, name, " is ", c64(c.re, c.im), ", but ", name_of(type), " has no imaginary part");
  }
  using Limits = std::numeric_limits<i32>;
  if (is_integer(type) && (c.re != std::trunc(c.re) || c.re < Limits::min() || c.re > Limits::max())) {
    refuse(Status::invalid_value, name, " is ", std::setprecision(15), c.re, ", but ", name_of(type),
           " needs a whole number that fits in 32 bits");
  }
  return c;
}

}  // namespace heddle::detail
