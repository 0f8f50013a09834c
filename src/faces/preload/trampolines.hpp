/// A return address does not show which module made a tail call, and that matters once two libraries define the name.
/// So a module that loads after that point calls heddle through a trampoline of its own, which then is the return
/// address.
#pragma once

#include "faces/preload/loaded.hpp"

namespace heddle::preload {

/// Gives the module those that it needs. The objects from `first_new` on are loading together.
void add_trampolines(const Loaded& module, const Loaded& own, int first_new);

/// For an address in a trampoline: the slot of the module that calls it. Otherwise null.
const void* slot_behind(const void* address);

/// A new trampoline that calls one of heddle's functions in place of `definition`. It is null if none is left.
void* trampoline_to(void* interposer, void* definition);
/// For an address in such a trampoline: that definition. Otherwise null.
void* definition_behind(const void* address);

/// A trampoline to one of heddle's functions, for a slot that holds another definition or that the linker has yet to
/// bind. It gets the same one each time. It is null if none is left.
void* trampoline_for(void** slot, void* interposer, bool is_bound);
/// For such a trampoline: what its slot held. Otherwise null.
void* original_behind(const void* address);

/// Lazy binding takes the trampoline out of its slot at the first call. This puts it back.
void keep_trampoline(const void* address);

}  // namespace heddle::preload
