/// The whole C++ API. Every function may be called from any thread, and reports failure by throwing heddle::Error.
#pragma once

#include <heddle/blas.hpp>
#include <heddle/check.hpp>
#include <heddle/device.hpp>
#include <heddle/error.hpp>
#include <heddle/handle.hpp>
#include <heddle/lapack.hpp>
#include <heddle/memory.hpp>
#include <heddle/prepared.hpp>
#include <heddle/scalar.hpp>
#include <heddle/stream.hpp>
#include <heddle/types.hpp>
#include <heddle/view.hpp>
