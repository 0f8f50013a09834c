// HIP's registered memory, fills, special streams and graphs.

#include "support/hip_array.hpp"

namespace heddle::test {
namespace {

using Doubles = std::vector<double>;

hipMemoryType kind_of(const void* data) {
  hipPointerAttribute_t attributes{};
  EXPECT_DONE(hipPointerGetAttributes(&attributes, data));
  return attributes.type;
}

TEST(Hip, KnowsEachKindOfMemory) {
  const HipArray<double> on_device(Doubles(4096, 7));
  Doubles own(4096);
  double* managed = nullptr;
  EXPECT_DONE(hipMallocManaged(&managed, 8));
  EXPECT_EQ(kind_of(on_device + 9), hipMemoryTypeDevice);
  EXPECT_EQ(kind_of(managed), hipMemoryTypeManaged);
  EXPECT_EQ(kind_of(own.data()), hipMemoryTypeUnregistered);
  EXPECT_DONE(hipHostRegister(own.data(), 8 * own.size(), hipHostRegisterDefault));
  EXPECT_EQ(kind_of(&own.back()), hipMemoryTypeHost);
  EXPECT_DONE(hipMemcpyAsync(own.data(), on_device, 8 * own.size(), hipMemcpyDeviceToHost, hipStreamPerThread));
  EXPECT_DONE(hipStreamSynchronize(hipStreamPerThread));
  EXPECT_EQ(own, Doubles(4096, 7));
  EXPECT_EQ(hipHostRegister(&own[5], 8, 0), hipErrorHostMemoryAlreadyRegistered);
  EXPECT_DONE(hipHostUnregister(own.data()));
  EXPECT_EQ(hipHostUnregister(own.data()), hipErrorHostMemoryNotRegistered);
  EXPECT_EQ(kind_of(own.data()), hipMemoryTypeUnregistered);
  EXPECT_DONE(hipFree(managed));
  EXPECT_EQ(hipGetLastError(), hipErrorHostMemoryNotRegistered);
}

TEST(Hip, FillsLeaveWhatIsBesideThem) {
  std::vector<int> expected(100, -1);
  const HipArray<int> words(expected);
  EXPECT_DONE(hipMemsetD32(words + 1, 0x01020304, 37));
  std::fill_n(&expected[1], 37, 0x01020304);
  EXPECT_DONE(hipMemset2D(words + 40, 20, 0, 12, 11));
  for (int row = 0; row < 11; ++row) std::fill_n(&expected[40 + 5 * row], 3, 0);
  EXPECT_EQ(words.values(), expected);
}

TEST(Hip, StreamsKeepTheirFlagsAndPriority) {
  int least = 0;
  int greatest = 0;
  int priority = 0;
  unsigned flags = 0;
  hipStream_t stream = nullptr;
  EXPECT_DONE(hipDeviceGetStreamPriorityRange(&least, &greatest));
  EXPECT_LT(greatest, least);
  EXPECT_DONE(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, greatest - 5));
  EXPECT_DONE(hipStreamGetFlags(stream, &flags) | hipStreamGetPriority(stream, &priority));
  EXPECT_EQ(flags, hipStreamNonBlocking);
  EXPECT_EQ(priority, greatest);
  const HipArray<int> word{0};
  EXPECT_DONE(hipMemsetAsync(word, 1, 4, stream) | hipStreamSynchronize(stream) | hipStreamDestroy(stream));
  EXPECT_EQ(word.values()[0], 0x01010101);
}

TEST(Hip, AGraphRepeatsItsCallsWithTheScalarsThatTheyHad) {
  const RocblasHandle handle;
  const HipArray<double> x{1, 2};
  const HipArray<double> y{0, 0};
  const HipArray<double> z{0, 0};
  hipStream_t main = nullptr;
  hipStream_t side = nullptr;
  hipEvent_t event = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t ready = nullptr;
  hipStreamCaptureStatus status{};
  EXPECT_DONE(hipStreamCreate(&main) | hipStreamCreate(&side) | hipEventCreate(&event));
  EXPECT_DONE(rocblas_set_stream(handle, main));
  double alpha = 3;
  int calls = 0;

  EXPECT_DONE(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
  EXPECT_DONE(rocblas_daxpy(handle, 2, &alpha, x, 1, y, 1));
  EXPECT_DONE(hipEventRecord(event, main));
  EXPECT_DONE(hipStreamWaitEvent(side, event));
  EXPECT_DONE(hipStreamIsCapturing(side, &status));
  EXPECT_EQ(status, hipStreamCaptureStatusActive);
  EXPECT_DONE(hipMemcpyAsync(z, y, 16, hipMemcpyDeviceToDevice, side));
  EXPECT_DONE(hipEventRecord(event, side));
  EXPECT_DONE(hipStreamWaitEvent(main, event));
  EXPECT_DONE(hipLaunchHostFunc(main, [](void* count) { ++*static_cast<int*>(count); }, &calls));
  EXPECT_DONE(hipStreamEndCapture(main, &graph));
  alpha = 100;
  EXPECT_EQ(y.values(), (Doubles{0, 0}));

  EXPECT_DONE(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  EXPECT_DONE(hipGraphDestroy(graph));
  for (int twice = 0; twice < 2; ++twice) EXPECT_DONE(hipGraphLaunch(ready, side));
  EXPECT_DONE(hipStreamSynchronize(side));
  EXPECT_EQ(z.values(), (Doubles{6, 12}));
  EXPECT_EQ(calls, 2);
  EXPECT_DONE(hipGraphExecDestroy(ready));
  EXPECT_EQ(hipGraphLaunch(ready, side), hipErrorInvalidValue);

  EXPECT_DONE(hipStreamBeginCapture(main, hipStreamCaptureModeGlobal));
  EXPECT_EQ(rocblas_ddot(handle, 2, x, 1, x, 1, &alpha), rocblas_status_invalid_value);
  EXPECT_EQ(hipStreamSynchronize(main), hipErrorStreamCaptureUnsupported);
  EXPECT_EQ(hipStreamEndCapture(main, &graph), hipErrorStreamCaptureInvalidated);
  EXPECT_DONE(rocblas_ddot(handle, 2, x, 1, x, 1, &alpha));
  EXPECT_EQ(alpha, 5);
  EXPECT_DONE(hipStreamDestroy(main) | hipStreamDestroy(side) | hipEventDestroy(event));
  EXPECT_EQ(hipGetLastError(), hipErrorStreamCaptureInvalidated);
}

TEST(Hip, APoolCountsWhatIsInUse) {
  hipMemPoolProps properties{.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}};
  hipMemPool_t own = nullptr;
  hipMemPool_t usual = nullptr;
  ASSERT_EQ(hipMemPoolCreate(&own, &properties), hipSuccess);
  ASSERT_EQ(hipDeviceGetDefaultMemPool(&usual, 0), hipSuccess);
  const auto value = [](hipMemPool_t pool, hipMemPoolAttr attribute = hipMemPoolAttrUsedMemCurrent) {
    std::uint64_t found = 1;
    EXPECT_EQ(hipMemPoolGetAttribute(pool, attribute, &found), hipSuccess);
    return found;
  };
  const std::uint64_t before = value(usual);
  std::array<char*, 3> data{};
  ASSERT_EQ(hipMallocFromPoolAsync(data.data(), 100, own, nullptr), hipSuccess);
  ASSERT_EQ(hipMallocFromPoolAsync(&data[1], 20, own, nullptr), hipSuccess);
  ASSERT_EQ(hipMallocAsync(&data[2], 3, nullptr), hipSuccess);
  EXPECT_EQ(std::pair(value(own), value(usual) - before), (std::pair<std::uint64_t, std::uint64_t>(120, 3)));
  EXPECT_EQ(hipFreeAsync(data[0], nullptr), hipSuccess);
  EXPECT_EQ(hipFree(data[2]), hipSuccess);
  EXPECT_EQ(std::pair(value(own), value(usual) - before), (std::pair<std::uint64_t, std::uint64_t>(20, 0)));

  std::uint64_t kept = UINT64_MAX;
  EXPECT_EQ(hipMemPoolSetAttribute(own, hipMemPoolAttrReleaseThreshold, &kept), hipSuccess);
  EXPECT_EQ(value(own, hipMemPoolAttrReleaseThreshold), kept);
  EXPECT_EQ(hipMemPoolSetAttribute(own, hipMemPoolAttrUsedMemCurrent, &kept), hipErrorInvalidValue);
  EXPECT_EQ(hipMemPoolDestroy(usual), hipErrorInvalidValue);
  EXPECT_EQ(hipMemPoolDestroy(own), hipSuccess);
  EXPECT_EQ(hipMemPoolTrimTo(own, 0), hipErrorInvalidValue);
  EXPECT_EQ(hipFreeAsync(data[1], nullptr), hipSuccess);
  properties.location.id = 99;
  EXPECT_EQ(hipMemPoolCreate(&own, &properties), hipErrorInvalidDevice);
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);
}

}  // namespace
}  // namespace heddle::test
