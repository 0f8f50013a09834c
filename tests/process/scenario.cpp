// Programs that need a process of their own. Each prints nothing and exits with 0 if all is well.

#include <dlfcn.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <heddle/heddle.hpp>
#include <map>
#include <optional>
#include <thread>
#include <vector>

namespace {

using namespace heddle;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  _exit(1);
}

// Squares a matrix of ones. At this size the CPU uses its threads.
template <class T = double>
void multiply(const Handle& handle) {
  constexpr Index n = 256;
  const Device device = handle.stream().device();
  Buffer<T> a(device, n * n, Memory::shared);
  Buffer<T> c(device, n * n, Memory::shared);
  std::fill_n(a.data(), n * n, 1);
  gemm(handle, 1, matrix(a.data(), n, n), matrix(a.data(), n, n), 0, matrix(c.data(), n, n));
  handle.stream().wait();
  require(std::count(c.data(), c.data() + n * n, n) == n * n, "the product is right");
}

// Leaves calls pending, where the device merges them.
void make_small_calls(const Handle& handle, Buffer<float>& x) {
  for (int call = 0; call < 10; ++call) scal(handle, 2, vector(x.data(), 16));
}

void first_calls_at_once() {
  std::vector<std::optional<Stream>> null_streams(16);
#pragma omp parallel num_threads(16)
  {
#pragma omp barrier
    null_streams[omp_get_thread_num()] = Stream::null();
    multiply(Handle(Stream()));
  }
  require(std::ranges::count(null_streams, Stream::null()) == 16, "there is one device");
}

// These are made before heddle starts, and so destroyed after all that it registers.
std::optional<Handle> static_handle;
std::optional<Handle> exit_handle;
Buffer<float> static_buffer;
Event static_event;

void held_until_exit() {
  std::atexit([] {
    exit_handle->stream().wait();
    exit_handle.reset();
  });
  multiply(static_handle.emplace(Stream()));
  multiply(exit_handle.emplace(Stream()));
  static_buffer = Buffer<float>(16);
  static_event = static_handle->stream().record();
  const auto use_own = [] {
    thread_local const Handle own{Stream()};
    multiply(own);
  };
  use_own();
  std::thread(use_own).join();
  make_small_calls(*static_handle, static_buffer);
  make_small_calls(*exit_handle, static_buffer);
}

bool is_real_gpu(Device device) {
  return device.properties().kind == DeviceKind::cuda || device.properties().kind == DeviceKind::hip;
}

void fork_after_work() {
  const Handle handle;
  const Handle cpu(Stream::null(Device::cpu()));
  multiply(handle);
  multiply(cpu);
  multiply<i32>(cpu);
  // Its stream's lock is likely to be held at the fork.
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) multiply<i32>(cpu);
  });
  usleep(10'000);
  const Handle merging{Stream()};
  Buffer<float> x(16);
  make_small_calls(merging, x);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    multiply(cpu);
    multiply<i32>(cpu);
    if (!is_real_gpu(handle.stream().device())) multiply(handle), _exit(0);
    try {
      multiply(handle);
    } catch (const Error& error) {
      _exit(error.status() == Status::no_device && std::string(error.what()).find("after fork") != std::string::npos
                ? 0
                : 1);
    }
    _exit(1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  require(status == 0, "the child works on the CPU, and is refused the GPU");
  multiply(handle);
}

// Threads that are started for nested work would be there to count while it runs.
void thread_count() {
  constexpr int team = 4;
  const auto count = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  omp_set_num_threads(team);
  const auto multiply_both = [] {
    const Handle handle{Stream(Device::cpu())};
    multiply(handle);
    multiply<i32>(handle);
  };
  multiply_both();
  require(count() >= team, "a lone call uses the whole team");
  std::atomic<long> most = 0;
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) most = std::max(most.load(), count());
  });
  const long before = count();
#pragma omp parallel
  for (int round = 0; round < 10; ++round) multiply_both();
  multiply_both();
  require(most <= before, "calls inside a parallel region start no threads");
}

// How often it has slept and woken; or -1, if there is none.
long turns_of_merging_thread() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream status(task.path() / "status");
    std::string word;
    if (status >> word >> word; word != "heddle-merge") continue;
    while (status >> word && word != "voluntary_ctxt_switches:") continue;
    long turns = 0;
    status >> turns;
    return turns;
  }
  return -1;
}

void idle() {
  const Handle handle{Stream()};
  Buffer<float> x(16);
  require(turns_of_merging_thread() < 0, "there is no thread before a call is deferred");
  make_small_calls(handle, x);
  long before = -1;
  for (int tries = 0; tries < 100 && (before < 0 || before != turns_of_merging_thread()); ++tries) {
    before = turns_of_merging_thread();
    usleep(200'000);
  }
  require(before >= 0 && before == turns_of_merging_thread(), "the thread goes to sleep");
}

void small_calls_merge() {
  Buffer<float> x(16);
  if (const Handle handle{Stream()}; is_real_gpu(handle.stream().device())) {
    // This opens the vendor's BLAS, which must not count as another client of the GPU.
    const Index n = handle.stream().device().properties().kind == DeviceKind::cuda ? 2048 : 256;
    Buffer<f16> large(2 * n * n);
    gemm(handle, 1, matrix(large.data(), n, n), matrix(large.data(), n, n), 0, matrix(large.data() + n * n, n, n));
  }
  make_small_calls(Handle(Stream()), x);
  require(last_kernel() == "merged", "calls are merged");
  stop_merging();
  make_small_calls(Handle(Stream()), x);
  require(last_kernel() == "small", "stop_merging stops it");
}

// No thread can be started.
void no_threads() {
  const Handle handle{Stream()};
  Buffer<float> x(handle.stream().device(), 1, Memory::shared);
  *x.data() = 1;
  for (int call = 0; call < 4; ++call) scal(handle, 2, vector(x.data(), 1));
  handle.stream().wait();
  if (*x.data() != 16) throw std::runtime_error("a small call was lost");
  try {
    handle.stream().when_done([](const std::exception_ptr& /*failure*/) {});
  } catch (const Error& error) {
    if (error.status() == Status::out_of_memory) return;
  }
  throw std::runtime_error("when_done did not say that it lacks a thread");
}

void late_client() {
  const auto libraries = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../lib";
  const Handle handle{Stream()};
  Buffer<float> x(16);
  make_small_calls(handle, x);
  require(last_kernel() == "merged", "calls are merged");
  require(dlopen((libraries / "libheddle_cuda_opener.so").c_str(), RTLD_NOW) != nullptr, "the plug-in loads");
  handle.stream().wait();
  make_small_calls(handle, x);
  require(last_kernel() == "small", "a library that can call CUDA stops it");
}

void host_product() {
  const Handle handle{Stream()};
  for (const Index n : {4, 300}) {
    const std::vector<double> a(n * n, 1);
    std::vector<double> c(n * n);
    gemm(handle, 1, matrix(a.data(), n, n), matrix(a.data(), n, n), 0, matrix(c.data(), n, n));
    require(std::ranges::count(c, n) == n * n, "the product is right");
  }
}

void touch_device_memory() {
  Buffer<char> x(1);
  std::signal(SIGSEGV, [](int) { _exit(0); });
  *static_cast<volatile char*>(x.data()) = 1;
  require(false, "the host faults on device memory");
}

void wild_pointer() {
  Handle handle{Stream()};
  handle.set_merging(Merging::any_memory);
  Buffer<double> x(8);
  const Matrix a = matrix(x.data(), 2, 2);
  gemm(handle, 1, a, a, 0, matrix(x.data() + 4, 2, 2));
  gemm(handle, 1, a, a, 0, matrix(reinterpret_cast<double*>(0x1000), 2, 2));  // NOLINT(performance-no-int-to-ptr)
  handle.stream().wait();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> scenarios{{"nothing", [] {}},
                                                    {"one-call", [] { multiply(Handle()); }},
                                                    {"first-calls-at-once", first_calls_at_once},
                                                    {"held-until-exit", held_until_exit},
                                                    {"fork-after-work", fork_after_work},
                                                    {"thread-count", thread_count},
                                                    {"idle", idle},
                                                    {"host-product", host_product},
                                                    {"small-calls-merge", small_calls_merge},
                                                    {"late-client", late_client},
                                                    {"no-threads", no_threads},
                                                    {"touch-device-memory", touch_device_memory},
                                                    {"wild-pointer", wild_pointer}};
  require(argc == 2, "one scenario is named");
  scenarios.at(argv[1])();
} catch (const std::exception& error) {
  require(false, error.what());
}
