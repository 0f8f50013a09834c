#pragma once

#include <array>
#include <heddle/types.hpp>
#include <optional>
#include <string>

#include "catalog/problem.hpp"

namespace heddle::command {

/// Many small calls by each thread, each on dense operands of its own.
struct Loop {
  int calls = 1;
  int batch = 1;                  ///< Items in each call's strided batch.
  std::optional<Index> min_edge;  ///< Each call's sizes are then drawn from here up to the case's.
  bool wait_each = false;
  bool one_output = false;
  bool by_rocblas = false;
};

/// What is done to a product's random operands, to give the guards work.
enum class DataPattern { none, graded, nan, relu, dominant, permutation };
inline constexpr std::array pattern_names{"", "graded", "nan", "relu", "dominant", "permutation"};

/// One call to measure. Vector routines use n, incx, incy and alpha alone.
struct Case {
  std::string routine;
  Type type = Type::f32;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  char transa = 'N';
  char transb = 'N';
  Index lda = 0;
  Index ldb = 0;
  Index ldc = 0;
  Index incx = 1;
  Index incy = 1;
  double alpha = 1;
  double beta = 0;
  oracle::Signs signs = oracle::Signs::mixed;
  DataPattern pattern = DataPattern::none;
  int threads = 1;
  std::optional<Loop> loop;
  std::string memory = "device";
  std::string placement;  ///< Empty for the handle's own.
  std::string math;       ///< Likewise.
  int line = 0;           ///< In a file of cases.

  /// For a routine that is run from the routine table. The fields above then repeat it, for the report.
  std::optional<catalog::Spec> spec;

  [[nodiscard]] bool counts_operations() const { return spec ? spec->entry->level >= 3 : is_product(); }
  [[nodiscard]] Math math_mode() const { return math.empty() ? Math::automatic : math_named(math); }
  [[nodiscard]] bool is_product() const { return routine == "gemm"; }
  [[nodiscard]] Type output_type() const { return is_product() && type == Type::i8 ? Type::i32 : type; }
};

/// A call's arrays: A, B and C, or x, nothing and y. scal has only an output.
struct Arrays {
  const void* first = nullptr;
  const void* second = nullptr;
  void* output = nullptr;
};

}  // namespace heddle::command
