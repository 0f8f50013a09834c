#include "plan/host/out_of_core.hpp"

#include <limits>

#include "cpu/executor.hpp"

namespace heddle::detail {
namespace {

// The operands may be in the host's scratch, so the call's own record does not cover them.
OperandSpaces as_pageable(std::initializer_list<const Operand*> operands) {
  OperandSpaces spaces;
  for (const Operand* x : operands) {
    if (x->data != nullptr)
      spaces.add({.start = x->data, .bytes = std::numeric_limits<std::ptrdiff_t>::max()}, MemorySpace::pageable);
  }
  return spaces;
}

class OutOfCoreExecutor final : public Executor {
 public:
  OutOfCoreExecutor(const OutOfCoreGpu& gpu, Math math) : gpu_(gpu), math_(math) {}

  std::string_view run(const Step& step) override {
    if (const auto* product = std::get_if<Matmul>(&step))
      return was_tiled({*product, Level3::product, product->c}) ? "tiled" : cpu_.run(step);
    const auto* block = std::get_if<TriangleBlock>(&step);
    if (block == nullptr) return cpu_.run(step);
    const Level3 whole{{math_, constant(1), block->a, block->b, {}, block->b},
                       block->solve ? Level3::solve : Level3::multiply,
                       block->b};
    return was_tiled(whole) ? "tiled" : run_in_place(cpu_, whole);
  }

  std::string_view try_factor(const Factor& step) override {
    constexpr std::array kinds{Solver::getrf, Solver::potrf, Solver::geqrf};
    const Solver panel{.kind = kinds.at(step.method),
                       .math = math_,
                       .a = step.a,
                       .pivots = step.pivots,
                       .tau = step.tau,
                       .info = step.method != Factor::qr ? step.info : Operand{},
                       .first = step.first};
    const OperandSpaces spaces = as_pageable({&panel.a, &panel.pivots, &panel.tau, &panel.info});
    return is_for_gpu(panel, spaces) && gpu_.stage(panel, spaces) ? "staged" : cpu_.try_factor(step);
  }

  [[nodiscard]] bool is_synchronous() const override { return true; }
  [[nodiscard]] void* scratch(Index bytes) override { return cpu_.scratch(bytes); }
  // The tiler takes a triangle of any size.
  [[nodiscard]] Index triangle_edge(Type /*type*/, bool /*solves*/) const override { return Index{1} << 40; }

 private:
  [[nodiscard]] bool is_for_gpu(const auto& step, const OperandSpaces& spaces) const {
    return route_for(workload_of(step, spaces, gpu_.placement), gpu_.machine).site != Site::cpu;
  }

  [[nodiscard]] bool was_tiled(const Level3& step) const {
    const OperandSpaces spaces = as_pageable({&step.a, &step.b, &step.c});
    return is_for_gpu(step, spaces) && gpu_.tile(step, spaces);
  }

  const OutOfCoreGpu& gpu_;
  Math math_;
  cpu::CpuExecutor cpu_;
};

}  // namespace

void run_out_of_core(const Solver& call, const OutOfCoreGpu& gpu) {
  OutOfCoreExecutor executor(gpu, call.math);
  run_whole(executor, call);
}

}  // namespace heddle::detail
