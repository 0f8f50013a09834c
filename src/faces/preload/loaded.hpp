/// Reads the ELF tables of loaded objects. Nothing here calls dlopen or dlsym, so it is safe while objects are loading.
#pragma once

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <tuple>

#include "faces/preload/objects.hpp"

namespace heddle::preload {

/// One loaded object, valid only inside dl_iterate_phdr.
class Loaded {
 public:
  explicit Loaded(const dl_phdr_info& info) : info_(info) {
    for (const ElfW(Phdr) & part : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
      const std::uintptr_t start = info.dlpi_addr + part.p_vaddr;
      if (part.p_type == PT_DYNAMIC) dynamic_ = at<ElfW(Dyn)>(start);
      if (part.p_type == PT_GNU_RELRO) std::tie(relro_begin_, relro_end_) = std::pair(start, start + part.p_memsz);
      if (part.p_type != PT_LOAD) continue;
      if ((part.p_flags & PF_W) != 0) writable_begin_ = std::min(writable_begin_, start);
      begin_ = std::min(begin_, start);
      end_ = std::max(end_, start + part.p_memsz);
    }
    symbols_ = table<ElfW(Sym)>(DT_SYMTAB);
    names_ = table<char>(DT_STRTAB);
    hashes_ = table<std::uint32_t>(DT_GNU_HASH);
  }

  bool operator==(const Loaded& other) const { return begin_ == other.begin_; }

  /// The number of objects that the process has ever loaded.
  [[nodiscard]] std::uint64_t loads_so_far() const { return info_.dlpi_adds; }

  [[nodiscard]] bool holds(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - begin_ < end_ - begin_;
  }

  [[nodiscard]] Object described(int index) const {
    // The linker puts its resolver in the third entry of this table only if it binds at the first call.
    const auto* offsets = table<std::uintptr_t>(DT_PLTGOT);
    Object object{index, begin_, end_, value(DT_JMPREL) != 0 && offsets != nullptr && offsets[2] != 0,
                  value(DT_VERDEF) != 0};
    std::strncpy(object.path.data(), info_.dlpi_name, object.path.size() - 1);
    return object;
  }

  [[nodiscard]] const char* path() const { return info_.dlpi_name; }
  [[nodiscard]] const char* name() const {
    if (value(DT_SONAME) != 0) return names_ + value(DT_SONAME);
    return file_name(info_.dlpi_name);
  }

  [[nodiscard]] bool needs(const char* library) const {
    for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_NEEDED && std::strcmp(file_name(names_ + entry->d_un.d_val), library) == 0) return true;
    }
    return false;
  }

  /// A word that the linker fills with a symbol's address.
  struct Import {
    const char* name;
    std::size_t symbol;
    void** slot;
    bool is_for_calls;  ///< Until it is bound, such a slot leads to the linker.
  };

  /// Calls f(import) until it returns true, and returns whether it did.
  template <class F>
  bool any_import(F f) const {  // NOLINT(modernize-use-nodiscard): some callers only visit.
    const auto any_in = [&](int tag, int size_tag, std::size_t skipped) {
      const std::span all(table<ElfW(Rela)>(tag), value(size_tag) / sizeof(ElfW(Rela)));
      return std::ranges::any_of(all.subspan(skipped), [&](const ElfW(Rela) & each) {
        const std::size_t symbol = ELF64_R_SYM(each.r_info);
        return f(Import{name_of(symbol), symbol, at<void*>(info_.dlpi_addr + each.r_offset), tag == DT_JMPREL});
      });
    };
    // The relocations that name no symbol come first.
    return any_in(DT_JMPREL, DT_PLTRELSZ, 0) || any_in(DT_RELA, DT_RELASZ, value(DT_RELACOUNT));
  }

  [[nodiscard]] bool defines(std::string_view name) const { return address_of(name) != nullptr; }

  /// Null unless its GNU hash table has a definition of the name.
  [[nodiscard]] void* address_of(std::string_view name) const {
    if (hashes_ == nullptr) return nullptr;
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) hash = hash * 33 + letter;
    const auto [bucket_count, first_hashed, filter_words] = std::array{hashes_[0], hashes_[1], hashes_[2]};
    const auto* buckets = after<std::uint32_t>(hashes_ + 4, filter_words * sizeof(ElfW(Addr)));
    for (std::uint32_t symbol = buckets[hash % bucket_count]; symbol != 0; ++symbol) {
      const std::uint32_t link = buckets[bucket_count + symbol - first_hashed];
      if ((link | 1U) == (hash | 1U) && name == name_of(symbol))
        return symbols_[symbol].st_shndx != SHN_UNDEF ? at<void>(info_.dlpi_addr + symbols_[symbol].st_value) : nullptr;
      if ((link & 1U) != 0) break;
    }
    return nullptr;
  }

  /// Changes a slot, which the linker may have made read-only. It does nothing if the system refuses.
  void overwrite(void** slot, void* address) const {
    const auto page = static_cast<std::uintptr_t>(getpagesize());
    const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(slot) / page * page;
    const bool is_protected = start >= relro_begin_ / page * page && start + page <= relro_end_;
    if (start + page <= writable_begin_) return;
    if (is_protected && mprotect(at<void>(start), page, PROT_READ | PROT_WRITE) != 0) return;
    *slot = address;
    if (is_protected) mprotect(at<void>(start), page, PROT_READ);
  }

  [[nodiscard]] const char* version_of(std::size_t import) const {
    const auto* versions = table<ElfW(Half)>(DT_VERSYM);
    const auto* file = table<ElfW(Verneed)>(DT_VERNEED);
    for (std::uintptr_t files = versions != nullptr ? value(DT_VERNEEDNUM) : 0; files > 0; --files) {
      const auto* version = after<ElfW(Vernaux)>(file, file->vn_aux);
      for (int count = 0; count < file->vn_cnt; ++count, version = after<ElfW(Vernaux)>(version, version->vna_next)) {
        if (version->vna_other == versions[import]) return names_ + version->vna_name;
      }
      file = after<ElfW(Verneed)>(file, file->vn_next);
    }
    return nullptr;
  }

 private:
  template <class T>
  static T* at(std::uintptr_t address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): the loader's own form.
  }

  template <class T>
  static const T* after(const void* record, std::size_t bytes) {
    return at<T>(reinterpret_cast<std::uintptr_t>(record) + bytes);
  }

  static const char* file_name(const char* path) {
    const char* slash = std::strrchr(path, '/');
    return slash != nullptr ? slash + 1 : path;
  }

  [[nodiscard]] const char* name_of(std::size_t symbol) const { return names_ + symbols_[symbol].st_name; }

  [[nodiscard]] std::uintptr_t value(int tag) const {
    for (const ElfW(Dyn)* entry = dynamic_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // The dynamic linker relocates these entries in place, unless the section is read-only.
  template <class T>
  [[nodiscard]] const T* table(int tag) const {
    const std::uintptr_t found = value(tag);
    return at<T>(found != 0 && found < info_.dlpi_addr ? info_.dlpi_addr + found : found);
  }

  const dl_phdr_info& info_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  std::uintptr_t begin_ = UINTPTR_MAX;
  std::uintptr_t end_ = 0;
  std::uintptr_t writable_begin_ = UINTPTR_MAX;
  std::uintptr_t relro_begin_ = 0;
  std::uintptr_t relro_end_ = 0;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const std::uint32_t* hashes_ = nullptr;
};

/// The number of the first object for which test(object, number) holds, or -1. The loader's lock is held meanwhile.
template <class Test>
int first_where(int from, Test test) {
  struct Walk {
    Test& test;
    int from;
    int index = 0;
  } walk{test, from};
  const auto visit = [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
    Walk& own = *static_cast<Walk*>(data);
    if (own.index >= own.from && own.test(Loaded(*info), own.index)) return 1;
    return ++own.index, 0;
  };
  return dl_iterate_phdr(visit, &walk) != 0 ? walk.index : -1;
}

/// Calls f(the library that holds this code), with the loader's lock held.
template <class F>
void with_own_object(F f) {
  static constinit char marker = 0;
  first_where(0, [&](const Loaded& object, int /*number*/) { return object.holds(&marker) && (f(object), true); });
}

}  // namespace heddle::preload
