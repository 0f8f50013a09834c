#include <heddle/memory.hpp>

#include "faces/cxx/access.hpp"
#include "plan/allocations.hpp"
#include "routines/routines.hpp"

namespace heddle {

using detail::Access;

void* allocate(Device device, std::size_t count, std::size_t size, Memory kind) {
  return detail::allocate(Access::backend(device), count, size, kind);
}

void deallocate(void* data) { detail::deallocate(data); }

void detail::deallocate_quietly(void* data) noexcept {
  try {
    deallocate(data);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed GPU fails again at the next wait, which can say so.
  }
}

void transfer_async(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  detail::transfer(*Access::queue(stream), to, from, bytes);
}

void transfer_async(const Stream& stream, Matrix to, ConstMatrix from) {
  detail::transfer(*Access::queue(stream), to, from);
}

void transfer(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  transfer_async(stream, to, from, bytes);
  stream.wait();
}

void transfer(const Stream& stream, Matrix to, ConstMatrix from) {
  transfer_async(stream, to, from);
  stream.wait();
}

}  // namespace heddle
