#include "catalog/random.hpp"

#include <random>

#include "catalog/solvers.hpp"

namespace heddle::catalog {
namespace {

Index random_option(std::mt19937_64& random, const Spec& spec, std::string_view name) {
  if (name == "uplo") return flat::upper + static_cast<Index>(random() % 2);
  if (name == "diag") return flat::non_unit + static_cast<Index>(random() % 2);
  if (name == "side") return flat::left + static_cast<Index>(random() % 2);
  const auto choice = static_cast<Index>(random() % 3);
  return is_complex(spec.variant.type) && "NTC"[choice] == spec.entry->refuses ? Index{flat::no_transpose}
                                                                               : flat::no_transpose + choice;
}

}  // namespace

Spec random_spec(const Entry& entry, Variant variant, std::uint64_t seed, Index least, Index limit) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  Spec spec{.entry = &entry, .variant = variant, .seed = seed};
  for (const Parameter& p : entry.parameters) {
    if (p.kind == Kind::option) spec.numbers.*p.number() = random_option(random, spec, p.name);
    if (p.kind != Kind::number || p.name.starts_with("ld")) continue;
    Index& value = spec.numbers.*p.number();
    value = least + static_cast<Index>(random() % (limit - least)) / one_of(std::array{1, 1, 1, 20});
    if (entry.level == 2 && p.name.starts_with('k')) value /= one_of(std::array{1, 4, 30, 1000});
    // Netlib's routines on one vector do nothing with a negative increment.
    if (p.name.starts_with("inc"))
      value = one_of(
          std::array{1, 1, 2, entry.level > 1 || entry.find("incy") != nullptr ? -1 : 3, entry.level > 1 ? -3 : 1});
  }
  fit_to_lapack(spec);
  fit_leading_dimensions(spec, one_of(std::array{0, 0, 1, 4}));
  const std::array<std::complex<double>, 6> scalars{0, 1, -1, {0.75, -1.5}, {0.75, -1.5}, {-0.3, 0.1}};
  spec.alpha = one_of(scalars);
  spec.beta = one_of(scalars);
  return spec;
}

std::vector<std::pair<const Entry*, Variant>> routines_of(int level) {
  std::vector<std::pair<const Entry*, Variant>> all;
  for (const Entry& entry : entries()) {
    for (const Variant& variant : entry.variants) {
      if (entry.level == level) all.emplace_back(&entry, variant);
    }
  }
  return all;
}

}  // namespace heddle::catalog
