// Makes drop-in calls on a check device, with a fault at each allocation, copy and launch in turn. A GPU that has
// failed is given up, so each trial has a process of its own.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <heddle/check.hpp>
#include <heddle/heddle.hpp>

#include "catalog/device_operands.hpp"
#include "catalog/random.hpp"
#include "catalog/reference.hpp"
#include "catalog/solvers.hpp"

namespace {

using namespace heddle;
using namespace heddle::catalog;
using check::Fault;

enum Ending { struck, passed_the_last, wrong };

Index count_of(Fault fault) {
  const check::Counts counts = check::counts(Device::check());
  if (fault == Fault::allocation) return counts.allocations;
  return fault == Fault::copy ? counts.copies : counts.launches;
}

Ending attempt(const Problem& problem, const Reference& reference, oracle::Home home, Fault fault, Index skip) {
  const Spec& spec = problem.spec;
  DeviceOperands placed(problem, Stream(Device::check()), {.first_index = 1, .homes = {home, home, home, home, home}});
  std::vector<void*> addresses = placed.addresses();
  // BLAS's trmm works in place, on the last operand.
  for (Index j = 0; spec.entry->name == "trmm" && j < spec.numbers.n; ++j) {
    const Index size = size_of(spec.variant.type);
    std::memcpy(static_cast<std::byte*>(addresses[3]) + j * spec.numbers.ldc * size,
                static_cast<std::byte*>(addresses[2]) + j * spec.numbers.ldb * size, spec.numbers.m * size);
  }
  const FortranFunction function(RTLD_DEFAULT, spec.variant.name);
  const Index before = count_of(fault);
  check::inject(Device::check(), fault, skip);
  call_fortran(function, spec, addresses, problem.operands.back().values.type());
  const bool has_struck = count_of(fault) - before > skip;
  check::inject(Device::check(), fault, -1);
  const oracle::Verdict verdict = reference.judge(placed.download());
  if (verdict.passed()) return has_struck ? struck : passed_the_last;
  std::printf("fault %d after %td: %s: %s\n", static_cast<int>(fault), skip, problem.describe().c_str(),
              verdict.complaint().c_str());
  std::fflush(stdout);
  return wrong;
}

// Returns how many faults struck, or -1 if a result was wrong.
Index try_every_fault(const Spec& spec, oracle::Home home) {
  const Problem problem(spec);
  const Reference reference(problem, netlib());
  // C is then cut into blocks, and each of those comes back in several parts. Every other driver goes by panels.
  Index limit = spec.entry->level == 3 ? 14'000 * size_of(spec.variant.type) : 1 << 20;
  if (spec.entry->name.ends_with("sv") && spec.seed % 2 == 0) limit = 4400 * size_of(spec.variant.type);
  Device::check().set_memory_limit(limit);
  Index faults = 0;
  for (const Fault fault : {Fault::allocation, Fault::copy, Fault::launch, Fault::kernel}) {
    for (Index skip = 0;; ++skip, ++faults) {
      if (fork() == 0) _exit(attempt(problem, reference, home, fault, skip));
      int status = 0;
      if (wait(&status) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) == wrong) return -1;
      if (WEXITSTATUS(status) == passed_the_last) break;
    }
  }
  return faults;
}

// For a triangle, the low bits of `form` pick the side, the half and the transposition.
Spec spec_of(const Entry& entry, Variant variant, std::uint64_t seed, Index form) {
  Spec spec = random_spec(entry, variant, seed, 41, 56);
  if (entry.is_solver()) spec.numbers.kl = 3;
  if (entry.name.ends_with("sv")) spec.numbers.n = 68;
  spec.alpha = {0.75, -1.5};
  spec.beta = {-0.3, 0.1};
  spec.numbers.side = flat::left + form % 2;
  spec.numbers.uplo = flat::upper + form / 2 % 2;
  fit_to_lapack(spec);
  spec.numbers.lda = spec.numbers.ldb = spec.numbers.ldc = 0;
  fit_leading_dimensions(spec, 3);
  return spec;
}

}  // namespace

int main() {
  const std::vector<std::pair<std::string_view, int>> routines{
      {"dgemm", 1},  {"zgemm", 1},  {"ssymm", 2},  {"chemm", 2},  {"dsyrk", 1}, {"zherk", 1},
      {"ssyr2k", 1}, {"cher2k", 1}, {"dtrsm", 4},  {"ctrsm", 2},  {"daxpy", 2}, {"zswap", 2},
      {"dnrm2", 1},  {"sgbmv", 2},  {"ztpsv", 2},  {"dspr2", 2},  {"dtrmm", 4}, {"ctrmm", 2},
      {"dgesv", 2},  {"cposv", 2},  {"sgetri", 1}, {"zunmqr", 1}, {"dgels", 1}};
  std::uint64_t seed = 0;
  Index total = 0;
  for (const int level : {1, 2, 3, solver_level}) {
    for (const auto& [entry, variant] : routines_of(level)) {
      const auto found = std::ranges::find(routines, variant.name, [](const auto& each) { return each.first; });
      for (int form = 0; found != routines.end() && form < found->second; ++form) {
        ++seed;
        const Index faults = try_every_fault(
            spec_of(*entry, variant, seed, form + (found->second < 4 ? static_cast<Index>(seed / 2 * 2) : 0)),
            oracle::mix(seed) % 2 == 0 ? oracle::Home::pageable : oracle::Home::pinned);
        if (faults < 3) return std::printf("%s: wrong, or %td faults\n", std::string(variant.name).c_str(), faults), 1;
        total += faults;
      }
    }
  }
  std::printf("right after each of %td faults\n", total);
}
