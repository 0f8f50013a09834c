#pragma once

#include <complex>
#include <heddle/view.hpp>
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

/// Where a routine puts a single number: in host or device memory, as the handle's pointer mode says. In host mode it
/// is there when the call returns. A batch's numbers go one after another, unless the slot is a batched view.
struct Slot {
  template <Element T>
  constexpr Slot(T* address) : view(vector(address, 1)) {}
  constexpr Slot(Vector one_element) : view(one_element) {}

  Vector view;
};

/// Likewise, for a position in a vector. An empty vector gives first - 1.
struct IndexSlot {
  constexpr IndexSlot(std::int64_t* to, int first_index = 0) : address(to), bytes(sizeof(*to)), first(first_index) {}
  constexpr IndexSlot(std::int32_t* to, int first_index = 0) : address(to), bytes(sizeof(*to)), first(first_index) {}

  void* address;
  int bytes;
  int first;  ///< The number that the first element goes by.
};

}  // namespace heddle
