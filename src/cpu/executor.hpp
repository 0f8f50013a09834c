#pragma once

#include <memory>

#include "core/backend.hpp"

namespace heddle::detail::cpu {

/// Uninitialised host memory. It throws Status::out_of_memory.
std::unique_ptr<std::byte[]> host_workspace(Index bytes);

/// Runs each step at once, in the calling thread.
class CpuExecutor final : public Executor {
 public:
  std::string_view run(const Step& step) override;
  [[nodiscard]] bool is_synchronous() const override { return true; }
  [[nodiscard]] void* scratch(Index bytes) override { return (scratch_ = host_workspace(bytes)).get(); }

 private:
  std::unique_ptr<std::byte[]> scratch_;
};

}  // namespace heddle::detail::cpu
