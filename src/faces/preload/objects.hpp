/// What the dynamic linker knows of the loaded objects. They are numbered in the order of loading, and 0 is the
/// program.
#pragma once

#include <array>
#include <climits>
#include <cstdint>

namespace heddle::preload {

struct Object {
  int index = -1;  ///< It is -1 for no object.
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  bool binds_lazily = false;
  bool has_versions = false;  ///< Of the symbols that it defines.
  std::array<char, PATH_MAX> path{};
};

Object object_numbered(int index);
Object object_at(const void* address);

/// The first object from `index` on that imports this name, and not by a trampoline; or -1.
int next_importer(int index, const char* name);

/// The version of that name which such an object asks for, or null. It lasts as long as the object.
const char* version_wanted(int index, const char* name);

/// The object that was opened to load this one: the program, or an argument of dlopen.
int root_of(int index);

}  // namespace heddle::preload
