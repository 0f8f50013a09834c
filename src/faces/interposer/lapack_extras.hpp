#pragma once

#include "faces/flat/catalog.hpp"

namespace heddle::interposer {

/// The arguments that LAPACK's routines have and heddle's lack: `work`, `lwork`, and an `info` that reports a bad
/// argument. heddle uses no more of the workspace than its first element.
class LapackExtras {
 public:
  /// `rest` is the addresses of those arguments.
  LapackExtras(const catalog::Entry& entry, const flat::Arguments& arguments, void* const* rest, bool is_wide);

  [[nodiscard]] flat::Array info() const { return {info_, is_wide_ ? Type::f64 : Type::i32}; }
  [[nodiscard]] bool is_query() const { return work_ != nullptr && length_ == -1; }
  [[nodiscard]] bool has_enough_work() const { return work_ == nullptr || is_query() || length_ >= least_length(); }

  /// Whether a number that BLAS's rules allow also meets LAPACK's.
  [[nodiscard]] bool allows(const catalog::Parameter& parameter) const;

  void set_info(Index value) const;
  /// Sets work(1) to a length that suits the call.
  void report_length() const;

 private:
  [[nodiscard]] Index least_length() const { return std::max<Index>(entry_.least_work(arguments_), 1); }

  const catalog::Entry& entry_;
  const flat::Arguments& arguments_;
  bool is_wide_;
  void* work_ = nullptr;
  Index length_ = 0;
  void* info_;
};

/// Stores a workspace's length in its first element.
void store_length(void* work, Type type, Index length);

}  // namespace heddle::interposer
