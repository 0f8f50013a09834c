#include "faces/preload/trampolines.hpp"

#include <dlfcn.h>

#include <atomic>
#include <utility>

#include "faces/preload/binding.hpp"
#include "faces/preload/loaded.hpp"
#include "faces/preload/lookups.hpp"

namespace heddle::preload {

#ifdef __x86_64__
constexpr std::size_t trampoline_count = 4096;
#else
constexpr std::size_t trampoline_count = 0;
#endif
constexpr std::size_t trampoline_bytes = 32;

/// Trampoline i calls the target of route i.
struct Route {  // NOLINT(misc-use-internal-linkage): the assembly names an array of them.
  std::atomic<void*> target;
  void** slot;
  void* definition;
  bool is_for_calls;  ///< Otherwise the slot may be a variable of the program's.
};
static_assert(sizeof(Route) == 32);

extern "C" {
extern std::byte heddle_trampolines[];
[[gnu::used]] constinit Route heddle_routes[trampoline_count + 1]{};
}

// Each copies 20 words of arguments on the stack, which is more than any interposed function has, and leaves those in
// registers alone.
#ifdef __x86_64__
asm(R"(
  .pushsection .text
.Lcopy_arguments:
  .set .Lword, 0
  .rept 20
  mov 184 + 8 * .Lword(%rsp), %r11
  mov %r11, 8 + 8 * .Lword(%rsp)
  .set .Lword, .Lword + 1
  .endr
  ret

  .balign 32
  .globl heddle_trampolines
  .hidden heddle_trampolines
heddle_trampolines:
  .cfi_startproc
  .cfi_def_cfa_offset 176
  .set .Lroute, 0
  .rept 4096
  endbr64
  sub $168, %rsp
  call .Lcopy_arguments
  call *heddle_routes + 32 * .Lroute(%rip)
  add $168, %rsp
  ret
  .balign 32
  .set .Lroute, .Lroute + 1
  .endr
  .cfi_endproc
  .popsection
)");
#else
std::byte heddle_trampolines[1];
#endif

namespace {

std::size_t number_of(const void* address) {
  return (reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(heddle_trampolines)) /
         trampoline_bytes;
}

std::byte* new_trampoline(void* target) {
  static constinit std::atomic<std::size_t> used{0};
  const std::size_t number = used++;
  if (number >= trampoline_count) return nullptr;
  heddle_routes[number].target = target;
  return heddle_trampolines + number * trampoline_bytes;
}

// The objects from `first_new` on are loading together, so one library among them is no cause for doubt.
bool is_contested(const char* name, const Loaded& own, int first_new) {
  const auto next_definer = [&](int from) {
    return first_where(from,
                       [&](const Loaded& object, int /*number*/) { return object != own && object.defines(name); });
  };
  const int first = next_definer(0);
  return first >= 0 && first < first_new && next_definer(first + 1) >= 0;
}

void add_trampolines(const Loaded& module, const Loaded& own, int first_new) {
  module.any_import([&](const Loaded::Import& import) {
    void* target = *import.slot;
    const bool may_reach_heddle = own.holds(target) || (import.is_for_calls && module.holds(target));
    if (!may_reach_heddle || !own.defines(import.name) || !is_contested(import.name, own, first_new)) return false;
    if (std::byte* trampoline = new_trampoline(target)) {
      heddle_routes[number_of(trampoline)].slot = import.slot;
      heddle_routes[number_of(trampoline)].is_for_calls = import.is_for_calls;
      module.overwrite(import.slot, trampoline);
    }
    return false;
  });
}

// The loader's lock orders these calls. The first is for the objects that the program starts with, which all bind
// alike.
void notice_new_objects() {
  static constinit std::uint64_t loads_seen = 0;
  std::uint64_t loads = 0;
  first_where(0, [&](const Loaded& object, int /*number*/) { return loads = object.loads_so_far(), true; });
  const std::uint64_t added = loads - std::exchange(loads_seen, loads);
  if (added == 0 || added == loads) return;
  int count = 0;
  first_where(0, [&](const Loaded& /*object*/, int /*number*/) { return ++count, false; });
  const int first_new = count - static_cast<int>(std::min<std::uint64_t>(added, count));
  first_where(0, [&](const Loaded& own, int /*number*/) {
    if (!own.holds(heddle_routes)) return false;
    first_where(first_new, [&](const Loaded& module, int /*number*/) {
      if (module == own) return false;
      add_trampolines(module, own, first_new);
      redirect_lookups(module, own);
      return false;
    });
    return true;
  });
}

}  // namespace

const void* slot_behind(const void* address) {
  return number_of(address) < trampoline_count ? static_cast<const void*>(heddle_routes[number_of(address)].slot)
                                               : nullptr;
}

void* trampoline_to(void* interposer, void* definition) {
  std::byte* trampoline = new_trampoline(interposer);
  if (trampoline != nullptr) heddle_routes[number_of(trampoline)].definition = definition;
  return trampoline;
}

void* definition_behind(const void* address) {
  return number_of(address) < trampoline_count ? heddle_routes[number_of(address)].definition : nullptr;
}

void keep_trampoline(const void* address) {
  Route& route = heddle_routes[number_of(address)];
  void* trampoline = heddle_trampolines + number_of(address) * trampoline_bytes;
  const std::atomic_ref slot(*route.slot);
  if (void* bound = slot; route.is_for_calls && bound != trampoline) {
    route.target = bound;
    slot = trampoline;
  }
}

}  // namespace heddle::preload

// The C library's start-up code for every object calls this, once the linker has bound it and before its constructors.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
HEDDLE_INTERPOSED void __gmon_start__() {
  static constinit bool has_looked = false;
  static constinit void* next = nullptr;
  if (!std::exchange(has_looked, true)) {
    next = dlsym(RTLD_NEXT, "__gmon_start__");
    dlerror();  // NOLINT(concurrency-mt-unsafe): this clears the thread's own.
  }
  heddle::preload::notice_new_objects();
  if (next != nullptr) reinterpret_cast<void (*)()>(next)();
}
