#include "faces/preload/binding.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace heddle::preload {
namespace {

// One loaded object. The program's own has an empty path.
struct Object {
  std::array<char, PATH_MAX> path{};
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
};

// The loader's lock is held during the walk, so each object is copied out, and opened afterwards.
bool find_object(int index, Object& found) {
  struct Walk {
    int to_skip;
    Object& found;
  } walk{index, found};
  const auto visit = [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
    auto& [to_skip, object] = *static_cast<Walk*>(data);
    if (to_skip-- > 0) return 0;
    object = {};
    std::strncpy(object.path.data(), info->dlpi_name, object.path.size() - 1);
    for (const ElfW(Phdr)* part = info->dlpi_phdr; part != info->dlpi_phdr + info->dlpi_phnum; ++part) {
      if (part->p_type != PT_LOAD) continue;
      object.begin = std::min(object.begin, info->dlpi_addr + part->p_vaddr);
      object.end = std::max(object.end, info->dlpi_addr + part->p_vaddr + part->p_memsz);
    }
    return 1;
  };
  return dl_iterate_phdr(visit, &walk) != 0;
}

// This library under any name, or another copy.
bool is_heddles(void* address) {
  Dl_info theirs{};
  Dl_info own{};
  if (dladdr(address, &theirs) == 0 || dladdr(reinterpret_cast<void*>(&is_heddles), &own) == 0) return false;
  return theirs.dli_fbase == own.dli_fbase || std::strstr(theirs.dli_fname, "/libheddle-") != nullptr;
}

// OpenBLAS's OpenMP build would wait in a forked child for threads that only the parent has.
void guard_against_fork(void* library) {
  constexpr int uses_openmp = 2;
  static constinit std::atomic<void*> set_threads{nullptr};
  auto* threading = reinterpret_cast<int (*)()>(dlsym(library, "openblas_get_parallel"));
  void* none = nullptr;
  void* found = dlsym(library, "openblas_set_num_threads");
  if (threading == nullptr || threading() != uses_openmp || found == nullptr) return;
  if (!set_threads.compare_exchange_strong(none, found)) return;
  pthread_atfork(nullptr, nullptr, [] { reinterpret_cast<void (*)(int)>(set_threads.load())(1); });
}

bool accept(void* target, Binding& binding) {
  Dl_info found{};
  if (target == nullptr || is_heddles(target) || dladdr(target, &found) == 0) return false;
  binding.target = target;
  binding.library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (binding.library != nullptr) guard_against_fork(binding.library);
  return true;
}

// Looks in an object and in what it needs. One that has the symbol stays open, so that the binding stays true.
void* look_in(const Object& object, const char* name) {
  void* handle = object.path[0] != '\0' ? dlopen(object.path.data(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (handle != nullptr && found == nullptr) dlclose(handle);
  return found;
}

void search(const Symbol& symbol, std::uintptr_t caller, Binding& binding) {
  const char* name = symbol.name;
  if (accept(dlsym(RTLD_NEXT, name), binding)) {
    binding.bytes = UINTPTR_MAX;
    return;
  }
  // Code that was made at run time is in no object.
  constexpr std::uintptr_t page = 4096;
  binding.begin = caller / page * page;
  binding.bytes = page;
  Object object;
  for (int index = 0; find_object(index, object); ++index) {
    if (caller < object.begin || caller >= object.end) continue;
    binding.begin = object.begin;
    binding.bytes = object.end - object.begin;
    // A caller that was linked to heddle alone has no other BLAS, whatever else is loaded.
    void* linked = look_in(object, name);
    if (accept(linked, binding) || (!symbol.needs_target && (linked != nullptr || object.path[0] == '\0'))) return;
  }
  for (int index = 0; find_object(index, object); ++index) {
    if (accept(look_in(object, name), binding)) return;
  }
}

}  // namespace

// Two threads may add the same binding, which does no harm.
const Binding& add_binding(Symbol& symbol, const void* caller) {
  void* memory = std::malloc(sizeof(Binding));
  if (memory == nullptr) fail_to_find(symbol);
  Binding& binding = *std::construct_at(static_cast<Binding*>(memory));
  search(symbol, reinterpret_cast<std::uintptr_t>(caller), binding);
  dlerror();  // NOLINT(concurrency-mt-unsafe): this clears the thread's own.
  binding.next = symbol.bindings;
  while (!symbol.bindings.compare_exchange_weak(binding.next, &binding)) continue;
  return binding;
}

void fail_to_find(const Symbol& symbol) {
  constexpr int not_found = 127;
  std::fprintf(stderr, "heddle: the program called %s, but no library that is loaded can run it\n", symbol.name);
  _exit(not_found);
}

}  // namespace heddle::preload
