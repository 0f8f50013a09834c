#include "core/libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/fork_guard.hpp"

namespace heddle::detail {
namespace {

using Segment = ElfW(Phdr);

// Whether any loaded object passes a test. The scan is repeated only after the loader has added an object.
class ObjectScan {
 public:
  using Test = bool (*)(const dl_phdr_info&);
  constexpr explicit ObjectScan(Test test) : test_(test) {}

  bool operator()() {
    if (holds_) return true;
    const ForkGuard hold;
    dl_iterate_phdr(visit, this);
    return holds_;
  }

 private:
  // The loader's lock is held throughout, so the list cannot change during the inner walk.
  static int visit(dl_phdr_info* first, std::size_t /*size*/, void* self) {
    auto& scan = *static_cast<ObjectScan*>(self);
    if (scan.loads_seen_ == first->dlpi_adds) return 1;
    const auto passes = [](dl_phdr_info* object, std::size_t /*size*/, void* test) {
      return (*static_cast<Test*>(test))(*object) ? 1 : 0;
    };
    if (dl_iterate_phdr(passes, static_cast<void*>(&scan.test_)) != 0) scan.holds_ = true;
    scan.loads_seen_ = first->dlpi_adds;
    return 1;
  }

  Test test_;
  std::atomic<bool> holds_{false};
  std::atomic<std::uint64_t> loads_seen_{0};
};

std::string_view file_name(const dl_phdr_info& object) {
  const std::string_view path = object.dlpi_name;
  return path.substr(path.rfind('/') + 1);
}

// How the clients of one GPU runtime are known.
struct Runtime {
  // A library that links to the runtime or opens it contains one of the first three. Interpreters call C through the
  // last.
  std::array<std::string_view, 4> marks;
  // The starts of the names of libraries that act only when called, and that heddle itself opens.
  std::span<const std::string_view> passive;
};

using namespace std::string_view_literals;
constexpr std::array nvidia_libraries{"libcuda.so"sv, "libnvidia-"sv, "libcublas"sv};
constexpr std::array amd_libraries{"libamd"sv, "libhsa"sv, "libroc"sv, "libhipblaslt"sv, "libheddle-hip."sv};
constexpr Runtime cuda_runtime{{"libcuda", "libcublas", "cuInit", "ffi_call"}, nvidia_libraries};
constexpr Runtime hip_runtime{{"libamdhip64", "librocblas", "libhsa-runtime", "ffi_call"}, amd_libraries};

// A sanitizer's memmem would report the red zones between a library's constants, so this is a plain loop.
__attribute__((no_sanitize("address", "thread"))) bool has_mark(const Runtime& runtime, const char* bytes,
                                                                std::size_t count) {
  std::array<bool, 256> starts_a_mark{};
  for (const std::string_view mark : runtime.marks) starts_a_mark.at(mark.front()) = true;
  for (std::size_t at = 0; at < count; ++at) {
    if (!starts_a_mark[static_cast<unsigned char>(bytes[at])]) continue;
    for (const std::string_view mark : runtime.marks) {
      std::size_t same = 0;
      while (same < mark.size() && at + same < count && bytes[at + same] == mark[same]) ++same;
      if (same == mark.size()) return true;
    }
  }
  return false;
}

template <const Runtime& Of>
bool is_client(const dl_phdr_info& object) {
  const std::span segments(object.dlpi_phdr, object.dlpi_phnum);
  const auto is_loaded = [](const Segment& segment) { return segment.p_type == PT_LOAD; };
  const auto holds_heddle = [&](const Segment& segment) {
    const auto own = reinterpret_cast<std::uintptr_t>(&has_other_cuda_client);
    return is_loaded(segment) && own - object.dlpi_addr - segment.p_vaddr < segment.p_memsz;
  };
  const std::string_view name = file_name(object);
  const bool is_passive =
      std::ranges::any_of(Of.passive, [&](std::string_view start) { return name.starts_with(start); });
  if (is_passive || std::ranges::any_of(segments, holds_heddle)) return false;

  // Executable segments are large, so they are searched only if the linker has merged the constants into them.
  const bool has_constants_apart = std::ranges::any_of(
      segments, [&](const Segment& segment) { return is_loaded(segment) && segment.p_flags == PF_R; });
  return std::ranges::any_of(segments, [&](const Segment& segment) {
    const bool is_searched =
        is_loaded(segment) && (segment.p_flags & PF_R) != 0 && (!has_constants_apart || (segment.p_flags & PF_X) == 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* start = reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr);
    return is_searched && has_mark(Of, start, segment.p_filesz);
  });
}

constinit ObjectScan cuda_clients(is_client<cuda_runtime>);
constinit ObjectScan hip_clients(is_client<hip_runtime>);
constinit ObjectScan drivers([](const dl_phdr_info& object) { return file_name(object).starts_with("libcuda.so"); });
constinit ObjectScan offload_plugins([](const dl_phdr_info& object) {
  return file_name(object).starts_with("libgomp-plugin-nvptx");
});

}  // namespace

bool has_other_cuda_client() { return cuda_clients(); }
bool has_other_hip_client() { return hip_clients(); }
bool has_gcc_offload_plugin() { return offload_plugins(); }

int current_cuda_device() {
  if (!drivers()) return -1;
  static auto* const get_device = [] {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return reinterpret_cast<int (*)(int*)>(driver != nullptr ? dlsym(driver, "cuCtxGetDevice") : nullptr);
  }();
  int device = -1;
  return get_device != nullptr && get_device(&device) == 0 ? device : -1;
}

}  // namespace heddle::detail
