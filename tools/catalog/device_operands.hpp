#pragma once

#include <heddle/memory.hpp>
#include <optional>

#include "catalog/argument_list.hpp"
#include "catalog/problem.hpp"
#include "oracle/home.hpp"

namespace heddle::catalog {

/// How a library takes its arguments.
struct Convention {
  enum Batching { plain, by_pointers, strided };
  Batching batching = plain;
  PointerMode pointer_mode = PointerMode::host;
  int position_bytes = 8;
  int first_index = 0;
  bool cublas_options = false;
  std::array<oracle::Home, 5> homes{};  ///< Of the arrays, pivots and info, in order.
};

/// cuBLAS's number for an option.
Index cublas_option(Index code);

/// A problem's operands, copied to a device and laid out for one library.
class DeviceOperands {
 public:
  /// `stream` does the copying. Unless a device is named, it is the stream's.
  DeviceOperands(const Problem& problem, const Stream& stream, Convention convention, std::optional<Device> owner = {});

  [[nodiscard]] const Convention& convention() const { return convention_; }

  /// Resets the outputs, or all the operands.
  void upload(bool all = false);
  /// Resets the outputs to those of another copy on the same device.
  void copy_outputs(const DeviceOperands& other);
  /// The arguments of a call.
  [[nodiscard]] ArgumentList words(const void* handle) const;
  /// Where each operand starts.
  [[nodiscard]] std::vector<void*> addresses();
  /// Each operand that the routine writes, as it is now; the others are empty. Positions count from 1, in f64.
  [[nodiscard]] std::vector<oracle::Array> download() const;

 private:
  [[nodiscard]] bool on_host(const Operand& x) const;
  [[nodiscard]] const std::byte* item(std::size_t operand, Index index) const;

  const Problem& problem_;
  Stream stream_;
  Convention convention_;
  std::vector<Buffer<std::byte>> memory_;
  std::vector<Buffer<const std::byte*>> pointers_;
};

}  // namespace heddle::catalog
