// When preloaded, it makes cuBLAS seem not to be installed.

#include <dlfcn.h>

#include <cstring>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] void* dlopen(const char* name, int mode) {
  if (name != nullptr && std::strstr(name, "libcublas") != nullptr) return nullptr;
  return reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(name, mode);
}
