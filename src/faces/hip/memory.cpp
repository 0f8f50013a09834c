#include <cstdint>
#include <map>
#include <mutex>

#include "faces/cxx/for_hip.hpp"
#include "faces/hip/capture.hpp"

using namespace heddle;
using namespace heddle::hip;

namespace {

hipError_t allocate_as(void** data, std::size_t count, std::size_t size, Memory kind) {
  return attempt([&] {
    given(data) = nullptr;
    *data = allocate(current_device(), count, size, kind);
    for_hip::watch(current_device(), *data);
  });
}

// Managed memory never moves, so a hint has only to be valid.
hipError_t take_hint(const void* data, int device) {
  return attempt([&] {
    given(static_cast<const char*>(data));
    if (device != hipCpuDeviceId) device_numbered(device);
  });
}

struct Registry {
  struct Range {
    std::size_t bytes;
    Device device;
  };
  std::mutex mutex;
  std::map<const char*, Range> by_start;

  [[nodiscard]] bool overlaps(const void* data, std::size_t bytes) const {
    const auto* start = static_cast<const char*>(data);
    const auto after = by_start.lower_bound(start + bytes);
    return after != by_start.begin() && std::prev(after)->first + std::prev(after)->second.bytes > start;
  }
};

Registry& registry() {
  static auto& all = *new Registry;
  return all;
}

hipMemoryType type_of_memory(const void* data, std::optional<Memory> kind) {
  if (kind == Memory::device) return hipMemoryTypeDevice;
  if (kind == Memory::shared) return hipMemoryTypeManaged;
  const std::lock_guard lock(registry().mutex);
  return kind || registry().overlaps(data, 1) ? hipMemoryTypeHost : hipMemoryTypeUnregistered;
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

hipError_t hipHostGetDevicePointer(void** on_device, void* on_host, unsigned /*flags*/) {
  return attempt([&] { given(on_device) = &given(static_cast<char*>(on_host)); });
}

hipError_t hipHostRegister(void* data, size_t bytes, unsigned /*flags*/) {
  return attempt([&] {
    const char* start = &given(static_cast<char*>(data));
    if (bytes == 0) throw Failure(hipErrorInvalidValue, "there are no bytes to register");
    const std::lock_guard lock(registry().mutex);
    if (registry().overlaps(data, bytes) || for_hip::allocation_holding(current_device(), data).kind)
      throw Failure(hipErrorHostMemoryAlreadyRegistered,
                    "some of the memory is registered already, or HIP allocated it");
    for_hip::register_memory(current_device(), data, bytes);
    registry().by_start.emplace(start, Registry::Range{bytes, current_device()});
  });
}

hipError_t hipHostUnregister(void* data) {
  return attempt([&] {
    std::unique_lock lock(registry().mutex);
    const auto range = registry().by_start.extract(static_cast<char*>(data));
    lock.unlock();
    if (!range) throw Failure(hipErrorHostMemoryNotRegistered, "no registered memory starts there");
    for_hip::unregister_memory(range.mapped().device, data);
  });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* data) {
  return attempt([&] {
    const auto [device, kind] = for_hip::allocation_holding(current_device(), data);
    const hipMemoryType type = type_of_memory(data, kind);
    void* address = const_cast<void*>(data);
    given(attributes) = {.type = type,
                         .device = number_of(device),
                         .devicePointer = type != hipMemoryTypeUnregistered ? address : nullptr,
                         .hostPointer = type != hipMemoryTypeDevice ? address : nullptr,
                         .isManaged = type == hipMemoryTypeManaged ? 1 : 0};
  });
}

hipError_t hipFree(void* data) {
  return attempt([&] { leave_pool(data), deallocate(data); });
}
hipError_t hipHostFree(void* data) { return hipFree(data); }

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
