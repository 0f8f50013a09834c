/// Finds and opens the host BLAS, at first need.
#pragma once

#include <semaphore.h>

#include <cstddef>
#include <heddle/device.hpp>
#include <heddle/types.hpp>
#include <string>

namespace heddle::detail::cpu {

class HostBlas {
 public:
  /// The Fortran interface with 32-bit integers. The last two are the lengths of the strings.
  using Gemm = void(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
                    const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c,
                    const int* ldc, std::size_t, std::size_t);

  /// Takes HEDDLE_HOST_BLAS's value: a path, "none", or nothing for the default.
  explicit HostBlas(const std::string& wanted);

  [[nodiscard]] const HostBlasInfo& info() const { return info_; }
  /// Null if there is none for this type.
  [[nodiscard]] Gemm* gemm(Type type) const;

  /// Held for the length of each call. OpenBLAS fails past a number of callers that is set when it is built.
  class Turn {
   public:
    explicit Turn(HostBlas& blas);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    sem_t& seats_;
  };

  /// Undoes what the parent's other threads left behind.
  void recover_in_child();

 private:
  bool open(const std::string& name, int flags);

  HostBlasInfo info_;
  Gemm* sgemm_ = nullptr;
  Gemm* dgemm_ = nullptr;
  Gemm* cgemm_ = nullptr;
  Gemm* zgemm_ = nullptr;
  void (*set_openmp_threads_)(int) = nullptr;
  unsigned most_callers_ = 1;
  sem_t seats_{};
};

HostBlas& host_blas();

}  // namespace heddle::detail::cpu
