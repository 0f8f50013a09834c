#include <cstdint>

#include "faces/hip/state.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

hipError_t allocate_as(void** data, std::size_t count, std::size_t size, Memory kind) {
  return attempt([&] {
    given(data) = nullptr;
    *data = allocate(current_device(), count, size, kind);
  });
}

void check_kind(hipMemcpyKind kind) {
  if (kind < hipMemcpyHostToHost || kind > hipMemcpyDefault) {
    throw Failure(hipErrorInvalidMemcpyDirection, "there is no kind of copy " + std::to_string(kind));
  }
}

hipError_t then_wait(hipError_t error) { return error != hipSuccess ? error : hipStreamSynchronize(nullptr); }

// Managed memory never moves, so a hint has only to be valid.
hipError_t take_hint(const void* data, int device) {
  return attempt([&] {
    given(static_cast<const char*>(data));
    if (device != hipCpuDeviceId) device_numbered(device);
  });
}

}  // namespace

hipError_t hipMalloc(void** data, size_t bytes) { return allocate_as(data, bytes, 1, Memory::device); }
hipError_t hipHostMalloc(void** data, size_t bytes, unsigned /*flags*/) {
  return allocate_as(data, bytes, 1, Memory::pinned);
}
hipError_t hipMallocManaged(void** data, size_t bytes, unsigned /*flags*/) {
  return allocate_as(data, bytes, 1, Memory::shared);
}

hipError_t hipMallocPitch(void** data, size_t* pitch, size_t width, size_t height) {
  constexpr std::size_t alignment = 256;
  const std::size_t padded = width > SIZE_MAX - alignment ? width : (width + alignment - 1) / alignment * alignment;
  const hipError_t error = attempt([&] { given(pitch) = padded; });
  return error != hipSuccess ? error : allocate_as(data, height, padded, Memory::device);
}

hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream) {
  return attempt([&] {
    given(data) = nullptr;
    *data = allocate_async(stream_of(stream), bytes, 1);
  });
}

hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return attempt([&] { given(on_device) = &given(static_cast<char*>(on_host)); });
}

hipError_t hipFree(void* data) {
  return attempt([&] { deallocate(data); });
}
hipError_t hipHostFree(void* data) { return hipFree(data); }
hipError_t hipFreeAsync(void* data, hipStream_t stream) {
  return attempt([&] { deallocate_async(stream_of(stream), data); });
}

hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return attempt([&] {
    given(total_bytes) = current_device().properties().memory_bytes;
    given(free_bytes) = current_device().free_bytes();
  });
}

hipError_t hipMemPrefetchAsync(const void* data, size_t /*bytes*/, int device, hipStream_t /*stream*/) {
  return take_hint(data, device);
}
hipError_t hipMemAdvise(const void* data, size_t /*bytes*/, hipMemoryAdvise /*advice*/, int device) {
  return take_hint(data, device);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return attempt([&] {
    check_kind(kind);
    transfer_async(stream_of(stream), to, from, bytes);
  });
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
  return attempt([&] {
    check_kind(kind);
    if (width > to_pitch || width > from_pitch)
      throw Failure(hipErrorInvalidPitchValue, "the width is more than a pitch");
    const auto rows = static_cast<Index>(width);
    const auto cols = static_cast<Index>(height);
    transfer_async(stream_of(stream), matrix(static_cast<i8*>(to), rows, cols, static_cast<Index>(to_pitch)),
                   matrix(static_cast<const i8*>(from), rows, cols, static_cast<Index>(from_pitch)));
  });
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return attempt([&] { fill_async(stream_of(stream), to, static_cast<std::byte>(value), bytes); });
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return then_wait(hipMemcpyAsync(to, from, bytes, kind, nullptr));
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind kind) {
  return then_wait(hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr));
}

hipError_t hipMemset(void* to, int value, size_t bytes) { return then_wait(hipMemsetAsync(to, value, bytes, nullptr)); }
