/// The calls that CUDA and HIP spell alike, but for their prefixes. The files of this folder use no others.
///
/// They are built once for each platform, with src/cuda or src/amd on the include path. Its `platform` folder has:
///   api.hpp         the prefix, the limits, and the calls that differ
///   context.hpp     how a thread selects a GPU
///   launch.cuh      how a kernel is started
///   intrinsics.cuh  shuffles, votes, ordered loads and stores, and copies to shared memory
///   completion.cuh, grid_sync.cuh, small_tile.cuh   what only some kernels need
#pragma once

#include <cstddef>

#include "platform/api.hpp"

namespace heddle::detail::gpu {
namespace api {

using Error = HEDDLE_RUNTIME(Error_t);
using Stream = HEDDLE_RUNTIME(Stream_t);
using Event = HEDDLE_RUNTIME(Event_t);
using Pool = HEDDLE_RUNTIME(MemPool_t);
using PoolProperties = HEDDLE_RUNTIME(MemPoolProps);
using CaptureStatus = HEDDLE_RUNTIME(StreamCaptureStatus);

inline constexpr Error success = HEDDLE_RUNTIME(Success);
inline constexpr Error out_of_memory = HEDDLE_RUNTIME(ErrorMemoryAllocation);
inline constexpr auto any_direction = HEDDLE_RUNTIME(MemcpyDefault);
inline constexpr auto not_capturing = HEDDLE_RUNTIME(StreamCaptureStatusNone);
inline constexpr auto pinned_allocation = HEDDLE_RUNTIME(MemAllocationTypePinned);
inline constexpr auto on_device = HEDDLE_RUNTIME(MemLocationTypeDevice);
inline constexpr auto release_threshold = HEDDLE_RUNTIME(MemPoolAttrReleaseThreshold);
inline constexpr unsigned blocking_stream = HEDDLE_RUNTIME(StreamDefault);
inline constexpr unsigned non_blocking_stream = HEDDLE_RUNTIME(StreamNonBlocking);
inline constexpr unsigned for_every_gpu = HEDDLE_RUNTIME(HostRegisterPortable) | HEDDLE_RUNTIME(HostRegisterMapped);
inline Stream per_thread_stream() { return HEDDLE_RUNTIME(StreamPerThread); }

#define HEDDLE_CALL(own, name) inline constexpr auto own = [](auto... given) { return HEDDLE_RUNTIME(name)(given...); }
HEDDLE_CALL(error_string, GetErrorString);
HEDDLE_CALL(device_synchronize, DeviceSynchronize);
HEDDLE_CALL(memory_info, MemGetInfo);
HEDDLE_CALL(malloc, Malloc);
HEDDLE_CALL(free, Free);
HEDDLE_CALL(host_register, HostRegister);
HEDDLE_CALL(host_unregister, HostUnregister);
HEDDLE_CALL(pool_create, MemPoolCreate);
HEDDLE_CALL(pool_set_attribute, MemPoolSetAttribute);
HEDDLE_CALL(pool_trim_to, MemPoolTrimTo);
HEDDLE_CALL(malloc_from_pool_async, MallocFromPoolAsync);
HEDDLE_CALL(free_async, FreeAsync);
HEDDLE_CALL(memcpy_async, MemcpyAsync);
HEDDLE_CALL(memcpy_2d_async, Memcpy2DAsync);
HEDDLE_CALL(memset_async, MemsetAsync);
HEDDLE_CALL(stream_create, StreamCreateWithPriority);
HEDDLE_CALL(stream_destroy, StreamDestroy);
HEDDLE_CALL(stream_synchronize, StreamSynchronize);
HEDDLE_CALL(stream_query, StreamQuery);
HEDDLE_CALL(stream_wait_event, StreamWaitEvent);
HEDDLE_CALL(stream_is_capturing, StreamIsCapturing);
HEDDLE_CALL(exchange_capture_mode, ThreadExchangeStreamCaptureMode);
HEDDLE_CALL(launch_host_function, LaunchHostFunc);
HEDDLE_CALL(event_create, EventCreate);
HEDDLE_CALL(event_destroy, EventDestroy);
HEDDLE_CALL(event_record, EventRecord);
HEDDLE_CALL(event_synchronize, EventSynchronize);
HEDDLE_CALL(event_query, EventQuery);
HEDDLE_CALL(event_elapsed_time, EventElapsedTime);
#undef HEDDLE_CALL

}  // namespace api

/// Clears any error, so that the next call starts clean, and returns whether there was none.
inline bool tolerate(api::Error error) {
  if (error != api::success) static_cast<void>(HEDDLE_RUNTIME(GetLastError)());
  return error == api::success;
}

[[noreturn]] void fail_with(api::Error error, const char* doing);

/// `doing` completes "CUDA failed while ...".
inline void check(api::Error error, const char* doing) {
  if (error != api::success) fail_with(error, doing);
}

/// Makes a GPU's pool of workspace.
api::Error create_pool(api::Pool* pool, int index, std::size_t memory_bytes);

/// Each platform defines these. The first gives zeroed memory that every GPU maps and that is never freed, and is
/// called inside a Context::Scope. The second needs none, and returns whether the pool is now empty.
void* allocate_persistent_pinned(std::size_t bytes);
bool trim_to_nothing(api::Pool pool);

}  // namespace heddle::detail::gpu
