#include "faces/preload/objects.hpp"

#include <utility>

#include "faces/preload/loaded.hpp"
#include "faces/preload/trampolines.hpp"

namespace heddle::preload {

Object object_numbered(int index) {
  Object found;
  if (index >= 0)
    first_where(index, [&](const Loaded& object, int number) { return found = object.described(number), true; });
  return found;
}

Object object_at(const void* address) {
  return object_numbered(first_where(0, [&](const Loaded& object, int /*number*/) { return object.holds(address); }));
}

int next_importer(int index, const char* name) {
  return first_where(index, [&](const Loaded& object, int /*number*/) {
    return object.any_import([&](const Loaded::Import& import) {
      return std::strcmp(import.name, name) == 0 && slot_behind(*import.slot) == nullptr;
    });
  });
}

const char* version_wanted(int index, const char* name) {
  const char* found = nullptr;
  first_where(index, [&](const Loaded& object, int /*number*/) {
    object.any_import([&](const Loaded::Import& import) {
      return std::strcmp(import.name, name) == 0 && (found = object.version_of(import.symbol), true);
    });
    return true;
  });
  return found;
}

int root_of(int index) {
  // An object's parent is the first one that needs it. The iterations nest, so the loader's lock prevents any
  // unloading.
  for (int parent = index; parent >= 0 && parent <= index;) {
    index = std::exchange(parent, -1);
    first_where(index, [&](const Loaded& child, int /*number*/) {
      parent = first_where(
          0, [&](const Loaded& object, int number) { return number < index && object.needs(child.name()); });
      return true;
    });
  }
  return index;
}

}  // namespace heddle::preload
