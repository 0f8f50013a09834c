#include "cpu/host_blas.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "core/fail.hpp"
#include "core/fp_modes.hpp"
#include "core/process.hpp"
#include "cpu/team.hpp"

namespace heddle::detail::cpu {
namespace {

constexpr const char* openblas = "libopenblas.so.0";
// Debian keeps it here. Unlike the default build, it stays on one thread inside a parallel region.
constexpr const char* openblas_for_openmp = "/usr/lib/" HEDDLE_LIBRARY_ARCHITECTURE "/openblas-openmp/libopenblas.so.0";

// The values of openblas_get_parallel.
enum Threading { serial, pthreads, openmp };
constexpr std::array threading_names{"serial", "pthreads", "OpenMP"};

// For real and complex types, in the order of HostBlas::Routine.
constexpr const char* routine_names[][2] = {{"gemm", "gemm"}, {"gemv", "gemv"}, {"gbmv", "gbmv"}, {"symv", "hemv"},
                                            {"sbmv", "hbmv"}, {"spmv", "hpmv"}, {"trmv", "trmv"}, {"tbmv", "tbmv"},
                                            {"tpmv", "tpmv"}, {"trsv", "trsv"}, {"tbsv", "tbsv"}, {"tpsv", "tpsv"},
                                            {"ger", "geru"},  {"ger", "gerc"},  {"syr", "her"},   {"spr", "hpr"},
                                            {"syr2", "her2"}, {"spr2", "hpr2"}, {"syrk", "syrk"}, {"syrk", "herk"}};
static_assert(std::size(routine_names) == static_cast<int>(HostBlas::Routine::count));

thread_local constinit int calls_in_thread = 0;

constexpr unsigned unlimited_callers = 1U << 20U;

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// OpenBLAS has two buffers for each of its MAX_THREADS, and its own threads take up to half of them.
unsigned caller_limit(std::string_view config) {
  constexpr std::string_view key = "MAX_THREADS=";
  unsigned limit = 1;
  if (const std::size_t at = config.find(key); at != std::string_view::npos) {
    std::from_chars(config.data() + at + key.size(), config.data() + config.size(), limit);
  }
  return limit;
}

std::string file_of(void* address) {
  Dl_info found{};
  dladdr(address, &found);
  std::error_code error;
  const auto path = std::filesystem::canonical(found.dli_fname, error);
  return error ? found.dli_fname : path.string();
}

}  // namespace

HostBlas::HostBlas(const std::string& wanted) {
  if (wanted == "none") {
    info_.description = "HEDDLE_HOST_BLAS is 'none'";
  } else if (!wanted.empty()) {
    if (!open(wanted, 0)) {
      info_.description = text("HEDDLE_HOST_BLAS cannot be used: ", info_.description);
      warn(info_.description + "; heddle's own CPU kernels take its place");
    }
  } else if (!has_openmp()) {
    // The system's OpenBLAS might bring an OpenMP runtime with it.
    if (!open(openblas, RTLD_NOLOAD)) info_.description = "the Python wheel opens only one that HEDDLE_HOST_BLAS names";
    // Two copies of OpenBLAS would mix their symbols, so one that the program has loaded comes first.
  } else if (!open(openblas, RTLD_NOLOAD) && !open(openblas_for_openmp, 0) && !open(openblas, 0)) {
    info_.description = "OpenBLAS was not found; install it, or set HEDDLE_HOST_BLAS";
  }
  sem_init(&caller_slots_, 0, most_callers_);
}

bool HostBlas::open(const std::string& name, int flags) {
  // OpenBLAS may set the number of threads as it loads, and start them.
  const DefaultFpModes modes;
  const TeamSize kept(omp_get_max_threads());
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
  if (library == nullptr) {
    const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it per thread.
    info_.description = cause != nullptr ? cause : name;
    return false;
  }
  void* probe = dlsym(library, "dgemm_");
  auto* get_config = symbol<const char*()>(library, "openblas_get_config");
  const std::string_view config = get_config != nullptr ? get_config() : "not OpenBLAS";
  if (probe == nullptr || config.find("USE64BITINT") != std::string_view::npos) {
    info_.description = text(name, " has no dgemm_ with 32-bit integers");
    dlclose(library);
    return false;
  }

  // heddle's own drop-in would hand the call straight back.
  if (file_of(probe).find("/libheddle-") != std::string::npos) {
    info_.description = text(name, " is heddle itself");
    return false;
  }

  library_ = library;
  info_ = {file_of(probe), std::string(config)};
  most_callers_ = unlimited_callers;
  if (auto* get_threading = symbol<int()>(library, "openblas_get_parallel")) {
    const int threading = std::clamp<int>(get_threading(), serial, openmp);
    info_.description += text(", ", threading_names[threading]);
    most_callers_ = threading == serial ? 1 : caller_limit(config);
    uses_openmp_ = threading == openmp;
  }
  for (std::size_t routine = 0; routine < functions_.size(); ++routine) {
    for (int type = 0; type < 4; ++type) {
      functions_[routine][type] = dlsym(library, text("sdcz"[type], routine_names[routine][type / 2], '_').c_str());
    }
  }
  return true;
}

void* HostBlas::find(Routine routine, Type type) const {
  if (type < Type::f32 || type > Type::c64) return nullptr;
  return functions_[static_cast<int>(routine)][static_cast<int>(type) - static_cast<int>(Type::f32)];
}

void* HostBlas::find(const char* name) const { return library_ != nullptr ? dlsym(library_, name) : nullptr; }

void HostBlas::recover_in_child() {
  sem_init(&caller_slots_, 0, most_callers_);
  callers_ = 0;
}

void HostBlas::close() {
  exiting_thread_ = std::this_thread::get_id();
  // An error handler may exit from inside a call.
  while (callers_ > calls_in_thread) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

HostBlas::CallGuard::CallGuard(HostBlas& blas, double operations) : blas_(blas) {
  ++calls_in_thread;
  ++blas.callers_;
  const std::thread::id exiting = blas.exiting_thread_;
  is_granted_ = exiting == std::thread::id() || exiting == std::this_thread::get_id();
  if (blas.uses_openmp_) {
    constexpr double least_for_a_team = 0x1p19;
    const bool wants_team = operations >= least_for_a_team && omp_in_parallel() == 0;
    const int threads = wants_team ? startable_team(threads_for(blas.most_callers_)) : 1;
    if (threads > 1) team_lock_ = std::unique_lock(blas.team_);
    team_.emplace(threads);
  }
  while (sem_wait(&blas.caller_slots_) != 0) continue;  // A signal interrupted it.
}

HostBlas::CallGuard::~CallGuard() {
  sem_post(&blas_.caller_slots_);
  --blas_.callers_;
  --calls_in_thread;
}

HostBlas& host_blas() {
  static HostBlas& blas = []() -> HostBlas& {
    const ForkGuard hold;
    static auto* const opened = new HostBlas(environment("HEDDLE_HOST_BLAS"));
    pthread_atfork(nullptr, nullptr, [] { opened->recover_in_child(); });
    // OpenBLAS frees its buffers as a fork begins, and at exit.
    ForkGuard::install(false);
    std::atexit([] { opened->close(); });
    return *opened;
  }();
  return blas;
}

}  // namespace heddle::detail::cpu
