// z = x + y, twice over: in shared memory, which nothing copies, and in mapped memory, which OpenMP copies. Each time a
// target region copies x, and heddle adds y.

#include <heddle/omp.hpp>
#include <vector>

#include "stages.hpp"

namespace {

constexpr long n = 1 << 22;

void fill(float* x, float* y) {
  for (long i = 0; i < n; ++i) {
    x[i] = static_cast<float>(i % 1000);
    y[i] = static_cast<float>(i % 7);
  }
}

long count_wrong(const float* z) {
  long wrong = 0;
  for (long i = 0; i < n; ++i) wrong += z[i] != static_cast<float>(i % 1000 + i % 7) ? 1 : 0;
  return wrong;
}

// The pointers are the device's.
void add(const heddle::Handle& handle, const float* x, const float* y, float* z) {
#pragma omp target teams distribute parallel for is_device_ptr(x, z)
  for (long i = 0; i < n; ++i) z[i] = x[i];
  axpy(handle, 1, heddle::vector(y, n), heddle::vector(z, n));
  handle.stream().wait();
}

long run() {
  const heddle::Device device = heddle::omp::device();
  const heddle::Handle handle{heddle::Stream(device)};
  std::printf("on %s\n", device.properties().name.c_str());

  heddle::Buffer<float> shared(device, 3 * n, heddle::Memory::shared);
  fill(shared.data(), shared.data() + n);
  for (const char* name : {"shared: add, for the first time", "shared: add"}) {
    stage(name, [&] { add(handle, shared.data(), shared.data() + n, shared.data() + 2 * n); });
  }

  std::vector<float> plain(3 * n);
  float* x = plain.data();
  float* z = x + 2 * n;
  fill(x, x + n);
  stage("mapped: copy in", [=] {
#pragma omp target enter data map(to : x[0 : 2 * n]) map(alloc : z[0 : n])
  });
  stage("mapped: add",
        [&] { add(handle, heddle::omp::mapped(x), heddle::omp::mapped(x + n), heddle::omp::mapped(z)); });
  stage("mapped: copy out", [=] {
#pragma omp target exit data map(release : x[0 : 2 * n]) map(from : z[0 : n])
  });
  return count_wrong(shared.data() + 2 * n) + count_wrong(z);
}

}  // namespace

int main() { return verdict(run); }
