// A tiled Cholesky factorisation as a task graph. Target regions factor the diagonal tiles, and heddle does the rest.
// Each of its calls completes a detached task, so `depend` orders them all and no thread waits for the GPU.

#include <cmath>
#include <heddle/omp.hpp>
#include <vector>

#include "stages.hpp"

namespace {

using namespace heddle;

constexpr long edge = 48;
constexpr long tiles = 6;
constexpr long area = edge * edge;
constexpr long n = edge * tiles;

// The tiles lie one after another.
long place_of(long i, long j) { return (i / edge + j / edge * tiles) * area + i % edge + j % edge * edge; }

// The factor that the program should find.
double wanted(long i, long j) {
  if (i == j) return 2;
  return i > j ? static_cast<double>((i * 7 + j * 3) % 11 - 5) / n : 0;
}

// `a` is on the device.
void factor_tile(double* a) {
#pragma omp target is_device_ptr(a)
  for (long j = 0; j < edge; ++j) {
    a[j + j * edge] = std::sqrt(a[j + j * edge]);
    for (long i = j + 1; i < edge; ++i) a[i + j * edge] /= a[j + j * edge];
    for (long l = j + 1; l < edge; ++l) {
      for (long i = l; i < edge; ++i) a[i + l * edge] -= a[i + j * edge] * a[l + j * edge];
    }
  }
}

// Makes a task that reads two tiles and updates a third, by f(handle, first, second, third).
template <class F>
void update(const std::vector<Handle>* handles, std::exception_ptr* failure, double* first, double* second,
            double* third, F f) {
  omp_event_handle_t done{};  // NOLINT(misc-const-correctness): detach sets it.
#pragma omp task detach(done) depend(in : first[0], second[0]) depend(inout : third[0])
  {
    const Handle& handle = (*handles)[omp_get_thread_num()];
    f(handle, matrix(first, edge, edge), matrix(second, edge, edge), matrix(third, edge, edge));
    omp::fulfill_after(handle.stream(), done, failure);
  }
}

void factor(Device device, double* a) {
  std::vector<Handle> handles;
  handles.reserve(omp_get_max_threads());
  for (int thread = 0; thread < omp_get_max_threads(); ++thread) handles.emplace_back(Stream(device));
  std::exception_ptr failure;
  const auto tile = [a](long i, long j) { return a + (i + j * tiles) * area; };
  const auto add = [&](double* first, double* second, double* third, auto f) {
    update(&handles, &failure, first, second, third, f);
  };

#pragma omp parallel
#pragma omp single
  for (long k = 0; k < tiles; ++k) {
    double* corner = tile(k, k);
#pragma omp task depend(inout : corner[0])
    factor_tile(corner);
    for (long i = k + 1; i < tiles; ++i) {
      add(corner, corner, tile(i, k), [](const Handle& h, Matrix l, Matrix /*same*/, Matrix b) {
        trsm(h, Side::right, 1, transposed(triangular(Triangle::lower, l)), b);
      });
      add(tile(i, k), tile(i, k), tile(i, i), [](const Handle& h, Matrix l, Matrix /*same*/, Matrix c) {
        syrk(h, -1, l, 1, symmetric(Triangle::lower, c));
      });
      for (long j = k + 1; j < i; ++j) {
        add(tile(i, k), tile(j, k), tile(i, j),
            [](const Handle& h, Matrix l, Matrix r, Matrix c) { gemm(h, -1, l, transposed(r), 1, c); });
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

long run() {
  const Device device = omp::device();
  std::printf("order %ld, on %s\n", n, device.properties().name.c_str());
  std::vector<double> storage(n * n);
  double* a = storage.data();
  stage("form A", [=] {
    for (long e = 0; e < n * n; ++e) {
      for (long l = 0; l < n; ++l) a[place_of(e % n, e / n)] += wanted(e % n, l) * wanted(e / n, l);
    }
  });
#pragma omp target data map(a[0 : n * n])
  {
    stage("factor it", [&] { factor(device, omp::mapped(storage.data())); });
  }
  // A is well conditioned, so the error is a small multiple of n times the unit roundoff.
  long wrong = 0;
  for (long j = 0; j < n; ++j) {
    for (long i = j; i < n; ++i) wrong += std::abs(a[place_of(i, j)] - wanted(i, j)) <= 4 * n * 0x1p-53 ? 0 : 1;
  }
  return wrong;
}

}  // namespace

int main() { return verdict(run); }
