#pragma once

#include <heddle/memory.hpp>
#include <vector>

#include "bench/cublas.hpp"
#include "catalog/argument_list.hpp"
#include "catalog/problem.hpp"

namespace heddle::command {

/// One problem in cuSOLVER, with its handle and workspace made beforehand. A driver such as gesv is two of its calls.
class CusolverCall {
 public:
  /// Whether cuSOLVER has the routine in its typed interface.
  static bool has(std::string_view routine);

  /// `operands` are the addresses of the problem's.
  CusolverCall(const Stream& stream, const catalog::Spec& spec, const std::vector<void*>& operands);
  CusolverCall(const CusolverCall&) = delete;
  CusolverCall& operator=(const CusolverCall&) = delete;
  ~CusolverCall();

  /// Enqueues it, and returns the library's name and version.
  std::string_view operator()() const;

 private:
  struct Step {
    void* function;
    catalog::ArgumentList words;
  };

  Session context_;  // It makes the stream's context current.
  void* handle_ = nullptr;
  int (*destroy_)(void*);
  std::vector<Buffer<std::byte>> workspaces_;
  std::vector<Step> steps_;
  std::string name_;
};

}  // namespace heddle::command
