#include "core/spare_memory.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace heddle::detail {
namespace {

class SpareMemory : public testing::Test {
 protected:
  void SetUp() override { write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 1 kB\nMemAvailable:   5000 kB\n"); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  std::filesystem::path root_ = testing::TempDir() + "heddle-spare-" + std::to_string(getpid());
};

TEST_F(SpareMemory, IsTheMachinesWithNoLimit) {
  write("proc/self/cgroup", "0::/\n");
  EXPECT_EQ(spare_host_bytes(root_), 5000 << 10);
  EXPECT_GT(spare_host_bytes(), 0);
  EXPECT_LE(spare_host_bytes(), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

TEST_F(SpareMemory, HeedsAJobsLimitAboveTheProcessesOwnGroup) {
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "1000\n");
  write("sys/fs/cgroup/job/memory.current", "900\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 600\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(spare_host_bytes(root_), 400);
}

TEST_F(SpareMemory, HeedsTheOlderControlGroups) {
  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "900\n");
  write("sys/fs/cgroup/memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 200\n");
  EXPECT_EQ(spare_host_bytes(root_), 300);
}

}  // namespace
}  // namespace heddle::detail
