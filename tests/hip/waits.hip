// Work that needs a wait between its parts. usage: waits CASE with|without

#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <string>
#include <vector>

constexpr int n = 1 << 14;
constexpr size_t bytes = n * sizeof(float);

__global__ void produce(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 1; }
__global__ void consume(const float* x, float* y) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  y[at] = x[at];
}

int main(int count, char** words) {
  if (count != 3) return 2;
  const std::string name = words[1];
  const bool waits = std::string(words[2]) == "with";
  float *x, *y, *pinned, *managed;
  hipStream_t first, second;
  hipEvent_t event;
  rocblas_handle handle;
  hipMalloc(&x, bytes), hipMalloc(&y, bytes), hipHostMalloc(&pinned, bytes), hipMallocManaged(&managed, bytes);
  hipStreamCreateWithFlags(&first, hipStreamNonBlocking), hipStreamCreateWithFlags(&second, hipStreamNonBlocking);
  hipEventCreate(&event), rocblas_create_handle(&handle), rocblas_set_stream(handle, second);
  std::fill_n(pinned, n, 1.0F);
  const auto second_waits = [&] { waits&& hipEventRecord(event, first) + hipStreamWaitEvent(second, event); };
  const auto host_waits = [&] { waits&& hipStreamSynchronize(first); };

  float seen = 1;
  if (name == "kernel-kernel" || name == "kernel-copy" || name == "kernel-blas") {
    produce<<<n / 256, 256, 0, first>>>(x);
    second_waits();
    if (name == "kernel-kernel") consume<<<n / 256, 256, 0, second>>>(x, y);
    if (name == "kernel-copy") hipMemcpyAsync(y, x, bytes, hipMemcpyDeviceToDevice, second);
    if (name == "kernel-blas") rocblas_scopy(handle, n, x, 1, y, 1);
  } else if (name == "copy-kernel") {
    hipMemcpyAsync(x, pinned, bytes, hipMemcpyHostToDevice, first);
    second_waits();
    consume<<<n / 256, 256, 0, second>>>(x, y);
  } else if (name == "kernel-host") {
    produce<<<n / 256, 256, 0, first>>>(managed);
    host_waits();
    seen = managed[n / 2];
  } else if (name == "copy-host") {
    hipMemcpyAsync(y, pinned, bytes, hipMemcpyHostToDevice, first);
    host_waits();
    pinned[n / 2] = 2;
  } else if (name == "halves") {
    produce<<<n / 512, 256, 0, first>>>(y);
    produce<<<n / 512 + (waits ? 0 : 8), 256, 0, second>>>(y + n / 2 - (waits ? 0 : 8 * 256));
  } else {
    return 2;
  }
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  if (name != "kernel-host") hipMemcpy(&seen, y + n / 2, sizeof(seen), hipMemcpyDeviceToHost);
  return seen == 1 ? 0 : 3;
}
