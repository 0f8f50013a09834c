#include "cuda/executor.hpp"

#include <algorithm>

#include "cuda/driver.hpp"
#include "cuda/kernels.hpp"

namespace heddle::detail::cuda {

void CudaExecutor::reserve_for_products(Type type, Index k) {
  // Only Hopper's kernels take workspace.
  if (target_.spare == nullptr && target_.chip.sm == 90) target_.spare = spare_.require(least_workspace(type, k));
}

std::string_view CudaExecutor::execute(const Matmul& call) {
  const Kernel<Matmul>& kernel = choose(call, target_.chip);
  if (kernel.takes_batches) {
    kernel.launch(call, target_);
    return kernel.name;
  }
  if (call.batch > 1) reserve_for_products(call.a.type, call.k());
  for (Index item = 0; item < call.batch; ++item) kernel.launch(call.item(item), target_);
  return kernel.name;
}

std::string_view CudaExecutor::execute(const Map& call) {
  const Kernel<Map>& kernel = choose(call, target_.chip);
  kernel.launch(call, target_);
  return kernel.name;
}

std::string_view CudaExecutor::execute(const Transfer& call) {
  const bool dense = call.height == 1 || (call.to_pitch == call.width && call.from_pitch == call.width);
  if (dense) {
    check(cudaMemcpyAsync(call.to, call.from, call.width * call.height, cudaMemcpyDefault, target_.stream), "copying");
  } else if (std::max(call.to_pitch, call.from_pitch) <= target_.chip.max_pitch) {
    check(cudaMemcpy2DAsync(call.to, call.to_pitch, call.from, call.from_pitch, call.width, call.height,
                            cudaMemcpyDefault, target_.stream),
          "copying");
  } else {
    for (std::size_t index = 0; index < call.height; ++index) {
      const Transfer part = call.run(index);
      check(cudaMemcpyAsync(part.to, part.from, part.width, cudaMemcpyDefault, target_.stream), "copying");
    }
  }
  return "memcpy";
}

template <class Call>
std::string_view CudaExecutor::execute(const Call& call) {
  cuda::run(call, target_);
  return "cuda.general";
}

std::string_view CudaExecutor::run(const Step& step) {
  return std::visit([&](const auto& call) { return execute(call); }, step);
}

}  // namespace heddle::detail::cuda
