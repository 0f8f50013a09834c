// Checks that an error crosses from the installed library to its caller, with its cause.

#include <cstdio>
#include <heddle/heddle.hpp>

int main() {
  const heddle::Matrix null = heddle::matrix(static_cast<float*>(nullptr), 2, 2);
  try {
    heddle::gemm(heddle::Handle(), 1, null, null, 0, null);
  } catch (const heddle::Error& error) {
    std::puts(error.what());
    return std::string_view(error.what()) == "gemm: A is a null pointer" ? 0 : 1;
  }
  return 1;
}
