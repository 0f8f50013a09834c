// FP64 and complex FP64 products from byte products. After packing, the guard accepts or refuses each element of C, by
// its lines' norms or else by a product of magnitudes. Squares with an accepted element get a product for each plane of
// residues, and refused elements go to the FP64 tensor cores. kernels/modular.hpp has the arithmetic.

#include <utility>

#include "cuda/emulation/modular_steps.hpp"
#include "cuda/emulation/prepack.hpp"

namespace heddle::detail::gpu {
namespace {

PackedOperand::Format format_of(ByteLayout layout) {
  return layout == ByteLayout::layers ? PackedOperand::residues : PackedOperand::signed_residues;
}

ModularOperand room_for(const Operand& source, int planes, ByteLayout layout, BumpAllocator& allocator) {
  BytePlanes packed{source, planes + 1, nullptr, layout};
  packed.memory = allocator.allocate<std::byte>(packed.bytes());
  return {packed, allocator.allocate<modular::Line>(source.rows)};
}

// The workspace's layout. B comes first, so that its packed copy can be reused by the blocks of C that share it.
template <class T>
class Layout {
 public:
  Layout(const Matmul& call, const modular::System<T>& system, ByteLayout bytes, const Target& target,
         std::byte* workspace)
      : allocator_(workspace) {
    const auto operand = [&](const Operand& source, bool& needs_packing) {
      needs_packing = !is_prepacked(source, format_of(bytes), call, target);
      BumpAllocator kept(needs_packing ? nullptr : target.packed->memory);
      return room_for(source, system.planes(), bytes, needs_packing ? allocator_ : kept);
    };
    b = operand(call.b.transposed(), packs_b);
    a = call.a.lies_as(b.planes.source) ? b : operand(call.a, packs_a);
    const auto down = static_cast<int>(ceil_div(call.m(), SquareFlags::edge));
    guard = {a.lines, b.lines, Refusals(call, allocator_)};
    guard.in_doubt = {allocator_.allocate<std::uint8_t>(down * guard.refusals.cols / SquareFlags::edge), down,
                      allocator_.allocate<std::uint32_t>(1), false};
    const auto tiles = static_cast<int>(down * guard.refusals.cols / Residues::tile_cols);
    residues = {allocator_.allocate<uint4>(Index{tiles} * system.planes() * Residues::tile_vectors), down, tiles};
    if (bytes == ByteLayout::layers) return;
    sums = dense(allocator_.allocate<i32>(a.planes.lines() * b.planes.lines()), Type::i32, a.planes.lines(),
                 b.planes.lines());
  }

  [[nodiscard]] Index bytes() const { return allocator_.bytes(); }

  ModularOperand a{};
  ModularOperand b{};
  bool packs_a = false;
  bool packs_b = false;
  GuardArguments guard{};
  Residues residues{};
  Operand sums;

 private:
  BumpAllocator allocator_;
};

template <class T>
ModularJob job_for(const Matmul& call, const modular::System<T>& system, const Layout<T>& layout) {
  ModularJob job{call,
                 call.items(0, system.planes()),
                 layout.a.planes,
                 layout.b.planes,
                 layout.guard,
                 {call.a.conjugated, call.b.conjugated, system.planes_for_each_modulus, layout.residues},
                 layout.sums};
  std::ranges::copy(system.moduli, job.residues.moduli);
  return job;
}

template <class T>
void run_typed(const Matmul& call, const Plan& plan, const Target& target, const ModularProducts& multiply,
               Repair repair, ByteLayout bytes) {
  const auto& system = modular::system_for<T>(target.wants_fine_moduli);
  const auto bytes_for = [&](const Matmul& block) { return Layout<T>(block, system, bytes, target, nullptr).bytes(); };
  Operand packed_b;
  run_in_blocks(call, target, bytes_for, [&](const Matmul& block, std::byte* workspace) {
    const Layout<T> layout(block, system, bytes, target, workspace);
    const bool packs_b = layout.packs_b && !std::exchange(packed_b, block.b).lies_as(block.b);
    pack_residues(system, layout.a.only_if(layout.packs_a), layout.b.only_if(packs_b), call.alpha,
                  layout.guard.in_doubt.has_exceptions, target);
    screen_squares(block, layout.guard, target);
    const ModularJob job = job_for(block, system, layout);
    multiply(job, plan, target);
    rebuild(system, block, layout.residues, job.guard, target);
    repair(block, layout.guard.refusals, target);
  });
}

template <class T>
Index prepack_typed(const PackedOperand& x, const Target& target) {
  const auto& system = modular::system_for<T>(target.wants_fine_moduli);
  const ByteLayout bytes = x.format == PackedOperand::residues ? ByteLayout::layers : ByteLayout::signed_lines;
  BumpAllocator allocator(x.memory);
  const ModularOperand packed = room_for(x.lines, system.planes(), bytes, allocator);
  if (x.memory != nullptr) pack_residues(system, packed, packed.only_if(false), constant(1), nullptr, target);
  return allocator.bytes();
}

}  // namespace

Index prepack_residues(const PackedOperand& x, const Target& target) {
  return (x.lines.type == Type::f64 ? prepack_typed<f64> : prepack_typed<Complex<double>>)(x, target);
}

void run_modular(const Matmul& call, const Plan& plan, const Target& target, const ModularProducts& multiply,
                 Repair repair, ByteLayout layout) {
  (call.a.type == Type::f64 ? run_typed<f64> : run_typed<Complex<double>>)(call, plan, target, multiply, repair,
                                                                           layout);
}

}  // namespace heddle::detail::gpu
