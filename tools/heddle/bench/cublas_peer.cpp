#include <fmt/format.h>

#include <cctype>
#include <memory>

#include "bench/contender.hpp"
#include "bench/cublas.hpp"

namespace heddle::command {
namespace {

int operation_of(char trans) { return static_cast<int>(std::string_view("NTC").find(trans)); }

using Call = std::function<int(void* handle, const BlasArguments&, const Arrays&)>;

Call gemm_call(const Case& c) {
  if (c.type == Type::i32) throw std::invalid_argument("cuBLAS has no gemm for i32");
  auto* gemm = cublas()
                   .find<int(void*, int, int, int, int, int, const void*, const void*, int, int, const void*, int, int,
                             const void*, void*, int, int, int, int)>("cublasGemmEx");
  const CublasCodes in = codes_of(c.type);
  const CublasCodes out = codes_of(c.output_type());
  return [=](void* handle, const BlasArguments& x, const Arrays& p) {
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
  require_gpu_for_cublas(device);
  const Call call = c.is_product() ? gemm_call(c) : vector_call(c);
  const auto arguments = std::make_shared<const BlasArguments>(c);
  return {device, c, [=](const Stream& stream) -> Caller {
            return [=, session = std::make_shared<const Session>(stream)](const Arrays& arrays) {
              check_cublas(call(session->handle(), *arguments, arrays));
              return session->name();
            };
          }};
}

}  // namespace heddle::command
