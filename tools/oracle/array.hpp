/// Host arrays of any element type, read and written through long double.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <heddle/types.hpp>
#include <memory>

namespace heddle::oracle {

using Real = long double;
using Exact = std::complex<Real>;

/// Decodes element `index` exactly, with none of the library's conversions.
Exact read(const void* data, Type type, Index index);

/// The next of a repeatable sequence of well-mixed words.
constexpr std::uint64_t mix(std::uint64_t x) {
  // The finaliser of SplitMix64.
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// The type of alpha and beta for operands of `type`.
constexpr Type scalar_type(Type type) {
  if (is_integer(type)) return Type::i32;
  return size_of(type) == 2 ? Type::f32 : type;
}

enum class Signs { mixed, positive };

class Array {
 public:
  /// Uninitialised.
  Array(Type type, Index size);

  [[nodiscard]] Array clone() const;

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(size_ * size_of(type_)); }
  [[nodiscard]] std::byte* data() { return data_.get(); }
  [[nodiscard]] const std::byte* data() const { return data_.get(); }

  [[nodiscard]] Exact get(Index index) const { return read(data(), type_, index); }
  /// Rounds to the element type.
  void set(Index index, std::complex<double> value);

  /// Uniform on (-1, 1) or (0, 1), or over an integer type's whole range or its positive half.
  void randomise(std::uint64_t seed, Signs signs = Signs::mixed);
  /// NaN, or -1 in an integer type.
  void poison();

 private:
  Type type_;
  Index size_;
  std::unique_ptr<std::byte[]> data_;
};

}  // namespace heddle::oracle
