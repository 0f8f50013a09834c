// Calls cuSOLVER, and cuBLAS's trsm and syrk, on a device's memory. It prints "right" if all is well.
// usage: PROGRAM cuda          the real libraries, with factors passed between them and heddle's own API
//        PROGRAM check TAKEN   the stand-in. TAKEN is 1 if heddle should take the ordinary calls.

#include <cusolverDn.h>

#include <cmath>
#include <cstdio>
#include <heddle/heddle.hpp>
#include <source_location>
#include <vector>

namespace {

using namespace heddle;
using Numbers = std::vector<double>;

constexpr int reached_stand_in = 29;
constexpr int work_length = 1 << 20;
int faults = 0;

void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) std::printf("wrong at line %u\n", (++faults, where.line()));
}

template <class T>
class OnDevice {
 public:
  OnDevice(Device device, const std::vector<T>& values)
      : stream_(Stream::null(device)), buffer_(device, values.size()) {
    transfer(stream_, buffer_.data(), values.data(), buffer_.bytes());
  }
  operator T*() { return buffer_.data(); }

  [[nodiscard]] bool holds(const Numbers& expected) const {
    std::vector<T> values(buffer_.size());
    transfer(stream_, values.data(), buffer_.data(), buffer_.bytes());
    // A NaN stands for any value.
    return std::ranges::equal(
        values, expected, [](T x, double y) { return std::isnan(y) || std::abs(static_cast<double>(x) - y) < 1e-14; });
  }

 private:
  Stream stream_;
  Buffer<T> buffer_;
};

struct Client {
  Device device;
  cusolverDnHandle_t solver;
  cublasHandle_t blas;
  cusolverDnParams_t params;
  int wanted;  // The status of an ordinary call.
  OnDevice<double> work{device, Numbers(work_length)};
  Numbers host_work = Numbers(work_length);

  // Makes one call, and checks its status and info. It returns whether there is a result to check.
  template <class F>
  bool ran(F call, int info = 0, std::source_location where = std::source_location::current()) {
    OnDevice<int> written(device, {-7});
    expect(call(static_cast<int*>(written)) == wanted, where);
    expect(written.holds({wanted == 0 ? info : -7.0}), where);
    return wanted == 0;
  }

  template <class Integer>
  void lu() {
    OnDevice<double> a(device, {1, 2, -1, 3, 2, -1});
    OnDevice<double> b(device, {3, 5, 5, 7});
    OnDevice<Integer> pivots(device, {0, 0});
    const bool is_factored = ran([&](int* info) {
      if constexpr (sizeof(Integer) == 4) {
        return cusolverDnDgetrf(solver, 2, 2, a, 3, work, pivots, info);
      } else {
        return cusolverDnXgetrf(solver, params, 2, 2, CUDA_R_64F, a, 3, pivots, CUDA_R_64F, work, work_length,
                                host_work.data(), work_length, info);
      }
    });
    expect(!is_factored || (a.holds({2, 0.5, -1, 2, 2, -1}) && pivots.holds({2, 2})));
    const bool is_solved = ran([&](int* info) {
      if constexpr (sizeof(Integer) == 4) {
        return cusolverDnDgetrs(solver, CUBLAS_OP_T, 2, 1, a, 3, pivots, b, 2, info);
      } else {
        return cusolverDnXgetrs(solver, params, CUBLAS_OP_T, 2, 1, CUDA_R_64F, a, 3, pivots, CUDA_R_64F, b, 2, info);
      }
    });
    if (!is_solved) return;
    double* second = static_cast<double*>(b) + 2;
    getrs(Handle(Stream::null(device)), Operation::transpose, matrix(static_cast<double*>(a), 2, 2, 3),
          static_cast<Integer*>(pivots), matrix(second, 2, 1));
    expect(b.holds({1, 1, 1, 2}));
  }

  void cholesky(bool is_generic) {
    const auto factor = [&](double* a, int* info) {
      if (!is_generic) return cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_UPPER, 2, a, 2, work, work_length, info);
      return cusolverDnXpotrf(solver, params, CUBLAS_FILL_MODE_UPPER, 2, CUDA_R_64F, a, 2, CUDA_R_64F, work,
                              work_length, host_work.data(), work_length, info);
    };
    OnDevice<double> a(device, {4, 9, 2, 5});
    OnDevice<double> b(device, {6, 7});
    OnDevice<double> indefinite(device, {1, 0, 2, 1});
    expect(!ran([&](int* info) { return factor(a, info); }) || a.holds({2, NAN, 1, 2}));
    ran([&](int* info) { return factor(indefinite, info); }, 2);
    const bool is_solved = ran([&](int* info) {
      if (!is_generic) return cusolverDnDpotrs(solver, CUBLAS_FILL_MODE_UPPER, 2, 1, a, 2, b, 2, info);
      return cusolverDnXpotrs(solver, params, CUBLAS_FILL_MODE_UPPER, 2, 1, CUDA_R_64F, a, 2, CUDA_R_64F, b, 2, info);
    });
    expect(!is_solved || b.holds({1, 1}));
  }

  void qr(bool is_generic) {
    OnDevice<double> a(device, {3, 4, 7, 7});
    OnDevice<double> tau(device, {0});
    const bool is_factored = ran([&](int* info) {
      if (!is_generic) return cusolverDnDgeqrf(solver, 2, 1, a, 2, tau, work, work_length, info);
      return cusolverDnXgeqrf(solver, params, 2, 1, CUDA_R_64F, a, 2, CUDA_R_64F, tau, CUDA_R_64F, work, work_length,
                              host_work.data(), work_length, info);
    });
    expect(!is_factored || (a.holds({-5, 0.5, 7, 7}) && tau.holds({1.6})));
    const bool is_formed =
        ran([&](int* info) { return cusolverDnDorgqr(solver, 2, 2, 1, a, 2, tau, work, work_length, info); });
    expect(!is_formed || a.holds({-0.6, -0.8, -0.8, 0.6}));
  }

  void level3() const {
    const double two = 2;
    const double three = 3;
    OnDevice<double> a(device, {9, 3, 9, 9});
    OnDevice<double> b(device, {1, 5});
    expect(cublasDtrsm_v2(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_UNIT, 1, 2, &two, a,
                          2, b, 1) == wanted);
    expect(cublasDsyrk_v2_64(blas, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, 2, 1, &two, b, 1, &three, a, 2) == wanted);
    expect(wanted != 0 || (b.holds({2, 4}) && a.holds({35, 3, 43, 59})));
  }

  void run_all() {
    lu<int>();
    lu<std::int64_t>();
    for (const bool is_generic : {false, true}) {
      cholesky(is_generic);
      qr(is_generic);
    }
    level3();
  }

  // heddle leaves these to the library, even when forced.
  void run_unusual() {
    wanted = reached_stand_in;
    OnDevice<double> a(device, {1, 2, 3, 2});
    OnDevice<std::int64_t> pivots(device, {0, 0});
    ran([&](int* info) { return cusolverDnDgetrf(solver, 2, 2, a, 2, work, nullptr, info); });
    ran([&](int* info) { return cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_FULL, 2, a, 2, work, 1, info); });
    ran([&](int* info) { return cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, 2, a, 1, work, 1, info); });
    ran([&](int* info) { return cusolverDnDorgqr(solver, 1, 2, 1, a, 2, work, work, 1, info); });
    for (const cudaDataType type : {CUDA_R_64F, CUDA_R_16F}) {
      ran([&](int* info) {
        return cusolverDnXgetrf(solver, params, 2, 2, type, a, 2, pivots, CUDA_R_16F, work, 0, nullptr, 0, info);
      });
    }
    expect(a.holds({1, 2, 3, 2}));
  }
};

template <class Handle>
Handle with_math_mode(std::uintptr_t mode) {
  return reinterpret_cast<Handle>(mode);  // NOLINT(performance-no-int-to-ptr): the stand-in reads it back.
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  if (words.at(0) == "cuda") {
    Client client{Device::cuda(0), nullptr, nullptr, nullptr, 0};
    expect(cusolverDnCreate(&client.solver) == 0 && cusolverDnCreateParams(&client.params) == 0 &&
           cublasCreate_v2(&client.blas) == 0);
    client.run_all();
  } else {
    Client client{Device::check(), with_math_mode<cusolverDnHandle_t>(1), with_math_mode<cublasHandle_t>(1), nullptr,
                  words.at(1) == "1" ? 0 : reached_stand_in};
    client.run_all();
    client.run_unusual();
    client.solver = with_math_mode<cusolverDnHandle_t>(2);
    client.blas = with_math_mode<cublasHandle_t>(1 + CUBLAS_PEDANTIC_MATH);
    CUSOLVER_VER_MAJOR >= 12 ? client.run_all() : client.level3();
  }
  if (faults == 0) std::puts("right");
  return faults;
}
