#include "faces/interposer/cublas_request.hpp"

#include "faces/interposer/handle_settings.hpp"
#include "kernels/number.hpp"
#include "routines/trace.hpp"

namespace heddle::interposer {
namespace {

using namespace detail::cublas;

ConstMatrix with_operation(Reader& reader, int operation, const ConstMatrix& stored) {
  reader.require(operation >= op_n && operation <= op_c);
  if (operation == op_n) return stored;
  return operation == op_t ? transposed(stored) : adjoint(stored);
}

// Illegal sizes are left to cuBLAS, which refuses some calls that heddle would treat as empty.
std::optional<CublasRequest> if_legal(const Reader& reader, const CublasRequest& r) {
  const auto is_legal = [](const ConstMatrix& x) {
    return std::min({x.rows, x.cols, x.batch.count}) >= 0 &&
           x.ld >= std::max<Index>(1, x.is_transposed ? x.cols : x.rows);
  };
  const bool fits = r.a.cols == r.b.rows && r.a.rows == r.d.rows && r.b.cols == r.d.cols;
  return !reader.has_failed() && fits && is_legal(r.a) && is_legal(r.b) && is_legal(r.d) ? std::optional(r)
                                                                                         : std::nullopt;
}

Type scalar_type(Type result, int compute) {
  if (size_of(result) != 2) return result;
  return compute == compute_16f ? Type::f16 : Type::f32;
}

Matrix writable(const ConstMatrix& x) {
  return {const_cast<void*>(x.data), x.type, x.rows, x.cols, x.ld, x.is_transposed, false, {}, x.batch};
}

}  // namespace

detail::Workload CublasRequest::workload() const {
  const auto real = [](Index count) { return static_cast<double>(count); };
  const bool is_blas_type = size_of(d.type) >= 4 && !is_integer(d.type);
  return {.type = d.type,
          .m = d.rows,
          .n = d.cols,
          .k = a.cols,
          .batch = d.batch.count,
          .flops = (is_complex(a.type) ? 8 : 2) * real(d.rows) * real(d.cols) * real(a.cols) * real(d.batch.count),
          .may_emulate = is_blas_type && a.type == d.type && b.type == d.type && !d.batch.by_pointers};
}

detail::CallLine CublasRequest::line() const {
  detail::TracedArguments arguments{.matrices = {{"A", a}, {"B", b}, {"C", d}}};
  if (pointer_mode == PointerMode::host && is_ordinary && alpha.address() != nullptr && beta.address() != nullptr) {
    arguments.scalars = {{"alpha", detail::resolved({alpha.address(), alpha.type()})},
                         {"beta", detail::resolved({beta.address(), beta.type()})}};
  }
  return line_of("gemm", arguments, d.batch.count, "");
}

void CublasRequest::run(const Handle& handle, bool& has_written) const {
  gemm(handle, alpha, a, b, beta, c, d);
  has_written = true;
  if (bias) axpy(handle, 1, *bias, batched(Vector{d.data, d.type, d.rows}, d.cols, d.ld));
}

std::optional<CublasRequest> read(const preload::CublasCall<preload::CublasGemm>& call) {
  const preload::CublasGemm& p = call.arguments;
  const Getters& get = getters_of(call.binding);
  Reader reader;
  const auto matrix = [&](int operation, const void* data, int type, Index rows, Index cols, Index ld, Index stride) {
    if (operation != op_n) std::swap(rows, cols);
    return with_operation(
        reader, operation,
        {data, reader.type(type), rows, cols, ld, false, false, {}, {p.batch, stride, p.by_pointers}});
  };
  CublasRequest r;
  r.a = matrix(p.transa, p.a, p.a_type, p.m, p.k, p.lda, p.stride_a);
  r.b = matrix(p.transb, p.b, p.b_type, p.k, p.n, p.ldb, p.stride_b);
  r.c = matrix(op_n, p.c, p.c_type, p.m, p.n, p.ldc, p.stride_c);
  r.d = writable(r.c);
  int compute = p.compute;
  if (compute == preload::CublasGemm::by_type) {
    compute = std::string_view(call.name).starts_with("cublasH") ? compute_16f : compute_type_of(r.d.type);
  }
  r.alpha = {p.alpha, scalar_type(r.d.type, compute)};
  r.beta = {p.beta, r.alpha.type()};
  reader.read_cublas_handle(get, p.handle, r);
  r.is_ordinary &= compute == compute_type_of(r.d.type) || r.alpha.type() == Type::f16;
  return if_legal(reader, r);
}

std::optional<CublasRequest> read(const preload::CublasCall<preload::CublasLtMatmul>& call) {
  const preload::CublasLtMatmul& p = call.arguments;
  const Getters& get = getters_of(call.binding);
  Reader reader;
  const auto number = [&](MatmulAttribute which) { return reader.attribute<int>(get.matmul, p.description, which); };
  const auto pointer = [&](MatmulAttribute which) { return reader.attribute<void*>(get.matmul, p.description, which); };
  bool is_plain = true;
  const auto matrix = [&](int which, int operation) {
    const auto narrow = [&](LayoutAttribute name) { return reader.attribute<int>(get.layout, p.layouts[which], name); };
    const auto wide = [&](LayoutAttribute name) { return reader.attribute<Index>(get.layout, p.layouts[which], name); };
    // Older releases have no batch mode to ask about.
    is_plain &= narrow(layout_order) <= by_rows && wide(layout_plane_offset) == 0 &&
                Reader().attribute<int>(get.layout, p.layouts[which], layout_batch_mode) == 0;
    return with_operation(reader, operation,
                          {p.data[which],
                           reader.type(narrow(layout_type)),
                           wide(layout_rows),
                           wide(layout_cols),
                           wide(layout_ld),
                           narrow(layout_order) == by_rows,
                           false,
                           {},
                           {narrow(layout_batch), wide(layout_stride)}});
  };
  const Type scalars = reader.type(number(matmul_scale_type));
  CublasRequest r;
  r.alpha = {p.alpha, scalars};
  r.a = matrix(0, number(matmul_transa));
  r.b = matrix(1, number(matmul_transb));
  r.beta = {p.beta, scalars};
  r.c = matrix(2, op_n);
  r.d = writable(matrix(3, op_n));
  r.stream = static_cast<NativeStream>(p.stream);
  r.pointer_mode = number(matmul_pointer_mode) == on_host ? PointerMode::host : PointerMode::device;
  if (number(matmul_epilogue) == bias_epilogue) {
    r.bias = {pointer(matmul_bias), r.d.type, r.d.rows};
    // heddle adds the bias after rounding the product, which would cost a 16-bit result accuracy.
    is_plain &= r.bias->data != nullptr && number(matmul_bias_type) == -1 && r.d.batch.count == 1 &&
                !r.d.is_transposed && size_of(r.d.type) >= 4;
  }
  for (const auto scale : {matmul_a_scale, matmul_b_scale, matmul_c_scale, matmul_d_scale, matmul_amax})
    is_plain &= pointer(scale) == nullptr;
  r.is_ordinary = is_plain && (r.bias || number(matmul_epilogue) == no_epilogue) &&
                  number(matmul_compute) == compute_type_of(r.d.type) &&
                  scalars == scalar_type(r.d.type, compute_32f) && number(matmul_pointer_mode) <= on_device &&
                  number(matmul_transc) == op_n && number(matmul_fill) == fill_full && number(matmul_sm_target) == 0;
  return if_legal(reader, r);
}

}  // namespace heddle::interposer
