// What is particular to the AMD device. The tests of every device cover the rest.

#include <dlfcn.h>

#include <vector>

#include "process/shell.hpp"
#include "support/on_device.hpp"

namespace heddle::test {
namespace {

HEDDLE_SUITE_ON(Amd, "hip");

// Calls a function of the HIP that the plug-in uses. This program's own names are those of heddle's face.
template <class... Arguments>
int in_hip(const char* name, Arguments... arguments) {
  void* plug_in = dlopen("libheddle-hip.so", RTLD_LAZY | RTLD_NOLOAD);
  void* function = plug_in != nullptr ? dlsym(plug_in, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

TEST_P(Amd, IsChosenOnlyByName) {
  EXPECT_EQ(Device::hip(), device());
  EXPECT_NE(Device::named("auto"), device());
  EXPECT_EQ(amd_gpus().usable.front(), device());
  EXPECT_TRUE(refuses([] { Device::hip(63); }, Status::no_device, "there is no hip:63; the GPUs are numbered"));
  EXPECT_TRUE(exits_saying("heddle info", 0, "hip:0   " + device().properties().model));
}

TEST_P(Amd, RocblasTakesLargeProductsUnlessItIsTurnedOff) {
  const std::string bench = " heddle bench --device hip --verify --rounds 1 --round-seconds 0 --format csv --size 136 ";
  for (const char* routine : {"gemm --type f16,bf16,f32,f64,c32,c64,i8 --beta 1", "syrk --type f32,f64,c32,c64",
                              "herk --type c32,c64", "syr2k --type f32,f64,c32,c64", "her2k --type c32,c64"}) {
    const Outcome with = shell("HEDDLE_VENDOR=auto" + bench + routine);
    const Outcome without = shell("HEDDLE_VENDOR=off" + bench + routine);
    EXPECT_EQ(with.status + without.status, 0) << with.output << without.output;
    EXPECT_TRUE(with.output.find(",rocblas,") != std::string::npos &&
                with.output.find("hip.general") == std::string::npos)
        << with.output;
    EXPECT_EQ(without.output.find("rocblas"), std::string::npos) << without.output;
  }
}

// A launch's arguments hold 43 calls, so these runs are cut at many places.
TEST_P(Amd, RunsOfMergedCallsGoOnAcrossLaunches) {
  constexpr Index outputs = 7;
  Buffer<double> memory(device(), outputs + 1, Memory::shared);
  for (const int length : {1, 6, 42, 43, 44, 52, 100, 368}) {
    std::fill_n(memory.data(), memory.size(), 1);
    const Matrix one = matrix(memory.data() + outputs, 1, 1);
    std::vector<double> expected(outputs + 1, 1);
    {
      const BatchScope batch(handle());
      for (int call = 0; call < length * outputs; ++call) {
        // A change of order would change the result.
        gemm(handle(), call, one, one, -1, matrix(memory.data() + call / length, 1, 1));
        expected[call / length] = call - expected[call / length];
      }
    }
    stream().wait();
    EXPECT_EQ(std::vector(memory.data(), memory.data() + memory.size()), expected) << length;
  }
}

TEST_P(Amd, TakesAProgramsOwnStreamAndMemoryButNotItsCapture) {
  NativeStream own = nullptr;
  double* data = nullptr;
  ASSERT_EQ(in_hip("hipStreamCreate", &own), 0);
  ASSERT_EQ(in_hip("hipMalloc", &data, 2 * sizeof(double)), 0);
  EXPECT_EQ(Device::holding(data), device());
  {
    const Handle on_own(Stream::adopt(own, device()));
    std::array<double, 2> host{3, 4};
    transfer(on_own.stream(), data, host.data(), sizeof(host));
    scal(on_own, 2, vector(data, 2));
    ASSERT_EQ(in_hip("hipStreamBeginCapture", own, 0), 0);
    EXPECT_TRUE(
        refuses([&] { scal(on_own, 5, vector(data, 2)); }, Status::invalid_value, "a HIP graph cannot capture"));
    void* graph = nullptr;
    ASSERT_EQ(in_hip("hipStreamEndCapture", own, &graph), 0);
    EXPECT_EQ(in_hip("hipGraphDestroy", graph), 0);
    transfer(on_own.stream(), host.data(), data, sizeof(host));
    EXPECT_EQ(host, (std::array<double, 2>{6, 8}));
  }
  EXPECT_EQ(in_hip("hipFree", data), 0);
  EXPECT_EQ(in_hip("hipStreamDestroy", own), 0);
}

TEST(AmdPlugIn, OneThatCannotBeLoadedIsNamed) {
  const std::string rest = " HEDDLE_DEVICE=hip heddle_scenario one-call";
  EXPECT_TRUE(exits_saying("HEDDLE_HIP_PLUG_IN=/no/such.so" + rest, 1,
                           "there is no hip device: /no/such.so does not exist; a build with -DHEDDLE_HIP=ON"));
  EXPECT_TRUE(
      exits_saying("HEDDLE_HIP_PLUG_IN=/proc/version" + rest, 1, "the plug-in cannot be loaded: /proc/version"));
}

}  // namespace
}  // namespace heddle::test
