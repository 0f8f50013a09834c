// What a check device shows a program about itself.

#include <cmath>

#include "support/on_device.hpp"
#include "support/product.hpp"

namespace heddle::test {
namespace {

using check::Fault;

class Check : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    shared_ = {device(), 4, Memory::shared};
    std::fill_n(shared_.data(), 4, 1);
  }
  void TearDown() override { check::set_capacity(device(), device().properties().memory_bytes); }

  [[nodiscard]] double* value(int index = 0) { return shared_.data() + index; }
  void double_it(const Handle& on, int index = 0) { scal(on, 2, vector(value(index), 1)); }

 private:
  Buffer<double> shared_;
};
HEDDLE_RUN_ON(Check, "check");

TEST_P(Check, AMissingWaitLeavesTheOldValue) {
  double_it(handle());
  EXPECT_EQ(*value(), 1);
  stream().wait();
  EXPECT_EQ(*value(), 2);
}

TEST_P(Check, AWaitRunsOnlyWhatItMustFollow) {
  const Handle other{Stream(device())};
  const Handle independent{Stream(device(), Ordering::independent)};
  double_it(handle(), 0);
  const Event first = stream().record();
  double_it(handle(), 1);
  double_it(independent, 2);
  other.stream().wait();
  EXPECT_EQ(*value(0), 1);
  other.stream().start_after(first);
  other.stream().wait();
  EXPECT_EQ(*value(0), 2);
  EXPECT_EQ(*value(1), 1);
  Stream::null(device()).wait();
  EXPECT_EQ(*value(1), 2);
  EXPECT_EQ(*value(2), 1);
}

TEST_P(Check, AQuerySaysNoAtFirstButLetsAPollFinish) {
  double_it(handle());
  EXPECT_FALSE(stream().done());
  EXPECT_TRUE(stream().done());
  EXPECT_EQ(*value(), 2);
}

TEST_P(Check, FreshMemoryIsNan) {
  const Buffer<float> fresh(device(), 1);
  float read = 0;
  transfer(stream(), &read, fresh.data(), sizeof(read));
  EXPECT_TRUE(std::isnan(read));
}

TEST_P(Check, MemoryRunsOutAtTheCapacity) {
  const std::size_t before = check::counts(device()).bytes_in_use;
  check::set_capacity(device(), before + 1000);
  void* first = allocate_async(stream(), 600, 1);
  EXPECT_EQ(device().free_bytes(), 400);
  EXPECT_TRUE(refuses([&] { Buffer<char>(device(), 600); }, Status::out_of_memory, "has 400 bytes free"));
  deallocate_async(stream(), first);
  EXPECT_EQ(Buffer<char>(device(), 700).size(), 700);
  EXPECT_EQ(check::counts(device()).peak_bytes, before + 700);
  EXPECT_EQ(check::counts(device()).bytes_in_use, before);
}

TEST_P(Check, AnotherDevicesMemoryIsRefused) {
  Buffer<float> elsewhere(Device::check(1), 1);
  EXPECT_TRUE(refuses([&] { scal(handle(), 2, vector(elsewhere.data(), 1)); }, Status::invalid_pointer,
                      "which check:0 cannot reach"));
  EXPECT_TRUE(refuses([] { Device::named("check:8"); }, Status::no_device, "from 0 to 7"));
  EXPECT_TRUE(refuses([] { check::counts(Device::cpu()); }, Status::invalid_value, "cpu is not a check device"));
}

TEST_P(Check, BadMemoryThatOnlyAKernelCanFindIsNamedAtTheWait) {
  const auto wait = [&] { stream().wait(); };
  double pageable = 1;
  Buffer<double*> pointers(device(), 2, Memory::shared);
  pointers.data()[0] = value();
  pointers.data()[1] = &pageable;
  scal(handle(), 2, batched(vector(value(), 1), 2, pointers.data()));
  EXPECT_TRUE(refuses(wait, Status::device_failure, "scal: a kernel used"));
  pointers.data()[1] = value(3);
  scal(handle(), 2, batched(vector(value(), 2), 2, pointers.data()));
  EXPECT_TRUE(refuses(wait, Status::device_failure, "outside the allocation"));
  EXPECT_EQ(*value(), 1);

  handle().set_merging(Merging::any_memory);
  double_it(handle());
  axpy(handle(), 2, vector(&pageable, 1), vector(value(1), 1));
  EXPECT_TRUE(refuses(wait, Status::device_failure, "axpy f64 1 into"));

  const Stream other(device());
  auto* doomed = static_cast<double*>(allocate_async(other, 1, sizeof(double)));
  scal(handle(), 2, vector(doomed, 1));
  deallocate_async(other, doomed);
  other.wait();
  EXPECT_TRUE(refuses(wait, Status::device_failure, "or freed"));
}

TEST_P(Check, ADeferredCallThatCannotBeSentIsNamedAtTheNextWait) {
  double result = 0;
  const std::vector<std::function<void()>> waits{
      [&] { stream().wait(); },
      [&] { device().wait(); },
      [&] { Stream::null(device()).wait(); },
      [&] { asum(handle(), vector(value(), 1), &result); },
      [&] { transfer_async(stream(), &result, value(), sizeof(result)); },
      [&] {
        while (!stream().done()) continue;
      },
      [&] {
        EXPECT_TRUE(refuses([&] { stream().record().wait(); }, Status::device_failure, "did not run"));
        stream().wait();
      }};
  for (const auto& wait : waits) {
    double_it(handle(), 1);
    check::inject(device(), Fault::launch);
    gemm(handle(), 1, matrix(value(1), 1, 2), matrix(value(2), 2, 1), 0, matrix(value(), 1, 1));
    EXPECT_TRUE(refuses(wait, Status::device_failure, "the deferred gemm f64 1x1x2 into"));
    EXPECT_EQ(*value(), 1);
    stream().wait();
  }
}

TEST_P(Check, EachInjectedFaultIsReportedOnceAndTheNextCallWorks) {
  Product product(handle(), {Type::f64, {300, 3, 300}});
  const auto symm = [&] {
    gemm(handle(), 1, symmetric(Triangle::upper, product.a().on_device()), product.b().on_device(), 0,
         product.c().on_device());
  };
  const auto before = product.c().bytes();
  check::inject(device(), Fault::allocation);
  EXPECT_TRUE(refuses(symm, Status::out_of_memory, "gemm: the GPU is too full"));
  check::inject(device(), Fault::launch, 1);
  EXPECT_TRUE(refuses(symm, Status::device_failure, "gemm: an injected fault"));
  check::inject(device(), Fault::kernel);
  product.run();
  EXPECT_TRUE(refuses([&] { stream().wait(); }, Status::device_failure, "gemm: an injected fault"));
  check::inject(device(), Fault::copy);
  EXPECT_TRUE(refuses([&] { product.a().upload(); }, Status::device_failure, "transfer: an injected fault"));
  EXPECT_TRUE(product.c().bytes() == before);
  check::inject(device(), Fault::kernel);
  check::inject(device(), Fault::kernel, -1);
  EXPECT_TRUE(product.runs_right());
}

}  // namespace
}  // namespace heddle::test
