#include "faces/preload/cublas.hpp"

using namespace heddle::preload;

// NOLINTNEXTLINE(readability-identifier-naming)
HEDDLE_INTERPOSED int cublasLtMatmul(void* handle, void* description, const void* alpha, const void* a, void* a_layout,
                                     const void* b, void* b_layout, const void* beta, const void* c, void* c_layout,
                                     void* d, void* d_layout, const void* algorithm, void* workspace,
                                     std::size_t workspace_bytes, void* stream) {
  static constinit Symbol symbol{"cublasLtMatmul", true};
  const CublasLtMatmul described{description, alpha, beta, {a, b, c, d}, {a_layout, b_layout, c_layout, d_layout},
                                 stream};
  return enter(symbol, HEDDLE_CALLER, described, handle, description, alpha, a, a_layout, b, b_layout, beta, c,
               c_layout, d, d_layout, algorithm, workspace, workspace_bytes, stream);
}
