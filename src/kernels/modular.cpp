// Works out the moduli's constants.

#include "kernels/modular.hpp"

#include <span>

namespace heddle::detail::modular {
namespace {

__extension__ using Big = unsigned __int128;

constexpr std::array<std::uint32_t, 15> real_moduli{256, 255, 253, 251, 247, 241, 239, 233,
                                                    229, 227, 223, 217, 211, 199, 197};
// Modulo each of these, -1 has a square root.
constexpr std::array<std::uint32_t, 16> complex_moduli{241, 233, 229, 221, 205, 197, 193, 181,
                                                       173, 157, 149, 137, 113, 109, 101, 97};

template <class Holds>
std::uint32_t least(Holds holds) {
  std::uint32_t x = 1;
  while (!holds(x)) ++x;
  return x;
}

Digits digits_of(Big x, int exponent) {
  Digits digits{};
  for (double& digit : digits) {
    digit = std::ldexp(static_cast<double>(x % (Big{1} << digit_bits)) * digit_unit, exponent);
    x >>= digit_bits;
  }
  return digits;
}

Factor factor_of(std::uint32_t constant, std::uint32_t p) {
  std::uint64_t weights = 0;
  for (unsigned at = 0; at < 64; at += 8) weights |= static_cast<std::uint64_t>((Big{constant} << at) % p) << at;
  return {static_cast<std::uint32_t>(weights), static_cast<std::uint32_t>(weights >> 32U),
          p - static_cast<std::uint32_t>(Big{constant} * BiasedInteger::bias % p)};
}

template <class T>
System<T> system_of(bool is_fine) {
  System<T> system{};
  system.is_fine = is_fine;
  const std::span moduli(complex_number<T> ? complex_moduli.data() : real_moduli.data(), system.count());
  Big product = 1;
  for (const std::uint32_t p : moduli) product *= p;
  system.product = digits_of(product, 0);
  system.reciprocal = 1 / (static_cast<double>(product) * digit_unit);
  // The margin covers rounding in the line's statistics, in the elements, and in counting the wraps.
  system.most_squares = static_cast<double>(product) / 2 * (1 - 0x1p-20);
  for (std::size_t index = 0; index < moduli.size(); ++index) {
    const std::uint32_t p = moduli[index];
    const auto real_p = static_cast<float>(p);
    const float nearest = 1 / real_p;
    const std::uint32_t root = complex_number<T> ? least([&](std::uint32_t x) { return x * x % p == p - 1; }) : 1;
    const Big others = product / p;
    const auto weight = [&](std::uint32_t divisor) {
      return digits_of(others * least([&](std::uint32_t x) { return others % p * divisor * x % p == 1; }), 1074);
    };
    // The sum of a complex product's two residues is twice the real part, and their difference 2j times the imaginary.
    const std::uint32_t doubling = complex_number<T> ? 2 : 1;
    system.moduli[index] = {p,
                            real_p,
                            double{nearest} * p < 1 ? std::nextafter(nearest, 1.0F) : nearest,
                            factor_of(1, p),
                            factor_of(root, p),
                            {weight(doubling), weight(doubling * root)}};
  }
  return system;
}

}  // namespace

template <class T>
const System<T>& system_for(bool is_fine) {
  static const std::array systems{system_of<T>(false), system_of<T>(true)};
  return systems[is_fine ? 1 : 0];
}

template const System<f64>& system_for(bool);
template const System<Complex<double>>& system_for(bool);

}  // namespace heddle::detail::modular
