// A captured call gives the eager one's bits, and leaves the program free to do what it likes with the graph.

#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdlib>
#include <functional>
#include <memory>
#include <thread>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

using Captured = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;
using Replay = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

Replay instantiated(const Captured& graph) {
  cudaGraphExec_t replay = nullptr;
  EXPECT_CUDA(cudaGraphInstantiate(&replay, graph.get()));
  return {replay, cudaGraphExecDestroy};
}

Captured captured_on(cudaStream_t stream, const std::function<void()>& enqueue) {
  cudaGraph_t graph = nullptr;
  EXPECT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue();
  EXPECT_CUDA(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

// cuBLAS has no handle yet in such a process.
void expect_passes_in_a_new_process(const std::function<void()>& test) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((test(), std::_Exit(testing::Test::HasFailure())), testing::ExitedWithCode(0), "");
}

// By default, cuBLAS takes it.
const ProductCase vendor_product{Type::c64, {512, 512, 512}};

class Graph : public OnDevice {
 protected:
  Captured captured(Product& product, int calls = 1) {
    return captured_on(stream().native(), [&] {
      for (int call = 0; call < calls; ++call) product.run();
    });
  }

  std::vector<std::byte> replayed(const Replay& replay, Product& product) {
    product.c().upload();
    EXPECT_CUDA(cudaGraphLaunch(replay.get(), stream().native()));
    return product.c().bytes();
  }

  static std::vector<std::byte> eager(Product& product) {
    product.c().upload();
    product.run();
    return product.c().bytes();
  }
};
HEDDLE_RUN_ON(Graph, "cuda");

TEST_P(Graph, AReplayHasTheBitsOfAnEagerCall) {
  for (const Type type : {Type::f16, Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Home home : {Home::device, Home::pinned}) {
      for (const Shape shape : {Shape{1100, 1300, 1700}, Shape{40, 30, 9000}, Shape{20, 20, 20}}) {
        const Layout layout{.home = home};
        Product product(handle(), {type, shape, layout, layout, layout, 3, 2});
        EXPECT_TRUE(replayed(instantiated(captured(product)), product) == eager(product))
            << name_of(type) << " with m of " << shape.m << " by " << last_kernel();
      }
    }
  }
}

TEST_P(Graph, ARankUpdateHasTheBitsOfAnEagerCall) {
  for (const Type type : {Type::f64, Type::c64}) {
    Product operands(handle(), {type, {640, 640, 640}});
    const Matrix c = hermitian(Triangle::lower, operands.c().on_device());
    const std::array<std::function<void()>, 2> updates{
        [&] { syrk(handle(), 2, operands.a().on_device(), 0, c); },
        [&] { syr2k(handle(), 2, operands.a().on_device(), operands.b().on_device(), 0, c); }};
    for (const auto& update : updates) {
      const std::vector<std::byte> from_graph =
          replayed(instantiated(captured_on(stream().native(), update)), operands);
      operands.c().upload();
      update();
      EXPECT_TRUE(from_graph == operands.c().bytes()) << name_of(type) << " by " << last_kernel();
    }
  }
}

TEST_P(Graph, AFirstCallHasTheSameBitsInACapture) {
  for (const Ordering ordering : {Ordering::with_null_stream, Ordering::independent}) {
    expect_passes_in_a_new_process([&] {
      const Stream own(device(), ordering);
      Product product(Handle(own), vendor_product);
      const Replay replay = instantiated(captured_on(own.native(), [&] { product.run(); }));
      EXPECT_CUDA(cudaGraphLaunch(replay.get(), own.native()));
      const std::vector<std::byte> from_graph = product.c().bytes();
      EXPECT_TRUE(from_graph == eager(product));
    });
  }
}

TEST_P(Graph, AFirstCallLeavesAnotherStreamsCaptureAlone) {
  expect_passes_in_a_new_process([&] {
    const Stream own(device(), Ordering::independent);
    Product product(Handle(own), vendor_product);
    cudaStream_t other = nullptr;
    EXPECT_CUDA(cudaStreamCreate(&other));
    EXPECT_NE(captured_on(other, [&] { product.run(); }), nullptr);
    EXPECT_TRUE(product.is_right(0x1p24));
    const std::vector<std::byte> during_capture = product.c().bytes();
    EXPECT_TRUE(during_capture == eager(product));
  });
}

TEST_P(Graph, ItCanBeClonedNestedAndUpdatedAndKeepsItsWorkspace) {
  Product product(handle(), {Type::f32, {2048, 2048, 2048}});
  const std::vector<std::byte> expected = eager(product);
  Captured graph = captured(product);
  cudaGraph_t clone = nullptr;
  cudaGraph_t outer = nullptr;
  cudaGraphNode_t node = nullptr;
  EXPECT_CUDA(cudaGraphClone(&clone, graph.get()));
  EXPECT_CUDA(cudaGraphCreate(&outer, 0));
  EXPECT_CUDA(cudaGraphAddChildGraphNode(&node, outer, nullptr, 0, graph.get()));
  const std::array replays{instantiated(graph), instantiated(graph), instantiated({clone, cudaGraphDestroy}),
                           instantiated({outer, cudaGraphDestroy})};
  graph = captured(product);
  cudaGraphExecUpdateResultInfo outcome{};
  EXPECT_CUDA(cudaGraphExecUpdate(replays[0].get(), graph.get(), &outcome));
  graph.reset();

  // Workspace that had been freed would be among what is taken here, and a replay would write over it.
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  static_cast<void>(device().free_bytes());
  constexpr std::size_t bytes = std::size_t{16} << 20U;
  std::array<void*, 16> taken{};
  for (void*& each : taken) fill_async(stream(), each = allocate_async(stream(), bytes, 1), std::byte{7}, bytes);
  for (const Replay& replay : replays) EXPECT_TRUE(replayed(replay, product) == expected);
  std::vector<char> found(bytes);
  for (void* each : taken) {
    transfer(stream(), found.data(), each, bytes);
    EXPECT_TRUE(found == std::vector<char>(bytes, 7));
    deallocate_async(stream(), each);
  }
}

TEST_P(Graph, CallsShareTheirWorkspaceAndItGoesWithTheGraph) {
  Product product(handle(), {Type::f32, {2048, 2048, 2048}});
  const auto free_after = [&](int graphs, int calls) {
    for (int count = 0; count < graphs; ++count) {
      replayed(instantiated(captured(product, calls)), product);
    }
    return device().free_bytes();
  };
  // One call's workspace is 35 MiB.
  constexpr std::size_t slack = std::size_t{256} << 20U;
  const std::size_t before = free_after(1, 1);
  EXPECT_GE(free_after(1, 50) + slack, before);
  EXPECT_GE(free_after(50, 1) + slack, before);
}

TEST_P(Graph, AFreeInAnotherThreadWaitsForWorkAndLeavesACaptureAlone) {
  Buffer<float> flag(device(), 1, Memory::shared);
  for (const Memory kind : {Memory::device, Memory::pinned}) {
    std::optional<Buffer<char>> doomed(std::in_place, device(), 1 << 10, kind);
    const Stream other(device(), Ordering::independent);
    *flag.data() = 0;
    other.run_on_host([&] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); });
    EXPECT_CUDA(cudaMemsetAsync(flag.data(), 1, sizeof(float), other.native()));
    cudaGraph_t graph = nullptr;
    EXPECT_CUDA(cudaStreamBeginCapture(stream().native(), cudaStreamCaptureModeGlobal));
    std::thread([&] { doomed.reset(); }).join();
    EXPECT_NE(*flag.data(), 0);
    scal(handle(), 2, vector(flag.data(), 1));
    EXPECT_CUDA(cudaStreamEndCapture(stream().native(), &graph));
    cudaGraphDestroy(graph);
  }
}

}  // namespace
}  // namespace heddle::test
