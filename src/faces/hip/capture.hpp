/// Stream capture. On a GPU, CUDA does it. Elsewhere the calls are recorded, and a graph makes them again in that
/// order.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "faces/hip/state.hpp"

namespace heddle::hip {

using Work = std::function<void(const Stream&)>;
struct Capture;

extern std::atomic<int> open_captures;

/// Null if the stream is in none.
std::shared_ptr<Capture> capture_of(hipStream_t stream);
/// Brings a stream into the capture of an event that it waits for.
void join(hipStream_t stream, const std::shared_ptr<Capture>& capture);

bool records_calls(hipStream_t stream);
inline bool is_recorded(hipStream_t stream) { return open_captures != 0 && records_calls(stream); }
void record(hipStream_t stream, Work work);

/// For a call that a graph cannot hold: if the stream is captured, it spoils the capture and throws.
void refuse_in_capture(hipStream_t stream, const char* what);

/// Does work(the stream), or records it.
template <class F>
void enqueue(hipStream_t stream, F work) {
  is_recorded(stream) ? record(stream, std::move(work)) : work(stream_of(stream));
}

}  // namespace heddle::hip
