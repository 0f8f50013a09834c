/// Reads a call of cuSOLVER, or of cuBLAS outside its gemm family, by the routine table.
#pragma once

#include <optional>

#include "faces/flat/catalog.hpp"
#include "faces/interposer/vendor_request.hpp"
#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

struct RoutineRequest final : VendorRequest {
  [[nodiscard]] detail::Workload workload() const override;
  [[nodiscard]] const void* output() const override;
  [[nodiscard]] detail::CallLine line() const override;
  void run(const Handle& handle, bool& has_written) const override;

  const catalog::Entry* entry = nullptr;
  flat::Arguments arguments;
  void* info = nullptr;  ///< cuSOLVER's.
};

/// It is nullopt for a call that is invalid, or that heddle cannot represent.
std::optional<RoutineRequest> read(const preload::CublasCall<preload::VendorRoutine>& call);

}  // namespace heddle::interposer
