/// Reads a call of cuBLAS's gemm family, and its handle's settings.
#pragma once

#include <heddle/blas.hpp>
#include <optional>

#include "faces/interposer/vendor_request.hpp"
#include "faces/preload/protocol.hpp"

namespace heddle::interposer {

/// D = alpha A B + beta C + bias
struct CublasRequest final : VendorRequest {
  [[nodiscard]] detail::Workload workload() const override;
  [[nodiscard]] const void* output() const override { return d.data; }
  [[nodiscard]] detail::CallLine line() const override;
  void run(const Handle& handle, bool& has_written) const override;

  Scalar alpha = 0;
  ConstMatrix a;
  ConstMatrix b;
  Scalar beta = 0;
  ConstMatrix c;
  Matrix d;
  std::optional<ConstVector> bias;
};

/// Each returns nullopt for a call that heddle cannot represent, which includes most invalid ones.
std::optional<CublasRequest> read(const preload::CublasCall<preload::CublasGemm>& call);
std::optional<CublasRequest> read(const preload::CublasCall<preload::CublasLtMatmul>& call);

}  // namespace heddle::interposer
