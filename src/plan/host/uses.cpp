#include "plan/host/uses.hpp"

namespace heddle::detail {
namespace {

Use in(Operand& x) { return {&x, true, false}; }
Use out(Operand& x, bool read = true) { return {&x, read, true}; }

Uses arrays_of(Map& s) { return {s.batch, {in(s.x), out(s.y, s.op != MapOp::copy)}}; }
Uses arrays_of(PairMap& s) { return {s.batch, {out(s.x), out(s.y), in(s.param)}}; }
Uses arrays_of(Combine& s) { return {s.batch, {in(s.a), in(s.b), out(s.c, false)}}; }
Uses arrays_of(Reduce& s) { return {s.batch, {in(s.x), in(s.y)}}; }
Uses arrays_of(Matvec& s) { return {s.batch, {in(s.a), in(s.x), out(s.y, !s.beta.is(0))}}; }
Uses arrays_of(RankUpdate& s) { return {s.batch, {in(s.x), in(s.y), out(s.a)}}; }
Uses arrays_of(VectorSolve& s) { return {s.batch, {in(s.a), out(s.x)}}; }
// The other steps have no arrays that may be pageable, or go to the tiler.
template <class Other>
Uses arrays_of(Other& /*step*/) {
  return {};
}

}  // namespace

Uses pageable_uses(Step& step, const OperandSpaces& spaces) {
  Uses uses = std::visit([](auto& each) { return arrays_of(each); }, step);
  std::erase_if(uses.arrays, [&](const Use& use) {
    return use.operand->empty() || spaces.of(*use.operand) != MemorySpace::pageable;
  });
  return uses;
}

std::vector<Use> uses_of(Solver& call) {
  std::vector<Use> uses{{&call.a, true, call.writes_a()},
                        out(call.b),
                        {&call.pivots, !call.writes_pivots(), call.writes_pivots()},
                        {&call.tau, !call.writes_tau(), call.writes_tau()},
                        out(call.info, call.first > 0)};
  std::erase_if(uses, [](const Use& use) { return use.operand->empty(); });
  return uses;
}

}  // namespace heddle::detail
