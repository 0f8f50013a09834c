#include "bench/routine.hpp"

#include <algorithm>
#include <array>
#include <heddle/heddle.hpp>
#include <stdexcept>

#include "oracle/routines.hpp"

namespace heddle::command {
namespace {

// Multiply-adds that checking one product may take.
constexpr double check_budget = 0x1p28;

ConstMatrix view(const void* data, Type type, Index rows, Index cols, Index ld, char trans) {
  return {data, type, rows, cols, ld, trans != 'N', trans == 'C'};
}
ConstMatrix a_of(const Case& c, const void* data) { return view(data, c.type, c.m, c.k, c.lda, c.transa); }
ConstMatrix b_of(const Case& c, const void* data) { return view(data, c.type, c.k, c.n, c.ldb, c.transb); }

template <class Void>
BasicMatrix<Void> c_of(const Case& c, Void* data) {
  return {data, c.output_type(), c.m, c.n, c.ldc};
}
template <class Void>
BasicVector<Void> x_of(const Case& c, Void* data) {
  return {data, c.type, c.n, c.incx};
}
template <class Void>
BasicVector<Void> y_of(const Case& c, Void* data) {
  return {data, c.type, c.n, c.incy};
}

Index length_of(ConstMatrix a) {
  if (a.is_transposed) a = transposed(a);
  return a.cols == 0 ? 0 : (a.cols - 1) * a.ld + a.rows;
}
Index length_of(Index n, Index inc) { return n == 0 ? 0 : (n - 1) * std::abs(inc) + 1; }

// The scalar as the routine will round it.
oracle::Exact rounded(const Case& c, double scalar) {
  const bool single = c.type != Type::f64 && c.type != Type::c64 && !is_integer(c.type);
  return single ? static_cast<float>(scalar) : scalar;
}

template <int Passes>
double bytes_moved(const Case& c) {
  return Passes * static_cast<double>(c.n) * static_cast<double>(size_of(c.type));
}

Lengths two_vectors(const Case& c) { return {length_of(c.n, c.incx), 0, length_of(c.n, c.incy)}; }

constexpr std::array<Routine, 4> routines{{
    {"gemm",
     [](const Case& c) -> Lengths {
       return {length_of(a_of(c, nullptr)), length_of(b_of(c, nullptr)), length_of(c_of<void>(c, nullptr))};
     },
     [](const Case& c) {
       return (is_complex(c.type) ? 8 : 2) * static_cast<double>(c.m) * static_cast<double>(c.n) *
              static_cast<double>(c.k);
     },
     [](const Handle& h, const Case& c, const Arrays& p) {
       const GemmItem x = product_of(c, p);
       gemm(h, x.alpha, x.a, x.b, x.beta, x.c);
     },
     [](const Case& c, const Arrays& p, const void* before) {
       return oracle::check_gemm(rounded(c, c.alpha), a_of(c, p.first), b_of(c, p.second), rounded(c, c.beta),
                                 c_of(c, before), c_of(c, p.output), check_budget, c.math_mode());
     }},
    {"scal", [](const Case& c) { return Lengths{.output = length_of(c.n, c.incx)}; }, bytes_moved<2>,
     [](const Handle& h, const Case& c, const Arrays& p) { scal(h, c.alpha, x_of(c, p.output)); },
     [](const Case& c, const Arrays& p, const void* before) {
       return oracle::check_scal(rounded(c, c.alpha), x_of(c, before), x_of(c, p.output));
     }},
    {"copy", two_vectors, bytes_moved<2>,
     [](const Handle& h, const Case& c, const Arrays& p) { copy(h, x_of(c, p.first), y_of(c, p.output)); },
     [](const Case& c, const Arrays& p, const void* /*before*/) {
       return oracle::check_copy(x_of(c, p.first), y_of(c, p.output));
     }},
    {"axpy", two_vectors, bytes_moved<3>,
     [](const Handle& h, const Case& c, const Arrays& p) { axpy(h, c.alpha, x_of(c, p.first), y_of(c, p.output)); },
     [](const Case& c, const Arrays& p, const void* before) {
       return oracle::check_axpy(rounded(c, c.alpha), x_of(c, p.first), y_of(c, before), y_of(c, p.output));
     }},
}};

}  // namespace

GemmItem product_of(const Case& c, const Arrays& arrays) {
  return {c.alpha, a_of(c, arrays.first), b_of(c, arrays.second), c.beta, c_of(c, arrays.output)};
}

std::vector<std::string> routine_names() {
  std::vector<std::string> names(routines.size());
  std::ranges::transform(routines, names.begin(), &Routine::name);
  return names;
}

const Routine& routine_of(const Case& c) {
  return *std::ranges::find_if(routines, [&](const Routine& routine) { return c.routine == routine.name; });
}

void validate(const Handle& handle, const Case& c) {
  if (c.incy == 0) throw std::invalid_argument("--incy is 0, but the benchmark needs y's elements to be distinct");
  try {
    routine_of(c).run(handle, c, {});
  } catch (const Error& error) {
    // Pointers are checked last, so all else was in order.
    if (error.status() != Status::invalid_pointer) throw;
  }
}

}  // namespace heddle::command
