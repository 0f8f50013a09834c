#include "faces/interposer/gathering.hpp"

#include <cstdlib>
#include <cstring>

#include "cpu/copy.hpp"
#include "cpu/threads.hpp"
#include "faces/interposer/table_call.hpp"
#include "plan/offload/spare_workspace.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

// The panels take up to half as much memory as C. Past this depth, C's crossings are a small part of the time.
Index depth_for(const flat::Arguments& first, Index terms) {
  constexpr Index most_depth = 8192;
  constexpr Index always_spare = Index{32} << 20;
  const Index elements = std::max(first.m * first.n / 2, always_spare / size_of(first.type));
  const Index most =
      std::clamp(elements / (first.m + first.n) / first.k * first.k, first.k, round_up(most_depth, first.k));
  return round_up(ceil_div(terms, ceil_div(terms, most)), first.k);
}

// C += alpha A B, for the panels that have been gathered. Each is a plain addition, so other calls may pass them.
class DeepProduct : NonCopyable {
 public:
  DeepProduct(const preload::BlasCall& call, const flat::Arguments& first, Index terms)
      : symbol_(call.symbol),
        binding_(call.binding),
        first_(first),
        alpha_(value_of(first.alpha)),
        depth_(depth_for(first, terms)) {
    std::memcpy(scalars_.data(), first.alpha.address(), size_of(first.type));
    std::memcpy(&scalars_[1], first.beta.address(), size_of(first.type));
  }

  // Takes the memory for the panels, if a GPU would take their product.
  void open() {
    const auto moves = [](const preload::BlasCall& deep) { return would_move(deep, BlasRequest(deep)); };
    if (depth_ < 2 * first_.k || !with_call(depth_, moves)) return;
    try {
      memory_ = spare_workspace((first_.m * depth_ + ldb() * first_.n) * size_of(first_.type));
    } catch (const Error& error) {
      if (error.status() != Status::out_of_memory) throw;
    }
  }

  [[nodiscard]] bool takes(const flat::Arguments& x) const {
    return memory_ != nullptr && x.type == first_.type && x.m == first_.m && x.n == first_.n &&
           x.k <= depth_ - filled_ && x.c.data == first_.c.data && x.ldc == first_.ldc && value_of(x.alpha) == alpha_;
  }

  void add(const flat::Arguments& x) {
    cpu::copy_stored(a().block(0, filled_, x.m, x.k), dense(x.a.data, x.type, x.m, x.k, x.lda));
    cpu::copy_stored(b().block(filled_, 0, x.k, x.n), dense(x.b.data, x.type, x.k, x.n, x.ldb));
    filled_ += x.k;
  }

  [[nodiscard]] bool is_full() const { return filled_ + first_.k > depth_; }

  void flush(preload::Outcome& outcome) {
    if (filled_ == 0) return;
    with_call(std::exchange(filled_, 0), [&](const preload::BlasCall& deep) {
      if (heddle_interpose_blas_3(deep, outcome) == preload::handled) return true;
      // The thin calls have returned, so in a program with no other BLAS nothing else can report the loss.
      if (binding_.target == nullptr)
        warn("ScaLAPACK's gathered product failed, and there is no other BLAS to do it"), std::abort();
      deep.forward(binding_.target);
      return true;
    });
  }

 private:
  // It is no power of two, so that a strip of rows does not fall in a few sets of the cache.
  [[nodiscard]] Index ldb() const { return depth_ + 8; }
  [[nodiscard]] Operand a() const { return dense(memory_.get(), first_.type, first_.m, depth_); }
  [[nodiscard]] Operand b() const {
    std::byte* after_a = memory_ ? memory_.get() + first_.m * depth_ * size_of(first_.type) : nullptr;
    return dense(after_a, first_.type, depth_, first_.n, ldb());
  }

  // Calls f(the Fortran call for the first k terms). A BLAS with 32-bit integers reads the low half of each.
  template <class F>
  bool with_call(Index k, F f) {
    char plain = 'N';
    Index ld = ldb();
    std::array<void*, 13> arguments{&plain,          &plain,        &first_.m,  &first_.n, &k,
                                    scalars_.data(), a().data,      &first_.m,  b().data,  &ld,
                                    &scalars_[1],    first_.c.data, &first_.ldc};
    auto forward = [&](void* target) {
      std::apply(
          [&](auto... each) {
            reinterpret_cast<void (*)(decltype(each)..., std::size_t, std::size_t)>(target)(each..., 1, 1);
          },
          arguments);
    };
    return f({symbol_, binding_, arguments.data(), nullptr, preload::forward_by(forward)});
  }

  const preload::BlasSymbol& symbol_;
  const preload::Binding& binding_;
  flat::Arguments first_;
  c64 alpha_;
  std::array<c64, 2> scalars_{};  // Room for alpha and beta, in the call's own type.
  Index depth_;
  Index filled_ = 0;
  std::unique_ptr<std::byte[]> memory_;
};

bool is_plain_addition(const preload::BlasCall& call, const flat::Arguments& x) {
  return !call.symbol.is_cblas && x.transa == flat::no_transpose && x.transb == flat::no_transpose &&
         value_of(x.beta) == 1.0 && value_of(x.alpha) != 0.0 && std::min({x.m, x.n, x.k}) > 0;
}

}  // namespace

bool gather(const preload::BlasCall& call, preload::Outcome& outcome) {
  if (!std::string_view(call.symbol.routine).ends_with("gemm")) return false;
  const BlasRequest request(call);
  if (request.first_bad() != 0) return false;
  preload::Sweep& sweep = *call.sweep;
  const flat::Arguments& given = request.arguments();
  const Index terms = std::max(std::exchange(sweep.terms_left, sweep.terms_left - given.k), given.k);
  const bool adds = is_plain_addition(call, given);
  if (sweep.gathered == nullptr && adds) {
    sweep.gathered = new DeepProduct(call, given, terms);
    static_cast<DeepProduct*>(sweep.gathered)->open();
  }
  auto* product = static_cast<DeepProduct*>(sweep.gathered);
  if (product == nullptr) return false;
  if (!adds || !product->takes(given)) return product->flush(outcome), false;
  {
    const cpu::TeamSize limit(request.conventions().threads_allowed());
    product->add(given);
  }
  if (product->is_full() || sweep.terms_left <= 0) product->flush(outcome);
  return true;
}

}  // namespace heddle::interposer

int heddle_end_sweep_1(heddle::preload::Sweep& sweep) {
  const std::unique_ptr<heddle::interposer::DeepProduct> product(
      static_cast<heddle::interposer::DeepProduct*>(sweep.gathered));
  heddle::preload::Outcome outcome;
  product->flush(outcome);
  return heddle::preload::handled;
}
