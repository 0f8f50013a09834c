#pragma once

#include "support/guarded.hpp"
#include "support/on_device.hpp"

namespace heddle::test {

inline constexpr std::array solver_types{Type::f32, Type::f64, Type::c32, Type::c64};

constexpr bool is_single(Type type) { return type == Type::f32 || type == Type::c32; }
constexpr double roundoff_of(Type type) { return is_single(type) ? 0x1p-24 : 0x1p-53; }

/// Pivots or info on a device, as 64-bit integers that start as -1.
class DeviceIndices {
 public:
  explicit DeviceIndices(const Stream& stream, Index count = 1) : stream_(stream), buffer_(stream.device(), count) {
    transfer(stream_, buffer_.data(), std::vector<Index>(count, -1).data(), buffer_.bytes());
  }

  operator Indices() { return buffer_.data(); }
  operator ConstIndices() const { return buffer_.data(); }

  [[nodiscard]] std::vector<Index> values() const {
    std::vector<Index> all(buffer_.size());
    transfer(stream_, all.data(), buffer_.data(), buffer_.bytes());
    return all;
  }
  [[nodiscard]] Index value() const { return values().front(); }

 private:
  Stream stream_;
  Buffer<Index> buffer_;
};

}  // namespace heddle::test
