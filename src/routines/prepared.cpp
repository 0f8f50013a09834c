#include "routines/prepared.hpp"

#include "routines/call.hpp"

namespace heddle {

using namespace detail;

Prepared::Prepared(const Handle& handle, Side side, ConstMatrix x) {
  const Stream stream = handle.stream();
  Call call("prepare", stream);
  call.check_side(side);
  const Argument given = call.matrix("the matrix", x);
  call.general({&given});
  call.require(call.batch() == 1 && !given.by_pointers, Status::invalid_value, "the matrix is batched");
  call.require(given.empty() || x.data != nullptr, Status::invalid_pointer, "the matrix is a null pointer");

  const auto state = translate_bad_alloc([] { return std::make_shared<State>(); });
  const ConstMatrix stored = x.is_transposed ? transposed(x) : x;
  const Index ld = round_up(std::max<Index>(stored.rows, 1), copy_ld_multiple);
  state->side = side;
  state->plain_memory = {stream.device(), static_cast<std::size_t>(ld * stored.cols * size_of(x.type))};
  state->matrix = {state->plain_memory.data(), x.type, x.rows, x.cols, ld, x.is_transposed, x.is_conjugated};
  state_ = state;
  if (given.empty()) return;
  transfer_async(stream, state->matrix, x);

  const Operand copy = call.matrix("the matrix", state->matrix);
  PackedOperand& packed = state->packed;
  packed.lines = side == Side::left ? copy : copy.transposed();
  call.queue().run("prepare", [&](Executor& device) {
    packed.format = device.packed_format(packed.lines, handle.math());
    if (packed.format != PackedOperand::none) packed.bytes = device.pack(packed);
    return std::string_view();
  });
  if (packed.bytes > 0) {
    // Allocations are aligned less strictly than workspace is.
    state->packed_memory = {stream.device(), static_cast<std::size_t>(packed.bytes + PackedOperand::alignment)};
    void* start = state->packed_memory.data();
    std::size_t room = state->packed_memory.bytes();
    packed.memory = static_cast<std::byte*>(std::align(PackedOperand::alignment, packed.bytes, start, room));
    call.queue().run("prepare", [&](Executor& device) { return device.pack(packed), std::string_view(); });
  }
  stream.wait();
}

Side Prepared::side() const { return state_->side; }
ConstMatrix Prepared::matrix() const { return state_->matrix; }
std::size_t Prepared::bytes() const { return state_->plain_memory.bytes() + state_->packed_memory.bytes(); }

}  // namespace heddle
