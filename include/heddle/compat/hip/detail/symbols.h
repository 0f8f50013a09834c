/* The host's access to __device__ and __constant__ variables. */
#pragma once

#define HIP_SYMBOL(name) name

/* A variable is named as it is. Its address, or any other value, would be taken for a variable. */
template <class T, class... Rest>
hipError_t hipMemcpyToSymbol(const T&&, Rest...) = delete;
template <class T, class... Rest>
hipError_t hipMemcpyToSymbolAsync(const T&&, Rest...) = delete;
template <class T, class... Rest>
hipError_t hipMemcpyFromSymbol(void*, const T&&, Rest...) = delete;
template <class T, class... Rest>
hipError_t hipMemcpyFromSymbolAsync(void*, const T&&, Rest...) = delete;
template <class T>
hipError_t hipGetSymbolAddress(void**, const T&&) = delete;

template <class T>
hipError_t hipGetSymbolAddress(void** address, const T& symbol) {
  size_t bytes = 0;
  return heddle_hip::find_symbol(address, &bytes, symbol);
}

template <class T>
hipError_t hipGetSymbolSize(size_t* bytes, const T& symbol) {
  void* address = nullptr;
  return heddle_hip::find_symbol(&address, bytes, symbol);
}

namespace heddle_hip {

/* Calls copy(the address of those bytes of the variable). */
template <class T, class Copy>
hipError_t with_symbol(const T& symbol, size_t bytes, size_t offset, Copy copy) {
  void* address = nullptr;
  size_t size = 0;
  if (const hipError_t error = find_symbol(&address, &size, symbol)) return error;
  if (offset > size || bytes > size - offset)
    return heddle_hip_report(hipErrorInvalidValue, "the copy goes past the end of the variable");
  return copy(static_cast<char*>(address) + offset);
}

}  // namespace heddle_hip

template <class T>
hipError_t hipMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return heddle_hip::with_symbol(symbol, bytes, offset, [&](void* to) { return hipMemcpy(to, from, bytes, kind); });
}

template <class T>
hipError_t hipMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return heddle_hip::with_symbol(symbol, bytes, offset, [&](void* from) { return hipMemcpy(to, from, bytes, kind); });
}

template <class T>
hipError_t hipMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset, hipMemcpyKind kind,
                                  hipStream_t stream = nullptr) {
  return heddle_hip::with_symbol(symbol, bytes, offset,
                                 [&](void* to) { return hipMemcpyAsync(to, from, bytes, kind, stream); });
}

template <class T>
hipError_t hipMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset, hipMemcpyKind kind,
                                    hipStream_t stream = nullptr) {
  return heddle_hip::with_symbol(symbol, bytes, offset,
                                 [&](void* from) { return hipMemcpyAsync(to, from, bytes, kind, stream); });
}
