#include "faces/preload/lookups.hpp"

#include <dlfcn.h>

#include "faces/preload/trampolines.hpp"

namespace heddle::preload {

extern "C" {
void* heddle_dlsym(void* library, const char* name);

[[gnu::used]] void* heddle_dlsym_in_library(void* library, const char* name) {
  void* found = dlsym(library, name);
  void* interposer = nullptr;
  if (found == nullptr || std::strncmp(name, "cu", 2) != 0) return found;
  with_own_object([&](const Loaded& own) { interposer = own.holds(found) ? nullptr : own.address_of(name); });
  void* trampoline = interposer != nullptr ? trampoline_to(interposer, found) : nullptr;
  return trampoline != nullptr ? trampoline : found;
}
}

#ifdef __x86_64__
// RTLD_DEFAULT and RTLD_NEXT are 0 and -1. What they find depends on the return address, so those lookups jump.
asm(R"(
  .pushsection .text
  .globl heddle_dlsym
  .hidden heddle_dlsym
heddle_dlsym:
  endbr64
  lea 1(%rdi), %rax
  cmp $1, %rax
  ja heddle_dlsym_in_library
  jmp dlsym@PLT
  .popsection
)");

void redirect_lookups(const Loaded& module, const Loaded& own) {
  const auto is_in = [&](const char* folder) { return std::strstr(module.path(), folder) != nullptr; };
  if ((!is_in("/jax_plugins/") && !is_in("/jax_cuda")) || !own.defines("cublasGemmEx")) return;
  module.any_import([&](const Loaded::Import& import) {
    if (std::strcmp(import.name, "dlsym") == 0) module.overwrite(import.slot, reinterpret_cast<void*>(&heddle_dlsym));
    return false;
  });
}
#else
void redirect_lookups(const Loaded& /*module*/, const Loaded& /*own*/) {}
#endif

}  // namespace heddle::preload
