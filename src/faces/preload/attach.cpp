// Turns an interposer on and off in a process that is already running.

#include "faces/preload/attach.hpp"

#include <dlfcn.h>

#include "core/fork_guard.hpp"
#include "faces/preload/binding.hpp"
#include "faces/preload/lookups.hpp"
#include "faces/preload/settings.hpp"
#include "faces/preload/trampolines.hpp"

namespace heddle::preload {
namespace {

constinit std::atomic<bool> has_been_opened{false};

bool is_heddles(const Loaded& object) {
  const std::string_view name = object.name();
  return name.starts_with("libheddle-") || name.starts_with("libheddle.");
}

// A slot that holds anything else may be a variable of the program's, or lead to a wrapper.
bool holds_definition(const Loaded::Import& import) {
  const auto is_definer = [&](const Loaded& object, int /*number*/) {
    return object.holds(*import.slot) && !is_heddles(object) && object.address_of(import.name) == *import.slot;
  };
  return first_where(0, is_definer) >= 0;
}

void detach(const Loaded& module) {
  module.any_import([&](const Loaded::Import& import) {
    if (void* original = original_behind(*import.slot)) module.overwrite(import.slot, original);
    return false;
  });
}

// The linker lists an object before it has relocated it. So this waits for the loads in progress, which dlsym does, and
// visits the objects only if no other load has begun since.
template <class F>
void for_each_complete_object(F f) {
  bool is_done = false;
  while (!is_done) {
    std::uint64_t loads = 0;
    first_where(0, [&](const Loaded& object, int /*number*/) { return loads = object.loads_so_far(), true; });
    std::ignore = dlsym(RTLD_DEFAULT, "malloc");
    with_own_object([&](const Loaded& own) {
      is_done = own.loads_so_far() == loads;
      if (is_done) first_where(0, [&](const Loaded& module, int /*number*/) { return f(module, own), false; });
    });
  }
}

}  // namespace

bool is_opened_by_program() { return has_been_opened; }

void attach(const Loaded& module, const Loaded& own) {
  if (settings.choice == Settings::off || is_heddles(module)) return;
  redirect_lookups(module, own);
  module.any_import([&](const Loaded::Import& import) {
    void* interposer = own.address_of(import.name);
    // These run no call, and the program's own must stay in charge.
    const auto has = [&](const char* part) { return std::strstr(import.name, part) != nullptr; };
    if (interposer == nullptr || has("xerbla") || has("lsame") || has("cabs1") || has("RowMajor") || has("__gmon"))
      return false;
    const bool is_bound = holds_definition(import);
    if (!is_bound && !(import.is_for_calls && module.holds(*import.slot))) return false;
    if (void* trampoline = trampoline_for(import.slot, interposer, is_bound)) module.overwrite(import.slot, trampoline);
    return false;
  });
}

}  // namespace heddle::preload

/// Takes a Settings::Choice. `is_preloaded` says that the linker has bound the program to this library already.
/// Otherwise this rewrites the objects' imports. One thread may call it at a time.
HEDDLE_INTERPOSED void heddle_switch_1(int choice, bool is_preloaded) {
  using namespace heddle::preload;
  const heddle::detail::ForkGuard hold;
  settings.choice = static_cast<Settings::Choice>(choice);
  const bool is_on = choice != Settings::off;
  settings.read();
  if (is_preloaded) return;
  has_been_opened = true;
  for_each_complete_object(
      [&](const Loaded& module, const Loaded& own) { is_on ? attach(module, own) : detach(module); });
}
