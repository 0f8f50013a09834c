#include "amd/backend.hpp"

#include "core/names.hpp"
#include "gpu/queue.hpp"

namespace heddle::detail::gpu {
namespace {

Chip chip_of(const hipDeviceProp_t& card, const std::string& architecture) {
  const ChipModel* model = &amd_chip_model(architecture);
  return {model, card.multiProcessorCount, card.memPitch,
          from_environment("HEDDLE_VENDOR", "auto", allows_vendor) ? model : nullptr};
}

}  // namespace

Origin origin_of(const void* data) {
  hipPointerAttribute_t found{};
  const hipError_t error = hipPointerGetAttributes(&found, data);
  // Before HIP 6, that is the answer for ordinary memory.
  if (error == hipErrorInvalidValue) return tolerate(error), Origin{MemorySpace::pageable};
  check(error, "locating an operand");
  if (found.isManaged != 0) return {MemorySpace::device};
  if (found.type == hipMemoryTypeDevice) return {MemorySpace::device, found.device};
  // Registered memory may have another address on the GPU, and then only copies can use it.
  return {found.type == hipMemoryTypeHost && found.devicePointer == data ? MemorySpace::pinned : MemorySpace::pageable};
}

HipBackend::HipBackend(int index, const hipDeviceProp_t& card, const std::string& architecture, bool (*has_clients)())
    : RuntimeBackend(index, card.name, architecture, card.totalGlobalMem, chip_of(card, architecture)),
      null_queue_(std::make_shared<StreamQueue>(*this, platform::null_stream())),
      has_other_clients_(has_clients) {}

std::shared_ptr<GpuQueue> HipBackend::new_gpu_queue(Ordering ordering) {
  return std::make_shared<StreamQueue>(*this, ordering);
}

std::shared_ptr<GpuQueue> HipBackend::adopt(NativeStream stream) {
  constexpr std::uintptr_t legacy_stream = 1;
  if (reinterpret_cast<std::uintptr_t>(stream) <= legacy_stream) return null_queue_;
  auto* own = reinterpret_cast<hipStream_t>(stream);
  const Context::Scope scope(context());
  hipDevice_t owner = 0;
  if (!tolerate(hipStreamGetDevice(own, &owner)) || owner != properties().index) {
    fail(Status::invalid_value, "Stream::adopt: the stream is not one of HIP's on ", properties().name,
         "; pass the device that it was created on");
  }
  return std::make_shared<StreamQueue>(*this, own);
}

MemorySpace HipBackend::space_of(const void* data) {
  const Context::Scope scope(context());
  const auto [space, gpu] = origin_of(data);
  return gpu >= 0 && gpu != properties().index ? MemorySpace::other_gpu : space;
}

// A graph would keep the address of a call's workspace after the pool had taken that back.
void HipBackend::admit_work(const Context::Scope& /*scope*/, hipStream_t stream, Ordering /*ordering*/) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  check(hipStreamIsCapturing(stream, &status), "asking about graph capture");
  if (status != hipStreamCaptureStatusNone)
    fail(Status::invalid_value, "a HIP graph cannot capture calls on ", properties().name);
}

}  // namespace heddle::detail::gpu
