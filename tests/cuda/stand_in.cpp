#include "cuda/stand_in.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace heddle::test::stand_in {
namespace {

struct Gpu {
  std::uint64_t context_id = 0;  // It is 0 while there is no context.
  std::set<const void*> objects;
  std::set<const void*> pinned;
  std::set<const void*> loaded_kernels;
};

struct State {
  std::recursive_mutex mutex;
  std::array<Gpu, 2> gpus;
  Gpu second;  // A context that is not a primary one.
  std::set<const void*> ever_pinned;
  std::map<const void*, unsigned> stream_flags;
  bool is_capturing = false;
  bool is_exclusive = false;
  std::uint64_t names = 100;
  std::size_t pool_reserved = 0;
  int launches = 0;
  std::string misuse;
};

State& state = *new State;
// heddle never asks the driver about the heap.
std::array<std::array<double, 8>, 2> memories{};
thread_local Gpu* current = nullptr;
thread_local Gpu* below_current = nullptr;

template <class F>
auto locked(F f) {
  const std::lock_guard lock(state.mutex);
  return f();
}

cudaError_t require(bool holds, const char* what) {
  if (!holds) locked([&] { return state.misuse.empty() ? state.misuse = what : state.misuse; });
  return holds ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

bool is_open() { return current != nullptr && current->context_id != 0; }

template <class Handle>
cudaError_t create(Handle* handle) {
  return locked([&] {
    *handle = reinterpret_cast<Handle>(++state.names);  // NOLINT(performance-no-int-to-ptr)
    if (is_open()) current->objects.insert(*handle);
    return require(is_open(), "an object was made in no context");
  });
}

cudaError_t use(const void* handle) {
  return locked([&] {
    return require(is_open() && (handle == cudaStreamLegacy || current->objects.contains(handle)),
                   "a stream or event was stale");
  });
}

Gpu& gpu_of(CUcontext context) { return *reinterpret_cast<Gpu*>(context); }

CUresult create_context(Gpu** context) {
  if (state.is_exclusive) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  state.second.context_id = ++state.names;
  below_current = std::exchange(current, *context = &state.second);
  return CUDA_SUCCESS;
}

CUresult destroy_context(Gpu* context) {
  if (current == context) current = below_current;
  *context = {};
  return CUDA_SUCCESS;
}

CUresult pointer_attributes(unsigned count, const CUpointer_attribute* wanted, void** answers, CUdeviceptr address) {
  for (unsigned at = 0; at < count; ++at) {
    for (const int gpu : {0, 1}) {
      if (address != reinterpret_cast<CUdeviceptr>(memory_of(gpu))) continue;
      if (wanted[at] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) *static_cast<unsigned*>(answers[at]) = CU_MEMORYTYPE_DEVICE;
      if (wanted[at] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) *static_cast<int*>(answers[at]) = gpu;
    }
  }
  return CUDA_SUCCESS;
}

CUresult launch(const CUlaunchConfig* config, CUfunction kernel, void** /*arguments*/, void** /*extra*/) {
  return locked([&] {
    ++state.launches;
    if (use(config->hStream) != cudaSuccess) return CUDA_ERROR_INVALID_HANDLE;
    require(config->numAttrs == 0, "a launch needed Hopper");
    require(current->loaded_kernels.contains(kernel), "a kernel was not loaded again");
    require(current->pinned == state.ever_pinned, "memory was not pinned again");
    return CUDA_SUCCESS;
  });
}

template <class F>
void* entry(F f) {
  return reinterpret_cast<void*>(+f);
}

void* driver_function(const std::string& name) {
  static const std::map<std::string, void*> all{
      {"cuDeviceGet", entry([](int* device, int index) { return *device = index, 0; })},
      {"cuDevicePrimaryCtxRetain", entry([](Gpu** context, int gpu) {
         *context = &state.gpus.at(gpu);
         return locked([&] { return (*context)->context_id == 0 ? (*context)->context_id = ++state.names : 0; }), 0;
       })},
      {"cuDevicePrimaryCtxGetState",
       entry([](int gpu, unsigned* /*flags*/, int* active) { return *active = has_context(gpu), 0; })},
      {"cuCtxCreate", entry(create_context)},
      {"cuCtxDestroy", entry(destroy_context)},
      {"cuCtxGetId", entry([](CUcontext context, std::uint64_t* id) { return *id = gpu_of(context).context_id, 0; })},
      {"cuCtxGetCurrent", entry([](Gpu** context) { return *context = current, 0; })},
      {"cuCtxSetCurrent", entry([](Gpu* context) { return current = context, 0; })},
      {"cuCtxGetDevice", entry([](int* gpu) { return *gpu = static_cast<int>(current - state.gpus.data()), 0; })},
      {"cuMemPoolTrimTo", entry([] { return locked([] { return state.pool_reserved = 0, 0; }); })},
      {"cuMemPoolGetAttribute",
       entry([](void* /*pool*/, int /*which*/, std::uint64_t* bytes) { return *bytes = pool_bytes(), 0; })},
      {"cuPointerGetAttributes", entry(pointer_attributes)},
      {"cuLaunchKernelEx", entry(launch)}};
  const auto found = all.find(name);
  return found != all.end() ? found->second : entry([] { return 0; });
}

}  // namespace

void reset(int gpu) {
  locked([&] { return state.gpus.at(gpu) = {}, 0; });
}
void set_capturing(bool is_capturing) { state.is_capturing = is_capturing; }
void use_null_stream() { require(!state.is_capturing || current == &state.second, "the null stream broke a capture"); }
void make_exclusive() { state.is_exclusive = true; }
void* memory_of(int gpu) { return memories.at(gpu).data(); }
bool has_context(int gpu) {
  return locked([&] { return state.gpus.at(gpu).context_id != 0; });
}
bool has_second_context() { return state.second.context_id != 0; }
std::size_t pool_bytes() {
  return locked([] { return state.pool_reserved; });
}
int launches() { return state.launches; }
std::string misuse() { return state.misuse; }

// tests/CMakeLists.txt reads these names. The caller's arguments that a function has no use for are left out.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)
extern "C" {
int __wrap_cudaGetDeviceCount(int* count) { return *count = 2, 0; }
int __wrap_cudaGetDeviceProperties(cudaDeviceProp* chip) {
  *chip = {.name = "a stand-in", .totalGlobalMem = 1U << 30U, .major = 8, .multiProcessorCount = 4};
  return chip->memoryPoolsSupported = 1, 0;
}
int __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp* chip) { return __wrap_cudaGetDeviceProperties(chip); }
int __wrap_cudaDeviceGetAttribute(int* value) { return *value = 0, 0; }
int __wrap_cudaGetDriverEntryPointByVersion(const char* name, void** function) {
  return *function = driver_function(name), 0;
}
int __wrap_cudaThreadExchangeStreamCaptureMode() { return 0; }
int __wrap_cudaGetLastError() { return 0; }
int __wrap_cudaMemGetInfo(std::size_t* free) { return *free = 1U << 30U, require(is_open(), "no context was open"); }
int __wrap_cudaMemPoolCreate(cudaMemPool_t* pool) { return create(pool); }
int __wrap_cudaMemPoolSetAttribute() { return 0; }
int __wrap_cudaMallocFromPoolAsync(void** data, std::size_t bytes, void* /*pool*/, void* stream) {
  *data = memory_of(0);
  return locked([&] { return state.pool_reserved += bytes; }), use(stream);
}
int __wrap_cudaStreamGetCaptureInfo(void* stream) { return use(stream); }
int __wrap_cudaStreamGetCaptureInfo_v2(void* stream) { return use(stream); }
int __wrap_cudaStreamIsCapturing(void* stream, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return stream == cudaStreamLegacy && state.is_capturing ? cudaErrorStreamCaptureImplicit : use(stream);
}
int __wrap_cudaFreeAsync(void* /*data*/, void* stream) { return use(stream); }
int __wrap_cudaMalloc(void** data) { return *data = memory_of(0), 0; }
int __wrap_cudaFree() { return 0; }
int __wrap_cudaDeviceSynchronize() { return require(false, "a wait for the device would break a graph capture"); }
int __wrap_cudaHostRegister(void* data) {
  return locked([&] { return state.ever_pinned.insert(data), current->pinned.insert(data), 0; });
}
int __wrap_cudaStreamCreateWithFlags(cudaStream_t* stream) { return create(stream); }
int __wrap_cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags) {
  const cudaError_t error = create(stream);
  return locked([&] { return state.stream_flags[*stream] = flags; }), error;
}
int __wrap_cudaStreamGetFlags(void* stream, unsigned* flags) {
  return *flags = locked([&] { return state.stream_flags[stream]; }), use(stream);
}
int __wrap_cudaStreamDestroy(void* stream) { return use(stream); }
int __wrap_cudaStreamSynchronize(void* stream) { return use(stream); }
int __wrap_cudaStreamQuery(void* stream) { return use(stream); }
int __wrap_cudaEventCreate(cudaEvent_t* event) { return create(event); }
int __wrap_cudaEventRecord(void* event, void* stream) { return use(event) | use(stream); }
int __wrap_cudaEventSynchronize(void* event) { return use(event); }
int __wrap_cudaEventDestroy(void* event) { return use(event); }
int __wrap_cudaFuncSetAttribute() { return 0; }
int __wrap_cudaGetKernel(const void** handle, const void* kernel) {
  return locked([&] { return current->loaded_kernels.insert(*handle = kernel), 0; });
}
int __wrap_cudaGetFuncBySymbol(const void** handle, const void* kernel) { return __wrap_cudaGetKernel(handle, kernel); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)

}  // namespace heddle::test::stand_in
