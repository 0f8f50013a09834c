#include <fmt/format.h>

#include <cctype>
#include <heddle/memory.hpp>
#include <memory>

#include "bench/candidate.hpp"
#include "bench/cublas.hpp"

namespace heddle::command {
namespace {

int operation_of(char trans) { return static_cast<int>(std::string_view("NTC").find(trans)); }

using Call = std::function<int(void* handle, const BlasArguments&, const Arrays&)>;

// The values of cublasComputeType_t and cublasEmulationStrategy_t.
constexpr int compute_64f_emulated = 79;
constexpr int emulate_eagerly = 2;
// Its emulation would otherwise allocate in every call.
constexpr std::size_t emulation_workspace = std::size_t{16} << 30U;

Call gemm_call(const Case& c, bool emulated) {
  if (c.type == Type::i32) throw std::invalid_argument("cuBLAS has no gemm for i32");
  auto* gemm = cublas()
                   .find<int(void*, int, int, int, int, int, const void*, const void*, int, int, const void*, int, int,
                             const void*, void*, int, int, int, int)>("cublasGemmEx");
  const int in = data_type_of(c.type);
  const int out = data_type_of(c.output_type());
  int compute = emulated ? compute_64f_emulated : compute_type_of(c.type);
  if (c.type == Type::f32 && c.math == "tf32") compute = detail::cublas::compute_tf32;
  return [=](void* handle, const BlasArguments& x, const Arrays& p) {
    return gemm(handle, operation_of(c.transa), operation_of(c.transb), x.m, x.n, x.k, x.alpha(), p.first, in, x.lda,
                p.second, in, x.ldb, x.beta(), p.output, out, x.ldc, compute, default_algorithm);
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

Candidate cublas_candidate(const Case& c, Device device, bool emulated) {
  require_gpu_for("cublas", device);
  const Call call = c.is_product() ? gemm_call(c, emulated) : vector_call(c);
  const auto arguments = std::make_shared<const BlasArguments>(c);
  return {device, c, [=](const Stream& stream) -> Caller {
            const auto workspace = std::make_shared<Buffer<std::byte>>(device, emulated ? emulation_workspace : 0);
            const auto session = std::make_shared<const Session>(stream);
            if (emulated) {
              check_cublas(
                  cublas().find<int(void*, int)>("cublasSetEmulationStrategy")(session->handle(), emulate_eagerly));
              check_cublas(cublas().find<int(void*, void*, std::size_t)>("cublasSetWorkspace_v2")(
                  session->handle(), workspace->data(), workspace->bytes()));
            }
            return [call, arguments, session, workspace](const Arrays& arrays) {
              check_cublas(call(session->handle(), *arguments, arrays));
              return session->name();
            };
          }};
}

}  // namespace heddle::command
