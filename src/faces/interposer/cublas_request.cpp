#include "faces/interposer/cublas_request.hpp"

#include <dlfcn.h>

#include "core/cublas_codes.hpp"
#include "core/operand.hpp"

namespace heddle::interposer {
namespace {

using namespace detail::cublas;

// cuBLAS's query functions, from the library that the call was bound to, since a process may hold several.
struct Getters {
  explicit Getters(void* library) : library_(library) {}

 private:
  void* library_;
  template <class Function>
  Function* find(const char* name) const {
    return library_ != nullptr ? reinterpret_cast<Function*>(dlsym(library_, name)) : nullptr;
  }

 public:
  using Setting = int(void*, void*);
  using Attribute = int(void*, int, void*, std::size_t, std::size_t*);
  Setting* stream = find<Setting>("cublasGetStream_v2");
  Setting* pointer_mode = find<Setting>("cublasGetPointerMode_v2");
  Setting* math_mode = find<Setting>("cublasGetMathMode");
  Setting* sm_target = find<Setting>("cublasGetSmCountTarget");
  Attribute* matmul = find<Attribute>("cublasLtMatmulDescGetAttribute");
  Attribute* layout = find<Attribute>("cublasLtMatrixLayoutGetAttribute");
};

const Getters& getters_of(const preload::Binding& binding) {
  if (binding.cache == nullptr) binding.cache = new Getters(binding.library);
  return *static_cast<const Getters*>(binding.cache.load());
}

// Reads the attributes of cuBLAS's objects, and remembers whether any query failed.
class Reader {
 public:
  template <class T>
  T setting(Getters::Setting* get, void* handle) {
    T value{};
    failed_ |= get == nullptr || handle == nullptr || get(handle, static_cast<void*>(&value)) != 0;
    return value;
  }

  template <class T>
  T attribute(Getters::Attribute* get, void* object, int which) {
    T value{};
    std::size_t written = 0;
    failed_ |= get == nullptr || object == nullptr ||
               get(object, which, static_cast<void*>(&value), sizeof(value), &written) != 0;
    return value;
  }

  Type type(int code) {
    constexpr std::array codes{r_16f, r_16bf, r_32f, r_64f, c_32f, c_64f, r_8i, r_32i};
    constexpr std::array types{Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64, Type::i8, Type::i32};
    const auto* found = std::ranges::find(codes, code);
    failed_ |= found == codes.end();
    return failed_ ? Type::f32 : types[found - codes.begin()];
  }

  ConstMatrix with_operation(int operation, const ConstMatrix& stored) {
    failed_ |= operation < op_n || operation > op_c;
    if (operation == op_n) return stored;
    return operation == op_t ? transposed(stored) : adjoint(stored);
  }

  // Illegal sizes are left to cuBLAS, which refuses some calls that heddle would treat as empty.
  [[nodiscard]] std::optional<CublasRequest> finish(const CublasRequest& r) const {
    const auto is_legal = [](const ConstMatrix& x) {
      return std::min({x.rows, x.cols, x.batch.count}) >= 0 &&
             x.ld >= std::max<Index>(1, x.is_transposed ? x.cols : x.rows);
    };
    const bool fits = r.a.cols == r.b.rows && r.a.rows == r.d.rows && r.b.cols == r.d.cols;
    return !failed_ && fits && is_legal(r.a) && is_legal(r.b) && is_legal(r.d) ? std::optional(r) : std::nullopt;
  }

 private:
  bool failed_ = false;
};

Type scalar_type(Type result, int compute) {
  if (size_of(result) != 2) return result;
  return compute == compute_16f ? Type::f16 : Type::f32;
}

Matrix writable(const ConstMatrix& x) {
  return {const_cast<void*>(x.data), x.type, x.rows, x.cols, x.ld, x.is_transposed, false, {}, x.batch};
}

}  // namespace

std::optional<CublasRequest> read(const preload::CublasCall<preload::CublasGemm>& call) {
  const preload::CublasGemm& p = call.arguments;
  const Getters& get = getters_of(call.binding);
  Reader reader;
  const auto matrix = [&](int operation, const void* data, int type, Index rows, Index cols, Index ld, Index stride) {
    if (operation != op_n) std::swap(rows, cols);
    return reader.with_operation(
        operation, {data, reader.type(type), rows, cols, ld, false, false, {}, {p.batch, stride, p.by_pointers}});
  };
  CublasRequest r{.a = matrix(p.transa, p.a, p.a_type, p.m, p.k, p.lda, p.stride_a),
                  .b = matrix(p.transb, p.b, p.b_type, p.k, p.n, p.ldb, p.stride_b),
                  .c = matrix(op_n, p.c, p.c_type, p.m, p.n, p.ldc, p.stride_c),
                  .stream = reader.setting<NativeStream>(get.stream, p.handle)};
  r.d = writable(r.c);
  int compute = p.compute;
  if (compute == preload::CublasGemm::by_type) {
    compute = std::string_view(call.name).starts_with("cublasH") ? compute_16f : compute_type_of(r.d.type);
  }
  r.alpha = {p.alpha, scalar_type(r.d.type, compute)};
  r.beta = {p.beta, r.alpha.type()};
  if (reader.setting<int>(get.pointer_mode, p.handle) == on_device) r.pointer_mode = PointerMode::device;
  const int math = reader.setting<int>(get.math_mode, p.handle) & ~no_reduced_precision_reduction;
  r.is_ordinary = math == default_math && reader.setting<int>(get.sm_target, p.handle) == 0 &&
                  (compute == compute_type_of(r.d.type) || r.alpha.type() == Type::f16);
  return reader.finish(r);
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
    return reader.with_operation(operation, {p.data[which],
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
  CublasRequest r{.alpha = {p.alpha, scalars},
                  .a = matrix(0, number(matmul_transa)),
                  .b = matrix(1, number(matmul_transb)),
                  .beta = {p.beta, scalars},
                  .c = matrix(2, op_n),
                  .d = writable(matrix(3, op_n)),
                  .stream = static_cast<NativeStream>(p.stream),
                  .pointer_mode = number(matmul_pointer_mode) == on_host ? PointerMode::host : PointerMode::device};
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
  return reader.finish(r);
}

}  // namespace heddle::interposer
