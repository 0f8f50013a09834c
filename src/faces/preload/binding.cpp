#include "faces/preload/binding.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "core/fork_guard.hpp"
#include "faces/preload/attach.hpp"
#include "faces/preload/objects.hpp"
#include "faces/preload/trampolines.hpp"

namespace heddle::preload {
namespace {

// Whether the address is in this library, under any name, or in another copy of it.
bool is_heddles(void* address) {
  Dl_info theirs{};
  Dl_info own{};
  if (dladdr(address, &theirs) == 0 || dladdr(reinterpret_cast<void*>(&is_heddles), &own) == 0) return false;
  return theirs.dli_fbase == own.dli_fbase || std::strstr(theirs.dli_fname, "/libheddle-") != nullptr;
}

// A reference to one version of a symbol passes over the libraries that have other versions of it.
void* look_up(void* scope, const char* name, const char* version) {
  void* first = dlsym(scope, name);
  return version != nullptr && first != nullptr && object_at(first).has_versions ? dlvsym(scope, name, version) : first;
}

// Searches an object and its dependencies. If the symbol is found the object stays open, so that the binding stays
// valid.
void* look_in(int index, const char* name, const char* version = nullptr) {
  void* handle = index > 0 ? dlopen(object_numbered(index).path.data(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* found = handle != nullptr ? look_up(handle, name, version) : nullptr;
  if (handle != nullptr && found == nullptr) dlclose(handle);
  return found;
}

void* unless_heddles(void* address) { return address != nullptr && !is_heddles(address) ? address : nullptr; }

// A library that is in the global scope must look past itself.
void* global_scope() { return is_opened_by_program() ? RTLD_DEFAULT : RTLD_NEXT; }

// What the linker would have bound the name to in one object. It searches the global scope, as that stood at the time,
// and then the scope of the dlopen that loaded the object.
void* definition_for(int index, const char* name) {
  const char* version = version_wanted(index, name);
  void* global = unless_heddles(look_up(global_scope(), name, version));
  void* local = unless_heddles(look_in(root_of(index), name, version));
  if (global == nullptr || local == nullptr) return global != nullptr ? global : local;
  const int global_index = object_at(global).index;
  const bool came_later = global_index > index && global_index > object_at(local).index;
  return came_later && !object_numbered(index).binds_lazily ? local : global;
}

void* target_for(const Symbol& symbol, int caller, bool by_trampoline) {
  const char* name = symbol.name;
  if (by_trampoline || (caller >= 0 && next_importer(caller, name) == caller)) {
    // A caller that was linked to heddle alone has no other BLAS, whatever else is loaded.
    void* found = definition_for(caller, name);
    if (found != nullptr ||
        (!symbol.needs_target && (root_of(caller) == 0 || look_in(root_of(caller), name) != nullptr)))
      return found;
  }
  // It was a tail call, or came through a function pointer, so the real caller is some other importer.
  for (int index = next_importer(0, name); index >= 0; index = next_importer(index + 1, name)) {
    // A BLAS imports its own functions, so it does not count as a caller.
    void* found = definition_for(index, name);
    if (found != nullptr && object_at(found).index != index) return found;
  }
  // The pointer came from dlsym.
  if (void* global = unless_heddles(dlsym(global_scope(), name))) return global;
  for (int index = 1; object_numbered(index).index >= 0; ++index) {
    if (void* found = unless_heddles(look_in(index, name))) return found;
  }
  return nullptr;
}

void search(const Symbol& symbol, const void* caller, Binding& binding) {
  const detail::ForkGuard hold;
  const void* slot = slot_behind(caller);
  const Object object = object_at(slot != nullptr ? slot : caller);
  void* looked_up = definition_behind(caller);
  if (slot != nullptr) keep_trampoline(caller);
  if (slot != nullptr || looked_up != nullptr) {
    binding.begin = reinterpret_cast<std::uintptr_t>(caller);
    binding.bytes = 1;
  } else {
    // Code that was made at run time is in no object.
    constexpr std::uintptr_t page = 4096;
    binding.begin = object.index >= 0 ? object.begin : reinterpret_cast<std::uintptr_t>(caller) / page * page;
    binding.bytes = object.index >= 0 ? object.end - object.begin : page;
  }
  binding.target = looked_up != nullptr ? looked_up : target_for(symbol, object.index, slot != nullptr);
  binding.is_internal = reinterpret_cast<std::uintptr_t>(binding.target) - object.begin < object.end - object.begin;
  // Neither may be unloaded, since another object could take its addresses.
  if (object.index > 0) dlopen(object.path.data(), RTLD_LAZY | RTLD_NOLOAD);
  if (Dl_info found{}; binding.target != nullptr && dladdr(binding.target, &found) != 0)
    binding.library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

// Two threads may add the same binding, which does no harm.
const Binding& add_binding(Symbol& symbol, const void* caller) {
  void* memory = std::malloc(sizeof(Binding));
  if (memory == nullptr) fail_to_find(symbol);
  Binding& binding = *std::construct_at(static_cast<Binding*>(memory));
  search(symbol, caller, binding);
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
