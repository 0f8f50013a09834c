#include "cuda/discover.hpp"

#include <array>
#include <cstdlib>

#include "core/fail.hpp"
#include "cuda/backend.hpp"
#include "cuda/driver.hpp"

namespace heddle::detail::cuda {

using namespace gpu;

namespace {

std::string version_text(int version) { return text(version / 1000, '.', version % 1000 / 10); }

Discovery explain(cudaError_t error) {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) return {{}, "no NVIDIA driver is installed (libcuda.so.1 was not found)"};
  if (error == cudaErrorInsufficientDriver) {
    return {{},
            text("the NVIDIA driver supports CUDA ", version_text(driver_version), ", but heddle was built with CUDA ",
                 version_text(CUDART_VERSION), "; update the driver, or rebuild heddle with an older toolkit")};
  }
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe): empty is not unset.
  if (error == cudaErrorNoDevice && visible != nullptr) {
    return {{}, text("CUDA_VISIBLE_DEVICES is '", visible, "', which names no GPU"), true};
  }
  return {{}, text("the NVIDIA driver reports: ", cudaGetErrorString(error))};
}

Gpu inspect(int index) {
  const auto unusable = [&](const auto&... cause) { return Gpu{nullptr, text("cuda:", index, ' ', cause...)}; };
  cudaDeviceProp chip{};
  int mode = 0;
  cudaError_t error = cudaGetDeviceProperties(&chip, index);
  if (error == cudaSuccess) error = cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, index);
  if (error != cudaSuccess) return unusable("cannot be queried: ", cudaGetErrorString(error));
  if (!is_supported_capability(chip.major)) {
    return unusable('(', chip.name, ") is sm_", chip.major, chip.minor, ", but heddle needs ", oldest_architecture,
                    " or later");
  }
  if (mode == cudaComputeModeProhibited) return unusable("is in the 'prohibited' compute mode");
  if (chip.memoryPoolsSupported == 0) return unusable("has no stream-ordered memory pools");
  try {
    return {new CudaBackend(index, chip, chip_of(chip)), {}};
  } catch (const Error& refusal) {
    return unusable("cannot be used with ", refusal.what());
  }
}

}  // namespace

Discovery discover() {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaSuccess || count == 0) return explain(error == cudaSuccess ? cudaErrorNoDevice : error);
  Discovery found;
  for (int index = 0; index < count; ++index) found.gpus.push_back(inspect(index));
  return found;
}

int gpu_holding(const void* data) {
  unsigned type = 0;
  int ordinal = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, attributes.size()> answers{&type, &ordinal};
  const CUresult result = driver().pointer_attributes(attributes.size(), attributes.data(), answers.data(),
                                                      reinterpret_cast<CUdeviceptr>(data));
  return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_DEVICE ? ordinal : -1;
}

}  // namespace heddle::detail::cuda
