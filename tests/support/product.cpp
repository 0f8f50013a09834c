#include "support/product.hpp"

#include <random>

#include "oracle/routines.hpp"
#include "support/on_device.hpp"

namespace heddle::test {

Product::Product(const Handle& handle, const ProductCase& spec)
    : spec_(spec),
      handle_(handle),
      a_(handle.stream(), spec.type, spec.shape.m, spec.shape.k, spec.a),
      b_(handle.stream(), spec.type, spec.shape.k, spec.shape.n, spec.b),
      c_(handle.stream(), spec.type == Type::i8 ? Type::i32 : spec.type, spec.shape.m, spec.shape.n, spec.c),
      alpha_(handle_, spec.type, spec.alpha, spec.passing),
      beta_(handle_, spec.type, spec.beta, spec.passing) {
  if (alpha_.exact() != oracle::Exact{}) {
    a_.randomise(3 * spec.seed);
    b_.randomise(3 * spec.seed + 1);
  }
  if (beta_.exact() != oracle::Exact{}) c_.randomise(3 * spec.seed + 2);
}

GemmItem Product::as_item() {
  return {alpha_.argument(), a_.on_device(), b_.on_device(), beta_.argument(), c_.on_device()};
}

void Product::run() {
  gemm(handle_, alpha_.argument(), a_.on_device(), b_.on_device(), beta_.argument(), c_.on_device());
}

oracle::Verdict Product::verdict(double budget) {
  return oracle::check_gemm(alpha_.exact(), a_.initial(), b_.initial(), beta_.exact(), c_.initial(), c_.result(),
                            budget);
}

testing::AssertionResult Product::is_right(double budget) {
  const oracle::Verdict found = verdict(budget);
  if (found.passed()) return testing::AssertionSuccess();
  auto failure = testing::AssertionFailure();
  failure << name_of(spec_.type) << ' ' << spec_.shape.m << 'x' << spec_.shape.n << 'x' << spec_.shape.k;
  for (const Layout& layout : {spec_.a, spec_.b, spec_.c}) {
    failure << ' ' << layout.trans << "(pad " << layout.pad << ", offset " << layout.offset << ')';
  }
  return failure << " alpha " << spec_.alpha << " beta " << spec_.beta << " passing " << static_cast<int>(spec_.passing)
                 << " seed " << spec_.seed << " by " << last_kernel() << ": " << found.complaint();
}

testing::AssertionResult Product::runs_right() {
  run();
  return is_right();
}

ProductCase random_product(std::uint64_t seed, Index limit) {
  std::mt19937_64 random(seed);
  const auto below = [&](Index count) { return static_cast<Index>(random() % count); };
  const auto one_of = [&](const auto& choices) { return choices[below(std::ssize(choices))]; };
  // Half the edges are multiples of 8, which fast kernels treat differently.
  const auto edge = [&] { return below(limit) / one_of(std::array{1, 1, 1, 16}) & one_of(std::array{~0, ~7}); };
  const auto layout = [&](std::string_view transposes) {
    return Layout{one_of(transposes), one_of(std::array{0, 0, 1, 8}), one_of(std::array{0, 0, 0, 1, 3})};
  };
  const std::array<Number, 6> scalars{0, 1, 1, -1, {3, -2}, {-5, 0}};
  return {one_of(all_types), {edge(), edge(), edge()}, layout("NTCR"),
          layout("NTCR"),    layout("NNNT"),           one_of(scalars),
          one_of(scalars),   one_of(all_passings),     seed};
}

}  // namespace heddle::test
