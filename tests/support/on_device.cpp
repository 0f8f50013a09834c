#include "support/on_device.hpp"

#include <omp.h>

#include <cstdlib>

namespace heddle::test {
namespace {

std::string_view preferred_kernels() {
  const char* names = std::getenv("HEDDLE_KERNEL");  // NOLINT(concurrency-mt-unsafe): no test sets a variable.
  return names != nullptr ? names : "";
}

// Otherwise it names a whole family, or nothing.
bool names_kernels() { return preferred_kernels().find('.') != std::string_view::npos; }

void skip_for(const std::string& problem) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test sets a variable.
  ASSERT_EQ(std::getenv("HEDDLE_TEST_GPU"), nullptr) << problem;
  GTEST_SKIP() << problem;
}

}  // namespace

void skip_without_gpu() {
  if (devices().size() == 1) skip_for(gpu_problems().front());
}

bool is_gpu(Device device) {
  const std::string& architecture = device.properties().architecture;
  return architecture.starts_with("sm_") || architecture.starts_with("gfx");
}

void OnDevice::SetUp() {
  if (GetParam() == "cuda") skip_without_gpu();
  if (GetParam() == "hip" && amd_gpus().usable.empty()) skip_for(amd_gpus().problems.front());
  if (IsSkipped() || HasFatalFailure()) return;
  stream_.emplace(Device::named(GetParam()));
  handle_.emplace(stream());
  handle().set_math(Math::automatic);
}

void OnDevice::expect_fast_kernel(Type type) const {
  const char* vendor = std::getenv("HEDDLE_VENDOR");  // NOLINT(concurrency-mt-unsafe): no test sets a variable.
  const bool has_vendor = vendor == nullptr || vendor != std::string_view("off");
  if (on_hip() && on_gpu()) {
    EXPECT_TRUE(last_kernel() == "hip.general" || (has_vendor && last_kernel() == "rocblas")) << last_kernel();
  }
  if (!on_cuda()) return;
  const bool by_vendor = last_kernel().starts_with("cublas") && has_vendor;
  EXPECT_TRUE(by_vendor || last_kernel().starts_with(device().properties().architecture == "sm_90" ? "sm90" : "sm80"))
      << last_kernel();
  // The hostile cases are run again with each emulation preferred.
  if (names_kernels() && is_for_preferred_kernel(type) && handle_->math() != Math::ieee) {
    EXPECT_NE(preferred_kernels().find(last_kernel()), std::string_view::npos) << last_kernel();
  }
}

bool is_for_preferred_kernel(Type type) {
  if (preferred_kernels() == "sm90.triple") return type == Type::f32 || type == Type::c32;
  if (type == Type::i32 && names_kernels()) return preferred_kernels().starts_with("sm90");
  if (preferred_kernels() == "cublas.modular") return type == Type::f64 || type == Type::c64;
  return !names_kernels() || size_of(type) > 2;
}

testing::AssertionResult refuses(const std::function<void()>& f, Status status, const std::string& words) {
  try {
    f();
  } catch (const Error& error) {
    const std::string message = error.what();
    if (error.status() == status && message.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << static_cast<int>(error.status()) << ": " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

void on_threads(int count, const std::function<void(int)>& f) {
#pragma omp parallel num_threads(count)
  {
    EXPECT_EQ(omp_get_num_threads(), count);
#pragma omp barrier
    try {
      f(omp_get_thread_num());
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace heddle::test
