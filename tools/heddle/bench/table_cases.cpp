#include "bench/table_cases.hpp"

#include <array>
#include <stdexcept>

#include "catalog/solvers.hpp"

namespace heddle::command {
namespace {

constexpr std::array<Index, 4> default_sizes{1 << 24, 4096, 1024, 1024};
constexpr std::array level_names{"level1", "level2", "level3", "solvers"};

Index code_of(Index first, std::string_view letters, const std::string& letter) {
  return first + static_cast<Index>(letters.find(letter));
}

Case case_of(const Options& o, const catalog::Entry& entry, catalog::Variant variant, Index size,
             const std::string& transa, const std::string& transb) {
  const Index trans = code_of(flat::no_transpose, "NTC", transa);
  catalog::Spec spec{.entry = &entry,
                     .variant = variant,
                     .alpha = o.alpha.value_or(entry.level == 1 ? -1 : 1),
                     .beta = o.beta,
                     .batch = o.batch.value_or(1),
                     .steady = true};
  spec.numbers = {.type = variant.type,
                  .diag = code_of(flat::non_unit, "NU", o.diag),
                  .incx = o.incx,
                  .incy = o.incy,
                  .k = o.k.value_or(entry.level == 2 ? o.kl : size),
                  .kl = entry.is_solver() ? o.nrhs.value_or(1) : o.kl,
                  .ku = o.ku,
                  .lda = o.lda.value_or(0),
                  .ldb = o.ldb.value_or(0),
                  .ldc = o.ldc.value_or(0),
                  .m = o.m.value_or(size),
                  .n = o.n.value_or(size),
                  .side = code_of(flat::left, "LR", o.side),
                  .trans = trans,
                  .transa = trans,
                  .transb = code_of(flat::no_transpose, "NTC", transb),
                  .uplo = code_of(flat::upper, "UL", o.uplo)};
  // With no beta these would only copy.
  if (o.beta == 0 && (entry.name == "axpby" || entry.name == "geam")) spec.beta = 0.5;
  // Only a k that is not given may be cut to fit.
  const flat::Arguments given = spec.numbers;
  catalog::fit_to_lapack(spec);
  spec.numbers.n = given.n;
  spec.numbers.k = o.k.value_or(spec.numbers.k);
  fit_leading_dimensions(spec);
  return {.routine = std::string(entry.name),
          .type = variant.type,
          .alpha = spec.alpha.real(),
          .beta = spec.beta.real(),
          .spec = spec};
}

catalog::Conditioning conditioning_named(const std::string& data) {
  const auto& names = catalog::conditioning_names;
  const auto* found = std::ranges::find(names, data);
  return found != names.end() ? static_cast<catalog::Conditioning>(found - names.begin())
                              : catalog::Conditioning::random;
}

void add_cases(std::vector<Case>& cases, const Options& o, const catalog::Entry& entry, catalog::Variant variant) {
  for (const Index size : o.sizes.empty() ? std::vector{default_sizes.at(entry.level - 1)} : o.sizes) {
    for (const std::string& transa : o.transa) {
      for (const std::string& transb : o.transb) {
        for (const std::string& data : o.data) {
          Case& c = cases.emplace_back(case_of(o, entry, variant, size, transa, transb));
          c.signs = c.spec->signs = data == "positive" ? oracle::Signs::positive : oracle::Signs::mixed;
          c.spec->conditioning = conditioning_named(data);
        }
      }
    }
  }
}

}  // namespace

std::vector<std::string> table_names() {
  std::vector<std::string> names(level_names.begin(), level_names.end());
  for (const catalog::Entry& entry : catalog::entries()) names.emplace_back(entry.name);
  return names;
}

std::vector<Case> table_cases(const Options& o) {
  std::vector<Case> cases;
  for (const catalog::Entry& entry : catalog::entries()) {
    if (o.routine != entry.name && o.routine != level_names.at(entry.level - 1)) continue;
    for (const std::string& type : o.types) {
      const auto variant = std::ranges::find(entry.variants, type_named(type), &catalog::Variant::type);
      if (variant != entry.variants.end()) {
        add_cases(cases, o, entry, *variant);
      } else if (o.routine == entry.name) {
        throw std::invalid_argument(o.routine + " has no form for " + type);
      }
    }
  }
  if (cases.empty()) throw std::invalid_argument("no routine of " + o.routine + " takes those types");
  return cases;
}

}  // namespace heddle::command
