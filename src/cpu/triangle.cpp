// Multiplies or solves by a small triangle. Each lane of a vector has one column of B.

#include "kernels/triangle.hpp"

#include <cstring>
#include <utility>

#include "cpu/kernels.hpp"
#include "cpu/threads.hpp"
#include "kernels/solver_steps.hpp"

namespace heddle::detail::cpu {
namespace {

constexpr int edge = TriangleBlock::common_edge;

// One row of a strip of B, with real and imaginary parts apart. Four vectors hide the multiply-add's latency.
template <class T, class Unit>
class Row {
  using Real = RealOf<T>;
  using Vector [[gnu::vector_size(Unit::bytes)]] = Real;
  static constexpr int parts = complex_number<T> ? 2 : 1;
  static constexpr int ways = 4 / parts;
  static constexpr int lanes = Unit::bytes / sizeof(Real);

 public:
  static constexpr int width = ways * lanes;

  [[nodiscard]] T get(int c) const {
    T x{};
    for (int part = 0; part < parts; ++part) std::memcpy(real_in(x, part), real_in(vectors_[part], c), sizeof(Real));
    return x;
  }
  void set(int c, T x) {
    for (int part = 0; part < parts; ++part) std::memcpy(real_in(vectors_[part], c), real_in(x, part), sizeof(Real));
  }

  void fill(T x) {
    for (int e = 0; e < parts * ways; ++e) vectors_[e / ways][e % ways] = part_of(x, e / ways) - Vector{};
  }

  void add(const Row& x, Real sign = 1) {
    for (int e = 0; e < parts * ways; ++e) vectors_[e / ways][e % ways] += sign * x.vectors_[e / ways][e % ways];
  }

  void add_product(T factor, const Row& x) {
    add(x, part_of(factor, 0));
    if constexpr (complex_number<T>) {
      for (int way = 0; way < ways; ++way) {
        vectors_[0][way] -= factor.im * x.vectors_[1][way];
        vectors_[1][way] += factor.im * x.vectors_[0][way];
      }
    }
  }

  void divide_by(T diagonal) {
    if (!complex_number<T> || part_of(diagonal, 1) == 0) {
      for (int e = 0; e < parts * ways; ++e) vectors_[e / ways][e % ways] /= part_of(diagonal, 0);
    } else if (const T reciprocal = safe_reciprocal(diagonal); !equals(reciprocal, 0)) {
      add_product(reciprocal, std::exchange(*this, {}));
    } else {
      for (int c = 0; c < width; ++c) set(c, divide(get(c), diagonal));
    }
  }

 private:
  static std::byte* real_in(const auto& object, int index) {
    return const_cast<std::byte*>(reinterpret_cast<const std::byte*>(&object)) + index * sizeof(Real);
  }

  // GCC would give it only the alignment of the baseline's vectors.
  alignas(Unit::bytes) Vector vectors_[parts][ways];
};

// One item, with an upper triangle's rows and columns reversed.
template <class T, class Unit>
class Triangle {
  using Strip = Row<T, Unit>;

 public:
  explicit Triangle(const TriangleBlock& call) : call_(call), n_(static_cast<int>(call.a.rows)) {
    const Operand& a = call.a;
    for (int j = 0; j < n_; ++j) {
      for (int i = a.unit_diagonal ? j + 1 : j; i < n_; ++i)
        rows_[i][j] = conjugate_if(a.conjugated, a.at<T>(as_lower(a, i), as_lower(a, j)));
    }
  }

  // Whole strips are loaded and stored, since a vector load must wait for narrower stores to the same place.
  void apply(Index first, Index end) const {
    Strip x[edge];
    Strip results[edge];
    for (Index left = first; left < end; left += Strip::width) {
      const auto count = static_cast<int>(std::min<Index>(end - left, Strip::width));
      load(x, call_.adds() ? call_.source : call_.b, left, count);
      if (call_.adds()) {
        load(results, call_.b, left, count);
        const T scale = value_of<T>(call_.gate);
        for (int e = 0; e < n_ * Strip::width; ++e)
          x[e / Strip::width].set(e % Strip::width, times(scale, x[e / Strip::width].get(e % Strip::width)));
      }
      for (int i = 0; i < n_; ++i) apply_to_row(i, x, results[i]);
      for_elements(call_.b, left, count,
                   [from = call_.solve ? x : results](int i, int c, T& element) { element = from[i].get(c); });
    }
  }

 private:
  // A solve leaves its result in x, for the later rows.
  void apply_to_row(int i, Strip* x, Strip& result) const {
    Strip sum = call_.adds() ? result : Strip{};
    for (int j = 0; j < i; ++j) sum.add_product(rows_[i][j], x[j]);
    if (call_.solve) {
      x[i].add(sum, -1);
      if (!call_.a.unit_diagonal) x[i].divide_by(rows_[i][i]);
    } else {
      call_.a.unit_diagonal ? sum.add(x[i]) : sum.add_product(rows_[i][i], x[i]);
      result = sum;
    }
  }

  // Calls f(i, c, the element), in the order of memory.
  template <class F>
  void for_elements(const Operand& b, Index left, int count, F f) const {
    T* corner = &b.at<T>(as_lower(call_.a, 0), left);
    const Index down = call_.a.band.above == 0 ? b.row_stride : -b.row_stride;
    const Index across = b.col_stride;
    const int n = n_;
    if (across == 1) {
      for (int i = 0; i < n; ++i) {
        for (int c = 0; c < count; ++c) f(i, c, corner[i * down + c]);
      }
      return;
    }
    for (int c = 0; c < count; ++c) {
      for (int i = 0; i < n; ++i) f(i, c, corner[i * down + c * across]);
    }
  }

  // Spare lanes repeat the first column, so that they raise no flag of their own.
  void load(Strip* rows, const Operand& b, Index left, int count) const {
    if (count < Strip::width) for_elements(b, left, 1, [=](int i, int /*c*/, T element) { rows[i].fill(element); });
    for_elements(b, left, count, [=](int i, int c, T element) { rows[i].set(c, element); });
  }

  const TriangleBlock& call_;
  int n_;
  T rows_[edge][edge];
};

}  // namespace

void run(const TriangleBlock& call) {
  if (resolved(call.gate).is(0)) return;
  with_blas_type(call.b.type, [&]<class T>(T) {
    constexpr Index widest_strip = 64;
    const auto apply = [&](Index item, Index first, Index end) {
      const TriangleBlock own = call.item(item);
      run_as(best_isa(), [&]<class Unit>(Unit) { Triangle<T, Unit>(own).apply(first, end); });
    };
    for_ranges(call.batch, call.b.cols, call.a.rows * call.a.rows / 4, apply, widest_strip);
  });
}

}  // namespace heddle::detail::cpu
