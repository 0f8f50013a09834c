// How the C, rocBLAS and HIP faces answer bad arguments, and the rocBLAS and HIP functions outside the routine table.

#include <gtest/gtest.h>
#include <heddle/heddle.h>
#include <hip/hip_complex.h>
#include <hip/hip_runtime.h>
#include <rocblas.h>

#include <array>
#include <string>
#include <thread>

namespace {

bool mentions(const char* message, const char* words) { return std::string(message).find(words) != std::string::npos; }

TEST(CApi, WhatIsDestroyedGivesAStatus) {
  heddle_stream stream = nullptr;
  heddle_event event = nullptr;
  heddle_handle handle = nullptr;
  ASSERT_EQ(heddle_stream_create(&stream, "cpu"), HEDDLE_OK);
  ASSERT_EQ(heddle_event_record(&event, stream), HEDDLE_OK);
  ASSERT_EQ(heddle_handle_create(&handle, stream), HEDDLE_OK);
  for (int twice = 0; twice < 2; ++twice) {
    heddle_handle_destroy(handle);
    heddle_event_destroy(event);
    heddle_stream_destroy(stream);
  }
  double x = 2;
  EXPECT_EQ(heddle_stream_wait(stream), HEDDLE_INVALID_VALUE);
  EXPECT_EQ(heddle_event_wait(event), HEDDLE_INVALID_VALUE);
  EXPECT_EQ(heddle_dscal(handle, 1, &x, &x, 1), HEDDLE_INVALID_VALUE);
  EXPECT_TRUE(mentions(heddle_last_error(), "the handle has been destroyed"));
}

TEST(CApi, APreparedMatrixMultipliesFromItsSide) {
  heddle_stream stream = nullptr;
  heddle_handle handle = nullptr;
  ASSERT_EQ(heddle_stream_create(&stream, "cpu"), HEDDLE_OK);
  ASSERT_EQ(heddle_handle_create(&handle, stream), HEDDLE_OK);
  const std::array<double, 6> p{1, 2, 3, 4, 5, 6};
  const std::array<double, 3> x{1, 10, 100};
  const double one = 1;
  heddle_prepared prepared = nullptr;
  std::array<double, 3> c{};
  const auto multiply = [&] {
    return heddle_gemm_prepared(handle, prepared, HEDDLE_NO_TRANS, 1, HEDDLE_F64, &one, x.data(), 3, &one, c.data(), 2);
  };
  ASSERT_EQ(heddle_prepare(&prepared, handle, HEDDLE_LEFT, HEDDLE_TRANS, 2, 3, HEDDLE_F64, p.data(), 3), HEDDLE_OK);
  EXPECT_EQ(multiply(), HEDDLE_OK);
  EXPECT_EQ(c, (std::array{321.0, 654.0, 0.0}));
  heddle_prepared_destroy(prepared);
  EXPECT_EQ(multiply(), HEDDLE_INVALID_VALUE);
  EXPECT_TRUE(mentions(heddle_last_error(), "the prepared matrix has been destroyed"));

  ASSERT_EQ(heddle_prepare(&prepared, handle, HEDDLE_RIGHT, HEDDLE_NO_TRANS, 1, 2, HEDDLE_F64, p.data(), 3), HEDDLE_OK);
  EXPECT_EQ(multiply(), HEDDLE_OK);
  EXPECT_EQ(c, (std::array{322.0, 654.0, 4.0}));
  heddle_prepared_destroy(prepared);
  EXPECT_EQ(heddle_prepare(&prepared, handle, HEDDLE_LEFT, HEDDLE_TRANS, 2, 3, HEDDLE_F64, p.data(), 2),
            HEDDLE_INVALID_SIZE);
  heddle_handle_destroy(handle);
  heddle_stream_destroy(stream);
}

TEST(Hip, WhatIsDestroyedGivesAStatus) {
  hipStream_t stream = nullptr;
  hipEvent_t event = nullptr;
  rocblas_handle handle = nullptr;
  ASSERT_EQ(hipStreamCreate(&stream) | hipEventCreate(&event) | rocblas_create_handle(&handle), 0);
  ASSERT_EQ(hipStreamDestroy(stream) | hipEventDestroy(event) | rocblas_destroy_handle(handle), 0);
  for (const hipError_t error : {hipStreamSynchronize(stream), hipStreamDestroy(stream), hipEventRecord(event, nullptr),
                                 hipEventSynchronize(event), hipEventDestroy(event)})
    EXPECT_EQ(error, hipErrorInvalidHandle);
  double x = 2;
  EXPECT_EQ(rocblas_dscal(handle, 1, &x, &x, 1), rocblas_status_invalid_handle);
  EXPECT_EQ(rocblas_destroy_handle(handle), rocblas_status_invalid_handle);
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidHandle);
}

TEST(CApi, BadArgumentsGiveAStatusAndAMessage) {
  heddle_stream stream = nullptr;
  heddle_handle handle = nullptr;
  EXPECT_EQ(heddle_stream_create(&stream, "tpu"), HEDDLE_INVALID_VALUE);
  EXPECT_EQ(heddle_handle_create(&handle, nullptr), HEDDLE_INVALID_POINTER);
  ASSERT_EQ(heddle_stream_create(&stream, "cpu"), HEDDLE_OK);
  ASSERT_EQ(heddle_handle_create(&handle, stream), HEDDLE_OK);
  const double one = 1;
  std::array<double, 4> a{1, 2, 3, 4};
  std::array<double, 2> y{5, 6};

  EXPECT_EQ(heddle_dscal(nullptr, 2, &one, y.data(), 1), HEDDLE_INVALID_POINTER);
  EXPECT_EQ(heddle_dscal(handle, -2, &one, y.data(), 1), HEDDLE_INVALID_SIZE);
  EXPECT_EQ(heddle_dgemv(handle, heddle_transpose{7}, -1, 2, &one, a.data(), 2, a.data(), 1, &one, y.data(), 1),
            HEDDLE_INVALID_VALUE);
  EXPECT_STREQ(heddle_last_error(), "heddle_dgemv: trans is 7, but must be from 111 to 113");
  EXPECT_EQ(heddle_dgemv(handle, HEDDLE_NO_TRANS, 2, 2, &one, a.data(), 1, a.data(), 1, &one, y.data(), 1),
            HEDDLE_INVALID_SIZE);
  EXPECT_TRUE(mentions(heddle_last_error(), "lda is 1, but A has 2 rows"));
  EXPECT_EQ(heddle_dgemv(handle, HEDDLE_NO_TRANS, 2, 2, &one, a.data(), 2, nullptr, 1, &one, y.data(), 1),
            HEDDLE_INVALID_POINTER);
  EXPECT_EQ(heddle_zherk(handle, HEDDLE_UPPER, HEDDLE_TRANS, 0, 0, &one, nullptr, 1, &one, nullptr, 1),
            HEDDLE_INVALID_VALUE);
  EXPECT_EQ(y, (std::array<double, 2>{5, 6}));
  void* memory = nullptr;
  EXPECT_EQ(heddle_allocate(&memory, stream, std::size_t{1} << 50U, HEDDLE_MEMORY_DEVICE), HEDDLE_OUT_OF_MEMORY);
  EXPECT_EQ(heddle_follow_owner_of(y.data(), nullptr), HEDDLE_INVALID_POINTER);

  const std::array<std::int8_t, 2> small{100, -3};
  const std::array<std::int32_t, 2> scalars{2, 0};
  std::int32_t product = 0;
  EXPECT_EQ(heddle_gemm_mixed(handle, HEDDLE_TRANS, HEDDLE_NO_TRANS, 1, 1, 2, HEDDLE_I8, HEDDLE_I32, scalars.data(),
                              small.data(), 2, 0, small.data(), 2, 0, &scalars[1], &product, 1, 0, 1),
            HEDDLE_OK);
  EXPECT_EQ(product, 20018);
  heddle_handle_destroy(handle);
  heddle_stream_destroy(stream);
}

// These run on the default device, in memory that both sides can reach.
class Rocblas : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(rocblas_create_handle(&handle), rocblas_status_success);
    ASSERT_EQ(hipMallocManaged(&x, 64 * sizeof(float)), hipSuccess);
    for (int e = 0; e < 64; ++e) x[e] = static_cast<float>(e + 3);
  }
  void TearDown() override {
    EXPECT_EQ(hipFree(x), hipSuccess);
    EXPECT_EQ(rocblas_destroy_handle(handle), rocblas_status_success);
  }

  static constexpr auto none = rocblas_operation_none;
  static constexpr float zero = 0;
  static constexpr float one = 1;
  rocblas_handle handle = nullptr;
  float* x = nullptr;
};

TEST_F(Rocblas, ChecksComeInItsOrder) {
  const auto gemm = [&](rocblas_handle h, rocblas_operation op, int m, int lda) {
    return rocblas_sgemm(h, op, none, m, 1, 1, nullptr, nullptr, lda, nullptr, 1, nullptr, nullptr, lda);
  };
  EXPECT_EQ(gemm(nullptr, rocblas_operation{0}, -1, 0), 1);
  EXPECT_EQ(gemm(handle, rocblas_operation{0}, -1, 0), 11);
  EXPECT_EQ(gemm(handle, none, -1, 0), 4);
  EXPECT_EQ(gemm(handle, none, 2, 1), 4);
  EXPECT_TRUE(mentions(heddle_rocblas_last_error(), "lda is 1"));
  EXPECT_EQ(gemm(handle, none, 0, 0), 0);
  EXPECT_EQ(gemm(handle, none, 1, 1), 3);
  const auto trsm = [&](rocblas_side side, rocblas_fill fill) {
    return rocblas_strsm(handle, side, fill, none, rocblas_diagonal_unit, 0, 3, nullptr, nullptr, 0, nullptr, 0);
  };
  EXPECT_EQ(trsm(rocblas_side_both, rocblas_fill_upper), rocblas_status_invalid_value);
  EXPECT_EQ(trsm(rocblas_side_left, rocblas_fill_full), rocblas_status_invalid_value);
  EXPECT_EQ(trsm(rocblas_side_left, rocblas_fill_upper), rocblas_status_success);
  EXPECT_EQ(rocblas_sgemv(handle, none, 0, 1, &one, x, 0, x, 1, &one, x, 1), rocblas_status_invalid_size);
  EXPECT_EQ(rocblas_sgemv(handle, none, 1, 1, &one, x, 1, x, 0, &one, x, 1), rocblas_status_invalid_size);
  EXPECT_EQ(rocblas_sgemv_batched(handle, none, 1, 1, &one, nullptr, 1, nullptr, 1, &one, nullptr, 1, -1),
            rocblas_status_invalid_size);
}

TEST_F(Rocblas, LevelOneTakesBadSizesForNothingToDo) {
  float norm = -1;
  rocblas_int position = -1;
  EXPECT_EQ(rocblas_saxpy(handle, -1, nullptr, nullptr, 1, nullptr, 1), rocblas_status_success);
  EXPECT_EQ(rocblas_scopy_batched(handle, 5, nullptr, 1, nullptr, 1, -1), rocblas_status_success);
  EXPECT_EQ(rocblas_sscal(handle, 2, &zero, x, -1), rocblas_status_success);
  EXPECT_EQ(rocblas_snrm2(handle, 2, x, -1, &norm), rocblas_status_success);
  EXPECT_EQ(norm, 0);
  EXPECT_EQ(rocblas_snrm2(handle, 2, x, 1, &norm), rocblas_status_success);
  EXPECT_EQ(norm, 5);
  EXPECT_EQ(rocblas_isamax(handle, 2, x, 0, &position), rocblas_status_success);
  EXPECT_EQ(position, 0);
  EXPECT_EQ(rocblas_isamax(handle, 2, x, 1, nullptr), rocblas_status_invalid_pointer);
}

TEST_F(Rocblas, AnOperandThatAZeroOnTheDeviceExcusesMayBeNull) {
  x[0] = 0;
  rocblas_set_pointer_mode(handle, rocblas_pointer_mode_device);
  EXPECT_EQ(rocblas_sgemm(handle, none, none, 1, 1, 1, &x[0], nullptr, 1, nullptr, 1, &x[1], &x[2], 1),
            rocblas_status_success);
  EXPECT_EQ(rocblas_sgemm(handle, none, none, 1, 1, 1, &x[1], nullptr, 1, nullptr, 1, &x[1], &x[2], 1),
            rocblas_status_invalid_pointer);
  hipDeviceSynchronize();
  EXPECT_EQ(x[2], 20);
}

TEST_F(Rocblas, GemmExMixesTypesAndWritesASeparateD) {
  auto* halves = reinterpret_cast<rocblas_bfloat16*>(&x[32]);
  halves[0] = 1.5F;
  halves[1] = -2;
  const auto gemm = [&](rocblas_datatype in, const float* beta, const float* c) {
    constexpr auto f32 = rocblas_datatype_f32_r;
    const auto status = rocblas_gemm_ex(handle, none, none, 1, 1, 2, &one, halves, in, 1, halves, in, 2, beta, c, f32,
                                        1, &x[8], f32, 1, f32, rocblas_gemm_algo_standard, 0, 0);
    hipDeviceSynchronize();
    return status;
  };
  EXPECT_EQ(gemm(rocblas_datatype_bf16_r, &one, x), rocblas_status_success);
  EXPECT_EQ(x[8], 9.25F);
  EXPECT_EQ(x[0], 3);
  EXPECT_EQ(gemm(rocblas_datatype_bf16_r, &zero, nullptr), rocblas_status_success);
  EXPECT_EQ(x[8], 6.25F);
  EXPECT_EQ(gemm(rocblas_datatype_f64_r, &one, x), rocblas_status_not_implemented);
}

TEST_F(Rocblas, HelpersCopyWithStepsAndWorkspaceCallsAnswer) {
  std::array<float, 4> host{};
  EXPECT_EQ(rocblas_get_vector(2, sizeof(float), x, 3, host.data(), 2), rocblas_status_success);
  EXPECT_EQ(host, (std::array<float, 4>{3, 0, 6, 0}));
  EXPECT_EQ(rocblas_set_matrix(2, 2, sizeof(float), host.data(), 2, x, 5), rocblas_status_success);
  EXPECT_EQ(x[5] + x[6] + x[7], 16);
  EXPECT_EQ(rocblas_set_vector(2, sizeof(float), host.data(), 0, x, 1), rocblas_status_invalid_size);

  std::size_t bytes = 1;
  EXPECT_EQ(rocblas_stop_device_memory_size_query(handle, &bytes), rocblas_status_size_query_mismatch);
  EXPECT_EQ(rocblas_start_device_memory_size_query(handle), rocblas_status_success);
  EXPECT_EQ(rocblas_sscal(handle, 1, &zero, x, 1), rocblas_status_size_unchanged);
  EXPECT_EQ(rocblas_stop_device_memory_size_query(handle, &bytes), rocblas_status_success);
  EXPECT_EQ(bytes, 0U);
  EXPECT_EQ(x[0], 3);
}

TEST(Hip, StreamsEventsAndCallbacksKeepOrder) {
  hipStream_t first = nullptr;
  hipStream_t second = nullptr;
  hipEvent_t event = nullptr;
  unsigned char* host = nullptr;
  unsigned char* device = nullptr;
  ASSERT_EQ(hipStreamCreateWithFlags(&first, hipStreamNonBlocking), hipSuccess);
  ASSERT_EQ(hipStreamCreate(&second), hipSuccess);
  ASSERT_EQ(hipEventCreate(&event), hipSuccess);
  ASSERT_EQ(hipHostMalloc(&host, 2), hipSuccess);
  ASSERT_EQ(hipMallocAsync(&device, 1, first), hipSuccess);
  float milliseconds = -1;
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, event, event), hipErrorInvalidHandle);

  EXPECT_EQ(hipLaunchHostFunc(
                first, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }, nullptr),
            hipSuccess);
  EXPECT_EQ(hipMemsetAsync(device, 7, 1, first), hipSuccess);
  EXPECT_EQ(hipEventRecord(event, first), hipSuccess);
  EXPECT_EQ(hipStreamWaitEvent(second, event), hipSuccess);
  EXPECT_EQ(hipMemcpyAsync(host, device, 1, hipMemcpyDeviceToHost, second), hipSuccess);
  EXPECT_EQ(hipStreamAddCallback(
                second, [](hipStream_t, hipError_t, void* data) { ++*static_cast<unsigned char*>(data); }, host, 0),
            hipSuccess);
  // The null stream follows the second stream.
  EXPECT_EQ(hipMemcpy(host + 1, host, 1, hipMemcpyDefault), hipSuccess);
  EXPECT_EQ(host[1], 8);
  EXPECT_EQ(hipEventQuery(event), hipSuccess);
  EXPECT_EQ(hipEventElapsedTime(&milliseconds, event, event), hipSuccess);
  EXPECT_EQ(milliseconds, 0);
  for (const hipError_t error : {hipFreeAsync(device, first), hipHostFree(host), hipEventDestroy(event),
                                 hipStreamDestroy(first), hipStreamDestroy(second)}) {
    EXPECT_EQ(error, hipSuccess);
  }
  EXPECT_EQ(hipStreamDestroy(first), hipErrorInvalidHandle);
}

TEST(Hip, ErrorsHaveHipsCodesAndACause) {
  std::array<char, 8> bytes{};
  void* memory = bytes.data();
  EXPECT_EQ(hipMalloc(&memory, std::size_t{1} << 50U), hipErrorOutOfMemory);
  EXPECT_EQ(memory, nullptr);
  EXPECT_TRUE(mentions(hipGetErrorString(hipPeekAtLastError()), "cannot allocate 1.0 PiB"));
  EXPECT_EQ(hipGetLastError(), hipErrorOutOfMemory);
  EXPECT_EQ(hipGetLastError(), hipSuccess);
  EXPECT_EQ(hipSetDevice(99), hipErrorInvalidDevice);
  EXPECT_EQ(hipGetDevice(nullptr), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(bytes.data()), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy(bytes.data(), &bytes[4], 1, hipMemcpyKind{9}), hipErrorInvalidMemcpyDirection);
  EXPECT_EQ(hipMemcpy2D(bytes.data(), 1, &bytes[4], 2, 2, 2, hipMemcpyDefault), hipErrorInvalidPitchValue);
  EXPECT_EQ(hipMemAdvise(bytes.data(), 1, hipMemAdviseSetReadMostly, hipCpuDeviceId), hipSuccess);
}

TEST(Hip, ComplexArithmetic) {
  const hipDoubleComplex product = hipCmul(make_hipDoubleComplex(1, 2), make_hipDoubleComplex(3e200, 4e200));
  const hipDoubleComplex back = hipCdiv(product, make_hipDoubleComplex(3e200, 4e200));
  EXPECT_DOUBLE_EQ(hipCreal(back), 1);
  EXPECT_DOUBLE_EQ(hipCimag(back), 2);
  EXPECT_EQ(hipCabsf(hipConjf(make_hipComplex(3, 4))), 5);
}

}  // namespace
