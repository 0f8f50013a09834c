#pragma once

#include "core/backend.hpp"
#include "cuda/workspace.hpp"

namespace heddle::detail::cuda {

/// Puts each step on a CUDA stream. It lives inside a Context::Scope.
class CudaExecutor final : public Executor {
 public:
  explicit CudaExecutor(const Target& target) : target_(target), scratch_(target), spare_(target) {}

  std::string_view run(const Step& step) override;
  [[nodiscard]] void* scratch(Index bytes) override { return scratch_.require(bytes); }
  void reserve_for_products(Type type, Index k) override;

 private:
  std::string_view multiply(const Matmul& call);

  Target target_;
  Workspace scratch_;
  Workspace spare_;
};

}  // namespace heddle::detail::cuda
