#include "gpu/runtime.hpp"

#include <cstdint>

#include "core/chips.hpp"
#include "core/fail.hpp"

namespace heddle::detail::gpu {

void fail_with(api::Error error, const char* doing) {
  tolerate(error);
  fail(error == api::out_of_memory ? Status::out_of_memory : Status::device_failure, platform::runtime_name,
       " failed while ", doing, ": ", api::error_string(error));
}

api::Error create_pool(api::Pool* pool, int index, std::size_t memory_bytes) {
  api::PoolProperties properties{};
  properties.allocType = api::pinned_allocation;
  properties.location = {api::on_device, index};
  const api::Error error = api::pool_create(pool, &properties);
  std::uint64_t kept = memory_bytes / pool_share;
  return error != api::success ? error : api::pool_set_attribute(*pool, api::release_threshold, &kept);
}

}  // namespace heddle::detail::gpu
