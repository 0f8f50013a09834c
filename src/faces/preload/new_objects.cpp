// Sees each object that loads after the program has started.

#include <dlfcn.h>

#include <utility>

#include "faces/preload/attach.hpp"
#include "faces/preload/binding.hpp"
#include "faces/preload/lookups.hpp"
#include "faces/preload/trampolines.hpp"

namespace heddle::preload {
namespace {

// The loader's lock orders these calls. The first is for the objects that are there already, which need nothing.
void notice_new_objects() {
  static constinit std::uint64_t loads_seen = 0;
  with_own_object([&](const Loaded& own) {
    const std::uint64_t added = own.loads_so_far() - std::exchange(loads_seen, own.loads_so_far());
    if (added == 0 || added == loads_seen) return;
    int count = 0;
    first_where(0, [&](const Loaded& /*object*/, int /*number*/) { return ++count, false; });
    const int first_new = count - static_cast<int>(std::min<std::uint64_t>(added, count));
    first_where(first_new, [&](const Loaded& module, int /*number*/) {
      if (is_opened_by_program()) {
        attach(module, own);
      } else if (module != own) {
        add_trampolines(module, own, first_new);
        redirect_lookups(module, own);
      }
      return false;
    });
  });
}

}  // namespace
}  // namespace heddle::preload

HEDDLE_INTERPOSED void heddle_notice_objects_1() { heddle::preload::notice_new_objects(); }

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
