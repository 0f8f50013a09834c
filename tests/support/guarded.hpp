/// Operands for tests. Everything around and between their elements is poison, so a stray read spoils the result and
/// a stray write is seen.
#pragma once

#include <array>
#include <complex>
#include <functional>
#include <heddle/heddle.hpp>
#include <vector>

#include "oracle/array.hpp"
#include "oracle/home.hpp"

namespace heddle::test {

using oracle::Home;
using Number = std::complex<double>;
using Filler = std::function<Number(Index i, Index j)>;

struct Layout {
  char trans = 'N';  ///< N, T, C, or R for conjugated alone.
  Index pad = 0;     ///< Added to the leading dimension.
  Index offset = 0;  ///< Elements past an aligned address.
  Home home = Home::device;
};

/// A matrix on a device, with a copy on the host.
class GuardedMatrix {
 public:
  /// Its elements start as poison too.
  GuardedMatrix(const Stream& stream, Type type, Index rows, Index cols, Layout layout = {});

  void fill(const Filler& filler);
  void randomise(std::uint64_t seed, oracle::Signs signs = oracle::Signs::mixed);
  /// Sets the device's elements back to the host's.
  void upload();

  [[nodiscard]] Matrix on_device() { return view_of(static_cast<void*>(device_.data())); }
  /// What was last uploaded.
  [[nodiscard]] ConstMatrix initial() const { return view_of(static_cast<const void*>(host_.data())); }
  /// Downloads the matrix, and fails the test if anything but its elements has changed.
  ConstMatrix result();
  /// Downloads the elements, in column-major order.
  std::vector<Number> values();
  /// Downloads everything, guard zones included.
  std::vector<std::byte> bytes();

 private:
  template <class Void>
  BasicMatrix<Void> view_of(Void* start) const {
    using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
    return {static_cast<Byte*>(start) + first_ * size_of(shape_.type),
            shape_.type,
            shape_.rows,
            shape_.cols,
            shape_.ld,
            shape_.is_transposed,
            shape_.is_conjugated};
  }
  [[nodiscard]] Index index_of(Index i, Index j) const;
  void copy_elements(oracle::Array& to, const oracle::Array& from) const;

  Stream stream_;
  ConstMatrix shape_;
  Index first_;
  oracle::Array host_;
  oracle::Array downloaded_;
  Buffer<std::byte> device_;
};

/// A vector, held as one row of a matrix.
class GuardedVector {
 public:
  GuardedVector(const Stream& stream, Type type, Index size, Index inc = 1, Index offset = 0);
  /// With these values, from the lowest address up.
  GuardedVector(const Stream& stream, Type type, const std::vector<Number>& values);

  [[nodiscard]] GuardedMatrix& storage() { return storage_; }
  [[nodiscard]] Vector on_device() { return as_vector(storage_.on_device()); }
  [[nodiscard]] ConstVector initial() const { return as_vector(storage_.initial()); }
  ConstVector result() { return as_vector(storage_.result()); }
  std::vector<Number> values() { return storage_.values(); }

 private:
  template <class Void>
  [[nodiscard]] BasicVector<Void> as_vector(BasicMatrix<Void> row) const {
    return {row.data, row.type, size_, inc_};
  }

  Index size_;
  Index inc_;
  GuardedMatrix storage_;
};

/// Address space that costs no host memory until it is touched.
std::shared_ptr<std::byte> sparse_memory(Device device, std::size_t bytes);

/// How a test passes a scalar.
enum class Passing { by_value, host_pointer, device_pointer };
inline constexpr std::array all_passings{Passing::by_value, Passing::host_pointer, Passing::device_pointer};

/// A scalar for arithmetic on `type`, passed in one of those ways. It sets the handle's pointer mode to suit.
class TestScalar {
 public:
  TestScalar(Handle& handle, Type type, Number value, Passing passing);

  [[nodiscard]] Scalar argument();
  [[nodiscard]] oracle::Exact exact() const { return host_.get(0); }

 private:
  Passing passing_;
  oracle::Array host_;
  Buffer<std::byte> device_;
};

}  // namespace heddle::test
