// Random calls of p?gemm on all the job's ranks, with small whole numbers, so that every element has one right value.
// It knows nothing of heddle.

#include <array>
#include <complex>
#include <cstdio>
#include <random>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the names are Netlib's.
extern "C" {
void Cblacs_pinfo(int* rank, int* ranks);
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void Cblacs_exit(int goes_on);
using Pgemm = void(const char*, const char*, const int*, const int*, const int*, const void*, const void*, const int*,
                   const int*, const int*, const void*, const int*, const int*, const int*, const void*, void*,
                   const int*, const int*, const int*);
Pgemm psgemm_, pdgemm_, pcgemm_, pzgemm_;
}
// NOLINTEND(readability-identifier-naming)

namespace {

using Number = std::complex<double>;

struct Grid {
  int context, rows, cols, row, col;
};

// The indices that one rank holds, of a dimension that is dealt out in blocks.
std::vector<int> own_indices(int length, int block, int ranks, int rank) {
  std::vector<int> own;
  for (int i = 0; i < length; ++i) {
    if (i / block % ranks == rank) own.push_back(i);
  }
  return own;
}

// The operand is the part of it from (top, left) on.
template <class T>
struct Distributed {
  Distributed(const Grid& grid, int height, int width, std::mt19937& random)
      : top(1 + random() % 9), left(1 + random() % 9), salt(random() % 1000) {
    const auto block = static_cast<int>(5 + random() % 40);
    rows = own_indices(height + top, block, grid.rows, grid.row);
    cols = own_indices(width + left, block, grid.cols, grid.col);
    layout = {1, grid.context, height + top, width + left, block, block, 0, 0, static_cast<int>(rows.size()) + 1};
    for (const int j : cols) {
      for (const int i : rows) values.push_back(narrowed(at(i - top + 1, j - left + 1)));
      values.push_back(NAN);
    }
    values.push_back(NAN);
  }

  static constexpr bool is_real = std::is_floating_point_v<T>;
  static T narrowed(Number x) {
    if constexpr (is_real) {
      return static_cast<T>(x.real());
    } else {
      return T(x);
    }
  }

  [[nodiscard]] Number at(int i, int j) const {
    const int mixed = (i + 10) * (i + 13 + 7 * j + salt) + (j + 10) * (j + 11);
    return {std::abs(mixed) % 7 - 3.0, is_real ? 0 : std::abs(mixed) % 5 - 2.0};
  }
  [[nodiscard]] Number at(char trans, int i, int j) const {
    if (trans == 'N') return at(i, j);
    return trans == 'T' ? at(j, i) : std::conj(at(j, i));
  }

  int top, left, salt;
  std::vector<int> rows, cols;
  std::array<int, 9> layout{};
  std::vector<T> values;
};

template <class T>
int wrong_elements(Pgemm* pgemm, const Grid& grid, std::mt19937& random) {
  const auto m = static_cast<int>(1 + random() % 170);
  const auto n = static_cast<int>(1 + random() % 170);
  const auto k = static_cast<int>(1 + random() % 200);
  const char transa = "NNTC"[random() % 4];
  const char transb = "NNTC"[random() % 4];
  const T alpha = Distributed<T>::narrowed({random() % 2 == 0 ? 1.0 : -2.0, 1.0 * (random() % 2)});
  const T beta = Distributed<T>::narrowed(1.0 * (random() % 3));
  const Distributed<T> a(grid, transa == 'N' ? m : k, transa == 'N' ? k : m, random);
  const Distributed<T> b(grid, transb == 'N' ? k : n, transb == 'N' ? n : k, random);
  Distributed<T> c(grid, m, n, random);
  pgemm(&transa, &transb, &m, &n, &k, &alpha, a.values.data(), &a.top, &a.left, a.layout.data(), b.values.data(),
        &b.top, &b.left, b.layout.data(), &beta, c.values.data(), &c.top, &c.left, c.layout.data());
  int wrong = 0;
  const T* found = c.values.data();
  for (const int col : c.cols) {
    for (const int row : c.rows) {
      const int i = row - c.top + 1;
      const int j = col - c.left + 1;
      const bool is_inside = i >= 0 && i < m && j >= 0 && j < n;
      Number sum = 0;
      for (int l = 0; is_inside && l < k; ++l) sum += a.at(transa, i, l) * b.at(transb, l, j);
      wrong += Number(*found++) != (is_inside ? Number(alpha) * sum + Number(beta) * c.at(i, j) : c.at(i, j)) ? 1 : 0;
    }
    wrong += std::isnan(std::real(*found++)) ? 0 : 1;
  }
  return wrong;
}

}  // namespace

int main() {
  int rank = 0;
  int ranks = 0;
  Grid grid{};
  Cblacs_pinfo(&rank, &ranks);
  Cblacs_get(-1, 0, &grid.context);
  Cblacs_gridinit(&grid.context, "R", 2, ranks / 2);
  Cblacs_gridinfo(grid.context, &grid.rows, &grid.cols, &grid.row, &grid.col);
  std::mt19937 random(1);
  int wrong = 0;
  for (int round = 0; round < 8; ++round) {
    wrong += wrong_elements<float>(psgemm_, grid, random);
    wrong += wrong_elements<double>(pdgemm_, grid, random);
    wrong += wrong_elements<std::complex<float>>(pcgemm_, grid, random);
    wrong += wrong_elements<Number>(pzgemm_, grid, random);
  }
  Cblacs_exit(0);
  std::printf(wrong == 0 ? "right\n" : "WRONG\n");
  return wrong == 0 ? 0 : 1;
}
