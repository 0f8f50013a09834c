#include "check/watched_memory.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "core/fail.hpp"
#include "core/fork_safe_mutex.hpp"
#include "core/portable.hpp"

namespace heddle::detail::check {
namespace {

using Bytes = std::span<std::byte>;

std::size_t whole_pages(std::size_t bytes) { return round_up(static_cast<Index>(bytes), getpagesize()); }

void protect(Bytes part, int access) { mprotect(part.data(), whole_pages(part.size()), access); }

struct Allocation {
  Bytes bytes;
  bool on_host;
  std::map<Use, int> claims;

  // The system limits the number of mappings, and each change of protection makes one.
  [[nodiscard]] Bytes chunk_at(const std::byte* address) const {
    const std::size_t size = whole_pages(bytes.size() / 64 + 1);
    const std::size_t first = (address - bytes.data()) / size * size;
    return bytes.subspan(first, std::min(size, bytes.size() - first));
  }

  void close() const {
    protect(bytes, on_host ? PROT_READ | PROT_WRITE : PROT_NONE);
    for (const bool writes : {false, true}) {
      for (const auto& [claim, count] : claims) {
        const std::size_t first = whole_pages(claim.first - bytes.data());
        const std::size_t end = claim.end - bytes.data();
        // A system call on a protected page would fail, so the host's share of a page is left open.
        const std::size_t last = end == bytes.size() ? end : end - end % getpagesize();
        if (claim.writes == writes && first < last)
          protect(bytes.subspan(first, last - first), writes ? PROT_NONE : PROT_READ);
      }
    }
  }
};

// A chunk that the running work has touched, and what it held before.
struct Touch {
  const std::byte* address;
  std::vector<std::byte> before;
};

struct State {
  ForkSafeMutex mutex;
  std::map<const std::byte*, Allocation> allocations;
  std::atomic<bool> has_any{false};
  struct sigaction earlier_handler{};
  bool is_running = false;
  std::map<const std::byte*, Touch> touched;
  std::vector<Use> host_uses;

  // With `in_padding`, it also finds an address in the rest of an allocation's last page.
  Allocation* holding(const std::byte* address, bool in_padding = false) {
    const auto next = allocations.upper_bound(address);
    if (next == allocations.begin()) return nullptr;
    Allocation& found = std::prev(next)->second;
    const std::size_t size = in_padding ? whole_pages(found.bytes.size()) : found.bytes.size();
    return address < found.bytes.data() + size ? &found : nullptr;
  }
};

State& state() { return immortal<State>(); }

enum class Role { host, in_order, device };
thread_local constinit Role role = Role::host;

void run_as(Role own, const std::function<void()>& function) {
  const Role before = std::exchange(role, own);
  try {
    function();
  } catch (...) {
    role = before;
    throw;
  }
  role = before;
}

bool is_write([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  return false;
#endif
}

// False if the fault is a mistake that a GPU would not forgive either.
bool admit(const std::byte* address, bool writes) {
  // A copy of a larger one could exhaust the host's memory.
  constexpr std::size_t most_compared_bytes = std::size_t{1} << 28U;
  State& all = state();
  const std::lock_guard lock(all.mutex);
  const Allocation* own = all.holding(address, true);
  if (own == nullptr || (!own->on_host && !all.is_running)) return false;
  const Bytes chunk = own->chunk_at(address);
  if (all.is_running && (!own->on_host || role == Role::device)) {
    const auto [entry, is_first] = all.touched.try_emplace(chunk.data(), address);
    if (is_first && own->bytes.size() <= most_compared_bytes) {
      protect(chunk, PROT_READ);
      entry->second.before.assign(chunk.begin(), chunk.end());
    }
  } else if (!all.is_running && role == Role::host) {
    all.host_uses.push_back({address, address + 1, writes});
  }
  protect(chunk, PROT_READ | PROT_WRITE);
  return true;
}

// The faults that it handles come from plain loads and stores, so it may lock and allocate.
void on_fault(int number, siginfo_t* fault, void* context) {
  const int cause = errno;
  const auto* address = static_cast<const std::byte*>(fault->si_addr);
  if (fault->si_code != SEGV_ACCERR || !admit(address, is_write(context))) {
    if (fault->si_code == SEGV_ACCERR && state().holding(address, true) != nullptr)
      warn(text("the host touched ", fault->si_addr, ", which is device memory"));
    sigaction(number, &state().earlier_handler, nullptr);
    if (fault->si_code <= 0) raise(number);
  }
  errno = cause;
}

// A language's runtime or MPI may have put its own handler in place since the last time.
void install_handler() {
  struct sigaction own{};
  own.sa_sigaction = on_fault;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction before{};
  sigaction(SIGSEGV, &own, &before);
  if (before.sa_sigaction != on_fault) state().earlier_handler = before;
}

// The longest run of words that have changed. Another stream may own the bytes beside it, unless the chunk ends there.
Use longest_change(const std::byte* now, const std::vector<std::byte>& before) {
  constexpr std::size_t word = 4;
  std::size_t first = 0;
  std::size_t end = 0;
  for (std::size_t start = 0, at = 0; at + word <= before.size(); at += word) {
    if (std::memcmp(now + at, &before[at], word) == 0) start = at + word;
    if (at + word - start > end - first) first = start, end = at + word;
  }
  while (first > 0 && first < end && now[first] == before[first]) ++first;
  while (end < before.size() && first < end && now[end - 1] == before[end - 1]) --end;
  return {now + first, now + end, true};
}

std::vector<Use> finish_running() {
  State& all = state();
  const std::lock_guard lock(all.mutex);
  all.is_running = false;
  std::vector<Use> uses;
  std::vector<const Allocation*> opened;
  for (const auto& [chunk, touch] : std::exchange(all.touched, {})) {
    const Allocation* own = all.holding(chunk);
    if (own == nullptr) continue;
    if (opened.empty() || opened.back() != own) opened.push_back(own);
    uses.push_back({touch.address, touch.address + 1, false});
    // Another thread's claim may have closed it again.
    if (own->on_host) protect(own->chunk_at(chunk), PROT_READ | PROT_WRITE);
    if (const Use change = longest_change(chunk, touch.before); change.first < change.end) uses.push_back(change);
  }
  for (const Allocation* own : opened) own->close();
  return uses;
}

}  // namespace

void start_watching(std::byte* data, std::size_t bytes, bool on_host) {
  const std::lock_guard lock(state().mutex);
  const auto [entry, is_new] = state().allocations.try_emplace(data, Bytes(data, bytes), on_host);
  if (is_new) entry->second.close();
  install_handler();
  state().has_any = true;
}

void stop_watching(std::byte* data) {
  if (!watches_any()) return;
  const std::lock_guard lock(state().mutex);
  const auto node = state().allocations.extract(data);
  if (!node.empty() && node.mapped().on_host) protect(node.mapped().bytes, PROT_READ | PROT_WRITE);
}

bool watches_any() { return state().has_any; }

Claim::Claim(std::span<const std::byte> arguments) {
  std::vector<const std::byte*> words(arguments.size() / sizeof(void*));
  std::ranges::copy(arguments.first(words.size() * sizeof(void*)), reinterpret_cast<std::byte*>(words.data()));
  const std::lock_guard lock(state().mutex);
  for (const std::byte* word : words) {
    if (const Allocation* own = state().holding(word))
      add({own->bytes.data(), own->bytes.data() + own->bytes.size(), true});
  }
}

Claim::Claim(std::span<const Use> uses) {
  const std::lock_guard lock(state().mutex);
  for (const Use& use : uses) add(use);
}

void Claim::add(const Use& use) {
  Allocation* own = state().holding(use.first);
  if (own == nullptr || !own->on_host) return;
  uses_.push_back(use);
  ++own->claims[use];
  install_handler();
  own->close();
}

Claim::~Claim() {
  const std::lock_guard lock(state().mutex);
  for (const Use& use : uses_) {
    Allocation* own = state().holding(use.first);
    if (own == nullptr || !own->claims.contains(use) || --own->claims[use] > 0) continue;
    own->claims.erase(use);
    own->close();
  }
}

std::vector<Use> run_on_device(const std::function<void()>& work) {
  {
    const std::lock_guard lock(state().mutex);
    install_handler();
    state().is_running = true;
    // The host may have opened some since they were claimed.
    for (const auto& [start, own] : state().allocations) {
      if (!own.claims.empty()) own.close();
    }
  }
  try {
    run_as(Role::device, work);
  } catch (...) {
    finish_running();
    throw;
  }
  return finish_running();
}

void run_in_order(const std::function<void()>& function) { run_as(Role::in_order, function); }
bool is_running_on_device() { return role == Role::device; }
void help_on_device(const std::function<void()>& part) { run_as(Role::device, part); }

std::vector<Use> take_host_uses() {
  const std::lock_guard lock(state().mutex);
  return std::exchange(state().host_uses, {});
}

}  // namespace heddle::detail::check
