/// Runs every plan for a random product on a BareGpu, real or simulated, and judges each result.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <map>
#include <optional>
#include <random>

#include "oracle/routines.hpp"
#include "tune/bare_gpu.hpp"

namespace heddle::detail::gpu {

struct Form {
  bool transposed = false;
  bool conjugated = false;
  Index pad = 0;
  Index offset = 0;  // In the parts of a complex element.
  bool by_pointers = false;
  bool shared = false;  // By all the items.
  double oddity = 0;    // If set, one element has this value.
};

/// A batch of random matrices, with poison around and between them.
class Matrices {
 public:
  Matrices(Type type, Index rows, Index cols, Index batch, Form form, std::uint64_t seed)
      : form_(form),
        stored_(dense(nullptr, type, form.transposed ? cols : rows, form.transposed ? rows : cols,
                      (form.transposed ? cols : rows) + form.pad)),
        start_(guard * size_of(type) + form.offset * size_of(real_type(type))),
        host_(type, 2 * guard + batch * stored_.batch_stride) {
    host_.poison();
    oracle::Array random(type, stored_.rows * stored_.cols * batch);
    random.randomise(seed);
    if (form.oddity != 0) random.set(static_cast<Index>(seed % random.size()), form.oddity);
    const Index column = stored_.rows * size_of(type);
    for (Index j = 0; j < stored_.cols * batch; ++j) {
      std::memcpy(host_.data() + start_ + j * stored_.col_stride * size_of(type), random.data() + j * column, column);
    }
    device_ = BareGpu::copy_of(host_.data(), host_.bytes());
    if (form.shared) stored_.batch_stride = 0;
    std::vector<void*> items(batch);
    for (Index item = 0; item < batch; ++item) items[item] = in(device_.get()).item(item).data;
    pointers_ = BareGpu::copy_of(static_cast<const void*>(items.data()), items.size() * sizeof(void*));
  }

  [[nodiscard]] Operand on_gpu() const {
    Operand x = in(device_.get());
    if (form_.by_pointers) x.data = pointers_.get(), x.by_pointers = true, x.batch_stride = 0;
    return x;
  }

  [[nodiscard]] Operand in(std::byte* memory) const {
    Operand x = stored_;
    x.data = memory + start_;
    return (form_.transposed ? x.transposed() : x).conjugated_if(form_.conjugated);
  }

  [[nodiscard]] ConstMatrix view(oracle::Array& memory, Index item) const {
    const Operand x = in(memory.data()).item(item);
    return {x.data, x.type, x.rows, x.cols, stored_.col_stride, form_.transposed, x.conjugated};
  }

  oracle::Array& host() { return host_; }
  void upload() { BareGpu::copy(device_.get(), host_.data(), host_.bytes()); }

  [[nodiscard]] oracle::Array download() const {
    oracle::Array result(host_.type(), host_.size());
    BareGpu::copy(result.data(), device_.get(), result.bytes());
    return result;
  }

 private:
  static constexpr Index guard = 256;
  Form form_;
  Operand stored_;
  Index start_;
  oracle::Array host_;
  BareGpu::Memory device_;
  BareGpu::Memory pointers_;
};

/// One product that needs no copies, on a GPU with few multiprocessors.
struct Plain {
  Index m, n, k;
  int multiprocessors;
};

/// The largest random sizes. A small C has the long k.
struct Extents {
  Index edge = 600;
  Index k = 900;
  Index long_k = 40'000;
};

class RandomProduct {
 public:
  RandomProduct(Type type, Math math, std::uint64_t seed, std::optional<Plain> plain = {}, Extents extents = {})
      : random_(seed),
        extents_(extents),
        widens_(size_of(type) == 2 && seed % 4 == 3),
        plain_(plain.value_or(Plain{})),
        is_plain_(plain.has_value()),
        type_(type),
        math_(math) {}

  /// Returns the plans that it ran.
  std::vector<Plan> expect_plans_right(const BareGpu& gpu, const std::function<bool(const Plan&)>& is_skipped) {
    Target target = gpu.target();
    target.chip.multiprocessors = std::min(target.chip.multiprocessors, multiprocessors_);
    target.wants_fine_moduli = k_ % 3 == 0;
    const Coefficient alpha{.re = static_cast<double>(below(4)),
                            .im = is_complex(type_) ? static_cast<double>(below(2)) : 0};
    const double nonzero_beta = (m_ + n_) / 16 % 2 == 0 ? 1 : -2;
    const Coefficient beta = constant(below(2) == 0 ? 0 : nonzero_beta);
    Matmul call{math_, alpha, a_.on_gpu(), b_.on_gpu(), beta, c_.on_gpu(), batch_};
    Chip planned = target.chip;
    planned.multiprocessors = multiprocessors_;
    std::vector<Plan> plans = plans_for(call, planned);
    std::erase_if(plans, is_skipped);
    const Band triangle = below(2) == 0 ? Band{.below = 0} : Band{.above = 0};
    std::map<std::string_view, oracle::Array> unsliced;
    for (const Plan& plan : plans) {
      SCOPED_TRACE(text(plan.name, " in ", plan.tile.rows, 'x', plan.tile.cols, " tiles, clusters of ", plan.cluster,
                        " and ", plan.split_k, plan.reduces_in_cluster ? " clustered" : "", " slices, on ", batch_,
                        " of ", m_, 'x', n_, 'x', k_));
      // The rest of a partial plan is chosen by the mode, and must be as accurate as the plan.
      call.math = plan.name.ends_with(".tf32") || plan.name == "cublas" ? math_ : Math::automatic;
      const auto result_for = [&](Band band) {
        c_.upload();
        call.c.band = band;
        run(call, plan, target);
        gpu.wait();
        return c_.download();
      };
      oracle::Array whole = result_for({});
      for (Index item = 0; item < batch_; ++item) {
        const oracle::Verdict verdict =
            oracle::check_gemm({alpha.re, alpha.im}, a_.view(a_.host(), item), b_.view(b_.host(), item), beta.re,
                               c_.view(c_.host(), item), c_.view(whole, item), 1e6, call.math);
        EXPECT_TRUE(verdict.passed()) << verdict.complaint();
      }
      EXPECT_TRUE(has_only(whole, whole, {})) << "padding or a guard zone was written";
      if (plan.split_k == 1) {
        const oracle::Array& first = unsliced.try_emplace(plan.name, whole.clone()).first->second;
        EXPECT_EQ(std::memcmp(first.data(), whole.data(), whole.bytes()), 0) << "the tile has changed the bits";
      }
      // None of these is ever offered such a triangle.
      if (plan.name == "cuda.small" || plan.name == "cublas" || plan.is_partial()) continue;
      EXPECT_TRUE(has_only(result_for(triangle), whole, triangle)) << "a triangle differs from the whole";
    }
    return plans;
  }

 private:
  Index below(Index count) { return static_cast<Index>(random_() % count); }
  Index edge(Index most) { return aligned_ ? round_up(1 + below(most), 16) : 1 + below(most); }

  [[nodiscard]] Type output_type() const { return widens_ || type_ == Type::i8 ? oracle::scalar_type(type_) : type_; }

  Form form(bool is_input) {
    const Index loose = aligned_ ? 0 : below(2);
    return {is_input && below(2) == 0, is_input && below(2) == 0,   loose + 16 * below(2),
            loose * below(3),          batch_ > 1 && below(4) == 0, is_input && batch_ > 1 && below(4) == 0,
            is_input ? oddity() : 0};
  }

  // Either makes an emulation fall back, in some tiles and slices and not in others.
  double oddity() {
    if (is_integer(type_) || below(4) != 0) return 0;
    return below(2) == 0 ? INFINITY : 0x1p-120;
  }

  // Whether `result` is `whole` within the band, and otherwise as it began.
  bool has_only(const oracle::Array& result, oracle::Array& whole, Band band) {
    oracle::Array expected = c_.host().clone();
    for (Index item = 0; item < batch_; ++item) {
      for (Index j = 0; j < n_; ++j) {
        const Index first = std::max<Index>(0, j - band.above);
        const Index count = std::min(m_, j + band.below + 1) - first;
        const auto column = [&](oracle::Array& x) { return c_.in(x.data()).item(item).block(first, j, count, 1).data; };
        if (count > 0) std::memcpy(column(expected), column(whole), count * size_of(whole.type()));
      }
    }
    return std::memcmp(expected.data(), result.data(), result.bytes()) == 0;
  }

  std::mt19937_64 random_;
  Extents extents_;
  bool widens_;  // Whether C is FP32, though A and B have 16 bits.
  Plain plain_;
  bool is_plain_;
  Type type_;
  Math math_;
  // Plans for a smaller GPU include those that only far larger products get on this one.
  int multiprocessors_ = is_plain_ ? plain_.multiprocessors : std::array{16, 132}.at(below(2));
  bool aligned_ = is_plain_ || below(2) == 0;
  Index batch_ = !is_plain_ && below(3) == 0 ? 3 : 1;
  Index m_ = is_plain_ ? plain_.m : edge(below(4) == 0 ? 40 : extents_.edge);
  Index n_ = is_plain_ ? plain_.n : edge(below(4) == 0 ? 40 : extents_.edge);
  Index k_ = is_plain_ ? plain_.k : edge(m_ * n_ < 4096 ? extents_.long_k : extents_.k);
  Matrices a_{type_, m_, k_, batch_, is_plain_ ? Form{.transposed = true} : form(true), random_()};
  Matrices b_{type_, k_, n_, batch_, is_plain_ ? Form{} : form(true), random_()};
  Matrices c_{output_type(), m_, n_, batch_, form(false), random_()};
};

}  // namespace heddle::detail::gpu
