#pragma once

#include <cstddef>

namespace heddle::detail::gpu {

/// A small pooled buffer of pinned memory that a kernel can write a result to, which is a few microseconds faster than
/// a copy. It is made inside a Context::Scope.
class ResultSlot {
 public:
  static constexpr std::size_t bytes = 256;

  ResultSlot();
  ResultSlot(const ResultSlot&) = delete;
  ResultSlot& operator=(const ResultSlot&) = delete;
  ~ResultSlot();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::byte* data_;
};

}  // namespace heddle::detail::gpu
