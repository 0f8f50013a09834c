#include <algorithm>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Runtime);

TEST_P(Runtime, DevicesDescribeThemselves) {
  const DeviceProperties& properties = device().properties();
  EXPECT_EQ(Device::named(properties.name), device());
  EXPECT_GT(properties.processors, 0);
  EXPECT_GT(device().free_bytes(), 0U);
  EXPECT_LE(device().free_bytes(), properties.memory_bytes);
  EXPECT_EQ(std::ranges::count(devices(), device()), on_check() || on_hip() ? 0 : 1);
  EXPECT_EQ(stream().device(), device());
}

TEST_P(Runtime, EveryKindOfMemoryServesTransfersAndRoutines) {
  for (const Memory kind : {Memory::device, Memory::pinned, Memory::shared}) {
    Buffer<double> buffer(device(), 3, kind);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 256, 0U);
    std::array<double, 3> host{1, 2, 3};
    transfer_async(stream(), buffer.data(), host.data(), sizeof(host));
    host = {};  // A pageable transfer is complete on return.
    scal(handle(), 2, vector(buffer.data(), 3));
    transfer_async(stream(), host.data(), buffer.data(), sizeof(host));
    EXPECT_EQ(host, (std::array<double, 3>{2, 4, 6}));
  }
}

TEST_P(Runtime, SharedMemoryServesTheHostAndBothDevices) {
  Buffer<float> shared(device(), 1, Memory::shared);
  *shared.data() = 1;
  scal(handle(), 2, vector(shared.data(), 1));
  stream().wait();
  scal(Handle(Stream(Device::cpu())), 3, vector(shared.data(), 1));
  EXPECT_EQ(*shared.data(), 6);
}

TEST_P(Runtime, TwoDimensionalTransfersLeavePaddingAlone) {
  for (const char trans : {'N', 'T'}) {
    GuardedMatrix from(stream(), Type::c32, 5, 7, {trans, 2});
    GuardedMatrix to(stream(), Type::c32, 5, 7, {trans, 3, 1});
    from.randomise(1);
    transfer_async(stream(), to.on_device(), from.on_device());
    EXPECT_EQ(to.values(), from.values());
  }
}

TEST_P(Runtime, EmptyBuffersAndTransfersAreFine) {
  Buffer<float> empty(device(), 0);
  EXPECT_EQ(empty.data(), nullptr);
  EXPECT_NO_THROW(transfer(stream(), nullptr, nullptr, 0));
  EXPECT_NO_THROW(deallocate(nullptr));
}

TEST_P(Runtime, AnEventOrdersTwoStreams) {
  constexpr Index n = 1 << 22;
  GuardedVector x(stream(), Type::i32, std::vector<Number>(n, 1));
  const Stream other(device());
  const Event start = stream().record();
  for (int round = 0; round < 20; ++round) scal(handle(), 2, x.on_device());
  const Event doubled = stream().record();
  other.start_after(doubled);
  GuardedVector y(other, Type::i32, n);
  copy(Handle(other), x.on_device(), y.on_device());
  EXPECT_TRUE(y.values() == std::vector<Number>(n, 1 << 20));
  EXPECT_TRUE(doubled.done());
  EXPECT_TRUE(other.done());
  EXPECT_GT(seconds_between(start, doubled), 0);
  EXPECT_TRUE(Event().done());
  EXPECT_TRUE(refuses([&] { seconds_between(Event(), doubled); }, Status::invalid_value, "never recorded"));
}

TEST_P(Runtime, ACopiedHandleHasItsOwnSettings) {
  Handle twin = handle();
  twin.set_math(Math::ieee);
  twin.set_pointer_mode(PointerMode::device);
  EXPECT_EQ(twin.stream(), stream());
  twin.set_stream(Stream::null(device()));
  EXPECT_EQ(twin.math(), Math::ieee);
  EXPECT_EQ(twin.pointer_mode(), PointerMode::device);
  EXPECT_EQ(twin.stream(), Stream::null(device()));
  EXPECT_EQ(handle().math(), Math::automatic);
  EXPECT_EQ(handle().pointer_mode(), PointerMode::host);
  EXPECT_EQ(handle().stream(), stream());
}

TEST_P(Runtime, WorkOutlivesItsStreamAndHandle) {
  Product product(handle(), {Type::f32, fast_shape});
  gemm(Handle(Stream(device())), 1, product.a().on_device(), product.b().on_device(), 0, product.c().on_device());
  device().wait();
  EXPECT_TRUE(product.is_right());
}

TEST_P(Runtime, ADeviceScalarMayBeWrittenByTheCallBefore) {
  GuardedVector alpha(stream(), Type::f32, std::vector<Number>{2});
  GuardedVector x(stream(), Type::f32, {1, 2});
  handle().set_pointer_mode(PointerMode::device);
  scal(handle(), 5, alpha.on_device());
  scal(handle(), static_cast<const float*>(alpha.on_device().data), x.on_device());
  EXPECT_EQ(x.values(), (std::vector<Number>{10, 20}));
}

TEST_P(Runtime, ScalarsOfAnyRealTypeServeInBothModes) {
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::i8, Type::i32}) {
    GuardedVector alpha(stream(), type, std::vector<Number>{-3});
    GuardedVector x(stream(), Type::f16, std::vector<Number>{1});
    handle().set_pointer_mode(PointerMode::host);
    scal(handle(), {alpha.initial().data, type}, x.on_device());
    handle().set_pointer_mode(PointerMode::device);
    scal(handle(), {alpha.on_device().data, type}, x.on_device());
    EXPECT_EQ(x.values(), std::vector<Number>{9});
  }
}

}  // namespace
}  // namespace heddle::test
