#include "faces/rocblas/extra_routines.hpp"

#include <array>
#include <bit>
#include <vector>

#include "core/operand.hpp"
#include "faces/cxx/for_hip.hpp"

namespace heddle {
namespace {

// A batch of dense matrices, in the memory and the order of a handle's stream.
class Scratch {
 public:
  Scratch(const Handle& handle, Type type, Index rows, Index cols, Index count)
      : stream_(handle.stream()),
        all_{nullptr, type, rows, cols, std::max<Index>(rows, 1), false, false, {}, {count, rows * cols}} {
    if (rows < 0 || cols < 0 || count < 0) throw Error(Status::invalid_size, "a size is negative");
    all_.data = allocate_async(stream_, rows * cols, count * size_of(type));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    try {
      deallocate_async(stream_, all_.data);
    } catch (const Error&) {
      detail::deallocate_quietly(all_.data);
    }
  }

  [[nodiscard]] Matrix matrices() const { return all_; }
  [[nodiscard]] Vector vectors() const { return {all_.data, all_.type, all_.rows * all_.cols, 1, all_.batch}; }
  [[nodiscard]] std::size_t bytes() const { return all_.batch.count * all_.batch.stride * size_of(all_.type); }

 private:
  Stream stream_;
  Matrix all_;
};

// The number 1, for every item of a batch. Fills make it, since a copy from the host would wait.
class One {
 public:
  One(const Handle& handle, Type type) : cell_(handle, type, 1, 1, 1) {
    const Type real = detail::real_type(type);
    const std::uint16_t in_32_bits = real == Type::f16 ? f16(1.0F).bits : bf16(1.0F).bits;
    const auto top = std::bit_cast<std::array<std::byte, 2>>(real == Type::f64 ? std::uint16_t{0x3ff0} : in_32_bits);
    auto* data = static_cast<std::byte*>(cell_.matrices().data);
    fill_async(handle.stream(), data, {}, cell_.bytes());
    for (int at = 0; at < 2; ++at) fill_async(handle.stream(), data + size_of(real) - 2 + at, top.at(at), 1);
  }

  [[nodiscard]] ConstVector repeated(Index size, Index count) const {
    return {cell_.vectors().data, cell_.vectors().type, size, 0, {count, 0}};
  }
  [[nodiscard]] ConstMatrix matrices(Index count) const { return batched(cell_.matrices(), count, 0); }

 private:
  Scratch cell_;
};

template <class Void>
BasicMatrix<Void> as_row(BasicVector<Void> x) {
  return {x.data, x.type, 1, x.size, x.inc, false, false, {}, x.batch};
}

void copy_matrix(const Handle& handle, ConstMatrix from, Matrix to) {
  from.form = to.form = {};
  geam(handle, 1, from, 0, from, to);
}

// Like any reduction, it is complete on return if the result is the host's.
void finish_reduction(const Handle& handle) {
  if (handle.pointer_mode() == PointerMode::host) handle.stream().wait();
}

}  // namespace

void dot_in_any_type(const Handle& handle, ConstVector x, ConstVector y, Vector result) {
  if (!is_16_bit(x.type)) return dot(handle, x, y, result);
  const Index count = x.batch.count;
  const Scratch row(handle, x.type, 1, x.size, count);
  const Scratch column(handle, x.type, x.size, 1, count);
  copy(handle, x, row.vectors());
  copy(handle, y, column.vectors());
  gemm(handle, 1, row.matrices(), column.matrices(), 0, batched(as_row(result), count, 1));
  finish_reduction(handle);
}

void dotc_in_any_type(const Handle& handle, ConstVector x, ConstVector y, Vector result) {
  is_complex(x.type) ? dotc(handle, x, y, result) : dot_in_any_type(handle, x, y, result);
}

// Products by 1 widen x and narrow its norm.
void nrm2_in_any_type(const Handle& handle, ConstVector x, Vector result) {
  if (!is_16_bit(x.type)) return nrm2(handle, x, result);
  const Index count = x.batch.count;
  const One one(handle, x.type);
  const Scratch wide(handle, Type::f32, 1, x.size, count);
  const Scratch norms(handle, Type::f32, 1, 1, count);
  Handle on_device = handle;
  on_device.set_pointer_mode(PointerMode::device);
  x.inc = std::max<Index>(x.inc, 1);
  gemm(on_device, 1, one.matrices(count), as_row(x), 0, wide.matrices());
  nrm2(on_device, wide.vectors(), norms.vectors());
  for (Index item = 0; item < count; ++item) {
    Matrix own = as_row(result);
    if (own.data != nullptr) own.data = static_cast<f16*>(own.data) + item;
    gemm(on_device, static_cast<const f32*>(norms.vectors().data) + item, one.matrices(1), one.matrices(1), 0, own);
  }
  finish_reduction(handle);
}

void rot_in_any_type(const Handle& handle, Vector x, Vector y, Scalar c, Scalar s) {
  if (!is_16_bit(x.type)) return rot(handle, x, y, c, s);
  const Scratch minus_x(handle, x.type, x.size, 1, x.batch.count);
  axpby(handle, -1, x, 0, minus_x.vectors());
  axpby(handle, s, y, c, x);
  axpby(handle, s, minus_x.vectors(), c, y);
}

void invert_triangle(const Handle& handle, ConstMatrix a, Matrix inverse) {
  const Index count = a.batch.count;
  const Scratch work(handle, a.type, a.rows, a.rows, count);
  const Matrix identity = work.matrices();
  fill_async(handle.stream(), identity.data, {}, work.bytes());
  copy(handle, One(handle, a.type).repeated(a.rows, count),
       {identity.data, a.type, a.rows, a.rows + 1, identity.batch});
  trsm(handle, Side::left, 1, a, identity);
  copy_matrix(handle, identity, inverse);
}

void getri_out_of_place(const Handle& handle, ConstMatrix lu, ConstIndices pivots, Matrix inverse, Indices info) {
  const Scratch work(handle, lu.type, lu.rows, lu.cols, lu.batch.count);
  copy_matrix(handle, lu, work.matrices());
  getri(handle, work.matrices(), pivots, info);
  copy_matrix(handle, work.matrices(), inverse);
}

void syev(const Handle& handle, Matrix a, bool wants_vectors, Vector values, i32* info) {
  const Index count = a.batch.count;
  const Stream stream = handle.stream();
  const Scratch work(handle, a.type, a.rows, a.cols, count);
  const Scratch work_values(handle, values.type, a.rows, 1, count);
  copy_matrix(handle, a, work.matrices());
  std::vector<std::byte> matrices(work.bytes());
  std::vector<std::byte> found(work_values.bytes());
  std::vector<i32> infos(count);
  transfer(stream, matrices.data(), work.matrices().data, matrices.size());
  for (Index item = 0; item < count && a.rows > 0; ++item) {
    const Matrix own{&matrices[matrices.size() / count * item], a.type, a.rows, a.cols, a.rows, false, false, a.form};
    infos[item] = for_hip::eigen(stream.device(), own, &found[found.size() / count * item], wants_vectors);
  }
  transfer(stream, info, infos.data(), count * sizeof(i32));
  transfer(stream, work_values.vectors().data, found.data(), found.size());
  copy(handle, work_values.vectors(), values);
  if (!wants_vectors) return;
  transfer(stream, work.matrices().data, matrices.data(), matrices.size());
  copy_matrix(handle, work.matrices(), a);
}

}  // namespace heddle
