/// Each routine checks its arguments and lowers them to a primitive. It returns the name of the kernel that ran.
#pragma once

#include <heddle/scalar.hpp>
#include <heddle/view.hpp>
#include <string_view>

#include "core/settings.hpp"

namespace heddle::detail {

/// The kernel's name for a call with nothing to do.
inline constexpr std::string_view no_kernel = "none";

std::string_view gemm(const Settings& settings, Scalar alpha, ConstMatrix a, ConstMatrix b, Scalar beta, Matrix c);

std::string_view scal(const Settings& settings, Scalar alpha, Vector x);
std::string_view copy(const Settings& settings, ConstVector x, Vector y);
std::string_view axpy(const Settings& settings, Scalar alpha, ConstVector x, Vector y);

void transfer(Queue& queue, void* to, const void* from, std::size_t bytes);
void transfer(Queue& queue, Matrix to, ConstMatrix from);

}  // namespace heddle::detail
