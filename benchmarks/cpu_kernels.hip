// Times two HIP kernels on the CPU beside OpenMP loops, and checks their results.
//   heddle-hipcc --cpu -fopenmp benchmarks/cpu_kernels.hip -o cpu_kernels && ./cpu_kernels

#include <hip/hip_runtime.h>
#include <omp.h>

#include <random>
#include <vector>

constexpr int tile = 16;

__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

__global__ void matmul(int n, const float* a, const float* b, float* c) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, col = blockIdx.x * tile + x;
  float sum = 0;
  for (int first = 0; first < n; first += tile) {
    left[y][x] = a[row * n + first + x];
    right[y][x] = b[(first + y) * n + col];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

template <class F>
double median_seconds(int rounds, F f) {
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const double start = omp_get_wtime();
    f();
    hipDeviceSynchronize();
    times.push_back(omp_get_wtime() - start);
  }
  std::sort(times.begin(), times.end());
  return times[rounds / 2];
}

// Whole numbers keep every sum exact.
std::vector<float> random_values(int count) {
  static std::minstd_rand random;
  std::vector<float> all(count);
  for (float& each : all) each = random() % 16;
  return all;
}

float* on_device(const std::vector<float>& values) {
  float* data = nullptr;
  hipMalloc(&data, values.size() * sizeof(float));
  hipMemcpy(data, values.data(), values.size() * sizeof(float), hipMemcpyHostToDevice);
  return data;
}

bool report(const char* name, int n, double kernel, double loop, const float* result,
            const std::vector<float>& expected) {
  std::vector<float> found(expected.size());
  hipMemcpy(found.data(), result, found.size() * sizeof(float), hipMemcpyDeviceToHost);
  printf("%-6s %9d: kernel %8.3f ms, loop %8.3f ms, ratio %5.2f, %s\n", name, n, 1e3 * kernel, 1e3 * loop,
         kernel / loop, found == expected ? "right" : "WRONG");
  return found == expected;
}

bool time_saxpy(int n) {
  std::vector<float> x = random_values(n), y = random_values(n);
  float *on_x = on_device(x), *on_y = on_device(y);
  const int rounds = std::max(31, (1 << 30) / n);
  const double kernel = median_seconds(rounds, [&] { saxpy<<<(n + 255) / 256, 256>>>(n, 2, on_x, on_y); });
  const double loop = median_seconds(rounds, [&] {
#pragma omp parallel for
    for (int i = 0; i < n; ++i) y[i] = 2 * x[i] + y[i];
  });
  return report("saxpy", n, kernel, loop, on_y, y);
}

bool time_matmul(int n) {
  std::vector<float> a = random_values(n * n), b = random_values(n * n), c(n * n);
  float *on_a = on_device(a), *on_b = on_device(b), *on_c = on_device(c);
  const dim3 grid(n / tile, n / tile), block(tile, tile);
  const double kernel = median_seconds(5, [&] { matmul<<<grid, block>>>(n, on_a, on_b, on_c); });
  const double loop = median_seconds(5, [&] {
#pragma omp parallel for
    for (int at = 0; at < n * n; ++at) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[at / n * n + k] * b[k * n + at % n];
      c[at] = sum;
    }
  });
  return report("matmul", n, kernel, loop, on_c, c);
}

int main() { return time_saxpy(1 << 20) && time_saxpy(1 << 24) && time_saxpy(1 << 26) && time_matmul(512) ? 0 : 1; }
