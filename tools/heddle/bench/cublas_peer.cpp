#include <fmt/format.h>

#include <cctype>
#include <memory>

#include "bench/contender.hpp"
#include "bench/foreign.hpp"

namespace heddle::command {
namespace {

// The values of cudaDataType and cublasComputeType_t.
struct Codes {
  int data;
  int compute;
};

Codes codes_of(Type type) {
  constexpr int in_f32 = 68;
  constexpr int in_f64 = 70;
  constexpr int in_i32 = 72;
  switch (type) {
    case Type::f16: return {2, in_f32};
    case Type::bf16: return {14, in_f32};
    case Type::f32: return {0, in_f32};
    case Type::f64: return {1, in_f64};
    case Type::c32: return {4, in_f32};
    case Type::c64: return {5, in_f64};
    case Type::i8: return {3, in_i32};
    case Type::i32: break;
  }
  return {10, in_i32};
}

int operation_of(char trans) { return static_cast<int>(std::string_view("NTC").find(trans)); }

const Library& cublas() {
  static const Library library{"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so"};
  return library;
}

void check(int status) {
  if (status == 0) return;
  throw std::runtime_error(
      fmt::format("cuBLAS reports: {}", cublas().find<const char*(int)>("cublasGetStatusString")(status)));
}

// A cuBLAS handle on one stream.
class Session {
 public:
  explicit Session(const Stream& stream) : stream_(stream) {
    static const Library driver{"libcuda.so.1"};
    set_context_ = driver.find<int(void*)>("cuCtxSetCurrent");
    if (driver.find<int(NativeStream, void**)>("cuStreamGetCtx")(stream.native(), &context_) != 0) {
      throw std::runtime_error("the stream's CUDA context cannot be found");
    }
    set_context_(context_);
    check(cublas().find<int(void**)>("cublasCreate_v2")(&handle_));
    check(cublas().find<int(void*, NativeStream)>("cublasSetStream_v2")(handle_, stream.native()));
    int version = 0;
    check(cublas().find<int(void*, int*)>("cublasGetVersion_v2")(handle_, &version));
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

using Call = std::function<int(void* handle, const BlasArguments&, const Arrays&)>;

Call gemm_call(const Case& c) {
  if (c.type == Type::i32) throw std::invalid_argument("cuBLAS has no gemm for i32");
  auto* gemm = cublas()
                   .find<int(void*, int, int, int, int, int, const void*, const void*, int, int, const void*, int, int,
                             const void*, void*, int, int, int, int)>("cublasGemmEx");
  const Codes in = codes_of(c.type);
  const Codes out = codes_of(c.output_type());
  return [=](void* handle, const BlasArguments& x, const Arrays& p) {
    constexpr int default_algorithm = -1;
    return gemm(handle, operation_of(c.transa), operation_of(c.transb), x.m, x.n, x.k, x.alpha(), p.first, in.data,
                x.lda, p.second, in.data, x.ldb, x.beta(), p.output, out.data, x.ldc, in.compute, default_algorithm);
  };
}

Call vector_call(const Case& c) {
  const std::string name = fmt::format("cublas{:c}{}_v2", std::toupper(blas_letter(c)), c.routine);
  if (c.routine == "scal") {
    return [f = cublas().find<int(void*, int, const void*, void*, int)>(name)](void* h, auto& x, auto& p) {
      return f(h, x.n, x.alpha(), p.output, std::abs(x.incx));
    };
  }
  if (c.routine == "copy") {
    return [f = cublas().find<int(void*, int, const void*, int, void*, int)>(name)](void* h, auto& x, auto& p) {
      return f(h, x.n, p.first, x.incx, p.output, x.incy);
    };
  }
  return [f = cublas().find<int(void*, int, const void*, const void*, int, void*, int)>(name)](
             void* h, auto& x, auto& p) { return f(h, x.n, x.alpha(), p.first, x.incx, p.output, x.incy); };
}

}  // namespace

Contender cublas_contender(const Case& c, Device device) {
  if (device.properties().kind != DeviceKind::cuda) {
    throw std::invalid_argument("--vs cublas needs a cuda device, but the device is " + device.properties().name);
  }
  const Call call = c.is_product() ? gemm_call(c) : vector_call(c);
  const auto arguments = std::make_shared<const BlasArguments>(c);
  return {device, c, [=](const Stream& stream) -> Caller {
            return [=, session = std::make_shared<const Session>(stream)](const Arrays& arrays) {
              check(call(session->handle(), *arguments, arrays));
              return session->name();
            };
          }};
}

}  // namespace heddle::command
