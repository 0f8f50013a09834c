#include "core/service_thread.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <array>
#include <latch>

namespace heddle::detail {
namespace {

// A new thread is seldom running yet when its creator goes on.
TEST(ServiceThread, HasItsNameBeforeItGetsACore) {
  for (int round = 0; round < 200; ++round) {
    std::latch is_read(1);
    std::thread thread = start_service_thread("heddle-test", [&] { is_read.wait(); });
    std::array<char, 16> name{};
    const int error = pthread_getname_np(thread.native_handle(), name.data(), name.size());
    is_read.count_down();
    thread.join();
    ASSERT_EQ(error, 0);
    ASSERT_STREQ(name.data(), "heddle-test");
  }
}

}  // namespace
}  // namespace heddle::detail
