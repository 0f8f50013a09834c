// The C++ that the manual quotes. samples.py checks that each quotation is here, or in an example.

#include <heddle/check.hpp>
#include <heddle/omp.hpp>

#include "support/on_device.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE(Manual);

constexpr Index n = 40;

std::vector<double> filled(double value) { return std::vector<double>(n * n, value); }

// Its elements are all 1.
Buffer<double> shared_square(Device device) {
  Buffer<double> square(device, n * n, Memory::shared);
  std::fill_n(square.data(), n * n, 1);
  return square;
}

TEST_P(Manual, DataStaysOnTheDevice) {
  const Handle& handle = this->handle();
  const Stream stream = handle.stream();
  std::vector<double> host = filled(1);

  heddle::Buffer<double> a(stream.device(), n * n);
  heddle::Buffer<double> c(stream.device(), n * n);
  heddle::transfer(stream, a.data(), host.data(), a.bytes());
  const heddle::Matrix view = heddle::matrix(a.data(), n, n);
  heddle::gemm(handle, 1, view, view, 0, heddle::matrix(c.data(), n, n));  // returns at once
  heddle::transfer(stream, host.data(), c.data(), c.bytes());              // waits

  EXPECT_EQ(host, filled(n));
}

TEST_P(Manual, APreparedMatrixServesManyProducts) {
  const Handle& handle = this->handle();
  Buffer<double> ones = shared_square(device());
  Buffer<double> sums = shared_square(device());
  const Matrix w = matrix(ones.data(), n, n);
  const Matrix y = matrix(sums.data(), n, n);
  const std::array inputs{w, transposed(w)};

  const Prepared weights(handle, Side::right, w);
  for (const Matrix& x : inputs) gemm(handle, 1, x, weights, 1, y);

  stream().wait();
  EXPECT_EQ(std::count(sums.data(), sums.data() + n * n, 1 + 2 * n), n * n);
}

TEST_P(Manual, AnEventOrdersTwoStreams) {
  Buffer<double> memory = shared_square(device());
  const Vector x = vector(memory.data(), n);
  const Vector y = vector(memory.data() + n, n);
  const Stream first(device());
  const Stream second(device());

  heddle::scal(heddle::Handle(first), 2, x);
  second.start_after(first.record());
  heddle::axpy(heddle::Handle(second), 1, x, y);
  second.wait();

  EXPECT_EQ(std::count(memory.data() + n, memory.data() + 2 * n, 3), n);
}

TEST_P(Manual, AResultFeedsTheNextCall) {
  Handle& handle = this->handle();
  Buffer<double> memory = shared_square(device());
  const Vector x = vector(memory.data(), n);
  const Vector y = vector(memory.data() + n, n);

  heddle::Buffer<double> product(handle.stream().device(), 1);
  handle.set_pointer_mode(heddle::PointerMode::device);
  heddle::dot(handle, x, y, product.data());
  heddle::axpy(handle, product.data(), x, y);  // the host has not waited

  stream().wait();
  EXPECT_EQ(std::count(memory.data() + n, memory.data() + 2 * n, n + 1), n);
}

TEST_P(Manual, OrdinaryArraysAreOperands) {
  const Handle& handle = this->handle();

  const std::vector<double> a(n * n, 1);
  std::vector<double> c(n * n);
  const heddle::ConstMatrix view = heddle::matrix(a.data(), n, n);
  heddle::gemm(handle, 1, view, view, 0, heddle::matrix(c.data(), n, n));

  EXPECT_EQ(c, filled(n));
}

TEST_P(Manual, SmallCallsAreAskedToMerge) {
  Handle& handle = this->handle();
  Buffer<double> a = shared_square(device());
  Buffer<double> c = shared_square(device());
  const std::vector items(3, GemmItem{1, matrix(a.data(), n, n), matrix(a.data(), n, n), 1, matrix(c.data(), n, n)});

  {
    const heddle::BatchScope batch(handle);  // any stream, any memory
    for (const heddle::GemmItem& x : items) heddle::gemm(handle, x.alpha, x.a, x.b, x.beta, x.c);
  }  // all are on the stream now

  heddle::gemm_grouped(handle, items);  // the same, and all are checked before any runs

  stream().wait();
  EXPECT_EQ(std::count(c.data(), c.data() + n * n, 1 + 6 * n), n * n);
}

TEST_P(Manual, ADetachedTaskEndsWithItsCall) {
  const Handle& handle = this->handle();
  Buffer<double> input = shared_square(device());
  Buffer<double> output = shared_square(device());
  const double* a = input.data();
  double* c = output.data();
  std::exception_ptr failure;
#pragma omp parallel num_threads(2)
#pragma omp master
  {
    // NOLINTNEXTLINE(misc-const-correctness): detach sets it.
    omp_event_handle_t done{};
#pragma omp task detach(done) depend(in : a[0]) depend(inout : c[0])
    {
      heddle::gemm(handle, 1, heddle::matrix(a, n, n), heddle::matrix(a, n, n), 1, heddle::matrix(c, n, n));
      heddle::omp::fulfill_after(handle.stream(), done, &failure);
    }
  }
  EXPECT_FALSE(failure);
  EXPECT_EQ(std::count(c, c + n * n, 1 + n), n * n);
}

TEST(ManualOnACheckDevice, AnAllocationIsMadeToFail) {
  const heddle::Device device = heddle::Device::check(7);
  heddle::check::set_capacity(device, 1 << 20);                        // a GPU with 1 MiB
  heddle::check::inject(device, heddle::check::Fault::allocation, 2);  // the third from now fails

  const auto allocate = [&](std::size_t bytes) { return Buffer<std::byte>(device, bytes).size(); };
  EXPECT_EQ(allocate(8) + allocate(8), 16U);
  EXPECT_THROW(allocate(8), Error);
  EXPECT_THROW(allocate(2 << 20), Error);
  check::set_capacity(device, Device::check(6).properties().memory_bytes);
}

}  // namespace
}  // namespace heddle::test
