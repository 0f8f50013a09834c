// One integer product in heddle's device memory, three ways: by heddle, by a target region, and, if the program is
// built with -DWITH_KERNEL and integer_kernel.cu, by a kernel of its own on heddle's stream.

#include <heddle/omp.hpp>
#include <stdexcept>
#include <vector>

#include "stages.hpp"

#ifdef WITH_KERNEL
bool launch_product(heddle::NativeStream stream, const int* a, const int* b, int* c, int n);
#endif

namespace {

constexpr int n = 256;
constexpr int area = n * n;

long run() {
  const heddle::Device device = heddle::omp::device();
  const heddle::Stream stream(device);
  std::printf("on %s\n", device.properties().name.c_str());

  std::vector<int> host(2UL * area);
  for (int e = 0; e < 2 * area; ++e) host[e] = e * 7919 % 2001 - 1000;
  std::vector<int> exact(area);
  for (int e = 0; e < area; ++e) {
    for (int l = 0; l < n; ++l) exact[e] += host[e % n + l * n] * host[area + l + e / n * n];
  }
  heddle::Buffer<int> memory(device, 3UL * area);
  int* a = memory.data();
  int* b = a + area;
  int* c = b + area;
  stage("copy in", [&] { transfer(stream, a, host.data(), host.size() * sizeof(int)); });

  long wrong = 0;
  const auto check = [&](const char* name, const auto& multiply) {
    fill_async(stream, c, std::byte{0xff}, area * sizeof(int));
    stream.wait();
    stage(name, [&] {
      multiply();
      stream.wait();
    });
    transfer(stream, host.data(), c, area * sizeof(int));
    for (int e = 0; e < area; ++e) wrong += host[e] != exact[e] ? 1 : 0;
  };
  check("by heddle", [&] {
    gemm(heddle::Handle(stream), 1, heddle::matrix(a, n, n), heddle::matrix(b, n, n), 0, heddle::matrix(c, n, n));
  });
  check("by a target region", [a, b, c] {
    const int* left = a;
    const int* right = b;
    int* out = c;
#pragma omp target teams distribute parallel for is_device_ptr(left, right, out)
    for (int e = 0; e < area; ++e) {
      int sum = 0;
      for (int l = 0; l < n; ++l) sum += left[e % n + l * n] * right[l + e / n * n];
      out[e] = sum;
    }
  });
#ifdef WITH_KERNEL
  check("by the program's kernel", [&] {
    if (!launch_product(stream.native(), a, b, c, n)) throw std::runtime_error("the kernel was refused");
  });
#endif
  return wrong;
}

}  // namespace

int main() { return verdict(run); }
