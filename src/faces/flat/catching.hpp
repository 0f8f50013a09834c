#pragma once

#include <heddle/error.hpp>
#include <new>

namespace heddle::flat {

/// Runs f for a caller that cannot take exceptions. Returns {} if all is well, and otherwise on_error(status, message).
template <class F, class OnError>
auto catching(F f, OnError on_error) noexcept -> decltype(on_error(Status{}, "")) {
  try {
    f();
    return {};
  } catch (const Error& error) {
    return on_error(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return on_error(Status::out_of_memory, "out of host memory");
  } catch (const std::exception& error) {
    return on_error(Status::device_failure, error.what());
  }
}

}  // namespace heddle::flat
