#include "check/kernels.hpp"

#include <list>
#include <vector>

#include "check/jacobi.hpp"
#include "check/memory.hpp"
#include "core/fail.hpp"
#include "core/small_call_encoder.hpp"
#include "cpu/executor.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::check {
namespace {

// Replaces a step's device addresses with the host addresses that back them, and checks their bounds.
class Translator {
 public:
  void translate(Map& call) {
    const bool is_noop = is_zero(call.alpha) && call.op == MapOp::axpy;
    arrays(call.batch, !is_noop, call.x, call.y);
  }
  void translate(PairMap& call) {
    scalar(call.c);
    scalar(call.s);
    arrays(call.batch, true, call.x, call.y, call.param);
  }
  void translate(Combine& call) {
    arrays(call.batch, !is_zero(call.alpha) || call.multiply, call.a);
    arrays(call.batch, !is_zero(call.beta) || call.multiply, call.b);
    arrays(call.batch, true, call.c);
  }
  void translate(Reduce& call) {
    scalar(call.start);
    arrays(call.batch, true, call.x, call.y);
    if (!call.to_host) arrays(call.batch, true, call.result);
  }
  void translate(MakeRotation& call) {
    for (Operand& value : call.values) arrays(call.batch, true, value);
  }
  void translate(Matvec& call) {
    scalar(call.beta);
    arrays(call.batch, !is_zero(call.alpha), call.a, call.x);
    arrays(call.batch, true, call.y);
  }
  void translate(RankUpdate& call) { arrays(call.batch, !is_zero(call.alpha), call.x, call.y, call.a); }
  void translate(VectorSolve& call) { arrays(call.batch, true, call.a, call.x); }
  void translate(Matmul& call) {
    scalar(call.beta);
    arrays(call.batch, !is_zero(call.alpha), call.a, call.b);
    arrays(call.batch, true, call.c);
  }
  void translate(TriangleBlock& call) { arrays(call.batch, !is_zero(call.gate), call.a, call.b, call.source); }
  void translate(Factor& call) { arrays(call.batch, true, call.a, call.pivots, call.tau, call.info); }
  void translate(RowSwaps& call) { arrays(call.batch, true, call.a, call.pivots); }
  void translate(Assign& call) { arrays(call.batch, true, call.from, call.to, call.control, call.divisor); }
  void translate(Scan& call) { arrays(call.batch, true, call.a, call.result, call.control); }
  void translate(Decomposition& call) { arrays(1, true, call.a, call.values, call.u, call.v); }

  // A copy engine can also reach pageable memory, so unknown addresses are allowed.
  static void translate(Transfer& call) {
    if (std::byte* to = backing_of(call.to).data) call.to = to;
    if (const std::byte* from = backing_of(call.from).data) call.from = from;
  }

  void translate(Merged& merged) {
    calls_.assign(merged.calls, merged.calls + merged.count);
    merged.calls = calls_.data();
    for (SmallCall& call : calls_) {
      try {
        call = translated(call);
      } catch (const Error& error) {
        fail(error.status(), description_of(call), ": ", error.what());
      }
    }
  }

 private:
  // The bytes from `lowest` up to `end`, counted from the address, must lie in its allocation.
  static void* reach(const void* address, Index lowest = 0, Index end = 0) {
    const Backing backing = backing_of(address);
    if (backing.data == nullptr) {
      fail(Status::device_failure, "a kernel used ", address,
           ", which is pageable host memory, or freed, or no memory");
    }
    if (-lowest > static_cast<Index>(backing.before) || end > static_cast<Index>(backing.after)) {
      fail(Status::device_failure, "a kernel used memory outside the allocation that holds ", address);
    }
    return backing.data;
  }

  // Routines cannot check the extent of operands in an array of pointers, or under Merging::any_memory, so this does.
  static void* reach_item(const void* address, const Operand& x, Index skipped = 0) {
    if (!x.is_plain()) return reach(address);
    const Index size = size_of(x.type);
    const Index last = x.offset_of(x.rows - 1, x.cols - 1);
    return reach(address, (skipped + std::min<Index>(last, 0)) * size, (skipped + std::max<Index>(last, 0) + 1) * size);
  }

  static void scalar(Coefficient& c) {
    if (c.address != nullptr) c.address = reach(c.address);
  }
  static bool is_zero(Coefficient& c) {
    scalar(c);
    return resolved(c).is(0);
  }

  template <class... Operands>
  void arrays(Index batch, bool used, Operands&... operands) {
    (array(batch, used, operands), ...);
  }

  void array(Index batch, bool used, Operand& x) {
    if (!used || x.data == nullptr || x.empty()) {
      x.data = nullptr;
    } else if (!x.by_pointers) {
      x.data = reach_item(x.data, x);
    } else {
      auto* const* given = static_cast<void* const*>(reach(x.data, 0, batch * Index{sizeof(void*)}));
      std::vector<void*>& items = pointer_arrays_.emplace_back(given, given + batch);
      for (void*& item : items) item = reach_item(item, x, x.batch_stride);
      x.data = static_cast<void*>(items.data());
    }
  }

  static SmallCall translated(SmallCall call) {
    for (int which = 0; which < 2; ++which) {
      if (const void* address = call.scalar(which).address) call.scalars[which].address = reach(address);
    }
    for (const SmallCall::Slot slot : {SmallCall::a, SmallCall::b, SmallCall::c}) {
      const Operand x = call.operand(slot).widened(slot == SmallCall::c ? call.output_type : call.type);
      if (x.data != nullptr) call.data[slot] = reach_item(x.data, x);
    }
    return call;
  }

  std::list<std::vector<void*>> pointer_arrays_;
  std::vector<SmallCall> calls_;
};

}  // namespace

void execute(const Step& step) {
  Translator translator;
  Step translated = step;
  std::visit([&](auto& call) { translator.translate(call); }, translated);
  cpu::CpuExecutor().run(translated);
}

void execute(Decomposition step) {
  Translator().translate(step);
  decompose(step);
}

}  // namespace heddle::detail::check
