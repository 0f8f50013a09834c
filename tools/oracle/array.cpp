#include "oracle/array.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

namespace heddle::oracle {
namespace {

constexpr Index worth_threads = 1 << 18;

template <class T>
T load(const void* data, Index index) {
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(data) + index * Index{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void store(void* data, Index index, T value) {
  std::memcpy(static_cast<std::byte*>(data) + index * Index{sizeof(T)}, &value, sizeof(T));
}

// Every value of a 16-bit format, straight from IEEE 754's definition.
std::vector<double> decode_all(int fraction_bits) {
  const int top = (1 << (15 - fraction_bits)) - 1;
  std::vector<double> values;
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const int fraction = bits % (1 << fraction_bits);
    const int exponent = (bits >> fraction_bits) % (top + 1);
    double size =
        std::ldexp(exponent == 0 ? 2 * fraction : fraction + (1 << fraction_bits), exponent - top / 2 - fraction_bits);
    if (exponent == top) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    values.push_back(bits < 1 << 15 ? size : -size);
  }
  return values;
}

template <int FractionBits>
Real decode(std::uint16_t bits) {
  static const std::vector<double> values = decode_all(FractionBits);
  return values[bits];
}

}  // namespace

Exact read(const void* data, Type type, Index index) {
  switch (type) {
    case Type::f16: return decode<10>(load<std::uint16_t>(data, index));
    case Type::bf16: return decode<7>(load<std::uint16_t>(data, index));
    case Type::f32: return load<f32>(data, index);
    case Type::f64: return load<f64>(data, index);
    case Type::c32: return {load<f32>(data, 2 * index), load<f32>(data, 2 * index + 1)};
    case Type::c64: return {load<f64>(data, 2 * index), load<f64>(data, 2 * index + 1)};
    case Type::i8: return load<i8>(data, index);
    case Type::i32: break;
  }
  return load<i32>(data, index);
}

Array::Array(Type type, Index size)
    : type_(type), size_(size), data_(std::make_unique_for_overwrite<std::byte[]>(bytes())) {}

Array Array::clone() const {
  Array duplicate(type_, size_);
  const auto total = static_cast<Index>(bytes());
#pragma omp parallel for if (size_ > worth_threads)
  for (Index start = 0; start < total; start += worth_threads)
    std::memcpy(duplicate.data() + start, data() + start, std::min(worth_threads, total - start));
  return duplicate;
}

void Array::set(Index index, std::complex<double> value) {
  const auto single = static_cast<float>(value.real());
  switch (type_) {
    case Type::f16: return store(data(), index, f16(single));
    case Type::bf16: return store(data(), index, bf16(single));
    case Type::f32: return store(data(), index, single);
    case Type::f64: return store(data(), index, value.real());
    case Type::c32: return store(data(), index, c32(value));
    case Type::c64: return store(data(), index, value);
    case Type::i8: return store(data(), index, static_cast<i8>(value.real()));
    case Type::i32: return store(data(), index, static_cast<i32>(value.real()));
  }
}

void Array::randomise(std::uint64_t seed, Signs signs) {
  const double scale = is_integer(type_) ? std::ldexp(1.0, static_cast<int>(8 * size_of(type_)) - 1) : 1.0;
  const auto draw = [=](std::uint64_t word) {
    const double unit = static_cast<double>(static_cast<Index>(word >> 11U)) * 0x1p-53;
    const double value = scale * (signs == Signs::mixed ? 2 * unit - 1 : unit);
    return scale > 1 ? std::floor(value) : value;
  };
  const std::uint64_t start = mix(seed);
#pragma omp parallel for if (size_ > worth_threads)
  for (Index index = 0; index < size_; ++index) {
    const std::uint64_t word = mix(start + index);
    set(index, {draw(word), is_complex(type_) ? draw(mix(word)) : 0});
  }
}

void Array::poison() {
  // Threads share the page faults of a large array.
#pragma omp parallel for if (size_ > worth_threads)
  for (Index start = 0; start < size_; start += worth_threads) {
    std::memset(data() + start * size_of(type_), 0xff, std::min(worth_threads, size_ - start) * size_of(type_));
  }
}

}  // namespace heddle::oracle
