// Fits a parabola to points by least squares, and solves a batch of small systems, on the best device.

#include <array>
#include <cmath>
#include <cstdio>
#include <heddle/heddle.hpp>
#include <vector>

namespace {

bool fit_parabola(const heddle::Handle& handle) {
  constexpr heddle::Index points = 100;
  std::vector<double> a(points * 3);
  std::vector<double> b(points);
  for (heddle::Index i = 0; i < points; ++i) {
    const double x = static_cast<double>(i) / points;
    for (int power = 0; power < 3; ++power) a[i + power * points] = std::pow(x, power);
    b[i] = 1 + 2 * x + 3 * x * x;
  }
  int info = 0;
  heddle::gels(handle, heddle::Operation::none, heddle::matrix(a.data(), points, 3),
               heddle::matrix(b.data(), points, 1), &info);
  std::printf("%g + %g x + %g x^2\n", b[0], b[1], b[2]);
  return info == 0 && std::hypot(b[0] - 1, b[1] - 2, b[2] - 3) < 1e-12;
}

bool solve_batch(const heddle::Handle& handle) {
  constexpr heddle::Index n = 2;
  constexpr heddle::Index count = 2;
  const heddle::Stream stream = handle.stream();
  // The second matrix is singular.
  const std::array<double, 8> matrices{1, 2, 3, 2, 1, 2, 2, 4};
  std::array<double, 4> x{4, 4, 5, 5};
  heddle::Buffer<double> a(stream.device(), matrices.size());
  heddle::Buffer<double> b(stream.device(), x.size());
  heddle::transfer(stream, a.data(), matrices.data(), a.bytes());
  heddle::transfer(stream, b.data(), x.data(), b.bytes());

  heddle::Buffer<int> pivots(stream.device(), n * count);
  std::array<int, count> info{};  // It is pageable, so the call waits.
  heddle::gesv(handle, batched(heddle::matrix(a.data(), n, n), count, n * n), pivots.data(),
               batched(heddle::matrix(b.data(), n, 1), count, n), info.data());

  heddle::transfer(stream, x.data(), b.data(), b.bytes());
  std::printf("x is (%g, %g), and the second system has info %d\n", x[0], x[1], info[1]);
  return info == std::array{0, 2} && x == std::array<double, 4>{1, 1, 5, 5};
}

}  // namespace

int main() {
  const heddle::Handle handle;
  return fit_parabola(handle) && solve_batch(handle) ? 0 : 1;
}
