// Stream-ordered memory. All of it comes from heddle's one pool for the device, which gives idle memory back by itself.
// So a pool of HIP's holds only what is in use.

#include <cstdint>
#include <map>
#include <mutex>

#include "faces/cxx/for_hip.hpp"
#include "faces/flat/object_pool.hpp"
#include "faces/hip/capture.hpp"

using namespace heddle;
using namespace heddle::hip;

struct ihipMemPoolHandle_t {  // NOLINT(readability-identifier-naming): it is HIP's name.
  Device device;
  std::uint64_t release_threshold = 0;
  std::uint64_t used_bytes = 0;
};

namespace {

using Pools = flat::ObjectPool<ihipMemPoolHandle_t>;

struct Ledger {
  std::mutex mutex;  // It guards each pool too.
  std::map<std::string, hipMemPool_t> defaults;
  std::map<void*, std::pair<hipMemPool_t, std::size_t>> allocations;
};

Ledger& ledger() {
  static auto& all = *new Ledger;
  return all;
}

ihipMemPoolHandle_t& valid(hipMemPool_t pool) {
  if (!Pools::has(pool)) throw Failure(hipErrorInvalidValue, "the pool is null, or is destroyed");
  return *pool;
}

hipMemPool_t default_pool(Device device) {
  const std::lock_guard lock(ledger().mutex);
  hipMemPool_t& pool = ledger().defaults[device.properties().name];
  if (pool == nullptr) pool = Pools::add([&] { return ihipMemPoolHandle_t{device}; });
  return pool;
}

void* allocate_in(hipMemPool_t pool, std::size_t bytes, hipStream_t stream) {
  refuse_in_capture(stream, "an allocation");
  const Stream queue = stream_of(stream);
  if (valid(pool).device != queue.device()) throw Failure(hipErrorInvalidValue, "the pool is of another device");
  void* data = allocate_async(queue, bytes, 1);
  if (data == nullptr) return nullptr;
  for_hip::watch(queue.device(), data);
  const std::lock_guard lock(ledger().mutex);
  ledger().allocations[data] = {pool, bytes};
  pool->used_bytes += bytes;
  return data;
}

[[noreturn]] void fail_for_attribute() { throw Failure(hipErrorInvalidValue, "the pool has no such attribute"); }

}  // namespace

void hip::leave_pool(void* data) {
  const std::lock_guard lock(ledger().mutex);
  if (const auto entry = ledger().allocations.extract(data)) entry.mapped().first->used_bytes -= entry.mapped().second;
}

hipError_t hipMallocAsync(void** data, size_t bytes, hipStream_t stream) {
  return attempt([&] {
    given(data) = nullptr;
    *data = allocate_in(default_pool(stream_of(stream).device()), bytes, stream);
  });
}

hipError_t hipMallocFromPoolAsync(void** data, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  return attempt([&] {
    given(data) = nullptr;
    *data = allocate_in(pool, bytes, stream);
  });
}

hipError_t hipFreeAsync(void* data, hipStream_t stream) {
  return attempt([&] {
    refuse_in_capture(stream, "the freeing of memory");
    const Stream queue = stream_of(stream);
    leave_pool(data);
    deallocate_async(queue, data);
  });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  return attempt([&] { given(pool) = default_pool(device_numbered(device)); });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return attempt([&] {
    hipMemPool_t& slot = given(pool);
    if (given(properties).allocType != hipMemAllocationTypePinned ||
        properties->location.type != hipMemLocationTypeDevice || properties->handleTypes != hipMemHandleTypeNone)
      throw Failure(hipErrorInvalidValue, "a pool is of pinned memory on a device, and cannot be shared");
    slot = Pools::add([&] { return ihipMemPoolHandle_t{device_numbered(properties->location.id)}; });
  });
}

// Its allocations stay valid until they are freed.
hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return attempt([&] {
    if (pool == default_pool(valid(pool).device))
      throw Failure(hipErrorInvalidValue, "a default pool is never destroyed");
    const std::lock_guard lock(ledger().mutex);
    std::erase_if(ledger().allocations, [&](const auto& entry) { return entry.second.first == pool; });
    Pools::destroy(pool);
  });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t /*kept_bytes*/) {
  return attempt([&] { valid(pool); });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return attempt([&] {
    if (attribute != hipMemPoolAttrReleaseThreshold) fail_for_attribute();
    const std::lock_guard lock(ledger().mutex);
    valid(pool).release_threshold = given(static_cast<std::uint64_t*>(value));
  });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return attempt([&] {
    const bool is_use = attribute == hipMemPoolAttrReservedMemCurrent || attribute == hipMemPoolAttrUsedMemCurrent;
    if (!is_use && attribute != hipMemPoolAttrReleaseThreshold) fail_for_attribute();
    const std::lock_guard lock(ledger().mutex);
    given(static_cast<std::uint64_t*>(value)) = is_use ? valid(pool).used_bytes : valid(pool).release_threshold;
  });
}
