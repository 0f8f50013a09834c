/// What passes between the two preloaded libraries and libheddle.
///
/// Those libraries enter every process that `heddle run` starts, so they need nothing but libc: another libstdc++ or
/// libgomp would displace the program's own. They load libheddle when a call first needs it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "faces/preload/counters.hpp"

namespace heddle::preload {

/// The function that calls from one range of addresses would have reached without heddle.
struct Binding {
  std::uintptr_t begin;
  std::uintptr_t bytes;
  void* target;   ///< Null if there is none.
  void* library;  ///< A handle on the library that holds it.
  const Binding* next;
  mutable std::atomic<const void*> cache;  ///< libheddle's own data about this binding.
  bool is_internal;                        ///< The target is in the caller's own object.
  /// For each shard: where its small calls are counted.
  mutable std::array<std::atomic<CallCounters::Row*>, CallCounters::shards> small_rows;
};

struct Symbol {
  const char* name;
  bool needs_target = false;  ///< heddle cannot run every call of it alone.
  std::atomic<const Binding*> bindings{nullptr};
};

inline std::int64_t integer_at(const void* address, bool is_wide) {
  return is_wide ? *static_cast<const std::int64_t*>(address) : *static_cast<const std::int32_t*>(address);
}

/// Makes the same call to another function.
struct Forward {
  void (*call)(void* state, void* target);
  void* state;

  void operator()(void* target) const { call(state, target); }
};

template <class F>
Forward forward_by(F& f) {
  return {[](void* state, void* target) { (*static_cast<F*>(state))(target); }, &f};
}

struct BlasSymbol {
  Symbol symbol;
  const char* routine;  ///< Such as "dgemm".
  bool is_cblas;
  bool is_wide;       ///< Its name says that its integers have 64 bits.
  std::int8_t level;  ///< 4 for LAPACK.
  /// The positions of m, n, and nrhs or k, among the arguments. A routine that lacks m repeats n, and one that lacks
  /// the third repeats the first. Only rotg and rotmg have none.
  std::array<std::int8_t, 3> sizes;
  std::int8_t copied_bytes = 0;      ///< If it is a copy, the size of an element.
  const char* parameters = nullptr;  ///< If it is not in the routine table: their names, with spaces between.

  [[nodiscard]] bool is_solver() const { return level > 3; }
};

/// One of ScaLAPACK's products, which this thread is doing as a run of thin ones. See interposer/gathering.hpp.
struct Sweep {
  std::int64_t terms;  ///< The whole product's k.
  std::int64_t terms_left = terms;
  void* gathered = nullptr;  ///< libheddle's own. Once it is set, heddle_end_sweep_1 must follow.
};

struct BlasCall {
  const BlasSymbol& symbol;
  const Binding& binding;
  void* const* arguments;  ///< The address of each, as Fortran would pass it.
  void* result;            ///< Where a returned value goes.
  Forward forward;
  Sweep* sweep = nullptr;
};

/// What libheddle did with a call, for the report.
struct Outcome {
  std::array<char, 16> where{};
  const char* reason = nullptr;  ///< It stays null if the call is not to be counted.
  double work = 0;
};

inline constexpr const char* below_level3 = "levels 1 and 2 would not repay the copies";

/// Besides these, libheddle may answer with the position of a bad argument, counting from 1.
enum Answer { handled = 0, declined = -1 };

/// The arguments of any function of cuBLAS's gemm family, in cuBLAS's own codes.
struct CublasGemm {
  static constexpr const char* entry_point = "heddle_interpose_cublas_2";
  static constexpr int by_type = -1;

  const void* a;
  int a_type;
  const void* alpha;
  const void* b;
  int b_type;
  std::int64_t batch = 1;
  const void* beta;
  bool by_pointers = false;
  void* c;
  int c_type;
  int compute = by_type;
  void* handle;
  std::int64_t k, lda, ldb, ldc, m, n;
  std::int64_t stride_a = 0, stride_b = 0, stride_c = 0;
  int transa, transb;
};

struct CublasLtMatmul {
  static constexpr const char* entry_point = "heddle_interpose_cublas_lt_2";

  void* description;
  const void* alpha;
  const void* beta;
  std::array<const void*, 4> data;  ///< A, B, C and D.
  std::array<void*, 4> layouts;
  void* stream;
};

/// The arguments of one of cuSOLVER's functions, or of cuBLAS's others, in their own codes.
struct VendorRoutine {
  static constexpr const char* entry_point = "heddle_interpose_vendor_routine_2";
  static constexpr int mixed_types = -1;

  union Value {
    std::int64_t number;
    void* address;
  };

  const char* routine;  ///< Its name in the routine table.
  void* handle;
  int type;
  bool is_wide;  ///< Its pivots have 64 bits.
  void* info;
  std::array<Value, 11> values;  ///< In the table's order.
};

template <class Arguments>
struct CublasCall {
  const char* name;
  const Binding& binding;
  const Arguments& arguments;
  int& status;  ///< Forwarding the call sets it.
  Forward forward;
  CallCounters* counters;  ///< Null if there is no report.
};

}  // namespace heddle::preload

// The suffix is the protocol's version. Each of these may forward the call itself.
extern "C" {
[[gnu::visibility("default")]] int heddle_interpose_blas_3(const heddle::preload::BlasCall& call,
                                                           heddle::preload::Outcome& outcome);
[[gnu::visibility("default")]] int heddle_end_sweep_1(heddle::preload::Sweep& sweep);
[[gnu::visibility("default")]] int heddle_interpose_cublas_2(
    const heddle::preload::CublasCall<heddle::preload::CublasGemm>& call);
[[gnu::visibility("default")]] int heddle_interpose_cublas_lt_2(
    const heddle::preload::CublasCall<heddle::preload::CublasLtMatmul>& call);
[[gnu::visibility("default")]] int heddle_interpose_vendor_routine_2(
    const heddle::preload::CublasCall<heddle::preload::VendorRoutine>& call);
/// The main function of the process that drives a GPU for the drop-in BLAS.
[[gnu::visibility("default")]] int heddle_gpu_main_1(int argc, char** argv);
}
