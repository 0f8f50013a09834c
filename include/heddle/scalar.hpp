#pragma once

#include <complex>
#include <heddle/types.hpp>
#include <type_traits>

namespace heddle {

/// An alpha or a beta: a number, or the address of one. The handle's pointer mode says when an address is read.
class Scalar {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Scalar(T value) : value_(static_cast<double>(value)) {}
  constexpr Scalar(f16 value) : Scalar(static_cast<float>(value)) {}
  constexpr Scalar(bf16 value) : Scalar(static_cast<float>(value)) {}
  template <class T>
  constexpr Scalar(std::complex<T> value) : value_(value), type_(Type::c64) {}
  template <Element T>
  constexpr Scalar(const T* address) : Scalar(address, type_of<T>) {}
  constexpr Scalar(const void* address, Type type) : address_(address), type_(type), is_address_(true) {}

  [[nodiscard]] constexpr bool is_address() const { return is_address_; }
  [[nodiscard]] constexpr const void* address() const { return address_; }
  [[nodiscard]] constexpr c64 value() const { return value_; }
  /// The type at the address; for a number, f64 or c64.
  [[nodiscard]] constexpr Type type() const { return type_; }

 private:
  c64 value_;
  const void* address_ = nullptr;
  Type type_ = Type::f64;
  bool is_address_ = false;
};

}  // namespace heddle
