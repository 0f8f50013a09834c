#pragma once

#include <cstddef>
#include <heddle/device.hpp>
#include <heddle/export.hpp>
#include <heddle/stream.hpp>
#include <heddle/view.hpp>
#include <type_traits>
#include <utility>

namespace heddle {

/// On the CPU device all three are ordinary host memory.
enum class Memory {
  device,  ///< The GPU's own memory. The host must not touch it.
  pinned,  ///< Page-locked host memory, for fast and asynchronous transfers.
  shared,  ///< Host memory that the host and every GPU use through the same pointer.
};

/// Uninitialised room for `count` items of `size` bytes, aligned to 256 bytes. Null if that is no bytes.
[[nodiscard]] HEDDLE_API void* allocate(Device device, std::size_t count, std::size_t size, Memory kind);

/// Waits for the calls already made on the memory's device, from any thread, then frees it. Null is ignored.
/// Throws, and frees nothing, if `data` did not come from allocate or has been freed already.
HEDDLE_API void deallocate(void* data);

/// Device memory for the calls that follow on `stream`. Nothing waits, and deallocate may free it too.
[[nodiscard]] HEDDLE_API void* allocate_async(const Stream& stream, std::size_t count, std::size_t size);
/// Frees memory once the calls already made on `stream` have finished with it. It waits, as deallocate does, unless the
/// memory came from allocate_async on the stream's device.
HEDDLE_API void deallocate_async(const Stream& stream, void* data);

namespace detail {
HEDDLE_API void deallocate_quietly(void* data) noexcept;
}  // namespace detail

/// An array that frees itself as deallocate does.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size, Memory kind = Memory::device) : Buffer(Device(), size, kind) {}
  Buffer(Device device, std::size_t size, Memory kind = Memory::device)
      : data_(static_cast<T*>(allocate(device, size, sizeof(T), kind))), size_(size) {}

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() { detail::deallocate_quietly(static_cast<void*>(data_)); }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Copies between any two kinds of memory, in the stream's order, and waits for the copy. The two must not overlap.
HEDDLE_API void transfer(const Stream& stream, void* to, const void* from, std::size_t bytes);
/// The 2-D form leaves padding alone. The views agree in all but address and leading dimension.
HEDDLE_API void transfer(const Stream& stream, Matrix to, ConstMatrix from);

/// As transfer, but waits only if one side is pageable memory.
HEDDLE_API void transfer_async(const Stream& stream, void* to, const void* from, std::size_t bytes);
HEDDLE_API void transfer_async(const Stream& stream, Matrix to, ConstMatrix from);

/// Sets every byte, in the stream's order. It waits only if the memory is pageable.
HEDDLE_API void fill_async(const Stream& stream, void* to, std::byte value, std::size_t bytes);

}  // namespace heddle
