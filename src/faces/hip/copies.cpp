// Copies and fills.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "faces/hip/capture.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

void check_kind(hipMemcpyKind kind) {
  if (kind < hipMemcpyHostToHost || kind > hipMemcpyDefault)
    throw Failure(hipErrorInvalidMemcpyDirection, "there is no kind of copy " + std::to_string(kind));
}

template <class Void>
auto bytes_at(Void* data, std::size_t pitch, std::size_t width, std::size_t height) {
  if (width > pitch) throw Failure(hipErrorInvalidPitchValue, "the width is more than a pitch");
  return BasicMatrix<Void>{data, Type::i8, static_cast<Index>(width), static_cast<Index>(height),
                           static_cast<Index>(pitch)};
}

hipError_t then_wait(hipError_t error, hipStream_t stream = nullptr) {
  return error != hipSuccess ? error : hipStreamSynchronize(stream);
}

// Each pass copies all that is filled so far to the columns after it.
void spread_first_column(const Stream& on, Matrix all) {
  for (Index filled = 1; filled < all.cols; filled *= 2) {
    Matrix from = all;
    from.cols = std::min(filled, all.cols - filled);
    Matrix to = from;
    to.data = static_cast<std::byte*>(all.data) + filled * all.ld;
    transfer_async(on, to, from);
  }
}

}  // namespace

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return attempt([&] {
    check_kind(kind);
    enqueue(stream, [=](const Stream& on) { transfer_async(on, to, from, bytes); });
  });
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
  return attempt([&] {
    check_kind(kind);
    enqueue(stream,
            [target = bytes_at(to, to_pitch, width, height), source = bytes_at(from, from_pitch, width, height)](
                const Stream& on) { transfer_async(on, target, source); });
  });
}

hipError_t hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                              hipStream_t stream) {
  const hipError_t error = attempt([&] {
    device_numbered(to_device);
    device_numbered(from_device);
  });
  return error != hipSuccess ? error : hipMemcpyAsync(to, from, bytes, hipMemcpyDeviceToDevice, stream);
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return attempt(
      [&] { enqueue(stream, [=](const Stream& on) { fill_async(on, to, static_cast<std::byte>(value), bytes); }); });
}

hipError_t hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, hipStream_t stream) {
  return attempt([&] {
    const Matrix all = bytes_at(to, pitch, width, height);
    if (width == 0 || height == 0) return;
    enqueue(stream, [=](const Stream& on) {
      fill_async(on, to, static_cast<std::byte>(value), width);
      spread_first_column(on, all);
    });
  });
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  return attempt([&] {
    if (count > PTRDIFF_MAX / sizeof(value)) throw Failure(hipErrorInvalidValue, "the count is too large");
    if (count == 0) return;
    enqueue(stream, [=](const Stream& on) {
      const auto pattern = std::bit_cast<std::array<std::byte, sizeof(value)>>(value);
      auto* first = static_cast<std::byte*>(to);
      const std::size_t bytes = count * sizeof(value);
      if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) return fill_async(on, to, pattern[0], bytes);
      for (std::size_t at = 0; at < pattern.size(); ++at) fill_async(on, first + at, pattern.at(at), 1);
      spread_first_column(on, bytes_at(to, pattern.size(), pattern.size(), count));
    });
  });
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return then_wait(hipMemcpyAsync(to, from, bytes, kind, stream), stream);
}
hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return hipMemcpyWithStream(to, from, bytes, kind, nullptr);
}
hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind kind) {
  return then_wait(hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr));
}

// It follows all that both devices have been given.
hipError_t hipMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  const hipError_t error = attempt([&] {
    device_numbered(to_device).wait();
    device_numbered(from_device).wait();
  });
  return error != hipSuccess ? error : hipMemcpy(to, from, bytes, hipMemcpyDeviceToDevice);
}

hipError_t hipMemset(void* to, int value, size_t bytes) { return then_wait(hipMemsetAsync(to, value, bytes, nullptr)); }
hipError_t hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return then_wait(hipMemset2DAsync(to, pitch, value, width, height, nullptr));
}
hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count) {
  return then_wait(hipMemsetD32Async(to, value, count, nullptr));
}
