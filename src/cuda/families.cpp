#include "cuda/families.hpp"

namespace heddle::detail::gpu {

constexpr std::array<const KernelFamily*, 4> all_families{&hopper_family, &portable_family, &vendor_family,
                                                          &general_family};

}  // namespace heddle::detail::gpu
