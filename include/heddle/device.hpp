#pragma once

#include <cstddef>
#include <heddle/export.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

namespace detail {
class Backend;
struct Access;
}  // namespace detail

enum class DeviceKind { cpu, cuda, check, hip };

struct DeviceProperties {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;             ///< CUDA's or HIP's number for a GPU.
  std::string name;          ///< "cpu", "cuda:N", "hip:N" or "check:N", as Device::named takes it.
  std::string model;         ///< The maker's name for the chip.
  std::string architecture;  ///< The instructions that heddle uses on it, such as "avx2" or "sm_90".
  int processors = 0;        ///< CPU threads or GPU multiprocessors.
  std::size_t memory_bytes = 0;
};

/// Where routines run. A cheap value that stays valid for the life of the process.
class HEDDLE_API Device {
 public:
  /// The device that HEDDLE_DEVICE names; by default the first usable GPU, or else the CPU.
  Device();

  static Device cpu();
  /// Throws Status::no_device, with the cause, if that GPU is absent or unusable.
  static Device cuda(int index = 0);
  /// The same for an AMD GPU, which is never a default. It has not been run on hardware: see docs/amd.md.
  static Device hip(int index = 0);
  /// One of eight simulated GPUs, for tests. See <heddle/check.hpp>.
  static Device check(int index = 0);
  /// Takes "auto", "cpu", "cuda", "cuda:N", "hip", "hip:N", "check" or "check:N".
  static Device named(std::string_view name);
  /// The GPU whose own memory this address is in, whoever allocated it; otherwise the CPU.
  static Device holding(const void* data);

  [[nodiscard]] const DeviceProperties& properties() const;
  /// Memory that could be allocated now.
  [[nodiscard]] std::size_t free_bytes() const;
  /// The most of this GPU's memory that all calls on host operands may use together. It starts as HEDDLE_MEMORY_LIMIT.
  [[nodiscard]] std::size_t memory_limit() const;
  void set_memory_limit(std::size_t bytes) const;
  /// Waits for the calls already made on all of this device's streams.
  void wait() const;

  friend bool operator==(Device, Device) = default;

 private:
  friend detail::Access;
  explicit Device(detail::Backend& backend) : backend_(&backend) {}
  detail::Backend* backend_;
};

/// The CPU, then every usable NVIDIA GPU.
HEDDLE_API std::vector<Device> devices();

/// The usable AMD GPUs, and why there is none, or why each other is unusable. It opens AMD's runtime.
struct AmdGpus {
  std::vector<Device> usable;
  std::vector<std::string> problems;
};
HEDDLE_API AmdGpus amd_gpus();

/// For a program that wants the order of one null stream across two CUDA contexts. `data` is GPU memory of the other
/// context. Until it is freed, that GPU's streams wait for the context's null stream as for their own. Each GPU follows
/// one such context, the latest named. False means that `data` is not needed: it is of no other context, or of that
/// one.
HEDDLE_API bool follow_owner_of(const void* data);

/// Why there is no GPU, or why each unusable one is so. Empty when all is well.
HEDDLE_API std::vector<std::string> gpu_problems();

/// The BLAS that the CPU device hands real and complex products to.
struct HostBlasInfo {
  std::string path;         ///< Empty if none is in use.
  std::string description;  ///< Its version and threading, or why there is none.
};
HEDDLE_API HostBlasInfo host_blas();

/// The library's version, as "major.minor.patch".
HEDDLE_API std::string_view version();

}  // namespace heddle
