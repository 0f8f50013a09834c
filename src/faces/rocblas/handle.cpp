// rocBLAS's auxiliary functions.

#include <array>
#include <bit>
#include <cstring>

#include "faces/hip/state.hpp"
#include "faces/rocblas/forward.hpp"

using namespace heddle;
using flat::is_live;
using Handles = flat::ObjectPool<_rocblas_handle>;

namespace {

constexpr std::string_view version_text = "4.4.0 (heddle)";

template <class F>
rocblas_status set(rocblas_handle handle, F f) {
  return !is_live(handle) ? rocblas_status_invalid_handle : flat::attempt(f);
}

template <class T, class F>
rocblas_status get(rocblas_handle handle, T* result, F f) {
  if (is_live(handle) && result == nullptr) return rocblas_status_invalid_pointer;
  return set(handle, [&] { *result = f(); });
}

bool as_flag(int mode) {
  if (mode != 0 && mode != 1) throw Error(Status::invalid_value, "the mode is unknown");
  return mode == 1;
}

}  // namespace

uint16_t heddle_half_bits(float value, bool bfloat) { return bfloat ? bf16(value).bits : f16(value).bits; }

float heddle_half_value(uint16_t bits, bool bfloat) {
  return bfloat ? static_cast<float>(std::bit_cast<bf16>(bits)) : static_cast<float>(std::bit_cast<f16>(bits));
}

void rocblas_initialize() { hipInit(0); }

const char* rocblas_status_to_string(rocblas_status status) {
  static constexpr std::array names{
      "rocblas_status_success",         "rocblas_status_invalid_handle",      "rocblas_status_not_implemented",
      "rocblas_status_invalid_pointer", "rocblas_status_invalid_size",        "rocblas_status_memory_error",
      "rocblas_status_internal_error",  "rocblas_status_perf_degraded",       "rocblas_status_size_query_mismatch",
      "rocblas_status_size_increased",  "rocblas_status_size_unchanged",      "rocblas_status_invalid_value",
      "rocblas_status_continue",        "rocblas_status_check_numerics_fail", "rocblas_status_excluded_from_build",
      "rocblas_status_arch_mismatch"};
  return status >= 0 && status < std::ssize(names) ? names[status] : "<undefined rocblas_status value>";
}

rocblas_status rocblas_get_version_string_size(size_t* length) {
  if (length == nullptr) return rocblas_status_invalid_pointer;
  *length = version_text.size() + 1;
  return rocblas_status_success;
}

rocblas_status rocblas_get_version_string(char* text, size_t length) {
  if (text == nullptr) return rocblas_status_invalid_pointer;
  if (length <= version_text.size()) return rocblas_status_invalid_size;
  text[version_text.copy(text, length)] = '\0';
  return rocblas_status_success;
}

rocblas_status rocblas_create_handle(rocblas_handle* handle) {
  if (handle == nullptr) return rocblas_status_invalid_handle;
  return flat::attempt(
      [&] { *handle = Handles::add([] { return _rocblas_handle{Handle(hip::stream_of(nullptr))}; }); });
}

rocblas_status rocblas_destroy_handle(rocblas_handle handle) {
  return set(handle, [&] { Handles::destroy(handle); });
}

rocblas_status rocblas_set_stream(rocblas_handle handle, hipStream_t stream) {
  return set(handle, [&] {
    handle->native.set_stream(stream != nullptr ? hip::stream_of(stream)
                                                : Stream::null(handle->native.stream().device()));
    handle->stream = stream;
  });
}

rocblas_status rocblas_get_stream(rocblas_handle handle, hipStream_t* stream) {
  return get(handle, stream, [&] { return handle->stream.load(); });
}

rocblas_status rocblas_set_pointer_mode(rocblas_handle handle, rocblas_pointer_mode mode) {
  return set(handle, [&] { handle->native.set_pointer_mode(as_flag(mode) ? PointerMode::device : PointerMode::host); });
}

rocblas_status rocblas_get_pointer_mode(rocblas_handle handle, rocblas_pointer_mode* mode) {
  return get(handle, mode, [&] { return static_cast<rocblas_pointer_mode>(handle->native.pointer_mode()); });
}

rocblas_status rocblas_set_math_mode(rocblas_handle handle, rocblas_math_mode mode) {
  return set(handle,
             [&] { handle->native.set_math(as_flag(mode) ? Math::tf32 : Handle(handle->native.stream()).math()); });
}

rocblas_status rocblas_get_math_mode(rocblas_handle handle, rocblas_math_mode* mode) {
  return get(handle, mode,
             [&] { return handle->native.math() == Math::tf32 ? rocblas_xf32_xdl_math_op : rocblas_default_math; });
}

rocblas_status heddle_rocblas_begin_batch(rocblas_handle handle) {
  return set(handle, [&] { handle->native.begin_batch(); });
}
rocblas_status heddle_rocblas_end_batch(rocblas_handle handle) {
  return set(handle, [&] { handle->native.end_batch(); });
}
rocblas_status heddle_rocblas_merge_any_memory(rocblas_handle handle) {
  return set(handle, [&] { handle->native.set_merging(Merging::any_memory); });
}

rocblas_status rocblas_set_atomics_mode(rocblas_handle handle, rocblas_atomics_mode mode) {
  return set(handle, [&] { handle->atomics = static_cast<rocblas_atomics_mode>(as_flag(mode)); });
}
rocblas_status rocblas_get_atomics_mode(rocblas_handle handle, rocblas_atomics_mode* mode) {
  return get(handle, mode, [&] { return handle->atomics.load(); });
}

rocblas_status rocblas_set_device_memory_size(rocblas_handle handle, size_t bytes) {
  return set(handle, [&] { handle->workspace_bytes = bytes; });
}
rocblas_status rocblas_set_workspace(rocblas_handle handle, void* memory, size_t bytes) {
  return rocblas_set_device_memory_size(handle, memory != nullptr ? bytes : 0);
}
rocblas_status rocblas_get_device_memory_size(rocblas_handle handle, size_t* bytes) {
  return get(handle, bytes, [&] { return handle->workspace_bytes.load(); });
}

rocblas_status rocblas_start_device_memory_size_query(rocblas_handle handle) {
  if (!is_live(handle)) return rocblas_status_invalid_handle;
  return handle->in_size_query.exchange(true) ? rocblas_status_size_query_mismatch : rocblas_status_success;
}

rocblas_status rocblas_stop_device_memory_size_query(rocblas_handle handle, size_t* bytes) {
  if (is_live(handle) && !handle->in_size_query) return rocblas_status_size_query_mismatch;
  return get(handle, bytes, [&] {
    handle->in_size_query = false;
    return std::size_t{0};
  });
}

bool rocblas_is_device_memory_size_query(rocblas_handle handle) { return is_live(handle) && handle->in_size_query; }
bool rocblas_is_managing_device_memory(rocblas_handle handle) {
  return is_live(handle) && handle->workspace_bytes == 0;
}
bool rocblas_is_user_managing_device_memory(rocblas_handle handle) {
  return is_live(handle) && handle->workspace_bytes != 0;
}
