#include "catalog/reference.hpp"

#include <dlfcn.h>

#include <cmath>
#include <cstring>
#include <numbers>
#include <stdexcept>
#include <string>

#include "catalog/argument_list.hpp"
#include "catalog/solvers.hpp"
#include "core/hidden_results.hpp"
#include "oracle/routines.hpp"

namespace heddle::catalog {
namespace {

Type wide_type(Type type) { return is_complex(type) ? Type::c64 : Type::f64; }

FortranFunction wide_function(void* library, const Spec& spec) {
  std::string name = "ddot";
  for (const Variant& variant : spec.entry->variants) {
    if (variant.type == wide_type(spec.variant.type)) name = variant.name;
  }
  if (spec.entry->name == "gemmt") name.pop_back();
  const FortranFunction function(library, name);
  if (function.address == nullptr) throw std::runtime_error("the reference BLAS has no " + name);
  return function;
}

// How often the Fortran call takes a parameter. BLAS's trmm works in place, on a C that has been set to B. A whole
// gemm stands in for gemmt, and ddot for sdsdot.
int uses(std::string_view routine, std::string_view parameter, Type result_type) {
  if (routine == "gemmt" && parameter == "n") return 2;
  const bool unused = (routine == "trmm" && (parameter == "b" || parameter == "ldb")) ||
                      (routine == "gemmt" && parameter == "uplo") ||
                      (routine == "sdsdot" && parameter == "alpha" && result_type == Type::f64);
  return unused ? 0 : 1;
}

// The unread imaginary part on a Hermitian diagonal is NaN.
double magnitude(oracle::Exact z) {
  const auto re = static_cast<double>(z.real());
  const auto im = static_cast<double>(z.imag());
  return std::isnan(im) || im == 0 ? std::abs(re) : std::sqrt(re * re + im * im);
}

void store(void* result, auto value) { std::memcpy(result, &value, sizeof(value)); }

void call_for_result(const ArgumentList& words, void* function, Type type, void* result) {
  if (type == Type::f32) return store(result, words.call<f32>(function));
  if (type == Type::f64) return store(result, words.call<f64>(function));
  if (type == Type::c32) return store(result, words.call<c32>(function));
  store(result, words.call<c64>(function));
}

}  // namespace

void* netlib() {
  static void* const library = [] {
    void* bundled = dlopen("libnetlib-blas.so", RTLD_NOW);
    return bundled != nullptr ? bundled : dlopen(HEDDLE_NETLIB_BLAS, RTLD_NOW);
  }();
  return library;
}

FortranFunction::FortranFunction(void* library, std::string_view name)
    : address(dlsym(library, (std::string(name) + '_').c_str())),
      has_hidden_results(detail::has_hidden_results(dlsym(library, "zdotu_"))) {}

void call_fortran(const FortranFunction& function, const Spec& spec, const std::vector<void*>& operands,
                  Type result_type) {
  std::array<int, 12> numbers{};
  std::size_t number = 0;
  std::size_t operand = 0;
  ArgumentList words;
  const Kind last = spec.entry->parameters.back().kind;
  const bool hides_result = last == Kind::result && is_complex(result_type) && function.has_hidden_results;
  if (hides_result) words.add(operands.back());
  for (const Parameter& p : spec.entry->parameters) {
    if (p.name == "info") break;
    if (p.is_number()) {
      const Index value = spec.numbers.*p.number();
      numbers.at(number) = p.kind == Kind::option ? letter_of(value) : static_cast<int>(value);
    }
    const void* address = p.is_number() ? &numbers.at(number++) : operands[operand++];
    for (int use = 0; use < uses(spec.entry->name, p.name, result_type); ++use) words.add(address);
  }
  // It is ample for LAPACK's blocked code.
  const Index work_length = spec.entry->least_work != nullptr ? 128 * (spec.entry->least_work(spec.numbers) + 64) : 0;
  const oracle::Array work(spec.variant.type, work_length);
  if (work_length > 0) {
    words.add(work.data());
    words.add(&(numbers.at(number++) = static_cast<int>(work_length)));
  }
  if (spec.entry->is_solver()) words.add(operand < operands.size() ? operands.back() : &numbers.at(number));
  for (int length = 0; length < 4; ++length) words.add(Index{1});

  if (last == Kind::position) return store(operands.back(), Index{words.call<int>(function.address)});
  if (last != Kind::result || hides_result) return words.call<void>(function.address);
  call_for_result(words, function.address, result_type, operands.back());
}

Reference::Reference(const Problem& problem, void* library) : problem_(problem) {
  if (problem.spec.entry->is_solver()) return;
  values_ = run(library, false);
  if (!problem.spec.entry->normwise) sizes_ = run(library, true);
}

std::vector<oracle::Array> Reference::run(void* library, bool magnitudes) const {
  const Spec& spec = problem_.spec;
  std::vector<oracle::Array> wide;
  for (const Operand& x : problem_.operands) {
    oracle::Array& copy = wide.emplace_back(wide_type(x.values.type()), x.values.size());
#pragma omp parallel for if (copy.size() > 1 << 16)
    for (Index index = 0; index < copy.size(); ++index) {
      // Some libraries multiply an operand by a scalar of 0, and would spread its poison.
      const oracle::Exact z = x.is_excused ? oracle::Exact{} : x.values.get(index);
      copy.set(index, magnitudes ? magnitude(z) : std::complex<double>(z));
    }
  }
  for (Index item = 0; item < spec.batch; ++item) {
    std::vector<Index> starts;
    std::vector<void*> addresses;
    for (std::size_t at = 0; at < wide.size(); ++at) {
      const Operand& x = problem_.operands[at];
      starts.push_back(x.first + (x.parameter->kind == Kind::scalar ? 0 : item * x.stride));
      addresses.push_back(wide[at].data() + starts.back() * size_of(wide[at].type()));
    }
    if (run_extension(spec, wide, starts, library == netlib())) continue;
    call_fortran(wide_function(library, spec), spec, addresses, wide.back().type());
    if (spec.entry->name == "iamax")
      wide.back().set(starts.back(), static_cast<double>(*static_cast<Index*>(addresses.back())));
    if (spec.entry->name == "sdsdot")
      wide.back().set(starts.back(),
                      std::complex<double>(wide.back().get(starts.back()) + wide.front().get(starts.front())));
  }
  return wide;
}

void Reference::judge_item(oracle::Verdict& verdict, std::size_t operand, Index start, const oracle::Array& got) const {
  const Spec& spec = problem_.spec;
  const Operand& x = problem_.operands[operand];
  const Type type = got.type();
  const auto terms = static_cast<oracle::Real>(spec.entry->terms(spec.numbers));
  oracle::Real roundings = is_complex(spec.variant.type) ? std::numbers::sqrt2 * (2 * terms + 8) : terms + 8;
  // In double precision the reference errs as much. Tensor cores truncate sums of f16.
  if (type == wide_type(type) || type == Type::f16) roundings *= 2;
  if (type == Type::f32 && spec.entry->level == 3)
    roundings = oracle::product_roundings(type, spec.entry->terms(spec.numbers), spec.math);
  if (x.parameter->kind == Kind::position) roundings = 0;

  // With a diagonally dominant triangle or a rotation, the error is a small multiple of the largest result's.
  double norm = 1;
  for (Index j = 0; j < x.shape.cols && sizes_.empty(); ++j) {
    for_stored_rows(x.shape, j, [&](Index, Index, Index index) {
      norm = std::fmax(norm, magnitude(values_[operand].get(start + index)));
    });
  }
  const auto judge_column = [&](oracle::Verdict& into, Index j) {
    for_stored_rows(x.shape, j, [&](Index i, Index, Index index) {
      const Index at = start + index;
      const double size = sizes_.empty() ? 4 * norm : magnitude(sizes_[operand].get(at));
      into.judge(type, got.get(at), {values_[operand].get(at), size, roundings}, i, j);
    });
  };
  if (!is_worth_a_team(x.shape)) {
    for (Index j = 0; j < x.shape.cols; ++j) judge_column(verdict, j);
    return;
  }
#pragma omp parallel
  {
    oracle::Verdict own;
#pragma omp for schedule(guided) nowait
    for (Index j = 0; j < x.shape.cols; ++j) judge_column(own, j);
#pragma omp critical(heddle_reference)
    verdict.merge(own);
  }
}

oracle::Verdict Reference::judge(const std::vector<oracle::Array>& outputs) const {
  const bool is_solver = problem_.spec.entry->is_solver();
  oracle::Verdict verdict;
  for (Index item = 0; is_solver && item < problem_.spec.batch; ++item)
    verdict.merge(judge_solver(problem_, outputs, item));
  for (std::size_t operand = 0; operand < outputs.size(); ++operand) {
    const Operand& x = problem_.operands[operand];
    if (!x.is_written()) continue;
    oracle::Array untouched = x.values.clone();
    const Index size = size_of(untouched.type());
    for (Index item = 0; item < problem_.spec.batch; ++item) {
      const Index start = x.first + item * x.stride;
      if (!is_solver) judge_item(verdict, operand, start, outputs[operand]);
      for_stored(x.shape, [&](Index, Index, Index index) {
        std::memcpy(untouched.data() + (start + index) * size, outputs[operand].data() + (start + index) * size, size);
      });
    }
    if (std::memcmp(untouched.data(), outputs[operand].data(), untouched.bytes()) != 0) {
      verdict.condemn(std::string(x.parameter->name) + " was written outside its elements");
    }
  }
  return verdict;
}

}  // namespace heddle::catalog
