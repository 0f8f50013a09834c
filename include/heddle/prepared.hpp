/// For a caller that multiplies by one matrix many times.
#pragma once

#include <heddle/handle.hpp>
#include <heddle/scalar.hpp>
#include <heddle/view.hpp>
#include <memory>

namespace heddle {

/// A matrix on one device, which is already in the form that its products need. It never changes, so any thread and
/// stream of that device may use it. Copies share its memory, and the last frees that as deallocate does.
class HEDDLE_API Prepared {
 public:
  /// Copies a general matrix from any memory to the handle's device, in the stream's order, and waits for that.
  /// On the left it will be gemm's A, and on the right its B.
  Prepared(const Handle& handle, Side side, ConstMatrix x);
  /// There is no move, so no object is ever empty.
  Prepared(const Prepared&) = default;
  Prepared& operator=(const Prepared&) = default;
  ~Prepared() = default;

  [[nodiscard]] Side side() const;
  /// The plain copy, which any routine may read.
  [[nodiscard]] ConstMatrix matrix() const;
  /// All the device memory that it holds.
  [[nodiscard]] std::size_t bytes() const;

 private:
  friend struct detail::Access;
  struct State;
  std::shared_ptr<const State> state_;
};

/// As gemm on matrix(), with the same bits.
HEDDLE_API void gemm(const Handle& handle, Scalar alpha, const Prepared& a, ConstMatrix b, Scalar beta, Matrix c);
HEDDLE_API void gemm(const Handle& handle, Scalar alpha, ConstMatrix a, const Prepared& b, Scalar beta, Matrix c);

}  // namespace heddle
