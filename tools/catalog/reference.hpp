#pragma once

#include <string_view>
#include <vector>

#include "catalog/problem.hpp"
#include "oracle/verdict.hpp"

namespace heddle::catalog {

/// Netlib's reference BLAS, from dlopen. Null if it is not installed.
void* netlib();

/// A function of a Fortran BLAS or LAPACK, with the way that it returns a complex number.
struct FortranFunction {
  /// `library` is from dlopen, and `name` has no underscore.
  FortranFunction(void* library, std::string_view name);

  void* address;  ///< Null if the library has no such function.
  bool has_hidden_results;
};

/// `operands` are the addresses of the problem's. The function's value is stored in the last of them: a position as an
/// Index, and any other as `result_type`.
void call_fortran(const FortranFunction& function, const Spec& spec, const std::vector<void*>& operands,
                  Type result_type);

/// What a problem's outputs should be, according to the double-precision routines of a Fortran BLAS.
///
/// A second run on the operands' magnitudes gives the size of each sum, and so its bound. The few routines that BLAS
/// lacks are worked from their definitions. A solver is judged by its backward error instead.
class Reference {
 public:
  /// `library` is from dlopen.
  Reference(const Problem& problem, void* library);

  /// Judges DeviceOperands::download. Any change outside the named elements is wrong.
  [[nodiscard]] oracle::Verdict judge(const std::vector<oracle::Array>& outputs) const;

 private:
  [[nodiscard]] std::vector<oracle::Array> run(void* library, bool magnitudes) const;
  void judge_item(oracle::Verdict& verdict, std::size_t operand, Index start, const oracle::Array& got) const;

  const Problem& problem_;
  std::vector<oracle::Array> values_;
  std::vector<oracle::Array> sizes_;
};

/// Runs a routine that BLAS lacks, on f64 or c64 operands that start at `starts`. False if BLAS has it. Complex rotg
/// counts as lacking from any but Netlib's, since OpenBLAS 0.3.26's can give a NaN.
bool run_extension(const Spec& spec, std::vector<oracle::Array>& operands, const std::vector<Index>& starts,
                   bool is_netlib);

}  // namespace heddle::catalog
