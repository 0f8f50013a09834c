/// Operands of small integers, on which every order of arithmetic gives the same result. The CPU device is the
/// reference.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "cpu/executor.hpp"
#include "oracle/array.hpp"
#include "tune/bare_gpu.hpp"

namespace heddle::detail::gpu {

class ExactOperands {
 public:
  ExactOperands(Type type, std::uint64_t seed) : type_(type), random_(seed) {}

  Index below(Index count) { return static_cast<Index>(random_() % count); }
  bool flip() { return below(2) == 0; }
  Coefficient scalar(bool is_real = false) {
    return {.type = is_real ? real_type(type_) : type_,
            .re = static_cast<double>(below(4) - 1),
            .im = is_complex(type_) && !is_real ? static_cast<double>(below(2)) : 0};
  }

  /// Column-major, with padding. NaN lies in that, and outside the band.
  Operand matrix(Index rows, Index cols, Band band = {}, Structure structure = Structure::general) {
    const Index ld = rows + below(3);
    oracle::Array& values = arrays_.emplace_back(type_, ld * cols);
    for (Index e = 0; e < values.size(); ++e) {
      const bool is_stored = e % ld < rows && band.holds(e % ld, e / ld);
      values.set(e, is_stored ? std::complex<double>(small(), small()) : std::complex<double>(NAN, NAN));
    }
    Operand x = dense(values.data(), type_, rows, cols, ld);
    x.band = band;
    x.structure = structure;
    return x;
  }

  Operand in_any_form(Index m, Index n) {
    return (flip() ? matrix(m, n) : matrix(n, m).transposed()).conjugated_if(flip());
  }
  Band triangle() { return flip() ? Band{.below = 0} : Band{.above = 0}; }
  Structure mirror() { return flip() ? Structure::symmetric : Structure::hermitian; }

  /// Whether `run` does to the latest matrix just what the steps do on the CPU.
  template <class Run>
  testing::AssertionResult agrees(const std::vector<Step>& steps, Run run) {
    oracle::Array& output = arrays_.back();
    const oracle::Array before = output.clone();
    for (const Step& step : steps) cpu::CpuExecutor().run(step);
    const oracle::Array expected = output.clone();
    std::copy_n(before.data(), before.bytes(), output.data());
    run();
    for (Index e = 0; e < output.size(); ++e) {
      const bool are_both_nan = std::isnan(output.get(e).real()) && std::isnan(expected.get(e).real());
      if (output.get(e) != expected.get(e) && !are_both_nan)
        return testing::AssertionFailure() << "element " << e << " is " << output.get(e) << ", not " << expected.get(e);
    }
    return testing::AssertionSuccess();
  }

 private:
  double small() { return static_cast<double>(below(7) - 3); }

  Type type_;
  std::mt19937_64 random_;
  std::deque<oracle::Array> arrays_;
};

inline const auto blas_types = testing::Values(Type::f32, Type::f64, Type::c32, Type::c64);
inline std::string name_of_type(const testing::TestParamInfo<Type>& given) { return std::string(name_of(given.param)); }

}  // namespace heddle::detail::gpu
