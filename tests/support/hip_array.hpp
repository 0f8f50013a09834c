/// Device arrays and a handle, for tests of the HIP and rocBLAS names.
#pragma once

#include <gtest/gtest.h>
#include <rocblas/rocblas.h>

#include <utility>
#include <vector>

namespace heddle::test {

template <class T>
class HipArray {
 public:
  explicit HipArray(const std::vector<T>& values) : size_(values.size()) {
    EXPECT_EQ(hipMalloc(&data_, size_ * sizeof(T)), hipSuccess);
    set(values);
  }
  HipArray(std::initializer_list<T> values) : HipArray(std::vector<T>(values)) {}
  HipArray(const HipArray&) = delete;
  HipArray& operator=(const HipArray&) = delete;
  ~HipArray() { EXPECT_EQ(hipFree(data_), hipSuccess); }

  operator T*() const { return static_cast<T*>(data_); }
  void set(const std::vector<T>& values) const {
    EXPECT_EQ(hipMemcpy(data_, static_cast<const void*>(values.data()), size_ * sizeof(T), hipMemcpyHostToDevice),
              hipSuccess);
  }
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> all(size_);
    EXPECT_EQ(hipMemcpy(static_cast<void*>(all.data()), data_, size_ * sizeof(T), hipMemcpyDeviceToHost), hipSuccess);
    return all;
  }

 private:
  void* data_ = nullptr;
  std::size_t size_;
};

class RocblasHandle {
 public:
  RocblasHandle() { EXPECT_EQ(rocblas_create_handle(&handle_), rocblas_status_success); }
  RocblasHandle(const RocblasHandle&) = delete;
  RocblasHandle& operator=(const RocblasHandle&) = delete;
  ~RocblasHandle() { rocblas_destroy_handle(handle_); }
  operator rocblas_handle() const { return handle_; }

 private:
  rocblas_handle handle_ = nullptr;
};

}  // namespace heddle::test

#define EXPECT_DONE(call) EXPECT_EQ(call, 0) << heddle_rocblas_last_error() << hipGetErrorString(hipPeekAtLastError())
