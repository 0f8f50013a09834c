// Powers of a block-sparse matrix, one small gemm for each pair of blocks. Each thread makes its stream and handle
// once, and keeps them from one parallel region to the next. heddle merges the calls.

#include <omp.h>

#include <cstdio>
#include <exception>
#include <heddle/heddle.hpp>
#include <vector>

namespace {

using heddle::Index;

constexpr Index blocks = 600;
constexpr Index reach = 2;  // A has blocks this far from its diagonal.
constexpr Index width = 16;
constexpr int steps = 3;

Index edge_of(Index block) { return 4 + block * 7 % 29; }

const heddle::Handle& own_handle() {
  thread_local const heddle::Handle handle{heddle::Stream()};
  return handle;
}

}  // namespace

int main() try {
  // Every block of A holds ones, so one array serves for all. X is a stack of blocks, each `width` columns wide.
  const std::vector<double> ones(32UL * 32, 1);
  std::vector<Index> starts{0};
  for (Index i = 0; i < blocks; ++i) starts.push_back(starts.back() + edge_of(i) * width);
  std::vector<double> host(starts.back(), 1);
  heddle::Buffer<double> a(ones.size());
  heddle::Buffer<double> x(host.size());
  heddle::Buffer<double> y(host.size());
  heddle::transfer(own_handle().stream(), a.data(), ones.data(), a.bytes());
  heddle::transfer(own_handle().stream(), x.data(), host.data(), x.bytes());

  std::vector<double> expected(blocks, 1);
  long calls = 0;
  const double start = omp_get_wtime();
  for (int step = 0; step < steps; ++step) {
    std::vector<double> next(blocks, 0);
#pragma omp parallel reduction(+ : calls)
    {
#pragma omp for nowait
      for (Index i = 0; i < blocks; ++i) {
        const Index first = std::max<Index>(0, i - reach);
        for (Index j = first; j <= std::min(blocks - 1, i + reach); ++j, ++calls) {
          heddle::gemm(own_handle(), 1, heddle::matrix(a.data(), edge_of(i), edge_of(j)),
                       heddle::matrix(x.data() + starts[j], edge_of(j), width), j == first ? 0 : 1,
                       heddle::matrix(y.data() + starts[i], edge_of(i), width));
          next[i] += static_cast<double>(edge_of(j)) * expected[j];
        }
      }
      own_handle().stream().wait();
    }
    std::swap(x, y);
    expected = next;
  }
  const double seconds = omp_get_wtime() - start;

  heddle::transfer(own_handle().stream(), host.data(), x.data(), x.bytes());
  long wrong = 0;
  for (Index i = 0; i < blocks; ++i) {
    for (Index e = starts[i]; e < starts[i + 1]; ++e) wrong += host[e] != expected[i] ? 1 : 0;
  }
  std::printf("%ld products on %s in %.1f ms: %ld wrong elements\n", calls, heddle::Device().properties().name.c_str(),
              1e3 * seconds, wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
