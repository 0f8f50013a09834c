// What a kernel may use, each against values that the host works out. It runs on every device.

#include <hip/hip_bf16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <vector>

int failures = 0;
#define EXPECT(condition) ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), ++failures))

template <class T>
struct Array {
  explicit Array(size_t count, T value = T()) : size(count) {
    hipMalloc(&data, size * sizeof(T));
    hipMemcpy(data, std::vector<T>(size, value).data(), size * sizeof(T), hipMemcpyHostToDevice);
  }
  ~Array() { hipFree(data); }
  std::vector<T> values() const {
    std::vector<T> all(size);
    EXPECT(hipGetLastError() == hipSuccess);
    EXPECT(hipMemcpy(all.data(), data, size * sizeof(T), hipMemcpyDeviceToHost) == hipSuccess);
    return all;
  }
  template <class F>
  bool is(F expected) const {
    const std::vector<T> all = values();
    for (int at = 0; at < int(size); ++at) {
      if (all[at] != T(expected(at))) return printf("element %d is %g\n", at, double(all[at])), false;
    }
    return true;
  }

  T* data;
  size_t size;
};

__device__ __noinline__ unsigned place(uint3 at, dim3 size) { return at.x + size.x * (at.y + size.y * at.z); }

namespace inner {
template <class T, int Step>
__global__ void __launch_bounds__(256) number(T* out, T start = 7) {
  const unsigned id = place(blockIdx, gridDim) * blockDim.x * blockDim.y * blockDim.z + place(threadIdx, blockDim);
  start += Step * id;
  out[id] += start;
}
}  // namespace inner

void grids() {
  const Array<long> out(2 * 3 * 4 * 5 * 2 * 3);
  const dim3 grid(2, 3, 4), block(5, 2, 3);
  const char* text = "f<<<1, 1>>>() __shared__ {";
  if (text[1] == '<')
    inner::number<long, 2><<<grid, block>>>(out.data);
  else
    EXPECT(false);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(inner::number<long, 1>), grid, block, 0, NULL, out.data, 1'000);
  void (*by_pointer)(long*, long) = inner::number<long, 0>;
  by_pointer<<<dim3{24}, std::vector<int>{60 >> 1}[0]>>>(out.data, 'a');
  long start = 3, *data = out.data;
  void* arguments[] = {&data, &start};
  hipLaunchKernel(by_pointer, grid, block, arguments, 0, nullptr);
  EXPECT(out.is([](int at) { return 3 * at + 1107; }));
  EXPECT(strlen(text) == 26);

  by_pointer<<<1, 2000>>>(out.data, 1);
  EXPECT(hipGetLastError() != hipSuccess);
  by_pointer<<<0, 1>>>(out.data, 1);
  EXPECT(hipGetLastError() != hipSuccess);
}

extern __shared__ int anywhere[];

__global__ void reverse(int* out, int count) {
  __shared__ int fixed[2][128], votes;
  extern __shared__ float sized[];
  const int t = threadIdx.x;
  if (t >= count) return;
  fixed[1][t] = t + 1000 * blockIdx.x;
  sized[t] = t;
  const int odd = __syncthreads_count(t % 2);
  if (t == 0) votes = odd + (static_cast<void*>(anywhere) == sized);
  __syncthreads();
  out[blockIdx.x * count + t] = fixed[1][count - 1 - t] + int(sized[(t + 1) % count]) + votes;
}

__global__ void halve(int* out) {
  __shared__ int sums[32];
  volatile int* each = sums;
  const int t = threadIdx.x;
  each[t] = t;
  __syncthreads();
  for (int step = 16; step > 0; step /= 2)
    if (t < 16) each[t] += each[t + step];
  if (t == 0) *out = each[0];
}

void barriers() {
  const Array<int> out(40 * 96), sum(1);
  reverse<<<40, 128, 96 * sizeof(float)>>>(out.data, 96);
  EXPECT(out.is([](int at) { return 95 - at % 96 + at / 96 * 1000 + (at + 1) % 96 + 49; }));
  halve<<<1, 32>>>(sum.data);
  EXPECT(sum.values()[0] == 31 * 16);
}

__global__ void shuffle(double* sums, int* moved, int* votes) {
  const int t = threadIdx.x;
  double sum = t;
  for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor(sum, step);
  sums[t] = sum;
  moved[t] = __shfl(t, 3, 8) + 1000 * __shfl_down(t, 2, 16) + 1000000 * __shfl_up(t, 1);
  const int all = __popcll(__ballot(t % 4 == 0)) + 100 * __any(t == 5) + 1000 * __all(t < 64);
  votes[t] = t % 2 == 0 ? all : all + 10000 * __popcll(__ballot(1));
}

void warps() {
  hipDeviceProp_t device;
  hipGetDeviceProperties(&device, 0);
  const int w = device.warpSize;
  printf("a warp has %d lanes\n", w);
  const Array<double> sums(128);
  const Array<int> moved(128), votes(128);
  shuffle<<<1, 128>>>(sums.data, moved.data, votes.data);
  EXPECT(sums.is([=](int t) { return t / w * w * w + w * (w - 1) / 2; }));
  EXPECT(moved.is(
      [=](int t) { return t / 8 * 8 + 3 + 1000 * (t % 16 < 14 ? t + 2 : t) + 1000000 * (t % w ? t - 1 : t); }));
  EXPECT(votes.is([=](int t) { return w / 4 + 100 * (t < w) + 1000 * (t < 64) + t % 2 * 10000 * (w / 2); }));
}

__constant__ int weights[4];
__device__ unsigned long long total = 5;

__global__ void count(int* bins, float* sum, double* wide, int* most) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&bins[t % 4], weights[t % 4]);
  atomicAdd(sum, 0.5F);
  unsafeAtomicAdd(wide, 0.25);
  atomicMax(most, t);
  atomicAdd(&total, 2ULL);
}

void atomics_and_symbols() {
  const Array<int> bins(4), most(1);
  const Array<float> sum(1);
  const Array<double> wide(1);
  const int given[] = {1, 2, 3, 4};
  EXPECT(hipMemcpyToSymbol(HIP_SYMBOL(weights), given, sizeof(given)) == hipSuccess);
  count<<<400, 100>>>(bins.data, sum.data, wide.data, most.data);
  unsigned long long found = 0;
  EXPECT(hipMemcpyFromSymbol(&found, HIP_SYMBOL(total), sizeof(found)) == hipSuccess && found == 80005);
  EXPECT(bins.is([](int at) { return 10000 * (at + 1); }));
  EXPECT(sum.values()[0] == 20000 && wide.values()[0] == 10000 && most.values()[0] == 39999);
  EXPECT(hipMemcpyToSymbol(weights, given, sizeof(given), 4) == hipErrorInvalidValue &&
         hipGetLastError() != hipSuccess);
}

__host__ __device__ int side() {
#ifdef __HIP_DEVICE_COMPILE__
  return 1;
#else
  return 2;
#endif
}

template <class F>
__global__ void compute(float* out, float4 v, F f) {
  const hipFloatComplex z = hipFloatComplex(v.x, v.y) * make_hipFloatComplex(0, 1);
  const float values[] = {(v + v * 2.0F).z,
                          z.x,
                          __half2float(__hadd(__float2half(2048), __float2half(v.x))),
                          __bfloat162float(__float2bfloat16(257.0F)),
                          rsqrtf(v.w),
                          fminf(v.x, v.y) + max(1, 2),
                          float(__clz(1) + __ffs(8)),
                          float(side()),
                          f(v.y),
                          __int_as_float(0x40000000)};
  out[threadIdx.x] = values[threadIdx.x];
  if (threadIdx.x == 0) printf("hello from %s\n", "a kernel");
}

void arithmetic() {
  const Array<float> out(10);
  const float scale = 5;
  compute<<<1, 10>>>(out.data, make_float4(1, 2, 3, 4), [=] __device__(float x) { return scale * x; });
  const float expected[] = {9, -2, 2048, 256, 0.5, 3, 35, 1, 10, 2};
  EXPECT(out.is([&](int at) { return expected[at]; }));
  EXPECT(side() == 2);
}

__global__ void increment(double* x) { x[threadIdx.x] += 1; }

void order_with_blas() {
  const Array<double> x(64);
  const double two = 2;
  hipStream_t stream;
  rocblas_handle handle;
  hipGraph_t graph;
  hipGraphExec_t ready;
  hipStreamCreate(&stream), rocblas_create_handle(&handle), rocblas_set_stream(handle, stream);
  const auto step = [&] {
    increment<<<1, 64, 0, stream>>>(x.data);
    EXPECT(rocblas_dscal(handle, 64, &two, x.data, 1) == rocblas_status_success);
  };
  for (int round = 0; round < 10; ++round) step();
  hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
  step();
  EXPECT(hipStreamEndCapture(stream, &graph) == hipSuccess);
  hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0);
  for (int round = 0; round < 10; ++round) hipGraphLaunch(ready, stream);
  EXPECT(x.is([](int) { return (1 << 21) - 2; }));
  hipGraphExecDestroy(ready), hipGraphDestroy(graph), rocblas_destroy_handle(handle), hipStreamDestroy(stream);
}

void from_threads() {
  std::vector<std::thread> threads;
  const Array<int> out(4 * 8 * 96);
  for (int own = 0; own < 4; ++own) {
    threads.emplace_back([&, own] {
      reverse<<<8, 96, 96 * sizeof(float), hipStreamPerThread>>>(out.data + own * 8 * 96, 96);
      hipStreamSynchronize(hipStreamPerThread);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT(out.is([](int at) { return 95 - at % 96 + at / 96 % 8 * 1000 + (at + 1) % 96 + 49; }));
}

int main() {
  for (auto test : {grids, barriers, warps, atomics_and_symbols, arithmetic, order_with_blas, from_threads}) test();
  puts(failures == 0 ? "all right" : "failed");
  return failures;
}
