/// One test body for every device.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <heddle/heddle.hpp>
#include <optional>
#include <string>

namespace heddle::test {

inline constexpr std::array all_types{Type::f16, Type::bf16, Type::f32, Type::f64,
                                      Type::c32, Type::c64,  Type::i8,  Type::i32};

/// Skips the current test if there is no GPU. With HEDDLE_TEST_GPU set, it fails the test instead.
void skip_without_gpu();

bool is_gpu(Device device);

class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  /// False if SetUp skipped or failed the test.
  [[nodiscard]] bool has_device() const { return stream_.has_value(); }
  [[nodiscard]] Device device() const { return stream().device(); }
  [[nodiscard]] const Stream& stream() const { return *stream_; }
  [[nodiscard]] Handle& handle() { return *handle_; }
  [[nodiscard]] bool on_cuda() const { return device().properties().kind == DeviceKind::cuda; }
  [[nodiscard]] bool on_hip() const { return device().properties().kind == DeviceKind::hip; }
  [[nodiscard]] bool on_gpu() const { return is_gpu(device()); }
  /// Whether the AMD plug-in's kernels run on the CPU, a fiber for each thread, and so need the smallest sizes.
  [[nodiscard]] bool on_fibers() const { return on_hip() && !on_gpu(); }
  [[nodiscard]] bool on_check() const { return device().properties().kind == DeviceKind::check; }

  /// On a GPU, expects this thread's latest call to have run a kernel of the chip's own family, or of its vendor.
  void expect_fast_kernel(Type type) const;

 private:
  std::optional<Stream> stream_;
  std::optional<Handle> handle_;
};

/// Passes if f throws a heddle::Error with that status, whose message contains `words`.
testing::AssertionResult refuses(const std::function<void()>& f, Status status, const std::string& words);

/// Runs f(0) to f(count - 1) on as many OpenMP threads, released together.
void on_threads(int count, const std::function<void(int)>& f);

/// False where HEDDLE_KERNEL has no emulation for the type, so that a second run would only repeat the first.
bool is_for_preferred_kernel(Type type);

}  // namespace heddle::test

#define HEDDLE_RUN_ON(Suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), [](const auto& each) { return each.param; })
/// For a fixture of the test's own, derived from OnDevice.
#define HEDDLE_RUN_ON_EVERY_DEVICE(Suite) HEDDLE_RUN_ON(Suite, "cpu", "check", "cuda", "hip")

#define HEDDLE_SUITE_ON(Suite, ...) \
  class Suite : public OnDevice {}; \
  HEDDLE_RUN_ON(Suite, __VA_ARGS__)
#define HEDDLE_SUITE(Suite) HEDDLE_SUITE_ON(Suite, "cpu", "check", "cuda", "hip")
/// For long tests of arithmetic, where a check device would only run the CPU's kernels again.
#define HEDDLE_LARGE_SUITE(Suite) HEDDLE_SUITE_ON(Suite, "cpu", "cuda", "hip")
