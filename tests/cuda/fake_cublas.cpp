// A stand-in for cuBLAS, which computes on host memory as NVIDIA's manual defines each routine. It refuses what the
// manual rules out, and a call that would use the handle's shared workspace. Like cuBLAS on Hopper, it multiplies even
// if alpha is 0, and with a beta of 1 it rounds the product to C's type before it adds. Like cher2k in release 13.11,
// it multiplies beta by both parts on a Hermitian diagonal.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <heddle/types.hpp>
#include <utility>

#include "core/cublas_codes.hpp"

namespace {

using namespace heddle;
using namespace heddle::detail::cublas;
using Number = std::complex<double>;

bool refuses_handles = false;
bool refuses_updates = false;
int minor_version = 1;  // For a later one, heddle asks the driver about captures.
int handles = 0;
void (*on_start)() = nullptr;

struct Handle {
  bool has_workspace = false;
};

template <class F>
auto with_data_type(int type, F f) {
  switch (type) {
    case r_16f: return f(f16{});
    case r_16bf: return f(bf16{});
    case r_32f: return f(f32{});
    case r_64f: return f(f64{});
    case c_32f: return f(c32{});
    case c_64f: return f(c64{});
    case r_8i: return f(i8{});
    default: return f(i32{});
  }
}

template <class T>
constexpr bool has_parts = std::is_same_v<T, c32> || std::is_same_v<T, c64>;

struct Array {
  const void* data;
  int type;
  int ld = 0;
  int op = op_n;

  [[nodiscard]] Number at(Index i = 0, Index j = 0) const {
    const Number x = with_data_type(type, [&]<class T>(T) {
      const T& element = static_cast<const T*>(data)[op == op_n ? i + j * ld : j + i * ld];
      if constexpr (sizeof(T) == 2)
        return Number(static_cast<float>(element));
      else
        return Number(element);
    });
    return op == op_c ? std::conj(x) : x;
  }

  void set(Index i, Index j, Number x) const {
    with_data_type(type, [&]<class T>(T) {
      T& element = static_cast<T*>(const_cast<void*>(data))[i + j * ld];
      if constexpr (has_parts<T>)
        element = T(x);
      else if constexpr (std::is_integral_v<T>)
        element = static_cast<T>(static_cast<std::int64_t>(x.real()));
      else
        element = static_cast<T>(static_cast<std::conditional_t<sizeof(T) == 2, float, T>>(x.real()));
    });
  }

  [[nodiscard]] bool holds(int rows, int cols) const {
    const std::size_t size = with_data_type(type, [](auto x) { return sizeof(x); });
    return ld >= (op == op_n ? rows : cols) &&
           reinterpret_cast<std::uintptr_t>(data) % std::max<std::size_t>(size, type == r_8i ? 4 : 1) == 0;
  }

  [[nodiscard]] Array item(std::int64_t skipped) const {
    return {with_data_type(type, [&]<class T>(T) -> const void* { return static_cast<const T*>(data) + skipped; }),
            type, ld, op};
  }
};

Number scaled(Number factor, Number x) { return factor.imag() == 0 ? factor.real() * x : factor * x; }

Number dot(const Array& a, Index i, const Array& b, Index j, int k) {
  if (a.type == r_8i && a.op != op_n && b.op == op_n) {
    std::int64_t sum = 0;
    for (Index l = 0; l < k; ++l)
      sum += static_cast<const i8*>(a.data)[l + i * a.ld] * static_cast<const i8*>(b.data)[l + j * b.ld];
    return static_cast<double>(sum);
  }
  const bool is_real = a.type != c_32f && a.type != c_64f;
  Number sum;
  for (Index l = 0; l < k; ++l) sum += is_real ? a.at(i, l).real() * b.at(l, j).real() : a.at(i, l) * b.at(l, j);
  return sum;
}

int gemm(void* handle, int m, int n, int k, const void* alpha, Array a, Array b, const void* beta, Array c) {
  if (!static_cast<Handle*>(handle)->has_workspace || !a.holds(m, k) || !b.holds(k, n) || !c.holds(m, n))
    return execution_failed;
  const int scalar_type = c.type == r_16f || c.type == r_16bf ? r_32f : c.type;
  const Number factor = Array{alpha, scalar_type}.at();
  const Number kept = Array{beta, scalar_type}.at();
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < m; ++i) {
      const Number old = kept != 0.0 ? scaled(kept, c.at(i, j)) : 0;
      const Number product = scaled(factor, dot(a, i, b, j, k));
      c.set(i, j, product);
      c.set(i, j, old + (kept == 1.0 ? c.at(i, j) : product));
    }
  }
  return success;
}

int real_of(int type) { return type == c_32f || type == r_32f ? r_32f : r_64f; }

// `b` has no data in a rank-k update.
int update(bool hermitian, int uplo, int n, int k, const void* alpha, Array a, Array b, const void* beta, Array c) {
  if (refuses_updates) return alloc_failed;
  const int mirror_op = hermitian ? op_c : op_t;
  if ((a.op != op_n && a.op != mirror_op) || !a.holds(n, k) || !c.holds(n, n)) return execution_failed;
  const auto mirror = [&](Array x) { return Array{x.data, x.type, x.ld, x.op == op_n ? mirror_op : op_n}; };
  const Number factor = Array{alpha, hermitian && b.data == nullptr ? real_of(c.type) : c.type}.at();
  const Number kept = Array{beta, hermitian ? real_of(c.type) : c.type}.at();
  const auto terms = [&](Index i, Index j) {
    if (b.data == nullptr) return factor * dot(a, i, mirror(a), j, k);
    return factor * dot(a, i, mirror(b), j, k) + (hermitian ? std::conj(factor) : factor) * dot(b, i, mirror(a), j, k);
  };
  for (Index e = 0; e < Index{n} * n; ++e) {
    const auto [j, i] = std::div(e, Index{n});
    if (uplo == fill_lower ? i < j : i > j) continue;
    const Number sum = terms(i, j) + (kept != 0.0 ? kept * c.at(i, j) : 0);
    c.set(i, j, hermitian && i == j ? sum.real() : sum);
  }
  return success;
}

}  // namespace

#define EXPORTED extern "C" [[gnu::visibility("default")]]
using In = const void*;

// NOLINTBEGIN(readability-identifier-naming)
EXPORTED void fake_cublas_refuse_handles() { refuses_handles = true; }
EXPORTED void fake_cublas_refuse_updates(bool refuses) { refuses_updates = refuses; }
EXPORTED void fake_cublas_set_minor_version(int minor) { minor_version = minor; }
EXPORTED void fake_cublas_call_on_start(void (*function)()) { on_start = function; }
EXPORTED int fake_cublas_handles() { return handles; }

EXPORTED int cublasGetProperty(int property, int* value) {
  return *value = property == 0 ? 13 : minor_version, success;
}
EXPORTED int cublasCreate_v2(void** handle) {
  if (refuses_handles) return alloc_failed;
  if (on_start != nullptr) std::exchange(on_start, nullptr)();
  ++handles;
  return *handle = new Handle, success;
}
EXPORTED int cublasDestroy_v2(Handle* handle) {
  --handles;
  delete handle;
  return success;
}
EXPORTED int cublasSetStream_v2(Handle* handle, void* /*stream*/) { return handle->has_workspace = false, success; }
EXPORTED int cublasSetWorkspace_v2(Handle* handle, void* memory, std::size_t /*bytes*/) {
  return handle->has_workspace = reinterpret_cast<std::uintptr_t>(memory) % 256 == 0, success;
}
EXPORTED int cublasSetPointerMode_v2(void* /*handle*/, int /*mode*/) { return success; }
EXPORTED int cublasSetMathMode(void* /*handle*/, int /*mode*/) { return success; }
EXPORTED const char* cublasGetStatusString(int /*status*/) { return "the stand-in was misused"; }

EXPORTED int cublasGemmEx(void* handle, int op_a, int op_b, int m, int n, int k, In alpha, In a, int a_type, int lda,
                          In b, int b_type, int ldb, In beta, void* c, int c_type, int ldc, int /*compute*/,
                          int /*algorithm*/) {
  return gemm(handle, m, n, k, alpha, {a, a_type, lda, op_a}, {b, b_type, ldb, op_b}, beta, {c, c_type, ldc});
}

EXPORTED int cublasGemmStridedBatchedEx(void* handle, int op_a, int op_b, int m, int n, int k, In alpha, In a,
                                        int a_type, int lda, std::int64_t a_stride, In b, int b_type, int ldb,
                                        std::int64_t b_stride, In beta, void* c, int c_type, int ldc,
                                        std::int64_t c_stride, int batch, int /*compute*/, int /*algorithm*/) {
  int status = success;
  for (int item = 0; item < batch && status == success; ++item) {
    status = gemm(handle, m, n, k, alpha, Array{a, a_type, lda, op_a}.item(item * a_stride),
                  Array{b, b_type, ldb, op_b}.item(item * b_stride), beta, Array{c, c_type, ldc}.item(item * c_stride));
  }
  return status;
}

#define UPDATES(prefix, type, hermitian)                                                                               \
  EXPORTED int cublas##prefix##rk_v2(void*, int uplo, int op, int n, int k, In alpha, In a, int lda, In beta, void* c, \
                                     int ldc) {                                                                        \
    return update(hermitian, uplo, n, k, alpha, {a, type, lda, op}, {}, beta, {c, type, ldc});                         \
  }                                                                                                                    \
  EXPORTED int cublas##prefix##r2k_v2(void*, int uplo, int op, int n, int k, In alpha, In a, int lda, In b, int ldb,   \
                                      In beta, void* c, int ldc) {                                                     \
    return update(hermitian, uplo, n, k, alpha, {a, type, lda, op}, {b, type, ldb, op}, beta, {c, type, ldc});         \
  }

UPDATES(Ssy, r_32f, false)
UPDATES(Dsy, r_64f, false)
UPDATES(Csy, c_32f, false)
UPDATES(Zsy, c_64f, false)
UPDATES(Che, c_32f, true)
UPDATES(Zhe, c_64f, true)
// NOLINTEND(readability-identifier-naming)
