// The hand-written part of the C API.

#include <array>
#include <cstdio>
#include <heddle/heddle.hpp>
#include <vector>

#include "faces/c/forward.hpp"

struct HeddleStream : heddle::Stream {};
struct HeddleEvent : heddle::Event {};
struct HeddlePrepared : heddle::Prepared {};

using namespace heddle;
using flat::attempt;
using flat::given;
using flat::live;
using flat::ObjectPool;

namespace {

thread_local std::array<char, 512> last_error{};

template <class Enum>
Enum in_range(int value, Enum last, const char* what) {
  if (value >= 0 && value <= static_cast<int>(last)) return static_cast<Enum>(value);
  throw Error(Status::invalid_value, std::string("there is no ") + what + ' ' + std::to_string(value));
}

// The result is checked first, so that nothing is made only to be lost.
template <class T, class Make>
heddle_status create(const char* name, T** result, Make make) {
  return attempt(name, [&] {
    T*& slot = given(result, "the place for the result");
    slot = make();
  });
}

template <class T, class Make>
heddle_status enrol(const char* name, T** result, Make make) {
  return create(name, result, [&] { return ObjectPool<T>::add(make); });
}

Type scalar_type(Type result) { return size_of(result) == 2 ? Type::f32 : result; }

Device device_named(const char* name) { return name != nullptr ? Device::named(name) : Device(); }

}  // namespace

heddle_status flat::keep_error(const char* name, Status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", name, message);
  return static_cast<heddle_status>(status);
}

heddle_status flat::forward(heddle_handle handle, const char* name, const Routine& routine, Arguments&& arguments) {
  return attempt(name, [&] {
    arguments.first_index = live(handle, "handle").first_index;
    routine.check_options(arguments);
    routine.run(*handle, arguments);
  });
}

const char* heddle_last_error() { return last_error.data(); }

heddle_status heddle_refuse(const char* message) {
  return attempt("heddle", [&] { throw Error(Status::invalid_value, &given(message, "message")); });
}

heddle_status heddle_stream_create(heddle_stream* stream, const char* device) {
  return enrol(__func__, stream, [&] { return HeddleStream{Stream(device_named(device))}; });
}

heddle_status heddle_stream_create_at(heddle_stream* stream, const void* data) {
  return enrol(__func__, stream, [&] { return HeddleStream{Stream(Device::holding(data))}; });
}

heddle_status heddle_follow_owner_of(const void* data, int* is_needed) {
  return attempt(__func__, [&] {
    int& slot = given(is_needed, "is_needed");
    slot = follow_owner_of(data) ? 1 : 0;
  });
}

heddle_status heddle_stream_adopt(heddle_stream* stream, void* cuda_stream, const char* device) {
  return enrol(__func__, stream, [&] {
    return HeddleStream{Stream::adopt(static_cast<NativeStream>(cuda_stream), device_named(device))};
  });
}

heddle_status heddle_stream_native(heddle_stream stream, void** cuda_stream) {
  return create(__func__, cuda_stream, [&] { return live(stream, "stream").native(); });
}

heddle_status heddle_stream_wait(heddle_stream stream) {
  return attempt(__func__, [&] { live(stream, "stream").wait(); });
}

heddle_status heddle_stream_when_done(heddle_stream stream, void (*function)(heddle_status, void*), void* data) {
  return attempt(__func__, [&] {
    live(stream, "stream").when_done([then = &given(function, "function"), data](const std::exception_ptr& failure) {
      then(failure ? attempt("heddle", [&] { std::rethrow_exception(failure); }) : HEDDLE_OK, data);
    });
  });
}

void heddle_stream_destroy(heddle_stream stream) { ObjectPool<HeddleStream>::destroy(stream); }

heddle_status heddle_event_record(heddle_event* event, heddle_stream stream) {
  return enrol(__func__, event, [&] { return HeddleEvent{live(stream, "stream").record()}; });
}

heddle_status heddle_event_wait(heddle_event event) {
  return attempt(__func__, [&] { live(event, "event").wait(); });
}

heddle_status heddle_stream_start_after(heddle_stream stream, heddle_event event) {
  return attempt(__func__, [&] { live(stream, "stream").start_after(live(event, "event")); });
}

void heddle_event_destroy(heddle_event event) { ObjectPool<HeddleEvent>::destroy(event); }

heddle_status heddle_handle_create(heddle_handle* handle, heddle_stream stream) {
  return enrol(__func__, handle, [&] { return HeddleHandle{Handle(live(stream, "stream"))}; });
}

heddle_status heddle_handle_set_stream(heddle_handle handle, heddle_stream stream) {
  return attempt(__func__, [&] { live(handle, "handle").set_stream(live(stream, "stream")); });
}

heddle_status heddle_handle_set_math(heddle_handle handle, heddle_math math) {
  return attempt(__func__, [&] { live(handle, "handle").set_math(in_range(math, Math::tf32, "math mode")); });
}

heddle_status heddle_handle_set_pointer_mode(heddle_handle handle, heddle_pointer_mode mode) {
  return attempt(__func__,
                 [&] { live(handle, "handle").set_pointer_mode(in_range(mode, PointerMode::device, "pointer mode")); });
}

heddle_status heddle_handle_set_merging(heddle_handle handle, heddle_merging merging) {
  return attempt(__func__,
                 [&] { live(handle, "handle").set_merging(in_range(merging, Merging::automatic, "merging mode")); });
}

heddle_status heddle_handle_set_placement(heddle_handle handle, heddle_placement placement) {
  return attempt(__func__,
                 [&] { live(handle, "handle").set_placement(in_range(placement, Placement::both, "placement")); });
}

heddle_status heddle_handle_set_helpers(heddle_handle handle, const char* const* devices, int count) {
  return attempt(__func__, [&] {
    if (count < 0) throw Error(Status::invalid_size, "count is " + std::to_string(count) + "; it cannot be negative");
    std::vector<Device> helpers;
    helpers.reserve(count);
    for (int index = 0; index < count; ++index) helpers.push_back(device_named((&given(devices, "devices"))[index]));
    live(handle, "handle").set_helpers(helpers);
  });
}

heddle_status heddle_begin_batch(heddle_handle handle) {
  return attempt(__func__, [&] { live(handle, "handle").begin_batch(); });
}

heddle_status heddle_end_batch(heddle_handle handle) {
  return attempt(__func__, [&] { live(handle, "handle").end_batch(); });
}

void heddle_stop_merging() { attempt(__func__, stop_merging); }

heddle_status heddle_handle_set_first_index(heddle_handle handle, int first) {
  return attempt(__func__, [&] { live(handle, "handle").first_index = first; });
}

void heddle_handle_destroy(heddle_handle handle) { ObjectPool<HeddleHandle>::destroy(handle); }

heddle_status heddle_allocate(void** data, heddle_stream stream, size_t bytes, heddle_memory kind) {
  return create(__func__, data,
                [&] { return allocate(live(stream, "stream").device(), bytes, 1, static_cast<Memory>(kind)); });
}

heddle_status heddle_deallocate(void* data) {
  return attempt(__func__, [&] { deallocate(data); });
}

heddle_status heddle_transfer(heddle_stream stream, void* to, const void* from, size_t bytes) {
  return attempt(__func__, [&] { transfer(live(stream, "stream"), to, from, bytes); });
}

heddle_status heddle_transfer_async(heddle_stream stream, void* to, const void* from, size_t bytes) {
  return attempt(__func__, [&] { transfer_async(live(stream, "stream"), to, from, bytes); });
}

heddle_status heddle_gemm_mixed(heddle_handle handle, heddle_transpose transa, heddle_transpose transb, int64_t m,
                                int64_t n, int64_t k, heddle_type type_ab, heddle_type type_c, const void* alpha,
                                const void* a, int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                                int64_t stride_b, const void* beta, void* c, int64_t ldc, int64_t stride_c,
                                int64_t batch_count) {
  Type in{};
  Type out{};
  const heddle_status status = attempt(__func__, [&] {
    in = in_range(type_ab, Type::i32, "type");
    out = in_range(type_c, Type::i32, "type");
  });
  if (status != HEDDLE_OK) return status;
  const Type scalars = scalar_type(out);
  return flat::forward(handle, __func__, flat::routines::gemm,
                       {.type = in,
                        .a = flat::array(a, in, {batch_count, stride_a}),
                        .alpha = {alpha, scalars},
                        .b = flat::array(b, in, {batch_count, stride_b}),
                        .beta = {beta, scalars},
                        .c = flat::array(c, out, {batch_count, stride_c}),
                        .k = k,
                        .lda = lda,
                        .ldb = ldb,
                        .ldc = ldc,
                        .m = m,
                        .n = n,
                        .transa = transa,
                        .transb = transb});
}

heddle_status heddle_gemm_grouped(heddle_handle handle, heddle_type type_ab, heddle_type type_c,
                                  const heddle_gemm_item* items, int64_t count) {
  return attempt(__func__, [&] {
    using namespace flat;
    const Handle& native = live(handle, "handle");
    const Type in = in_range(type_ab, Type::i32, "type");
    const Type out = in_range(type_c, Type::i32, "type");
    if (count < 0) throw Error(Status::invalid_size, "count is " + std::to_string(count) + "; it cannot be negative");
    if (count == 0) return;
    std::vector<GemmItem> views;
    views.reserve(count);
    for (const heddle_gemm_item& p : std::span(&given(items, "items"), count)) {
      check_option(Option::transpose, "an item's transa", p.transa);
      check_option(Option::transpose, "an item's transb", p.transb);
      views.push_back({{p.alpha, scalar_type(out)},
                       general_op(p.transa, array(p.a, in), p.m, p.k, p.lda),
                       general_op(p.transb, array(p.b, in), p.k, p.n, p.ldb),
                       {p.beta, scalar_type(out)},
                       full(array(p.c, out), p.m, p.n, p.ldc)});
    }
    gemm_grouped(native, views);
  });
}

heddle_status heddle_prepare(heddle_prepared* prepared, heddle_handle handle, heddle_side side, heddle_transpose trans,
                             int64_t rows, int64_t cols, heddle_type type, const void* x, int64_t ldx) {
  return enrol(__func__, prepared, [&] {
    using namespace flat;
    check_option(Option::side, "side", side);
    check_option(Option::transpose, "trans", trans);
    return HeddlePrepared{Prepared(live(handle, "handle"), side == HEDDLE_LEFT ? Side::left : Side::right,
                                   general_op(trans, array(x, in_range(type, Type::i32, "type")), rows, cols, ldx))};
  });
}

heddle_status heddle_gemm_prepared(heddle_handle handle, heddle_prepared prepared, heddle_transpose trans,
                                   int64_t count, heddle_type type_c, const void* alpha, const void* x, int64_t ldx,
                                   const void* beta, void* c, int64_t ldc) {
  return flat::with_native(handle, __func__, [&](const Handle& native) {
    using namespace flat;
    const Prepared& ready = live(prepared, "prepared matrix");
    check_option(Option::transpose, "trans", trans);
    const Type out = in_range(type_c, Type::i32, "type");
    const Type scalars = scalar_type(out);
    const ConstMatrix p = ready.matrix();
    if (ready.side() == Side::left) {
      gemm(native, {alpha, scalars}, ready, general_op(trans, array(x, p.type), p.cols, count, ldx), {beta, scalars},
           full(array(c, out), p.rows, count, ldc));
    } else {
      gemm(native, {alpha, scalars}, general_op(trans, array(x, p.type), count, p.rows, ldx), ready, {beta, scalars},
           full(array(c, out), count, p.cols, ldc));
    }
  });
}

void heddle_prepared_destroy(heddle_prepared prepared) { ObjectPool<HeddlePrepared>::destroy(prepared); }
