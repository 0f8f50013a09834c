#include "catalog/solvers.hpp"

#include <cmath>
#include <functional>

#include "oracle/solvers.hpp"

namespace heddle::catalog {
namespace {

using Number = std::complex<double>;

// One item of one operand.
class Item {
 public:
  Item(Problem& problem, std::string_view name, Index item)
      : x_(*std::ranges::find(problem.operands, name, [](const Operand& x) { return x.parameter->name; })),
        start_(x_.first + item * x_.stride) {}

  [[nodiscard]] const ConstMatrix& shape() const { return x_.shape; }
  [[nodiscard]] Number at(Index i, Index j) const { return Number(x_.values.get(start_ + i + j * x_.shape.ld)); }

  // Replaces each stored element by f(i, j, its value).
  void change(const std::function<Number(Index, Index, Number)>& f) const {
    for_stored(x_.shape, [&](Index i, Index j, Index index) { x_.values.set(start_ + index, f(i, j, at(i, j))); });
  }

 private:
  Operand& x_;
  Index start_;
};

void make_factors(const Item& a) {
  const bool is_cholesky = a.shape().form.structure == Structure::hermitian;
  a.change([&](Index i, Index j, Number z) -> Number {
    if (i != j) return z / (3.0 * static_cast<double>(a.shape().rows));
    return is_cholesky ? 1 + std::abs(z.real()) : z + std::copysign(1, z.real());
  });
}

// The eigenvalues of a random Hermitian matrix grow as the root of its size, if its elements have both signs.
void make_definite(const Item& a, oracle::Signs signs) {
  const auto n = static_cast<double>(a.shape().rows);
  const double shift = 3 + (signs == oracle::Signs::mixed ? 2 * std::sqrt(n) : 1.5 * n);
  a.change([&](Index i, Index j, Number z) { return i == j ? z + shift : z; });
}

void make_hard(const Item& a, const Spec& spec) {
  const bool is_single = spec.variant.type == Type::f32 || spec.variant.type == Type::c32;
  const auto n = static_cast<double>(std::max(a.shape().rows, a.shape().cols));
  const double shift = 4 * n * (is_single ? 0x1p-24 : 0x1p-53);
  std::vector<double> grades(static_cast<std::size_t>(n));
  for (std::size_t i = 0; i < grades.size(); ++i)
    grades[i] = std::exp2((is_single ? -30 : -200) * static_cast<double>(oracle::mix(i) >> 11U) * 0x1p-53);
  a.change([&](Index i, Index j, Number z) -> Number {
    if (spec.conditioning == Conditioning::graded) return z * grades[i] * grades[j];
    if (spec.conditioning == Conditioning::hilbert) return 1 / static_cast<double>(i + j + 1) + (i == j ? shift : 0);
    return std::exp(-std::pow(40 * static_cast<double>(i - j) / n, 2)) + (i == j ? 16 * shift : 0);
  });
}

// I - tau v v^H is unitary if tau |v|^2 lies on the circle of radius 1 about 1.
void make_reflectors(const Item& a, const Item& tau) {
  const Index count = tau.shape().cols;
  const double length = std::sqrt(static_cast<double>(a.shape().rows));
  a.change([&](Index i, Index j, Number z) { return i > j && j < count ? z / length : Number(NAN, NAN); });
  tau.change([&](Index, Index j, Number z) {
    double squares = 1;
    for (Index i = j + 1; i < a.shape().rows; ++i) squares += std::norm(a.at(i, j));
    const bool is_identity = std::abs(z.real()) < 0.05;
    return is_identity ? 0 : (1.0 + std::polar(1.0, 2 * z.imag())) / squares;
  });
}

// The views of one item, before and after the call.
class Views {
 public:
  Views(const Problem& problem, const std::vector<oracle::Array>& outputs, Index item)
      : problem_(problem), outputs_(outputs), item_(item) {}

  [[nodiscard]] ConstMatrix before(std::string_view name) const { return view(name, false); }
  [[nodiscard]] ConstMatrix after(std::string_view name) const { return view(name, true); }

  [[nodiscard]] ConstVector tau() const {
    const ConstMatrix row = after("tau");
    return {row.data, row.type, row.cols};
  }

  // Empty if the routine has no such parameter.
  [[nodiscard]] std::vector<Index> indices(std::string_view name) const {
    if (problem_.spec.entry->find(name) == nullptr) return {};
    const ConstMatrix row = after(name);
    return {static_cast<const i32*>(row.data), static_cast<const i32*>(row.data) + row.cols};
  }

 private:
  [[nodiscard]] ConstMatrix view(std::string_view name, bool is_after) const {
    const auto x = std::ranges::find(problem_.operands, name, [](const Operand& each) { return each.parameter->name; });
    const oracle::Array& values = is_after && x->is_written() ? outputs_.at(x - problem_.operands.begin()) : x->values;
    ConstMatrix a = x->parameter->view != nullptr ? x->parameter->view(problem_.spec.numbers) : x->shape;
    a.data = values.data() + (x->first + item_ * x->stride) * size_of(values.type());
    a.type = values.type();
    return a;
  }

  const Problem& problem_;
  const std::vector<oracle::Array>& outputs_;
  Index item_;
};

oracle::Verdict judge_lu(std::string_view name, const Views& x, Operation op, Math math) {
  const std::vector<Index> pivots = x.indices("ipiv");
  if (name == "getri") return oracle::check_getri(x.before("a"), pivots, x.after("a"), math);
  oracle::Verdict verdict;
  if (name != "getrs") verdict = oracle::check_getrf(x.before("a"), x.after("a"), pivots, math);
  if (name != "getrf" && verdict.passed())
    verdict.merge(oracle::check_getrs(op, x.after("a"), pivots, x.before("b"), x.after("b"), math));
  return verdict;
}

oracle::Verdict judge_cholesky(std::string_view name, const Views& x, Math math) {
  if (name == "potri") return oracle::check_potri(x.before("a"), x.after("a"), math);
  oracle::Verdict verdict;
  if (name != "potrs") verdict = oracle::check_potrf(x.before("a"), x.after("a"), math);
  if (name != "potrf") verdict.merge(oracle::check_potrs(x.after("a"), x.before("b"), x.after("b"), math));
  return verdict;
}

oracle::Verdict judge_values(const Spec& spec, const Views& x) {
  const std::string_view name = spec.entry->name;
  const Math math = spec.math;
  const Operation op = spec.entry->find("trans") != nullptr ? flat::operation_of(spec.numbers.trans) : Operation::none;
  if (spec.entry->find("ipiv") != nullptr) return judge_lu(name, x, op, math);
  if (name.starts_with("po")) return judge_cholesky(name, x, math);
  const ConstMatrix a = x.before("a");
  if (name == "trtri") return oracle::check_trtri(a, x.after("a"), math);
  if (name == "trtrs") return oracle::check_trtrs(a, x.before("b"), x.after("b"), math);
  if (name == "geqrf") return oracle::check_geqrf(a, x.after("a"), x.tau(), math);
  if (name == "orgqr") return oracle::check_orgqr(a, x.tau(), x.after("a"), math);
  if (name == "gels") return oracle::check_gels(op, a, x.before("b"), x.after("b"), math);
  return oracle::check_ormqr(flat::side_of(spec.numbers.side), op, a, x.tau(), x.before("c"), x.after("c"), math);
}

}  // namespace

void fit_to_lapack(Spec& spec) {
  Arguments& p = spec.numbers;
  if (spec.entry->name == "orgqr") p.k = std::min(p.k, p.n = std::min(p.n, p.m));
  if (spec.entry->name == "ormqr") p.k = std::min(p.k, flat::by_side(p.side, p.m, p.n));
  if ((spec.entry->name == "ormqr" || spec.entry->name == "gels") && p.trans != flat::no_transpose)
    p.trans = is_complex(spec.variant.type) ? flat::conjugate_transpose : flat::transpose;
}

void make_solver_inputs(Problem& problem, Index item) {
  const Spec& spec = problem.spec;
  const std::string_view name = spec.entry->name;
  const Item a(problem, "a", item);
  if (name == "potrf" || name == "posv") make_definite(a, spec.signs);
  if (spec.conditioning != Conditioning::random) make_hard(a, spec);
  if (name == "potrs" || name == "potri" || name == "getrs" || name == "getri") make_factors(a);
  if (name == "orgqr" || name == "ormqr") make_reflectors(a, {problem, "tau", item});
  if (name == "geqrf") Item(problem, "tau", item).change([](Index, Index, Number) { return NAN; });
  if (name != "getrs" && name != "getri") return;
  Item(problem, "ipiv", item).change([&](Index, Index j, Number) {
    return static_cast<double>(j + 1 + static_cast<Index>(oracle::mix(spec.seed + item + j) % (spec.numbers.n - j)));
  });
}

oracle::Verdict judge_solver(const Problem& problem, const std::vector<oracle::Array>& outputs, Index item) {
  const Views views(problem, outputs, item);
  oracle::Verdict verdict = judge_values(problem.spec, views);
  for (const Index info : views.indices("info")) {
    if (info != 0) verdict.condemn("info is " + std::to_string(info));
  }
  return verdict;
}

}  // namespace heddle::catalog
