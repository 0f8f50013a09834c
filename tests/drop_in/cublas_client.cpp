// A program that knows only cuBLAS. Its argument names what it does, and it prints "right" if its results are.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "core/cublas_codes.hpp"

namespace {

namespace own = heddle::detail::cublas;
template <auto... pairs>
constexpr bool agree() {
  const std::array all{static_cast<int>(pairs)...};
  for (std::size_t at = 0; at < all.size(); at += 2) {
    if (all[at] != all[at + 1]) return false;
  }
  return true;
}
static_assert(
    agree<own::r_32f, CUDA_R_32F, own::r_64f, CUDA_R_64F, own::r_16f, CUDA_R_16F, own::r_8i, CUDA_R_8I, own::c_32f,
          CUDA_C_32F, own::c_64f, CUDA_C_64F, own::r_32i, CUDA_R_32I, own::r_16bf, CUDA_R_16BF>());
static_assert(agree<own::compute_16f, CUBLAS_COMPUTE_16F, own::compute_32f, CUBLAS_COMPUTE_32F, own::compute_64f,
                    CUBLAS_COMPUTE_64F, own::compute_32i, CUBLAS_COMPUTE_32I, own::op_n, CUBLAS_OP_N, own::op_t,
                    CUBLAS_OP_T, own::op_c, CUBLAS_OP_C, own::default_math, CUBLAS_DEFAULT_MATH,
                    own::no_reduced_precision_reduction, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, own::on_host,
                    CUBLAS_POINTER_MODE_HOST, own::on_device, CUBLASLT_POINTER_MODE_DEVICE, own::fill_full,
                    CUBLAS_FILL_MODE_FULL, own::no_epilogue, CUBLASLT_EPILOGUE_DEFAULT, own::bias_epilogue,
                    CUBLASLT_EPILOGUE_BIAS, own::by_columns, CUBLASLT_ORDER_COL, own::by_rows, CUBLASLT_ORDER_ROW>());
static_assert(
    agree<own::success, CUBLAS_STATUS_SUCCESS, own::alloc_failed, CUBLAS_STATUS_ALLOC_FAILED, own::invalid_value,
          CUBLAS_STATUS_INVALID_VALUE, own::arch_mismatch, CUBLAS_STATUS_ARCH_MISMATCH, own::execution_failed,
          CUBLAS_STATUS_EXECUTION_FAILED, own::not_supported, CUBLAS_STATUS_NOT_SUPPORTED, own::default_algorithm,
          CUBLAS_GEMM_DEFAULT, own::compute_tf32, CUBLAS_COMPUTE_32F_FAST_TF32, own::fill_lower, CUBLAS_FILL_MODE_LOWER,
          own::fill_upper, CUBLAS_FILL_MODE_UPPER>());
static_assert(agree<own::layout_type, CUBLASLT_MATRIX_LAYOUT_TYPE, own::layout_order, CUBLASLT_MATRIX_LAYOUT_ORDER,
                    own::layout_rows, CUBLASLT_MATRIX_LAYOUT_ROWS, own::layout_cols, CUBLASLT_MATRIX_LAYOUT_COLS,
                    own::layout_ld, CUBLASLT_MATRIX_LAYOUT_LD, own::layout_batch, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                    own::layout_stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, own::layout_plane_offset,
                    CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET>());
#if CUBLAS_VER_MAJOR >= 13
static_assert(agree<own::layout_batch_mode, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE>());
#endif
static_assert(agree<own::matmul_compute, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, own::matmul_scale_type,
                    CUBLASLT_MATMUL_DESC_SCALE_TYPE, own::matmul_pointer_mode, CUBLASLT_MATMUL_DESC_POINTER_MODE,
                    own::matmul_transa, CUBLASLT_MATMUL_DESC_TRANSA, own::matmul_transb, CUBLASLT_MATMUL_DESC_TRANSB,
                    own::matmul_transc, CUBLASLT_MATMUL_DESC_TRANSC, own::matmul_fill, CUBLASLT_MATMUL_DESC_FILL_MODE,
                    own::matmul_epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE, own::matmul_bias,
                    CUBLASLT_MATMUL_DESC_BIAS_POINTER, own::matmul_sm_target, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET,
                    own::matmul_a_scale, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, own::matmul_b_scale,
                    CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, own::matmul_c_scale, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER,
                    own::matmul_d_scale, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, own::matmul_amax,
                    CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, own::matmul_bias_type, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE>());

void check(int status) {
  if (status != 0) throw std::runtime_error("status " + std::to_string(status));
}

template <class T>
T* on_device(const std::vector<T>& values) {
  void* data = nullptr;
  check(cudaMalloc(&data, values.size() * sizeof(T)));
  check(cudaMemcpy(data, static_cast<const void*>(values.data()), values.size() * sizeof(T), cudaMemcpyDefault));
  check(cudaDeviceSynchronize());
  return static_cast<T*>(data);
}

// Two items of C = 2 A^T B + 3 C, with padding, in small integers that make it exact.
template <class In, class Out = In>
struct Problem {
  Problem(int rows, int cols, int terms) : m(rows), n(cols), k(terms) {}

  template <class T>
  static std::vector<T> pattern(long long count, int step) {
    std::vector<T> values(count);
    for (long long at = 0; at < count; ++at) values[at] = static_cast<T>(static_cast<float>(at * step % 7 - 3));
    return values;
  }

  // It checks some elements of each item, and a row of the padding.
  [[nodiscard]] bool is_right(int items = 1, const std::vector<Out>& bias = {}) const {
    std::vector<Out> found(first_c.size());
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(found.data(), c, found.size() * sizeof(Out), cudaMemcpyDefault));
    bool right = true;
    for (int sample = 0; sample < 4000; ++sample) {
      const int item = sample % 2;
      const int i = sample / 2 * 37 % (m + 1);
      const int j = sample / 2 * 41 % n;
      const long long at = item * stride_c + i + j * ldc;
      auto wanted = static_cast<float>(std::real(value_of(first_c[at])));
      if (item < items && i < m)
        wanted = 3 * wanted + 2 * sum(item, i, j) + (bias.empty() ? 0 : std::real(value_of(bias[i])));
      right &= value_of(found[at]) == std::complex<float>(wanted);
    }
    return right;
  }

  template <class T>
  static std::complex<float> value_of(T x) {
    if constexpr (requires { x.imag(); }) {
      return std::complex<float>(x);
    } else {
      return static_cast<float>(x);
    }
  }

  [[nodiscard]] float sum(int item, int i, int j) const {
    float total = 0;
    for (int l = 0; l < k; ++l)
      total +=
          std::real(value_of(host_a[item * stride_a + l + i * lda]) * value_of(host_b[item * stride_b + l + j * ldb]));
    return total;
  }

  int m, n, k;
  int lda = k + 4, ldb = k + 8, ldc = m + 4;
  long long stride_a = 1LL * lda * m, stride_b = 1LL * ldb * n, stride_c = 1LL * ldc * n;
  std::vector<In> host_a = pattern<In>(2 * stride_a, 3), host_b = pattern<In>(2 * stride_b, 5);
  std::vector<Out> first_c = pattern<Out>(2 * stride_c, 2);
  In *a = on_device(host_a), *b = on_device(host_b);
  Out* c = on_device(first_c);
};

constexpr auto t = CUBLAS_OP_T;
constexpr auto o = CUBLAS_OP_N;
constexpr std::array<float, 2> scalars{2, 3};
const float* const alpha = scalars.data();
const float* const beta = &scalars[1];

cublasStatus_t sgemm(cublasHandle_t h, const Problem<float>& p, const float* factors = alpha) {
  return cublasSgemm(h, t, o, p.m, p.n, p.k, factors, p.a, p.lda, p.b, p.ldb, factors + 1, p.c, p.ldc);
}

template <class In, class Out = In>
bool small(int items, const auto& call) {
  Problem<In, Out> p(36, 20, 12);
  check(call(p));
  return p.is_right(items);
}

bool in_every_form(cublasHandle_t h) {
  using Z = std::complex<double>;
  const std::array<Z, 2> wide{2, 3};
  const std::array<__half, 2> narrow{2.0F, 3.0F};
  const std::array<int, 2> whole{2, 3};
  const auto z = [](const Z* x) { return reinterpret_cast<cuDoubleComplex*>(const_cast<Z*>(x)); };
  const auto both = [](auto* first, long long stride) { return on_device(std::vector{first, first + stride}); };
  constexpr auto any = CUBLAS_GEMM_DEFAULT;
  return small<float>(1, [&](auto& p) { return sgemm(h, p); }) &&
         small<Z>(1,
                  [&](auto& p) {
                    return cublasZgemm_64(h, CUBLAS_OP_C, o, p.m, p.n, p.k, z(wide.data()), z(p.a), p.lda, z(p.b),
                                          p.ldb, z(&wide[1]), z(p.c), p.ldc);
                  }) &&
         small<__half>(2,
                       [&](auto& p) {
                         return cublasHgemmStridedBatched(h, t, o, p.m, p.n, p.k, narrow.data(), p.a, p.lda, p.stride_a,
                                                          p.b, p.ldb, p.stride_b, &narrow[1], p.c, p.ldc, p.stride_c,
                                                          2);
                       }) &&
         small<float>(2,
                      [&](auto& p) {
                        return cublasSgemmBatched(h, t, o, p.m, p.n, p.k, alpha, both(p.a, p.stride_a), p.lda,
                                                  both(p.b, p.stride_b), p.ldb, beta, both(p.c, p.stride_c), p.ldc, 2);
                      }) &&
         small<__half, float>(1,
                              [&](auto& p) {
                                return cublasSgemmEx(h, t, o, p.m, p.n, p.k, alpha, p.a, CUDA_R_16F, p.lda, p.b,
                                                     CUDA_R_16F, p.ldb, beta, p.c, CUDA_R_32F, p.ldc);
                              }) &&
         small<signed char, int>(1,
                                 [&](auto& p) {
                                   return cublasGemmEx(h, t, o, p.m, p.n, p.k, whole.data(), p.a, CUDA_R_8I, p.lda, p.b,
                                                       CUDA_R_8I, p.ldb, &whole[1], p.c, CUDA_R_32I, p.ldc,
                                                       CUBLAS_COMPUTE_32I, any);
                                 }) &&
         small<float>(2, [&](auto& p) {
           return cublasGemmStridedBatchedEx(h, t, o, p.m, p.n, p.k, alpha, p.a, CUDA_R_32F, p.lda, p.stride_a, p.b,
                                             CUDA_R_32F, p.ldb, p.stride_b, beta, p.c, CUDA_R_32F, p.ldc, p.stride_c, 2,
                                             CUBLAS_COMPUTE_32F, any);
         });
}

// The scalars are written late, on a stream that nothing else waits for.
bool in_stream_order(cublasHandle_t h, cudaStream_t stream, const Problem<float>& p) {
  float* late = on_device(std::vector<float>{0, 0});
  const float* source = on_device(std::vector<float>{2, 3});
  check(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  check(
      cudaLaunchHostFunc(stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); }, nullptr));
  check(cudaMemcpyAsync(late, source, sizeof(scalars), cudaMemcpyDefault, stream));
  check(sgemm(h, p, late));
  return p.is_right();
}

// On operands that are not whole numbers, so that each library gives bits of its own.
bool in_a_graph(cublasHandle_t h, cudaStream_t stream, Problem<float>& p) {
  for (std::size_t at = 0; at < p.host_a.size(); ++at) p.host_a[at] = std::sin(static_cast<float>(at));
  p.a = on_device(p.host_a);
  const auto result = [&] {
    std::vector<float> found(p.first_c.size());
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(found.data(), p.c, found.size() * sizeof(float), cudaMemcpyDefault));
    return found;
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(sgemm(h, p));
  check(cudaStreamEndCapture(stream, &graph));
  const bool waited = result() == p.first_c;
  check(cudaGraphInstantiate(&ready, graph));
  check(cudaGraphLaunch(ready, stream));
  const std::vector<float> replayed = result();
  p.c = on_device(p.first_c);
  check(sgemm(h, p));
  return waited && replayed != p.first_c && replayed == result();
}

// A by rows is the transpose of A by columns.
bool by_lt(cudaStream_t stream, const Problem<float>& p, cublasLtEpilogue_t epilogue, bool by_rows) {
  cublasLtHandle_t h = nullptr;
  cublasLtMatmulDesc_t call = nullptr;
  check(cublasLtCreate(&h));
  check(cublasLtMatmulDescCreate(&call, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const auto set = [&](auto which, auto value) {
    check(cublasLtMatmulDescSetAttribute(call, which, static_cast<const void*>(&value), sizeof(value)));
  };
  const auto layout = [](int rows, int cols, int ld, cublasLtOrder_t order = CUBLASLT_ORDER_COL) {
    cublasLtMatrixLayout_t made = nullptr;
    check(cublasLtMatrixLayoutCreate(&made, CUDA_R_32F, rows, cols, ld));
    check(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof(order)));
    return made;
  };
  std::vector<float> bias = Problem<float>::pattern<float>(epilogue != CUBLASLT_EPILOGUE_DEFAULT ? p.m : 0, 4);
  // So large a bias leaves nothing for the rectifier to change.
  for (float& each : bias) each += 100000;
  set(CUBLASLT_MATMUL_DESC_TRANSA, by_rows ? o : t);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  if (!bias.empty()) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, on_device(bias));
  auto* const c = layout(p.m, p.n, p.ldc);
  check(cublasLtMatmul(h, call, alpha, p.a,
                       by_rows ? layout(p.m, p.k, p.lda, CUBLASLT_ORDER_ROW) : layout(p.k, p.m, p.lda), p.b,
                       layout(p.k, p.n, p.ldb), beta, on_device(p.first_c), c, p.c, c, nullptr, nullptr, 0, stream));
  return p.is_right(1, bias);
}

bool gives_memory_back(cublasHandle_t h, Problem<float>& small) {
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaDeviceSynchronize());
    check(cudaMemGetInfo(&free, &total));
    return free;
  };
  constexpr int n = 8192;
  const float one = 1;
  const auto matrix = [] { return on_device(std::vector<float>(std::size_t{n} * n)); };
  const std::array x{matrix(), matrix(), matrix()};
  check(sgemm(h, small));
  const std::size_t before = free_bytes();
  check(cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, x[0], n, x[1], n, &one, x[2], n));
  const std::size_t busy = free_bytes();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  constexpr std::size_t slack = 32U << 20U;
  return small.is_right() && busy + slack < before && free_bytes() + slack > before;
}

bool obey(const std::string& job) {
  if (job == "no-handle")
    return cublasSgemm(nullptr, o, o, 1, 1, 1, alpha, alpha, 1, alpha, 1, beta, nullptr, 1) ==
           CUBLAS_STATUS_NOT_INITIALIZED;
  cublasHandle_t h = nullptr;
  cudaStream_t stream = nullptr;
  check(cublasCreate(&h));
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cublasSetStream(h, stream));
  if (job == "forms") return in_every_form(h);
  Problem<float> p(1500, 1400, 1100);
  if (job == "order") return in_stream_order(h, stream, p);
  if (job == "idle") return gives_memory_back(h, p);
  if (job == "graph") return in_a_graph(h, stream, p);
  if (job == "lt") {
    const auto fresh = [&] { return Problem<float>(p.m, p.n, p.k); };
    return by_lt(stream, p, CUBLASLT_EPILOGUE_DEFAULT, true) && by_lt(stream, fresh(), CUBLASLT_EPILOGUE_BIAS, false) &&
           by_lt(stream, fresh(), CUBLASLT_EPILOGUE_RELU_BIAS, false);
  }
  if (job == "modes") {
    check(cublasSetMathMode(h, CUBLAS_PEDANTIC_MATH));
    check(sgemm(h, p));
    const bool right = p.is_right();
    check(cublasSetMathMode(h, CUBLAS_DEFAULT_MATH));
    p.lda = 1;
    return right && sgemm(h, p) == CUBLAS_STATUS_INVALID_VALUE;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const bool right = argc == 2 && obey(argv[1]);
    std::puts(right ? "right" : "wrong");
    return right ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
  }
}
