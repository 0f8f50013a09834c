#pragma once

#include <fmt/format.h>

#include <heddle/stream.hpp>

#include "bench/peer_library.hpp"
#include "core/cublas_codes.hpp"

namespace heddle::command {

using detail::cublas::compute_type_of;
using detail::cublas::data_type_of;
using detail::cublas::default_algorithm;

inline const Library& cublas() {
  static const Library library{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so"};
  return library;
}

inline const Library& cuda_driver() {
  static const Library library{"libcuda.so.1"};
  return library;
}

inline void check_cublas(int status) {
  if (status == 0) return;
  throw std::runtime_error(
      fmt::format("cuBLAS reports: {}", cublas().find<const char*(int)>("cublasGetStatusString")(status)));
}

/// A cuBLAS handle on one stream.
class Session {
 public:
  explicit Session(const Stream& stream) : stream_(stream) {
    const Library& driver = cuda_driver();
    set_context_ = driver.find<int(void*)>("cuCtxSetCurrent");
    if (driver.find<int(NativeStream, void**)>("cuStreamGetCtx")(stream.native(), &context_) != 0) {
      throw std::runtime_error("the stream's CUDA context cannot be found");
    }
    set_context_(context_);
    check_cublas(cublas().find<int(void**)>("cublasCreate_v2")(&handle_));
    check_cublas(cublas().find<int(void*, NativeStream)>("cublasSetStream_v2")(handle_, stream.native()));
    int version = 0;
    check_cublas(cublas().find<int(void*, int*)>("cublasGetVersion_v2")(handle_, &version));
    name_ = fmt::format("cuBLAS {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { destroy_(handle()); }

  // cuBLAS works in the calling thread's context.
  [[nodiscard]] void* handle() const {
    set_context_(context_);
    return handle_;
  }
  [[nodiscard]] std::string_view name() const { return name_; }

 private:
  Stream stream_;
  int (*destroy_)(void*) = cublas().find<int(void*)>("cublasDestroy_v2");
  int (*set_context_)(void*) = nullptr;
  void* context_ = nullptr;
  void* handle_ = nullptr;
  std::string name_;
};

inline void require_gpu_for(const std::string& peer, Device device) {
  if (device.properties().kind != DeviceKind::cuda) {
    throw std::invalid_argument("--vs " + peer + " needs a cuda device, but the device is " + device.properties().name);
  }
}

}  // namespace heddle::command
