/// Asks cuBLAS and cuSOLVER about their own objects.
#pragma once

#include <dlfcn.h>

#include <algorithm>

#include "core/cublas_codes.hpp"
#include "faces/interposer/vendor_request.hpp"
#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

/// The query functions of the library that a call was bound to, since a process may hold several. Any may be null.
struct Getters {
  explicit Getters(void* library) : library_(library) {}

 private:
  void* library_;
  template <class Function>
  Function* find(const char* name) const {
    auto* found = library_ != nullptr ? reinterpret_cast<Function*>(dlsym(library_, name)) : nullptr;
    dlerror();  // NOLINT(concurrency-mt-unsafe): this clears the thread's own.
    return found;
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
  Setting* solver_stream = find<Setting>("cusolverDnGetStream");
  Setting* solver_math_mode = find<Setting>("cusolverDnGetMathMode");
};

inline const Getters& getters_of(const preload::Binding& binding) {
  if (binding.cache == nullptr) binding.cache = new Getters(binding.library);
  return *static_cast<const Getters*>(binding.cache.load());
}

/// Reads settings, attributes and codes, and remembers whether any could not be read.
class Reader {
 public:
  [[nodiscard]] bool has_failed() const { return failed_; }
  void require(bool holds) { failed_ |= !holds; }

  template <class T>
  T attribute(Getters::Attribute* get, void* object, int which) {
    T value{};
    std::size_t written = 0;
    require(get != nullptr && object != nullptr &&
            get(object, which, static_cast<void*>(&value), sizeof(value), &written) == 0);
    return value;
  }

  Type type(int code) {
    constexpr std::array types{Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64, Type::i8, Type::i32};
    const auto* found = std::ranges::find(types, code, detail::cublas::data_type_of);
    require(found != types.end());
    return failed_ ? Type::f32 : *found;
  }

  void read_cublas_handle(const Getters& get, void* handle, VendorRequest& r) {
    using namespace detail::cublas;
    r.stream = setting<NativeStream>(get.stream, handle);
    if (setting<int>(get.pointer_mode, handle) == on_device) r.pointer_mode = PointerMode::device;
    const int math = setting<int>(get.math_mode, handle) & ~no_reduced_precision_reduction;
    r.is_ordinary = math == default_math && setting<int>(get.sm_target, handle) == 0;
  }

  /// Older releases have no math mode. heddle's results repeat, so the deterministic mode needs no care.
  void read_cusolver_handle(const Getters& get, void* handle, VendorRequest& r) {
    r.stream = setting<NativeStream>(get.solver_stream, handle);
    r.is_ordinary =
        get.solver_math_mode == nullptr || setting<int>(get.solver_math_mode, handle) == detail::cusolver::default_math;
  }

 private:
  template <class T>
  T setting(Getters::Setting* get, void* handle) {
    T value{};
    require(get != nullptr && handle != nullptr && get(handle, static_cast<void*>(&value)) == 0);
    return value;
  }

  bool failed_ = false;
};

}  // namespace heddle::interposer
