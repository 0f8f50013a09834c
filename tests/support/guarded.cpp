#include "support/guarded.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace heddle::test {
namespace {

constexpr Index guard_elements = 256;

ConstMatrix shape_of(Type type, Index rows, Index cols, Layout layout) {
  const bool flipped = layout.trans == 'T' || layout.trans == 'C';
  return {nullptr,
          type,
          rows,
          cols,
          (flipped ? cols : rows) + layout.pad,
          flipped,
          layout.trans == 'C' || layout.trans == 'R'};
}

ConstMatrix stored(ConstMatrix a) { return a.is_transposed ? transposed(a) : a; }

}  // namespace

GuardedMatrix::GuardedMatrix(const Stream& stream, Type type, Index rows, Index cols, Layout layout)
    : stream_(stream),
      shape_(shape_of(type, rows, cols, layout)),
      first_(guard_elements + layout.offset),
      host_(type, first_ + shape_.ld * stored(shape_).cols + guard_elements),
      downloaded_(type, host_.size()),
      device_(oracle::buffer_in(layout.home, stream.device(), host_.bytes())) {
  host_.poison();
  upload();
}

Index GuardedMatrix::index_of(Index i, Index j) const {
  return first_ + (shape_.is_transposed ? j + i * shape_.ld : i + j * shape_.ld);
}

void GuardedMatrix::copy_elements(oracle::Array& to, const oracle::Array& from) const {
  const Index size = size_of(shape_.type);
  for (Index j = 0; j < stored(shape_).cols; ++j) {
    const Index start = (first_ + j * shape_.ld) * size;
    std::memcpy(to.data() + start, from.data() + start, stored(shape_).rows * size);
  }
}

void GuardedMatrix::fill(const Filler& filler) {
  for (Index j = 0; j < shape_.cols; ++j) {
    for (Index i = 0; i < shape_.rows; ++i) host_.set(index_of(i, j), filler(i, j));
  }
  upload();
}

void GuardedMatrix::randomise(std::uint64_t seed, oracle::Signs signs) {
  downloaded_.randomise(seed, signs);
  copy_elements(host_, downloaded_);
  upload();
}

void GuardedMatrix::upload() { transfer(stream_, device_.data(), host_.data(), host_.bytes()); }

ConstMatrix GuardedMatrix::result() {
  transfer(stream_, downloaded_.data(), device_.data(), host_.bytes());
  oracle::Array outside = downloaded_.clone();
  copy_elements(outside, host_);
  EXPECT_EQ(std::memcmp(outside.data(), host_.data(), host_.bytes()), 0) << "padding or a guard zone was written";
  return view_of(static_cast<const void*>(downloaded_.data()));
}

std::vector<Number> GuardedMatrix::values() {
  result();
  std::vector<Number> all;
  for (Index j = 0; j < shape_.cols; ++j) {
    for (Index i = 0; i < shape_.rows; ++i) all.emplace_back(downloaded_.get(index_of(i, j)));
  }
  return all;
}

std::vector<std::byte> GuardedMatrix::bytes() {
  std::vector<std::byte> all(host_.bytes());
  transfer(stream_, all.data(), device_.data(), all.size());
  return all;
}

GuardedVector::GuardedVector(const Stream& stream, Type type, Index size, Index inc, Index offset)
    : size_(size),
      inc_(inc),
      storage_(stream, type, 1, inc == 0 ? 1 : size, {.pad = std::max<Index>(std::abs(inc) - 1, 0), .offset = offset}) {
}

GuardedVector::GuardedVector(const Stream& stream, Type type, const std::vector<Number>& values)
    : GuardedVector(stream, type, std::ssize(values)) {
  storage_.fill([&](Index /*i*/, Index j) { return values[j]; });
}

std::shared_ptr<std::byte> sparse_memory(Device device, std::size_t bytes) {
  if (device != Device::cpu()) return {static_cast<std::byte*>(allocate(device, bytes, 1, Memory::device)), deallocate};
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return {static_cast<std::byte*>(data), [=](void* mapped) { munmap(mapped, bytes); }};
}

TestScalar::TestScalar(Handle& handle, Type type, Number value, Passing passing)
    : passing_(passing), host_(oracle::scalar_type(type), 1) {
  host_.set(0, value);
  handle.set_pointer_mode(passing == Passing::device_pointer ? PointerMode::device : PointerMode::host);
  if (passing != Passing::device_pointer) return;
  device_ = Buffer<std::byte>(handle.stream().device(), host_.bytes());
  transfer(handle.stream(), device_.data(), host_.data(), host_.bytes());
}

Scalar TestScalar::argument() {
  if (passing_ != Passing::by_value)
    return {passing_ == Passing::host_pointer ? host_.data() : device_.data(), host_.type()};
  return is_complex(host_.type()) ? Scalar(Number(exact())) : Scalar(exact().real());
}

}  // namespace heddle::test
