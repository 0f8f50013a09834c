// heddle.matmul, heddle.solve and heddle.cholesky, on arrays that python/heddle/_arrays.py has checked and described.

#include <algorithm>
#include <heddle/heddle.hpp>
#include <vector>

#include "faces/c/forward.hpp"

namespace heddle::python {
namespace {

/// A batch of matrices, each contiguous in its columns or in its rows.
struct Array {
  void* data;
  Index type;
  Index rows;
  Index cols;
  Index ld;
  Index is_row_major;
  Index count;
  Index stride;
};

/// The result is `c`.
struct Call {
  Array a;
  Array b;
  Array c;
  NativeStream stream;
  Index is_on_gpu;
  Index must_wait;
  /// Set if a factorisation fails.
  Index failed_item;
  Index info;
};

Matrix view_of(const Array& x) {
  const Matrix view{x.data, static_cast<Type>(x.type), x.rows, x.cols, x.ld, x.is_row_major != 0};
  return batched(view, x.count, x.stride);
}

// Arrays in the host's memory go wherever they should finish first.
Stream stream_of(const Call& call) {
  if (call.is_on_gpu == 0) return Stream(Device(), Ordering::independent);
  const Device gpu = Device::holding(call.c.data);
  if (gpu.properties().kind == DeviceKind::cpu)
    throw Error(Status::no_device, "heddle cannot use the GPU that holds these arrays");
  return gpu.properties().kind == DeviceKind::cuda ? Stream::adopt(call.stream, gpu) : Stream::null(gpu);
}

// Memory beside the call's arrays, for as long as its work on the stream lasts.
class Workspace {
 public:
  Workspace(const Call& call, const Stream& stream, Index count, Index size)
      : stream_(call.is_on_gpu != 0 ? stream : Stream(Device::cpu(), Ordering::independent)),
        data_(allocate_async(stream_, count, size)) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    flat::catching([&] { deallocate_async(stream_, data_); },
                   [](Status /*status*/, const char* /*message*/) { return false; });
  }

  [[nodiscard]] void* data() const { return data_; }

 private:
  Stream stream_;
  void* data_;
};

// A copy between host arrays need not visit the GPU.
Handle copier_for(const Call& call, const Handle& handle) {
  return call.is_on_gpu != 0 ? handle : Handle(Stream(Device::cpu(), Ordering::independent));
}

void assign(const Handle& handle, Matrix to, ConstMatrix from) { geam(handle, 1, from, 0, from, to); }

// Calls factor(info), and waits to see whether it failed.
template <class F>
void note_failure(Call& call, const Handle& handle, F factor) {
  const Workspace info(call, handle.stream(), call.c.count, sizeof(int));
  factor(static_cast<int*>(info.data()));
  std::vector<int> found(call.c.count);
  handle.stream().wait();
  transfer(copier_for(call, handle).stream(), found.data(), info.data(), found.size() * sizeof(int));
  const auto failed = std::ranges::find_if(found, [](int each) { return each != 0; });
  call.failed_item = failed - found.begin();
  call.info = failed != found.end() ? *failed : 0;
}

void matmul(Call& call, const Handle& handle) { gemm(handle, 1, view_of(call.a), view_of(call.b), 0, view_of(call.c)); }

void solve(Call& call, const Handle& handle) {
  const Index n = call.a.rows;
  const Index count = call.c.count;
  const auto type = static_cast<Type>(call.a.type);
  const Workspace factors(call, handle.stream(), count * n * n, size_of(type));
  const Workspace pivots(call, handle.stream(), count * n, sizeof(int));
  const Matrix lu = batched(Matrix{factors.data(), type, n, n, n}, count, n * n);
  const Handle copier = copier_for(call, handle);
  assign(copier, lu, view_of(call.a));
  assign(copier, view_of(call.c), view_of(call.b));
  note_failure(call, handle,
               [&](Indices info) { gesv(handle, lu, static_cast<int*>(pivots.data()), view_of(call.c), info); });
}

void cholesky(Call& call, const Handle& handle) {
  const Matrix c = view_of(call.c);
  const Handle copier = copier_for(call, handle);
  assign(copier, c, view_of(call.a));
  const Index above = c.rows - 1;
  if (above > 0) {
    // A product with no terms clears the triangle above the diagonal.
    Matrix upper = c;
    upper.data = static_cast<std::byte*>(c.data) + (c.is_transposed ? 1 : c.ld) * size_of(c.type);
    upper.rows = upper.cols = above;
    const ConstMatrix none = batched(ConstMatrix{nullptr, c.type, above, 0, above}, c.batch.count, 0);
    gemm(copier, 0, none, transposed(none), 0, symmetric(Triangle::upper, upper));
  }
  note_failure(call, handle, [&](Indices info) { potrf(handle, hermitian(Triangle::lower, c), info); });
}

heddle_status run(const char* name, Call& call, void (*routine)(Call&, const Handle&)) {
  return flat::attempt(name, [&] {
    const Handle handle(stream_of(call));
    routine(call, handle);
    if (call.must_wait != 0) handle.stream().wait();
  });
}

}  // namespace

extern "C" {
HEDDLE_API heddle_status heddle_python_matmul(Call* call) { return run("matmul", *call, matmul); }
HEDDLE_API heddle_status heddle_python_solve(Call* call) { return run("solve", *call, solve); }
HEDDLE_API heddle_status heddle_python_cholesky(Call* call) { return run("cholesky", *call, cholesky); }
}

}  // namespace heddle::python
