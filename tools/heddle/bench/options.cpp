#include "bench/options.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "bench/routine.hpp"
#include "bench/table_cases.hpp"

namespace heddle::command {
namespace {

constexpr Index default_edge = 1024;
constexpr Index default_length = Index{1} << 24;

DataPattern pattern_named(const std::string& data) {
  const auto* found = std::ranges::find(pattern_names, data);
  return found != pattern_names.end() ? static_cast<DataPattern>(found - pattern_names.begin()) : DataPattern::none;
}

bool is_loop_only(const std::string& routine) { return routine == "scal-copy" || routine == "handle"; }

// A batch of products is a loop, and any other batch comes from the table.
bool is_from_table(const Options& o) {
  const bool has_own_code = std::ranges::count(routine_names(), o.routine) != 0 && (!o.batch || o.routine == "gemm");
  return !has_own_code && !is_loop_only(o.routine);
}

// One for each set of names; or one that is absent, if no option asks for a loop.
std::vector<std::optional<Loop>> loops_of(const Options& o) {
  const bool asked =
      o.calls || (o.batch && !is_from_table(o)) || o.min_edge || o.wait_each || o.one_output || !o.names.empty();
  if (!asked && !is_loop_only(o.routine)) return {std::nullopt};
  if (o.routine != "gemm" && !is_loop_only(o.routine)) {
    throw std::invalid_argument("a loop of calls is for gemm, scal-copy or handle");
  }
  if (o.lda || o.ldb || o.ldc || o.incx != 1 || o.incy != 1) throw std::invalid_argument("a loop's operands are dense");
  if (o.routine == "handle" && o.verify) throw std::invalid_argument("a handle has no result to verify");
  std::vector<std::optional<Loop>> loops;
  for (const std::string& names : o.names.empty() ? std::vector<std::string>{"native"} : o.names) {
    loops.emplace_back(
        Loop{o.calls.value_or(1), o.batch.value_or(1), o.min_edge, o.wait_each, o.one_output, names == "rocblas"});
  }
  return loops;
}

Case case_of(const Options& o, Type type, Index size, char transa, char transb) {
  Case c{.routine = o.routine, .type = type, .n = o.n.value_or(size), .incx = o.incx, .incy = o.incy};
  // Scaling by 1 does nothing, and by -1 keeps the data's size over many calls.
  c.alpha = o.alpha.value_or(c.is_product() ? 1 : -1);
  if (!c.is_product()) return c;
  c.m = o.m.value_or(size);
  c.k = o.k.value_or(size);
  c.transa = transa;
  c.transb = transb;
  c.lda = o.lda.value_or(std::max<Index>(1, transa == 'N' ? c.m : c.k));
  c.ldb = o.ldb.value_or(std::max<Index>(1, transb == 'N' ? c.k : c.n));
  c.ldc = o.ldc.value_or(std::max<Index>(1, c.m));
  c.beta = o.beta;
  return c;
}

void add_cases(std::vector<Case>& cases, const Options& o, Type type, const std::string& data, Index size) {
  for (const std::string& transa : o.transa) {
    for (const std::string& transb : o.transb) {
      cases.push_back(case_of(o, type, size, transa[0], transb[0]));
      if (data == "positive") cases.back().signs = oracle::Signs::positive;
      cases.back().pattern = pattern_named(data);
    }
  }
}

std::vector<Case> calls_of(const Options& o) {
  if (is_from_table(o)) return table_cases(o);
  Index default_size = Case{o.routine}.is_product() ? default_edge : default_length;
  if (o.routine == "handle") default_size = 1;
  std::vector<Case> cases;
  for (const std::string& type : o.types) {
    for (const std::string& data : o.data) {
      for (const Index size : o.sizes.empty() ? std::vector{default_size} : o.sizes) {
        add_cases(cases, o, type_named(type), data, size);
      }
    }
  }
  return cases;
}

void check_data(const Options& o, const std::string& data) {
  const auto has_range = [](const std::string& type) {
    return size_of(type_named(type)) > 2 && type_named(type) != Type::i32;
  };
  const bool suits_products = pattern_named(data) != DataPattern::none;
  const bool suits_solvers = std::ranges::count(catalog::conditioning_names, data) > 0;
  const bool is_product = o.routine == "gemm" && !loops_of(o).front() && std::ranges::all_of(o.types, has_range) &&
                          o.memories == std::vector<std::string>{"device"};
  const bool is_factorisation = o.routine == "getrf" || o.routine == "potrf" || o.routine == "geqrf";
  if ((suits_products && is_product) || (suits_solvers && is_factorisation) || (!suits_products && !suits_solvers))
    return;
  const std::string products = suits_products ? "a lone gemm on device memory, in f32, f64, c32 or c64" : "";
  throw std::invalid_argument("--data " + data + " is for " + products +
                              (suits_products && suits_solvers ? "; or for " : "") +
                              (suits_solvers ? "getrf, potrf and geqrf" : ""));
}

}  // namespace

std::vector<Case> cases_of(const Options& o) {
  for (const std::string& data : o.data) check_data(o, data);
  std::vector<Case> cases = calls_of(o);
  const auto vary = [&](auto member, const auto& values) {
    std::vector<Case> all;
    for (Case& c : cases) {
      for (const auto& value : values) {
        c.*member = value;
        all.push_back(c);
      }
    }
    cases = std::move(all);
  };
  vary(&Case::memory, o.memories);
  vary(&Case::placement, o.placements);
  vary(&Case::loop, loops_of(o));
  vary(&Case::threads, o.threads);
  vary(&Case::math, std::array{o.math});
  return cases;
}

}  // namespace heddle::command
