// Turns descriptors back into calls of the Fortran BLAS.

#include <algorithm>
#include <limits>

#include "core/fp_modes.hpp"
#include "cpu/executor.hpp"
#include "cpu/host_blas.hpp"
#include "cpu/kernels.hpp"
#include "cpu/specials.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::cpu {
namespace {

using Routine = HostBlas::Routine;

constexpr Index largest_extent = std::numeric_limits<int>::max();
// OpenBLAS's AVX-512 kernels for small matrices reach across several columns with 32-bit offsets, and crash past this.
constexpr Index largest_ld = largest_extent / 64;

// A value, in the form that Fortran takes it.
template <class T>
struct ByAddress {
  T value;
  [[nodiscard]] const void* address() const { return &value; }
};
struct Array {
  const void* data;
  [[nodiscard]] const void* address() const { return data; }
};
ByAddress<char> pass(char letter) { return {letter}; }
ByAddress<int> pass(Index number) { return {static_cast<int>(number)}; }
Array pass(const void* data) { return {data}; }

// A routine of the host BLAS, with the guard that allows calling it.
class Function {
 public:
  Function() = default;
  // A call takes about `times` multiply-adds for each element of `a`.
  Function(Routine routine, const Operand& a, double times = 1) : address_(host_blas().find(routine, a.type)) {
    const double elements = static_cast<double>(a.rows) * static_cast<double>(a.cols);
    // The BLAS's worker threads would ignore a rounding mode or trap that the caller has set.
    if (address_ != nullptr && has_default_fp_modes())
      guard_.emplace(host_blas(), (is_complex(a.type) ? 8 : 2) * elements * times);
  }

  explicit operator bool() const { return guard_ && guard_->is_granted(); }
  [[nodiscard]] void* address() const { return address_; }

 private:
  void* address_ = nullptr;
  std::optional<HostBlas::CallGuard> guard_;
};

// Fortran passes a hidden length for each character argument. No routine has more than three.
template <class... Arguments>
void call_fortran(const Function& function, Arguments... arguments) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(decltype(pass(arguments).address())..., Length, Length, Length)>(function.address())(
      pass(arguments).address()..., 1, 1, 1);
}

// A scalar in the type of the call.
class Typed {
 public:
  Typed(const Coefficient& from, Type type) {
    const Coefficient c = resolved(from);
    single_ = c32(static_cast<float>(c.re), static_cast<float>(c.im));
    wide_ = real_type(type) == Type::f32 ? c64(single_) : c64(c.re, c.im);
    address_ = real_type(type) == Type::f32 ? static_cast<const void*>(&single_) : &wide_;
  }
  Typed(const Typed&) = delete;
  Typed& operator=(const Typed&) = delete;
  ~Typed() = default;

  [[nodiscard]] const void* address() const { return address_; }
  [[nodiscard]] c64 value() const { return wide_; }

 private:
  c32 single_;
  c64 wide_;
  const void* address_;
};

// A matrix in the form of level 2's arguments.
struct Stored {
  explicit Stored(const Operand& a)
      : s(a.stored()),
        trans(a.is_transposed ? "TC"[a.conjugated ? 1 : 0] : 'N'),
        banded(std::max(s.band.below, s.band.above) != Band::unbounded),
        ld(std::max(s.col_stride + (banded ? 1 : 0), banded ? 1 : s.rows)),
        // BLAS cannot conjugate without transposing.
        fits(ld <= largest_ld && std::max(s.rows, s.cols) <= largest_ld && (a.is_transposed || !a.conjugated)) {}

  [[nodiscard]] char uplo() const { return s.band.below == 0 ? 'U' : 'L'; }
  [[nodiscard]] Index width() const { return std::max(s.band.below, s.band.above); }
  [[nodiscard]] const void* data(Index item) const {
    return s.item(item).block(banded ? -s.band.above : 0, 0, 0, 0).data;
  }
  // `full` is the routine for full storage. Those for band and packed storage follow it in the enum.
  [[nodiscard]] Function routine(Routine full) const {
    const int storage = s.packing != 0 ? 2 : static_cast<int>(banded);
    return fits ? Function(static_cast<Routine>(static_cast<int>(full) + storage), s) : Function{};
  }

  Operand s;
  char trans;
  bool banded;
  Index ld;
  bool fits;
};

bool fits(const Operand& x) { return x.row_stride != 0 && x.rows * std::abs(x.row_stride) <= largest_ld; }

// BLAS takes a vector by its lowest address.
const void* lowest(const Operand& x, Index item) {
  return x.item(item).block(x.row_stride < 0 ? x.rows - 1 : 0, 0, 0, 0).data;
}

// Calls trmv or trsv, or their band and packed forms.
bool by_triangle(Routine full, const Operand& matrix, const Operand& x, Index batch) {
  const Stored a(matrix);
  const Function f = fits(x) ? a.routine(full) : Function{};
  const char diag = matrix.unit_diagonal ? 'U' : 'N';
  for (Index item = 0; f && item < batch; ++item) {
    const auto with = [&](auto... storage) {
      call_fortran(f, a.uplo(), a.trans, diag, x.rows, storage..., lowest(x, item), x.row_stride);
    };
    if (a.s.packing != 0) {
      with(a.data(item));
    } else {
      a.banded ? with(a.width(), a.data(item), a.ld) : with(a.data(item), a.ld);
    }
  }
  return bool{f};
}

// Whether BLAS has a routine for this symmetric or Hermitian matrix. Level 2 has none for a complex symmetric one.
bool is_plain_mirror(const Operand& a) {
  return !is_complex(a.type) || (a.structure == Structure::hermitian && !a.is_transposed);
}

// These describe an operand of level 3.
Index ld(const Operand& x) { return x.column_major() ? x.col_stride : x.row_stride; }
char trans(const Operand& x) { return x.column_major() ? 'N' : "TC"[x.conjugated ? 1 : 0]; }
bool suits(const Operand& x) {
  return ld(x) <= largest_ld && std::max(x.rows, x.cols) <= largest_extent && !(x.column_major() && x.conjugated);
}

bool suits(const Matmul& call) {
  const Type type = call.a.type;
  return call.k() > 0 && !is_integer(type) && size_of(type) > 2 && suits(call.a) && suits(call.b) && suits(call.c);
}

}  // namespace

bool gram_by_host_blas(const Matmul& call) {
  const Operand& c = call.c;
  const bool is_hermitian = c.structure == Structure::hermitian;
  const bool is_triangle = c.rows == c.cols && c.mirrored() && c.diagonal() == 0;
  // BLAS conjugates whichever factor it transposes, and only in herk.
  const bool is_gram = call.a.lies_as(call.b.transposed()) && call.a.column_major() != call.b.column_major() &&
                       (call.a.conjugated || call.b.conjugated) == is_hermitian;
  if (!is_triangle || !is_gram || !suits(call) || (is_hermitian && (call.alpha.im != 0 || call.beta.im != 0)))
    return false;
  const Function f(is_hermitian ? Routine::herk : Routine::syrk, call.a, static_cast<double>(call.n()) / 2);
  if (!f) return false;
  // BLAS does not read these parts, but MKL and BLIS let a NaN there reach the real part.
  if (is_hermitian && !call.beta.is(0)) run(Combine{.c = imaginary_diagonal(c)});
  call_fortran(f, c.band.above == 0 ? 'L' : 'U', trans(call.a), call.n(), call.k(), Typed(call.alpha, c.type).address(),
               call.a.data, ld(call.a), Typed(call.beta, c.type).address(), c.data, ld(c));
  return true;
}

bool by_host_blas(const Matmul& call) {
  if (!suits(call)) return false;
  const Type type = call.a.type;
  const Function f(Routine::gemm, call.a, static_cast<double>(call.n()));
  if (!f) return false;
  call_fortran(f, trans(call.a), trans(call.b), call.m(), call.n(), call.k(), Typed(call.alpha, type).address(),
               call.a.data, ld(call.a), call.b.data, ld(call.b), Typed(call.beta, type).address(), call.c.data,
               ld(call.c));
  return true;
}

bool by_host_blas(const Matvec& call) {
  const Typed alpha(call.alpha, call.y.type);
  const Typed beta(call.beta, call.y.type);
  if (call.a.structure == Structure::triangular) {
    const bool in_place = call.x.data == call.y.data && call.x.row_stride == call.y.row_stride;
    return in_place && alpha.value() == 1.0 && beta.value() == 0.0 &&
           by_triangle(Routine::trmv, call.a, call.x, call.batch);
  }
  // Libraries disagree on what an alpha of 0 reads.
  if (alpha.value() == 0.0 || !fits(call.x) || !fits(call.y)) return false;
  if (call.a.mirrored() && !is_plain_mirror(call.a)) return false;
  const Stored a(call.a);
  // OpenBLAS's hemv reads past the end of A.
  if (call.a.structure == Structure::hermitian && call.a.packing == 0 && !a.banded) return false;
  const Function f = a.routine(call.a.mirrored() ? Routine::hemv : Routine::gemv);
  // OpenBLAS may read past the end of x, so it gets a copy with room to spare.
  constexpr Index spare_elements = 8;
  const auto memory = host_workspace(f ? (call.x.rows + spare_elements) * size_of(call.x.type) : 0);
  const Operand x = dense(memory.get(), call.x.type, call.x.rows, 1);
  for (Index item = 0; f && item < call.batch; ++item) {
    map({MapOp::copy, {}, call.x.item(item), x}, best_isa());
    // They also disagree on whether a beta of 0 clears a NaN.
    if (beta.value() == 0.0) run(Combine{.c = call.y.item(item)});
    const auto with = [&](auto... first) {
      call_fortran(f, first..., lowest(x, 0), x.row_stride, beta.address(), lowest(call.y, item), call.y.row_stride);
    };
    const Operand& s = a.s;
    if (s.packing != 0) {
      with(a.uplo(), s.rows, alpha.address(), a.data(item));
    } else if (s.mirrored()) {
      a.banded ? with(a.uplo(), s.rows, a.width(), alpha.address(), a.data(item), a.ld)
               : with(a.uplo(), s.rows, alpha.address(), a.data(item), a.ld);
    } else {
      a.banded ? with(a.trans, s.rows, s.cols, s.band.below, s.band.above, alpha.address(), a.data(item), a.ld)
               : with(a.trans, s.rows, s.cols, alpha.address(), a.data(item), a.ld);
    }
  }
  return bool{f};
}

bool by_host_blas(const VectorSolve& call) {
  for (Index item = 0; !call.a.unit_diagonal && item < call.batch; ++item) {
    if (!has_safe_reciprocals(call.a.item(item))) return false;
  }
  return by_triangle(Routine::trsv, call.a, call.x, call.batch);
}

bool by_host_blas(const RankUpdate& call) {
  const Typed alpha(call.alpha, call.a.type);
  const Stored a(call.a);
  const bool mirrored = call.a.mirrored();
  if (alpha.value() == 0.0 || !a.fits || a.banded || !fits(call.x) || !fits(call.y) || call.x.conjugated) return false;
  if (mirrored && !is_plain_mirror(call.a)) return false;
  const bool packed = call.a.packing != 0;
  Routine routine = call.y.conjugated ? Routine::gerc : Routine::geru;
  if (mirrored && call.is_rank2) routine = packed ? Routine::hpr2 : Routine::her2;
  if (mirrored && !call.is_rank2) routine = packed ? Routine::hpr : Routine::her;
  const Function f(routine, call.a);
  for (Index item = 0; f && item < call.batch; ++item) {
    const auto with = [&](auto... first) {
      packed ? call_fortran(f, first..., a.data(item)) : call_fortran(f, first..., a.data(item), a.ld);
    };
    const void* x = lowest(call.x, item);
    const void* y = lowest(call.y, item);
    if (!mirrored) {
      with(call.a.rows, call.a.cols, alpha.address(), x, call.x.row_stride, y, call.y.row_stride);
    } else if (call.is_rank2) {
      with(a.uplo(), call.a.rows, alpha.address(), x, call.x.row_stride, y, call.y.row_stride);
    } else {
      with(a.uplo(), call.a.rows, alpha.address(), x, call.x.row_stride);
    }
  }
  return bool{f};
}

}  // namespace heddle::detail::cpu
