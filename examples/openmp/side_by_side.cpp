// The host and the GPU multiply at the same time, each for some columns of C. The GPU's arrays are heddle's memory,
// tied to the host's arrays, so that OpenMP's clauses and heddle's calls mean the same bytes.

#include <heddle/omp.hpp>
#include <vector>

#include "stages.hpp"

namespace {

constexpr long n = 1024;
constexpr long on_host = 64;  // columns

long run() {
  const heddle::Device device = heddle::omp::device();
  const heddle::Handle gpu{heddle::Stream(device)};
  const heddle::Handle cpu{heddle::Stream(heddle::Device::cpu())};
  std::printf("cpu beside %s\n", device.properties().name.c_str());

  std::vector<double> storage(3 * n * n);
  double* a = storage.data();
  double* b = a + n * n;
  double* c = b + n * n;
  heddle::Buffer<double> twin(device, storage.size());
  const heddle::omp::Association tie(a, twin);

  stage("fill A on the host, and update the device", [=] {
    for (long e = 0; e < n * n; ++e) a[e] = static_cast<double>(e % n % 7);
#pragma omp target update to(a[0 : n * n])
  });
  stage("fill B in a target region, and update the host", [=] {
#pragma omp target teams distribute parallel for map(always, from : b[0 : n * n])
    for (long e = 0; e < n * n; ++e) b[e] = static_cast<double>(e % (5 * n) >= n);
  });

  const auto columns = [](double* x, long first, long count) { return heddle::matrix(x + first * n, n, count); };
  stage("multiply on both", [&] {
    using heddle::omp::mapped;
    gemm(gpu, 1, mapped(columns(a, 0, n)), mapped(columns(b, on_host, n - on_host)), 0,
         mapped(columns(c, on_host, n - on_host)));
    gemm(cpu, 1, columns(a, 0, n), columns(b, 0, on_host), 0, columns(c, 0, on_host));
    gpu.stream().wait();
  });
  stage("fetch the device's columns", [=] {
#pragma omp target update from(c[on_host * n : (n - on_host) * n])
  });

  long wrong = 0;
  for (long e = 0; e < n * n; ++e) wrong += c[e] != static_cast<double>(e / n % 5 == 0 ? 0 : e % n % 7 * n) ? 1 : 0;
  return wrong;
}

}  // namespace

int main() { return verdict(run); }
