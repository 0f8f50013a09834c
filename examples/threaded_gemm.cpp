// OpenMP threads, each with a stream and a handle, multiply matrices on the best device present.
// usage: threaded_gemm [EDGE]

#include <cstdio>
#include <exception>
#include <heddle/heddle.hpp>
#include <string>
#include <vector>

namespace {

// Computes A A^T where row i of A holds (i + job) % 16 throughout, and counts the wrong elements.
long multiply_and_check(const heddle::Handle& handle, heddle::Index n, int job) {
  const auto row_value = [&](heddle::Index i) { return static_cast<float>((i + job) % 16); };
  std::vector<float> host(n * n);
  for (heddle::Index e = 0; e < n * n; ++e) host[e] = row_value(e % n);

  heddle::Buffer<float> a(host.size());
  heddle::Buffer<float> c(host.size());
  heddle::transfer(handle.stream(), a.data(), host.data(), a.bytes());
  const heddle::Matrix view = heddle::matrix(a.data(), n, n);
  heddle::gemm(handle, 1, view, transposed(view), 0, heddle::matrix(c.data(), n, n));
  heddle::transfer(handle.stream(), host.data(), c.data(), c.bytes());

  long wrong = 0;
  for (heddle::Index e = 0; e < n * n; ++e) {
    if (host[e] != static_cast<float>(n) * row_value(e % n) * row_value(e / n)) ++wrong;
  }
  return wrong;
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr int jobs = 8;
  const heddle::Index n = argc > 1 ? std::stol(argv[1]) : 1024;
  const heddle::Device device;
  long wrong = 0;

#pragma omp parallel reduction(+ : wrong)
  {
    const heddle::Stream stream(device);
    const heddle::Handle handle(stream);
#pragma omp for
    for (int job = 0; job < jobs; ++job) wrong += multiply_and_check(handle, n, job);
  }

  std::printf("%d products of edge %ld on %s (%s): %ld wrong elements\n", jobs, n, device.properties().name.c_str(),
              device.properties().model.c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
