#pragma once

#include <dlfcn.h>

#include <heddle/types.hpp>
#include <tuple>

#include "core/fork_guard.hpp"

namespace heddle::detail::gpu::vendor {

/// One of AMD's libraries, and whether it has every function that has been asked of it.
class AmdLibrary {
 public:
  /// The first of these files that is found, beside HIP's runtime or on the loader's path.
  explicit AmdLibrary(std::initializer_list<const char*> names) {
    const ForkGuard hold;
    // libheddle-rocblas has rocBLAS's names, and would get the calls that AMD's libraries make of each other. Deep
    // binding prevents that, but it also hides a program's own malloc, so it is used only then.
    const bool has_namesakes = dlsym(RTLD_DEFAULT, "heddle_rocblas_last_error") != nullptr;
    for (const char* name : names) {
      if (opened_ == nullptr) opened_ = dlopen(name, RTLD_LAZY | (has_namesakes ? RTLD_DEEPBIND : 0));
    }
    dlerror();  // NOLINT(concurrency-mt-unsafe): this clears the thread's own.
  }

  template <class Function>
  Function* find(const char* name) {
    void* address = opened_ != nullptr ? dlsym(opened_, name) : nullptr;
    has_all_ = has_all_ && address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  [[nodiscard]] bool has_all() const { return has_all_; }

 private:
  void* opened_ = nullptr;
  bool has_all_ = true;
};

/// One routine in the four types.
template <class S, class D, class C, class Z>
struct Typed {
  std::tuple<S*, D*, C*, Z*> functions;

  auto operator()(Type type, auto... given) const {
    const auto [s, d, c, z] = functions;
    if (is_complex(type)) return type == Type::c32 ? c(given...) : z(given...);
    return type == Type::f32 ? s(given...) : d(given...);
  }
};

// Members of a class that has an AmdLibrary named `library`. Their types are those in AMD's headers.
// NOLINTBEGIN(bugprone-macro-parentheses): they declare names.
#define HEDDLE_FIND(name) library.find<decltype(::name)>(#name)
#define HEDDLE_FUNCTION(name) decltype(&::name) name = HEDDLE_FIND(name)
#define HEDDLE_TYPED(name, s, d, c, z)                               \
  Typed<decltype(s), decltype(d), decltype(c), decltype(z)> name {   \
    {                                                                \
      HEDDLE_FIND(s), HEDDLE_FIND(d), HEDDLE_FIND(c), HEDDLE_FIND(z) \
    }                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Passes an address as whichever pointer the function takes.
struct Untyped {
  const void* address;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(const_cast<void*>(address));
  }
};

}  // namespace heddle::detail::gpu::vendor
