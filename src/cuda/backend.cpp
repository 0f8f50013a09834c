#include "cuda/backend.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdint>

#include "core/fail.hpp"
#include "core/host_address.hpp"
#include "core/libraries.hpp"
#include "core/names.hpp"
#include "cuda/queue.hpp"

namespace heddle::detail::gpu {
namespace {

constinit std::atomic<bool> has_pinned_heap{false};

}  // namespace

Chip chip_of(const cudaDeviceProp& card) {
  const ChipModel& own = chip_model(text("sm_", card.major, card.minor), card.name);
  const ChipModel* model = from_environment(
      "HEDDLE_CHIP", "", [&](std::string_view name) { return name.empty() ? &own : &limited_chip_model(own, name); });
  return {model, card.multiProcessorCount, card.memPitch,
          from_environment("HEDDLE_VENDOR", "auto", allows_vendor) ? &own : nullptr};
}

CudaBackend::CudaBackend(int index, const cudaDeviceProp& card, const Chip& chip)
    : RuntimeBackend(index, card.name,
                     chip.model->architecture.empty() ? text("sm_", card.major, card.minor)
                                                      : std::string(chip.model->architecture),
                     card.totalGlobalMem, chip),
      null_queue_(std::make_shared<CudaQueue>(*this, cudaStreamLegacy)) {}

std::shared_ptr<GpuQueue> CudaBackend::new_gpu_queue(Ordering ordering) {
  return std::make_shared<CudaQueue>(*this, ordering);
}

std::shared_ptr<GpuQueue> CudaBackend::adopt(NativeStream stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return null_queue_;
  const Context::Scope scope(context());
  CUcontext owner = nullptr;
  check(driver().stream_context(stream, &owner), "adopting a stream");
  if (owner != context().handle()) {
    fail(Status::invalid_value, "Stream::adopt: the stream does not belong to the primary context of ",
         properties().name, "; pass the device that it was created on");
  }
  return std::make_shared<CudaQueue>(*this, stream);
}

// Freeing a pool's memory does not wait for the GPU, so a byte of the other kind is freed first.
cudaError_t CudaBackend::free_when_idle(void* data) {
  if (void* byte = nullptr; origin_of(data).owner == nullptr) {
    const cudaError_t error = tolerate(cudaMalloc(&byte, 1)) ? cudaFree(byte) : cudaDeviceSynchronize();
    if (error != cudaSuccess) return error;
  }
  return cudaFree(data);
}

bool CudaBackend::pin(void* data, std::size_t bytes) {
  if (!RuntimeBackend::pin(data, bytes)) return false;
  if (is_in_heap(data)) has_pinned_heap = true;
  return true;
}

int CudaBackend::attribute(int number) const {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(number), properties().index),
        "asking for an attribute");
  return value;
}

bool CudaBackend::is_exclusive() const { return attribute(cudaDevAttrComputeMode) != cudaComputeModeDefault; }

CudaBackend::Origin CudaBackend::origin_of(const void* data) {
  context().refuse_if_forked();
  // Asking the driver takes longer than a tiny product, and the heap is seldom pinned.
  if (is_in_heap(data) && !has_pinned_heap && !has_other_clients()) return {MemorySpace::pageable};
  // The driver's query needs no context, and so takes half the time of the runtime's.
  unsigned type = 0;
  int ordinal = 0;
  CUcontext owner = nullptr;
  unsigned is_managed = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                        CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, attributes.size()> answers{&type, &ordinal, static_cast<void*>(&owner), &is_managed};
  check(driver().pointer_attributes(attributes.size(), attributes.data(), answers.data(),
                                    reinterpret_cast<CUdeviceptr>(data)),
        "locating an operand");
  if (type == 0) return {MemorySpace::pageable};
  if (type == CU_MEMORYTYPE_DEVICE && ordinal == properties().index) return {MemorySpace::device, owner};
  if (is_managed != 0) return {MemorySpace::device};
  if (type == CU_MEMORYTYPE_DEVICE) return {MemorySpace::other_gpu};

  const Context::Scope scope(context());
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, data), "locating an operand");
  return {found.type == cudaMemoryTypeHost && found.devicePointer == data ? MemorySpace::pinned : MemorySpace::pageable,
          owner};
}

MemorySpace CudaBackend::prepare_operand(const void* data) {
  const Origin origin = origin_of(data);
  context().wait_for_null_stream(origin.owner);
  return origin.space;
}

CUcontext CudaBackend::followed() {
  const void* memory = followed_memory_;
  return memory != nullptr ? origin_of(memory).owner : nullptr;
}

bool CudaBackend::follow_owner_of(const void* data) {
  CUcontext owner = origin_of(data).owner;
  if (!context().may_be_another(owner) || owner == followed()) return false;
  followed_memory_ = data;
  return true;
}

void CudaBackend::admit_work(const Context::Scope& scope, cudaStream_t /*stream*/, Ordering ordering) {
  if (ordering != Ordering::independent) wait_for_other_contexts(scope.previous());
  wait_for_openmp();
}

void CudaBackend::wait_for_other_contexts(CUcontext thread_context) {
  context().wait_for_null_stream(thread_context);
  if (CUcontext named = followed(); named != thread_context) context().wait_for_null_stream(named);
}

void CudaBackend::wait_for_openmp() {
  if (!has_gcc_offload_plugin()) return;
  std::call_once(openmp_probed_, [&] {
    const auto allocate = reinterpret_cast<void* (*)(std::size_t, int)>(dlsym(RTLD_DEFAULT, "omp_target_alloc"));
    if (allocate == nullptr) return;
    // libgomp uses the thread's current context if there is one, and keeps the first that it sees. So the first
    // allocation gives it heddle's context if it has none yet. The second, with no context current, reveals the one
    // that it uses.
    static_cast<void>(allocate(1, properties().index));
    check(driver().set_context(nullptr), "finding OpenMP's context");
    openmp_memory_ = allocate(1, properties().index);
    check(driver().set_context(context().handle()), "selecting the GPU");
  });
  if (openmp_memory_ != nullptr) context().wait_for_null_stream(origin_of(openmp_memory_).owner);
}

bool CudaBackend::has_other_clients() const { return has_other_cuda_client(); }

}  // namespace heddle::detail::gpu
