#include "routines/trace.hpp"

#include "cuda/caller.hpp"

namespace heddle::detail {
namespace {

char trans_of(const ConstMatrix& a) { return a.is_transposed ? "TC"[a.is_conjugated ? 1 : 0] : 'N'; }
char uplo_of(const ConstMatrix& a) { return a.form.triangle == Triangle::upper ? 'U' : 'L'; }
char diag_of(const ConstMatrix& a) { return a.form.diagonal == Diagonal::unit ? 'U' : 'N'; }
bool has_structure(const ConstMatrix& a) { return a.form.structure != Structure::general; }
bool is_hermitian(const ConstMatrix& a) { return a.form.structure == Structure::hermitian && is_complex(a.type); }

std::string_view for_type(std::string_view routine, Type type) {
  if (routine == "dot" || routine == "ger") {
    return is_complex(type) ? std::array{"dotu", "geru"}[routine == "dot" ? 0 : 1] : routine;
  }
  return !is_complex(type) && (routine == "dotc" || routine == "gerc") ? routine.substr(0, 3) : routine;
}

CallLine level1_line(std::string_view routine, const TracedArguments& arguments) {
  const auto x = arguments.vectors.find("x");
  const Type type = (x != arguments.vectors.end() ? x : arguments.vectors.begin())->second.type;
  CallLine line(for_type(routine, type), type);
  if (x != arguments.vectors.end()) line.number("n", x->second.size);
  return line;
}

// BLAS names a level-2 routine for its matrix: ge, gb, sy, sb, sp, he, hb, hp, tr, tb or tp.
std::string level2_name(std::string_view routine, const ConstMatrix& a, bool updates) {
  if (routine.starts_with("ger")) return std::string(for_type(routine, a.type));
  std::string_view letters = is_complex(a.type) ? "hebp" : "sybp";
  if (!has_structure(a)) letters = "geb";
  if (a.form.structure == Structure::triangular) letters = "trbp";
  const Storage storage = updates && a.form.storage == Storage::banded ? Storage::full : a.form.storage;
  return std::string{letters[0], letters[1 + static_cast<int>(storage)]}.append(routine.substr(2));
}

CallLine level2_line(std::string_view routine, const ConstMatrix& a) {
  const bool updates = !routine.ends_with('v');
  const ConstMatrix stored = a.is_transposed ? transposed(a) : a;
  const bool triangular = a.form.structure == Structure::triangular;
  CallLine line(level2_name(routine, a, updates), a.type);
  if (has_structure(a)) line.letter("uplo", uplo_of(a));
  if (!updates && (triangular || !has_structure(a))) line.letter("trans", trans_of(a));
  if (triangular) line.letter("diag", diag_of(a));
  if (!has_structure(a)) line.number("m", stored.rows);
  line.number("n", stored.cols);
  if (a.form.storage == Storage::banded && has_structure(a))
    line.number("k", uplo_of(a) == 'U' ? a.form.ku : a.form.kl);
  if (a.form.storage == Storage::banded && !has_structure(a)) line.number("kl", a.form.kl).number("ku", a.form.ku);
  if (a.form.storage == Storage::full || (a.form.storage == Storage::banded && !updates)) line.number("lda", a.ld);
  return line;
}

// A level-3 call with its output by columns, as BLAS has it.
struct ColumnMajorCall {
  ColumnMajorCall(std::string_view routine, const TracedArguments& arguments)
      : a(arguments.matrices.at("A")),
        b(arguments.matrices.contains("B") ? arguments.matrices.at("B") : a),
        c(arguments.matrices.rbegin()->second),
        left(arguments.side == Side::left) {
    if (!c.is_transposed) return;
    c = transposed(c);
    if (routine.starts_with("syr")) return;
    a = transposed(a);
    b = transposed(b);
    left = !left;
    if (routine == "gemm") std::swap(a, b);
  }

  ConstMatrix a, b, c;
  bool left;
};

// Only gemm takes a transposed B; elsewhere such a B's own leading dimension would not fit.
void add_sided(CallLine& line, bool left, const ConstMatrix& a, const ConstMatrix& b, const ConstMatrix& c) {
  line.letter("side", left ? 'L' : 'R').number("m", c.rows).number("n", c.cols);
  if (!a.is_transposed || has_structure(a)) line.number("lda", a.ld);
  if (!b.is_transposed) line.number("ldb", b.ld);
}

CallLine product_line(const ColumnMajorCall& call, bool& is_plain) {
  const auto& [a, b, c, left] = call;
  const bool sided = has_structure(a) || has_structure(b);
  // The other types have no such routines.
  const bool is_blas = size_of(a.type) >= 4 && !is_integer(a.type);
  if (sided && is_blas) {
    const ConstMatrix& square = has_structure(a) ? a : b;
    CallLine line(is_hermitian(square) ? "hemm" : "symm", a.type);
    add_sided(line.letter("uplo", uplo_of(square)), has_structure(a), square, has_structure(a) ? b : a, c);
    return line;
  }
  is_plain = !has_structure(c) || !is_blas;
  CallLine line(is_plain ? "gemm" : "gemmt", a.type);
  if (!is_plain) line.letter("uplo", uplo_of(c));
  line.letter("transa", trans_of(a)).letter("transb", trans_of(b));
  if (is_plain) line.number("m", c.rows);
  return line.number("n", c.cols).number("k", a.cols).number("lda", a.ld).number("ldb", b.ld);
}

CallLine level3_line(std::string_view routine, const ColumnMajorCall& call) {
  const auto& [a, b, c, left] = call;
  const bool hermitian = is_hermitian(c);
  CallLine line(hermitian ? std::string("her").append(routine.substr(3)) : routine, a.type);
  if (routine.starts_with("syr")) {
    line.letter("uplo", uplo_of(c)).letter("trans", a.is_transposed ? "TC"[hermitian ? 1 : 0] : 'N');
    line.number("n", c.rows).number("k", a.cols).number("lda", a.ld);
    if (routine == "syr2k" && a.is_transposed == b.is_transposed) line.number("ldb", b.ld);
  } else if (routine == "geam") {
    line.letter("transa", trans_of(a)).letter("transb", trans_of(b)).number("m", c.rows).number("n", c.cols);
    line.number("lda", a.ld).number("ldb", b.ld);
  } else {
    if (routine != "dgmm") line.letter("uplo", uplo_of(a)).letter("transa", trans_of(a)).letter("diag", diag_of(a));
    add_sided(line, left, a, routine == "dgmm" ? transposed(c) : b, c);
  }
  return line;
}

// Leading dimensions are left out, since LAPACK has none for a transposed view.
CallLine solver_line(const Solver& call, const TracedArguments& arguments) {
  const ConstMatrix& a = arguments.matrices.at("A");
  const bool is_right = arguments.side == Side::right;
  const bool transposes = call.transposes != is_right || (call.kind == Solver::trtrs && a.is_transposed);
  CallLine line(name_of(call.kind), a.type);
  if (call.kind == Solver::ormqr) line.letter("side", is_right ? 'R' : 'L');
  if (has_structure(a)) line.letter("uplo", uplo_of(a));
  if (transposes) line.letter("trans", is_complex(a.type) ? 'C' : 'T');
  if (a.form.structure == Structure::triangular) line.letter("diag", diag_of(a));
  const ConstMatrix& sized = call.kind == Solver::ormqr ? arguments.matrices.at("C") : a;
  if (call.kind == Solver::getrf || call.uses_reflectors()) line.number("m", sized.rows);
  line.number("n", sized.cols);
  if (call.kind == Solver::orgqr || call.kind == Solver::ormqr) line.number("k", call.tau.rows);
  if (arguments.matrices.contains("B")) line.number("nrhs", call.b.cols);
  return call.batch != 1 ? line.number("batch", call.batch) : line;
}

}  // namespace

Range::Range(const char* name) {
  if (is_profiled()) cuda::begin_range(name);
}

Range::~Range() {
  if (is_profiled()) cuda::end_range();
}

CallLine line_of(std::string_view routine, const TracedArguments& arguments, Index batch, std::string_view memory) {
  if (arguments.solver) return solver_line(*arguments.solver, arguments);
  bool is_plain_product = false;
  CallLine line = [&] {
    if (arguments.matrices.empty()) return level1_line(routine, arguments);
    if (arguments.matrices.size() == 1) return level2_line(routine, arguments.matrices.at("A"));
    const ColumnMajorCall call(routine, arguments);
    CallLine made = routine == "gemm" ? product_line(call, is_plain_product) : level3_line(routine, call);
    return routine == "trsm" ? made : made.number("ldc", call.c.ld);
  }();
  for (const auto& [name, x] : arguments.vectors) {
    if (name == "x" || (name == "y" && routine != "syr")) line.number(name == "x" ? "incx" : "incy", x.inc);
  }
  for (const auto& [name, value] : arguments.scalars) {
    // One that the device reads is not known yet.
    if ((name == "alpha" || name == "beta") && value.address == nullptr) line.scalar(name, {value.re, value.im});
  }
  if (batch != 1) line.number("batch", batch);
  if (is_plain_product && batch == 1 && !memory.empty()) line.word("memory", memory);
  return line;
}

}  // namespace heddle::detail
