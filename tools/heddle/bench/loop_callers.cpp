#include "bench/loop_callers.hpp"

#include <rocblas/rocblas.h>

#include <cctype>
#include <heddle/heddle.hpp>

#include "bench/cublas.hpp"

namespace heddle::command {
namespace {

class NativeCaller final : public LoopCaller {
 public:
  NativeCaller(Case c, Device device, Math math) : case_(std::move(c)), stream_(device), handle_(stream_) {
    handle_.set_math(math);
  }

  void gemm(const LoopItem& x) override {
    heddle::gemm(handle_, case_.alpha, view<const void>(x.a, x.m, x.k, case_.transa),
                 view<const void>(x.b, x.k, x.n, case_.transb), case_.beta, view<void>(x.c, x.m, x.n, 'N'));
  }
  void scal(const LoopItem& x) override { heddle::scal(handle_, case_.alpha, {x.a, case_.type, x.n}); }
  void copy(const LoopItem& x) override { heddle::copy(handle_, {x.a, case_.type, x.n}, {x.c, case_.type, x.n}); }
  void make_handle() override { const Handle made(stream_); }
  void wait() override { stream_.wait(); }
  [[nodiscard]] std::string kernel() const override { return std::string(last_kernel()); }

 private:
  template <class Void>
  BasicMatrix<Void> view(Void* data, Index rows, Index cols, char trans) const {
    const Type type = std::is_const_v<Void> ? case_.type : case_.output_type();
    return {data, type, rows, cols, trans == 'N' ? rows : cols, trans != 'N', trans == 'C', {}, {batch_, rows * cols}};
  }

  Case case_;
  Index batch_ = case_.loop.value_or(Loop{}).batch;
  Stream stream_;
  Handle handle_;
};

// rocBLAS and cuBLAS take the same arguments, and number their transposes differently.
class TypedCaller : public LoopCaller {
 public:
  void gemm(const LoopItem& x) override {
    const int lda = plain_a_ ? x.m : x.k;
    const int ldb = plain_b_ ? x.k : x.n;
    if (batch_ == 1) {
      return check(gemm_(handle_, transa_, transb_, x.m, x.n, x.k, scalars_.alpha(), x.a, lda, x.b, ldb,
                         scalars_.beta(), x.c, x.m));
    }
    check(batched_(handle_, transa_, transb_, x.m, x.n, x.k, scalars_.alpha(), x.a, lda, Index{x.m} * x.k, x.b, ldb,
                   Index{x.k} * x.n, scalars_.beta(), x.c, x.m, Index{x.m} * x.n, batch_));
  }
  void scal(const LoopItem& x) override { check(scal_(handle_, x.n, scalars_.alpha(), x.a, 1)); }
  void copy(const LoopItem& x) override { check(copy_(handle_, x.n, x.a, 1, x.c, 1)); }

 protected:
  // `functions` are gemm, its strided batched form, scal and copy.
  TypedCaller(const Case& c, int no_transpose, const std::array<void*, 4>& functions)
      : scalars_(c),
        plain_a_(c.transa == 'N'),
        plain_b_(c.transb == 'N'),
        transa_(no_transpose + static_cast<int>(std::string_view("NTC").find(c.transa))),
        transb_(no_transpose + static_cast<int>(std::string_view("NTC").find(c.transb))),
        batch_(c.loop.value_or(Loop{}).batch),
        gemm_(reinterpret_cast<decltype(gemm_)>(functions[0])),
        batched_(reinterpret_cast<decltype(batched_)>(functions[1])),
        scal_(reinterpret_cast<decltype(scal_)>(functions[2])),
        copy_(reinterpret_cast<decltype(copy_)>(functions[3])) {}

  void use(void* handle) { handle_ = handle; }
  void check(int status) const {
    if (status != 0) complain(status);
  }

  using In = const void*;
  BlasArguments scalars_;
  bool plain_a_, plain_b_;
  int transa_, transb_, batch_;
  void* handle_ = nullptr;

 private:
  virtual void complain(int status) const = 0;

  int (*gemm_)(void*, int, int, int, int, int, In, In, int, In, int, In, void*, int);
  int (*batched_)(void*, int, int, int, int, int, In, In, int, Index, In, int, Index, In, void*, int, Index, int);
  int (*scal_)(void*, int, In, void*, int);
  int (*copy_)(void*, int, In, int, void*, int);
};

void check_hip(hipError_t error) {
  if (error != hipSuccess) throw std::runtime_error(hipGetErrorString(error));
}

class RocblasCaller final : public TypedCaller {
 public:
  explicit RocblasCaller(const Case& c) : TypedCaller(c, rocblas_operation_none, functions(blas_letter(c))) {
    check_hip(hipStreamCreate(&stream_));
    use(own_ = new_handle());
  }
  ~RocblasCaller() override {
    rocblas_destroy_handle(own_);
    hipStreamDestroy(stream_);
  }

  void make_handle() override { rocblas_destroy_handle(new_handle()); }
  void wait() override { check_hip(hipStreamSynchronize(stream_)); }
  [[nodiscard]] std::string kernel() const override { return std::string(last_kernel()); }

 private:
  static std::array<void*, 4> functions(char letter) {
    const auto find = [&](const char* name) {
      return dlsym(RTLD_DEFAULT, fmt::format("rocblas_{}{}", letter, name).c_str());
    };
    return {find("gemm"), find("gemm_strided_batched"), find("scal"), find("copy")};
  }

  [[nodiscard]] rocblas_handle new_handle() const {
    rocblas_handle handle = nullptr;
    check(rocblas_create_handle(&handle));
    check(rocblas_set_stream(handle, stream_));
    return handle;
  }
  void complain(int /*status*/) const override { throw std::runtime_error(heddle_rocblas_last_error()); }

  hipStream_t stream_ = nullptr;
  rocblas_handle own_ = nullptr;
};

class CublasCaller final : public TypedCaller {
 public:
  CublasCaller(const Case& c, Device device)
      : TypedCaller(c, 0, has_blas_letter(c.type) ? functions(blas_letter(c)) : std::array<void*, 4>{}),
        case_(c),
        stream_(device),
        session_(stream_) {}

  void gemm(const LoopItem& x) override {
    if (has_blas_letter(case_.type)) return TypedCaller::gemm(x);
    const int in = data_type_of(case_.type);
    check(mixed_(handle_, transa_, transb_, x.m, x.n, x.k, scalars_.alpha(), x.a, in, plain_a_ ? x.m : x.k,
                 Index{x.m} * x.k, x.b, in, plain_b_ ? x.k : x.n, Index{x.k} * x.n, scalars_.beta(), x.c,
                 data_type_of(case_.output_type()), x.m, Index{x.m} * x.n, batch_, compute_type_of(case_.type),
                 default_algorithm));
  }

  void begin() override { use(session_.handle()); }
  void make_handle() override { const Session made(stream_); }
  // By the driver alone, so that none of the time is heddle's.
  void wait() override {
    if (synchronize_(native_) != 0) throw std::runtime_error("CUDA failed while running cuBLAS");
  }
  [[nodiscard]] std::string kernel() const override { return std::string(session_.name()); }

 private:
  static std::array<void*, 4> functions(char letter) {
    const auto find = [&](const char* name) {
      return cublas().find<void>(fmt::format("cublas{:c}{}", std::toupper(letter), name));
    };
    return {find("gemm_v2"), find("gemmStridedBatched"), find("scal_v2"), find("copy_v2")};
  }
  void complain(int status) const override { check_cublas(status); }

  using Mixed = int(void*, int, int, int, int, int, In, In, int, int, Index, In, int, int, Index, In, void*, int, int,
                    Index, int, int, int);
  Mixed* mixed_ = cublas().find<Mixed>("cublasGemmStridedBatchedEx");
  Case case_;
  Stream stream_;
  Session session_;
  NativeStream native_ = stream_.native();
  int (*synchronize_)(NativeStream) = cuda_driver().find<int(NativeStream)>("cuStreamSynchronize");
};

}  // namespace

MakeCaller own_caller(const Case& c, Device device, Math math) {
  if (!c.loop.value_or(Loop{}).by_rocblas) return [=] { return std::make_unique<NativeCaller>(c, device, math); };
  if (device != Device() || math != Handle().math()) {
    throw std::invalid_argument("--names rocblas takes its device and math mode from HEDDLE_DEVICE and HEDDLE_MATH");
  }
  return [=] { return std::make_unique<RocblasCaller>(c); };
}

MakeCaller cublas_caller(const Case& c, Device device) {
  require_gpu_for("cublas", device);
  return [=] { return std::make_unique<CublasCaller>(c, device); };
}

}  // namespace heddle::command
