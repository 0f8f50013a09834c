#include "faces/preload/trampolines.hpp"

#include <atomic>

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
  std::atomic<void*> definition;
  void* original;
  bool is_for_calls;  ///< Otherwise the slot may be a variable of the program's.
};
static_assert(sizeof(Route) == 40);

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
  call *heddle_routes + 40 * .Lroute(%rip)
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

}  // namespace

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
  return number_of(address) < trampoline_count ? heddle_routes[number_of(address)].definition.load() : nullptr;
}

void* trampoline_for(void** slot, void* interposer, bool is_bound) {
  void* held = *slot;
  // An object that was unloaded may have had the same slot for another function, or in another scope.
  const auto fits = [&](const Route& route) {
    return route.slot == slot && route.original == held && route.target == interposer;
  };
  const auto known =
      static_cast<std::size_t>(std::find_if(heddle_routes, heddle_routes + trampoline_count, fits) - heddle_routes);
  if (known < trampoline_count) return heddle_trampolines + known * trampoline_bytes;
  void* trampoline = trampoline_to(interposer, is_bound ? held : nullptr);
  if (trampoline == nullptr) return nullptr;
  heddle_routes[number_of(trampoline)].slot = slot;
  heddle_routes[number_of(trampoline)].original = held;
  return trampoline;
}

void* original_behind(const void* address) {
  return number_of(address) < trampoline_count ? heddle_routes[number_of(address)].original : nullptr;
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
