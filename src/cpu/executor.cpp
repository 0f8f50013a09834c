#include "cpu/executor.hpp"

#include <cfenv>
#include <cstring>
#include <new>

#include "core/fail.hpp"
#include "cpu/kernels.hpp"
#include "cpu/specials.hpp"
#include "cpu/threads.hpp"
#include "kernels/number.hpp"

namespace heddle::detail::cpu {
namespace {

// An item with fewer multiply-adds cannot use several threads, so such a batch runs its items in parallel instead.
constexpr double small_volume = 0x1p20;

// A triangle of C is halved until each part is a rectangle, which the fast kernels take, or is small.
// NOLINTNEXTLINE(misc-no-recursion)
std::string_view multiply(const Matmul& call) {
  constexpr Index small_edge = 64;
  const Index m = call.m();
  const Index n = call.n();
  if (!call.c.band.meets(0, 0, m, n)) return {};
  // The block is tested one element larger, so that one on the diagonal fails: a Hermitian diagonal must be made real.
  if (call.c.band.covers(0, 0, m + 1, n + 1)) {
    if (by_host_blas(call)) return "cpu.host-blas";
    if (packed_matmul(call, best_isa())) return "cpu.packed";
  } else if (gram_by_host_blas(call)) {
    return "cpu.host-blas";
  } else if (std::max(m, n) > small_edge) {
    const Index half = round_up(std::max(m, n) / 2, small_edge);
    const std::string_view first = multiply(m >= n ? call.block(0, 0, half, n) : call.block(0, 0, m, half));
    const std::string_view last =
        multiply(m >= n ? call.block(half, 0, m - half, n) : call.block(0, half, m, n - half));
    return std::max(first, last);
  }
  general_matmul(call);
  return "cpu.general";
}

// Vector kernels may multiply an Inf by padding, which raises FE_INVALID falsely. A true invalid operation leaves a NaN
// in the output, so the flag is cleared if there is none.
void clear_false_invalid(const Operand& output, Index batch) {
  if (std::fetestexcept(FE_INVALID) == 0) return;
  for (Index item = 0; item < batch; ++item) {
    if (size_of(output.type) < 4 || specials_in(output.item(item)).has_nan) return;
  }
  std::feclearexcept(FE_INVALID);
}

const Operand& output_of(const Matvec& call) { return call.y; }
const Operand& output_of(const VectorSolve& call) { return call.x; }
const Operand& output_of(const RankUpdate& call) { return call.a; }

std::string_view execute(Matmul call) {
  const bool was_invalid = std::fetestexcept(FE_INVALID) != 0;
  // Scalars are read under the stream's lock, since the previous call may write them.
  call.alpha = resolved(call.alpha);
  call.beta = resolved(call.beta);
  // Host BLAS libraries disagree on whether an alpha of 0 reads A and B.
  if (with_type(call.c.type, [&]<class T>(T) { return equals(value_of<Wide<T>>(call.alpha), 0); })) {
    call.a.cols = call.b.rows = 0;
  }
  const std::string_view kernel = multiply(call.item(0));
  const double shares = static_cast<double>(call.batch - 1) * call.volume() / small_volume;
  parallel_for(call.batch - 1, call.volume() < small_volume ? threads_for(shares) : 1,
               [&](Index item, int /*thread*/) { multiply(call.item(item + 1)); });
  if (!was_invalid) clear_false_invalid(call.c, call.batch);
  return kernel;
}

std::string_view execute(const Map& call) {
  for (Index item = 0; item < call.batch; ++item) {
    map({call.op, call.alpha, call.x.item(item), call.y.item(item)}, best_isa());
  }
  return "cpu.map";
}

std::string_view execute(const Transfer& call) {
  for (std::size_t index = 0; index < call.height; ++index) {
    const Transfer part = call.run(index);
    std::memmove(part.to, part.from, part.width);
  }
  return "memmove";
}

template <class Call>
std::string_view execute(const Call& call) {
  if constexpr (requires { by_host_blas(call); }) {
    const bool was_invalid = std::fetestexcept(FE_INVALID) != 0;
    if (by_host_blas(call)) {
      if (!was_invalid) clear_false_invalid(output_of(call), call.batch);
      return "cpu.host-blas";
    }
  }
  run(call);
  return "cpu.general";
}

}  // namespace

std::unique_ptr<std::byte[]> host_workspace(Index bytes) {
  std::unique_ptr<std::byte[]> memory(new (std::nothrow) std::byte[bytes]);
  if (!memory) {
    fail(Status::out_of_memory, "out of memory: the host lacks ", readable_bytes(static_cast<double>(bytes)),
         " for workspace; nothing was written");
  }
  return memory;
}

std::string_view CpuExecutor::run(const Step& step) {
  return std::visit([](const auto& call) { return execute(call); }, step);
}

}  // namespace heddle::detail::cpu
