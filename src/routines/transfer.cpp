#include <heddle/memory.hpp>

#include "plan/locate.hpp"
#include "plan/merge/merging_queue.hpp"
#include "routines/call.hpp"

namespace heddle {

using namespace detail;

namespace {

bool is_pageable(const Call& call, const Region& region) {
  call.require(region.start != nullptr, Status::invalid_pointer, region.argument, " is a null pointer");
  Backend& backend = call.queue().backend();
  // A GPU's copy engines reach memory that its kernels do not.
  if (backend.properties().kind == DeviceKind::cpu) require_reachable(backend, region);
  return locate_for(call.queue(), region).space == MemorySpace::pageable;
}

void submit(const Call& call, const Transfer& step) {
  if (step.width == 0 || step.height == 0) return;
  const auto span = [&](std::size_t pitch) { return (step.height - 1) * pitch + step.width; };
  const bool to_pageable = is_pageable(call, {"transfer", "the destination", step.to, span(step.to_pitch)});
  const bool from_pageable = is_pageable(call, {"transfer", "the source", step.from, span(step.from_pitch)});
  call.queue().run("transfer", [&](Executor& device) { return device.run(step); });
  if (!to_pageable && !from_pageable) return;
  // A graph makes the copy when it is launched.
  if (!MergingQueue::of(call.queue())->flushed().is_capturing()) call.queue().wait();
}

}  // namespace

void transfer_async(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  submit({"transfer", stream}, {to, from, bytes});
}

void transfer_async(const Stream& stream, Matrix to, ConstMatrix from) {
  Call call("transfer", stream);
  const Argument source = call.matrix("the source", from);
  const Argument target = call.matrix("the destination", to);
  call.same_type(source, {&target});
  call.general({&source, &target});
  call.shape(target, from.rows, from.cols, "the source");
  call.require(to.is_transposed == from.is_transposed && target.conjugated == source.conjugated, Status::invalid_value,
               "only one side is transposed or conjugated, but a transfer copies bytes");
  call.require(call.batch() == 1 && !source.by_pointers && !target.by_pointers, Status::invalid_value,
               "a view is batched");
  const Matrix stored = to.is_transposed ? transposed(to) : to;
  const auto bytes = [&](Index elements) { return static_cast<std::size_t>(elements) * size_of(to.type); };
  const bool dense = to.ld == stored.rows && from.ld == stored.rows;
  submit(call, dense ? Transfer{to.data, from.data, bytes(stored.rows * stored.cols)}
                     : Transfer{to.data, from.data, bytes(stored.rows), static_cast<std::size_t>(stored.cols),
                                bytes(to.ld), bytes(from.ld)});
}

void transfer(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  transfer_async(stream, to, from, bytes);
  stream.wait();
}

void transfer(const Stream& stream, Matrix to, ConstMatrix from) {
  transfer_async(stream, to, from);
  stream.wait();
}

void fill_async(const Stream& stream, void* to, std::byte value, std::size_t bytes) {
  if (bytes == 0) return;
  const Call call("fill", stream);
  if (!is_pageable(call, {"fill", "the destination", to, bytes})) return call.queue().fill(to, value, bytes);
  stream.wait();
  std::fill_n(static_cast<std::byte*>(to), bytes, value);
}

}  // namespace heddle
