// heddle beside a program's own use of the CUDA runtime.

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <bit>
#include <chrono>
#include <cmath>
#include <future>
#include <thread>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE_ON(Interop, "cuda");

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

// Holds back a stream, as a long kernel would, until it is opened or ten seconds have passed.
class Gate {
 public:
  explicit Gate(const Stream& stream) : stream_(stream) {
    const auto hold = [](void* gate) { static_cast<Gate*>(gate)->opened_.wait_for(std::chrono::seconds(10)); };
    EXPECT_EQ(cudaLaunchHostFunc(stream.native(), hold, this), cudaSuccess);
  }

  void open() {
    opener_.set_value();
    stream_.wait();
  }

 private:
  Stream stream_;
  std::promise<void> opener_;
  std::future<void> opened_ = opener_.get_future();
};

// Null if the driver lacks it.
template <class Pointer>
Pointer driver_function(const char* name, unsigned version) {
  void* entry = nullptr;
  EXPECT_EQ(cudaGetDriverEntryPointByVersion(name, &entry, version, cudaEnableDefault), cudaSuccess);
  return reinterpret_cast<Pointer>(entry);
}

TEST_P(Interop, AnAdoptedStreamHasTheWorkOnReturn) {
  cudaStream_t own = nullptr;
  ASSERT_CUDA(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  void* memory = nullptr;
  ASSERT_CUDA(cudaMalloc(&memory, sizeof(float)));
  {
    const Stream adopted = Stream::adopt(own);
    EXPECT_EQ(adopted.native(), own);
    EXPECT_EQ(adopted, Stream::adopt(own));
    float value = 21;
    ASSERT_CUDA(cudaMemcpyAsync(memory, &value, sizeof(value), cudaMemcpyDefault, own));
    scal(Handle(adopted), 2, vector(static_cast<float*>(memory), 1));
    ASSERT_CUDA(cudaMemcpyAsync(&value, memory, sizeof(value), cudaMemcpyDefault, own));
    ASSERT_CUDA(cudaStreamSynchronize(own));
    EXPECT_EQ(value, 42);
  }
  ASSERT_CUDA(cudaFree(memory));
  ASSERT_CUDA(cudaStreamDestroy(own));
  EXPECT_EQ(Stream::adopt(nullptr), Stream::null(device()));
  EXPECT_EQ(Stream::adopt(stream().native()), stream());
}

TEST_P(Interop, TheGuardNeverMakesTheHostWait) {
  Product product(handle(), {.shape = fast_shape, .beta = 1});
  product.a().fill([](Index i, Index l) { return i % 3 == 0 && l == 0 ? NAN : std::exp2(l % 60) * unit(i, l, 1); });
  product.b().fill([](Index l, Index j) { return std::exp2(-(l % 60)) * unit(l, j, 2); });
  product.run();  // CUDA may wait when it first loads a kernel.
  product.c().upload();

  Gate gate(stream());
  product.run();
  expect_fast_kernel(Type::f32);
  EXPECT_FALSE(stream().done());
  gate.open();
  EXPECT_TRUE(product.is_right());
}

TEST_P(Interop, DeviceScalarsAreReadWhenTheCallRunsAndHostScalarsAtOnce) {
  GuardedVector x(stream(), Type::f32, std::vector<Number>{1});
  Buffer<float> alpha(device(), 1, Memory::shared);
  scal(handle(), -1, x.on_device());

  Gate gate(stream());
  *alpha.data() = 2;
  scal(handle(), alpha.data(), x.on_device());
  handle().set_pointer_mode(PointerMode::device);
  scal(handle(), alpha.data(), x.on_device());
  const Event after = stream().record();
  EXPECT_FALSE(after.done());
  *alpha.data() = 5;
  gate.open();
  EXPECT_EQ(x.values(), std::vector<Number>{-10});
}

TEST_P(Interop, StreamOrderedMemoryNeverMakesTheHostWait) {
  Buffer<char> result(device(), 1, Memory::pinned);
  const auto round_trip = [&](char value) {
    void* data = allocate_async(stream(), 1, 1);
    fill_async(stream(), data, static_cast<std::byte>(value), 1);
    transfer_async(stream(), result.data(), data, 1);
    deallocate_async(stream(), data);
  };
  round_trip(1);
  Gate gate(stream());
  round_trip(2);
  EXPECT_FALSE(stream().done());
  gate.open();
  EXPECT_EQ(*result.data(), 2);
  deallocate(allocate_async(stream(), 1, 1));
  deallocate_async(stream(), allocate(device(), 1, 1, Memory::pinned));
}

TEST_P(Interop, ACapturedCallReplaysOnAnotherStream) {
  Product product(handle(), {Type::f32, fast_shape});
  const std::jthread churn([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) const Handle passing{Stream(device())};
  });
  cudaGraph_t graph = nullptr;
  ASSERT_CUDA(cudaStreamBeginCapture(stream().native(), cudaStreamCaptureModeGlobal));
  product.run();
  ASSERT_CUDA(cudaStreamEndCapture(stream().native(), &graph));
  cudaGraphExec_t replay = nullptr;
  ASSERT_CUDA(cudaGraphInstantiate(&replay, graph));

  const Stream other(device());
  std::size_t settled = 0;
  for (int round = 0; round < 200; ++round) {
    ASSERT_CUDA(cudaGraphLaunch(replay, other.native()));
    other.wait();
    if (round == 20) settled = device().free_bytes();
  }
  EXPECT_GE(device().free_bytes() + (4U << 20U), settled);
  EXPECT_TRUE(product.is_right());
  ASSERT_CUDA(cudaGraphExecDestroy(replay));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

TEST_P(Interop, FreeingEveryKindOfMemoryWaitsForEveryStream) {
  const Stream busy(device(), Ordering::independent);
  for (void* memory : {allocate(device(), 8, 1, Memory::device), allocate(device(), 8, 1, Memory::pinned),
                       allocate_async(busy, 8, 1)}) {
    std::atomic<bool> has_run = false;
    const auto run_late = [](void* flag) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      *static_cast<std::atomic<bool>*>(flag) = true;
    };
    ASSERT_CUDA(cudaLaunchHostFunc(busy.native(), run_late, &has_run));
    fill_async(busy, memory, {}, 8);
    deallocate(memory);
    EXPECT_TRUE(has_run);
    busy.wait();
  }
}

TEST_P(Interop, HandlesTakeNoDeviceMemory) {
  Product product(handle(), {Type::f32, fast_shape});
  product.run();
  stream().wait();
  const std::size_t before = device().free_bytes();
  std::vector<Handle> handles;
  for (int count = 0; count < 144; ++count) {
    gemm(handles.emplace_back(stream()), 1, product.a().on_device(), product.b().on_device(), 0,
         product.c().on_device());
  }
  stream().wait();
  EXPECT_GE(device().free_bytes(), before);
}

TEST_P(Interop, TheCallersContextIsLeftAsItWas) {
  const auto get_context = driver_function<decltype(&cuCtxGetCurrent)>("cuCtxGetCurrent", 12000);
  ASSERT_NE(get_context, nullptr);
  std::thread([&] {
    EXPECT_TRUE(Product(Handle(Stream(device())), {Type::f32, fast_shape}).runs_right());
    CUcontext current = nullptr;
    EXPECT_EQ(get_context(&current), CUDA_SUCCESS);
    EXPECT_EQ(current, nullptr);
  }).join();
}

// Has the current context's null stream fill x a little later, as a copy that is still on its way would. Then checks
// that a doubling by `call` came after that.
void expect_after_a_late_fill(float* x, const std::function<void()>& call) {
  constexpr auto filled = std::bit_cast<float>(0x3f3f3f3fU);
  ASSERT_CUDA(cudaMemset(x, 0, sizeof(float)));
  ASSERT_CUDA(cudaDeviceSynchronize());
  const auto pause = [](void* /*unused*/) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  ASSERT_CUDA(cudaLaunchHostFunc(nullptr, pause, nullptr));
  ASSERT_CUDA(cudaMemsetAsync(x, 0x3f, sizeof(float), nullptr));
  call();
  float result = 0;
  ASSERT_CUDA(cudaMemcpy(&result, x, sizeof(float), cudaMemcpyDeviceToHost));
  EXPECT_EQ(result, 2 * filled);
}

// GCC's OpenMP has a context of its own.
TEST_P(Interop, ACallFollowsTheNullStreamOfAnotherContext) {
  const auto create = driver_function<PFN_cuCtxCreate_v3020>("cuCtxCreate", 11000);
  const auto destroy = driver_function<PFN_cuCtxDestroy_v4000>("cuCtxDestroy", 11000);
  ASSERT_TRUE(create != nullptr && destroy != nullptr);
  Buffer<float> own(device(), 1);
  const auto double_it = [&](float* x) {
    scal(handle(), 2, vector(x, 1));
    stream().wait();
  };
  double_it(own.data());  // Loading the kernel could outlast the pause.
  std::thread([&] {
    CUcontext context = nullptr;
    ASSERT_EQ(create(&context, 0, device().properties().index), CUDA_SUCCESS);
    void* memory = nullptr;
    ASSERT_CUDA(cudaMalloc(&memory, sizeof(float)));
    auto* theirs = static_cast<float*>(memory);
    // It is known by an operand alone, by the caller's context alone, and by name alone.
    expect_after_a_late_fill(theirs, [&] { std::thread(double_it, theirs).join(); });
    expect_after_a_late_fill(own.data(), [&] { double_it(own.data()); });
    EXPECT_TRUE(follow_owner_of(theirs));
    EXPECT_FALSE(follow_owner_of(theirs));
    expect_after_a_late_fill(own.data(), [&] { std::thread(double_it, own.data()).join(); });
    EXPECT_EQ(destroy(context), CUDA_SUCCESS);
  }).join();
  EXPECT_TRUE(Product(handle(), {Type::f32, fast_shape}).runs_right()) << "once that context has gone";
}

TEST_P(Interop, TheHostNeverTouchesGpuMemoryFromCuda) {
  void* memory = nullptr;
  ASSERT_CUDA(cudaMalloc(&memory, 4 * sizeof(float)));
  auto* x = static_cast<float*>(memory);
  Buffer<float> own(device(), 2);
  const Matrix a = matrix(own.data(), 1, 1);
  EXPECT_EQ(Device::holding(x), device());
  EXPECT_TRUE(refuses([&] { scal(Handle(Stream(Device::cpu())), 2, vector(x, 4)); }, Status::invalid_pointer,
                      "which cpu cannot reach"));
  EXPECT_TRUE(refuses([&] { gemm(handle(), x, a, a, 0, matrix(own.data() + 1, 1, 1)); }, Status::invalid_pointer,
                      "host pointer mode"));
  EXPECT_TRUE(refuses([&] { nrm2(handle(), vector(x, 3), x + 3); }, Status::invalid_pointer, "nrm2: result"));
  EXPECT_TRUE(refuses([&] { rotg(handle(), x, x + 1, x + 2, x + 3); }, Status::invalid_pointer, "rotg: a"));
  ASSERT_CUDA(cudaFree(memory));
}

TEST_P(Interop, AGraphCapturesPinnedOperandsAndRefusesPageableOnes) {
  const Layout pinned{.home = Home::pinned};
  Product product(handle(), {Type::f64, {600, 500, 700}, pinned, pinned, pinned});
  std::vector<float> pageable(4);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_CUDA(cudaStreamBeginCapture(stream().native(), cudaStreamCaptureModeGlobal));
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, vector(pageable.data(), 4)); }, Status::invalid_pointer,
                      "a graph cannot capture"));
  product.run();
  ASSERT_CUDA(cudaStreamEndCapture(stream().native(), &graph));
  ASSERT_CUDA(cudaGraphInstantiate(&replay, graph));
  ASSERT_CUDA(cudaGraphLaunch(replay, stream().native()));
  EXPECT_TRUE(product.is_right(4e6));
  ASSERT_CUDA(cudaGraphExecDestroy(replay));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

TEST_P(Interop, MemoryThatADeviceCannotReachIsRefusedByName) {
  std::vector<float> pageable(4);
  Buffer<float> on_gpu(device(), 4);
  const Vector host = vector(pageable.data(), 4);
  const Vector gpu = vector(on_gpu.data(), 4);
  const Handle cpu{Stream(Device::cpu())};
  EXPECT_TRUE(refuses([&] { copy(cpu, gpu, host); }, Status::invalid_pointer, "which cpu cannot reach"));
  EXPECT_TRUE(refuses([&] { scal(handle(), on_gpu.data(), gpu); }, Status::invalid_pointer, "host pointer mode"));
  handle().set_pointer_mode(PointerMode::device);
  EXPECT_TRUE(refuses([&] { scal(handle(), pageable.data(), gpu); }, Status::invalid_pointer, "scal: alpha"));
}

}  // namespace
}  // namespace heddle::test
