#include "catalog/problem.hpp"

#include <cmath>
#include <sstream>

#include "catalog/solvers.hpp"

namespace heddle::catalog {
namespace {

using Number = std::complex<double>;
constexpr Index guard_elements = 64;

class Filler {
 public:
  Filler(const Spec& spec, const Operand& x, std::uint64_t salt)
      : spec_(spec), x_(x), seed_(oracle::mix(spec.seed * 16 + salt)) {}

  // A triangle is diagonally dominant, so that its solves are well conditioned.
  Number operator()(Index i, Index j, Index index) const {
    const Form& form = x_.shape.form;
    const std::string_view name = x_.parameter->name;
    const Number z{draw(2 * index), draw(2 * index + 1)};
    if (name == "param" && spec_.steady) return std::array{-1.0, 0.6, 0.8, -0.8, 0.6}.at(j);
    if (name == "param" && j == 0) return static_cast<double>(oracle::mix(seed_ + index) % 4) - 2;
    if (name == "d1" || name == "d2") return std::abs(z.real()) + 0.1;
    if (form.structure == Structure::hermitian && i == j) return {z.real(), spec_.steady ? 0 : NAN};
    if (form.structure != Structure::triangular) return z;
    if (i == j) return spec_.steady ? std::copysign(1, z.real()) : z + std::copysign(1, z.real());
    return z / (3.0 * static_cast<double>(form.storage == Storage::banded ? form.kl + form.ku : x_.shape.rows));
  }

 private:
  [[nodiscard]] double draw(Index index) const {
    const double unit = static_cast<double>(static_cast<Index>(oracle::mix(seed_ + index) >> 11U)) * 0x1p-53;
    return spec_.signs == oracle::Signs::mixed ? 2 * unit - 1 : unit;
  }

  const Spec& spec_;
  const Operand& x_;
  std::uint64_t seed_;
};

Number scalar_value(const Spec& spec, std::string_view name) {
  if (name == "alpha") return spec.alpha;
  if (name == "beta") return spec.beta;
  return name == "cosine" ? 0.6 : -0.8;
}

// Whether a scalar of 0 excuses the routine from reading this operand.
bool is_unread(const Spec& spec, const Operand& x) {
  const Entry& entry = *spec.entry;
  const auto is_zero = [&](std::string_view name) {
    const Parameter* scalar = entry.find(name);
    const Number value = scalar_value(spec, name);
    return scalar != nullptr && (is_complex(element_type(*scalar, spec.variant.type)) ? value : value.real()) == 0.0;
  };
  if (!x.parameter->is_array()) return true;
  if (entry.name == "geam") return x.is_written() || is_zero(x.parameter->name == "a" ? "alpha" : "beta");
  if (entry.name == "trsm") return is_zero("alpha");
  return x.is_written() ? is_zero("beta") : is_zero("alpha") && entry.name != "sdsdot";
}

}  // namespace

void fit_leading_dimensions(Spec& spec, Index pad) {
  for (const Parameter& ld : spec.entry->parameters) {
    if (!ld.name.starts_with("ld") || spec.numbers.*ld.number() != 0) continue;
    spec.numbers.*ld.number() = pad + least_ld(stored_shape(*spec.entry->find(ld.name.substr(2)), spec.numbers));
  }
}

Problem::Problem(const Spec& from) : spec(from) {
  for (const Parameter& parameter : spec.entry->parameters) {
    if (parameter.is_number()) continue;
    const ConstMatrix shape = stored_shape(parameter, spec.numbers);
    const Index length =
        shape.form.storage == Storage::packed ? shape.rows * (shape.rows + 1) / 2 : shape.ld * shape.cols;
    const Index stride = parameter.is_array() ? length + 4 : length;
    const Index items = parameter.kind == Kind::scalar ? 1 : spec.batch;
    Operand& x = operands.emplace_back(
        Operand{&parameter, shape, guard_elements, stride,
                oracle::Array(element_type(parameter, spec.variant.type), 2 * guard_elements + items * stride)});
    x.values.poison();
    x.is_excused = parameter.kind == Kind::input && is_unread(spec, x);
    if (parameter.kind == Kind::scalar) x.values.set(x.first, scalar_value(spec, parameter.name));
    const Filler filler(spec, x, operands.size());
    for (Index item = 0; item < items && !is_unread(spec, x); ++item) {
      const Index start = x.first + item * stride;
      for_stored(shape,
                 [&](Index i, Index j, Index index) { x.values.set(start + index, filler(i, j, start + index)); });
    }
  }
  for (Index item = 0; item < spec.batch && spec.entry->is_solver(); ++item) make_solver_inputs(*this, item);
}

std::string Problem::describe() const {
  std::ostringstream out;
  out << spec.variant.name;
  for (const Parameter& parameter : spec.entry->parameters) {
    if (parameter.is_number()) out << ' ' << parameter.name << '=' << spec.numbers.*parameter.number();
  }
  out << " alpha=" << spec.alpha << " beta=" << spec.beta << " batch=" << spec.batch << " seed=" << spec.seed;
  return out.str();
}

}  // namespace heddle::catalog
