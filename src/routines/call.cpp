// The checks of a call that concern memory, and its dispatch to the stream.

#include "routines/call.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/handle_state.hpp"
#include "core/overlap.hpp"
#include "kernels/number.hpp"
#include "plan/allocations.hpp"
#include "plan/devices.hpp"
#include "plan/locate.hpp"
#include "plan/offload/offloader.hpp"

namespace heddle {
namespace {

constexpr std::string_view no_kernel = "none";
thread_local std::string_view latest_kernel = no_kernel;

}  // namespace

std::string_view last_kernel() { return latest_kernel; }

namespace detail {
namespace {

// Keeps the kernel's name that f returns, and puts the routine's name in its errors.
template <class F>
void run_named(const char* routine, F f) {
  translate_bad_alloc([&] {
    try {
      latest_kernel = f();
    } catch (const Error& error) {
      fail(error.status(), routine, ": ", error.what());
    }
  });
}

// From the lowest element that the argument names to the end of the highest.
Region region_of(const char* routine, const Argument& x) {
  if (x.by_pointers) return {routine, x.name, x.start, x.batch.count * sizeof(void*)};
  const Operand stored = x.stored();
  const Index j = std::min(stored.cols - 1, stored.rows - 1 + stored.band.above);
  const Index last = stored.offset_of(std::min(stored.rows - 1, j + stored.band.below), j);
  const Index items = (x.batch.count - 1) * x.batch_stride;
  const Index lowest = std::min<Index>(last, 0) + std::min<Index>(items, 0);
  const Index size = size_of(x.type);
  return {routine, x.name, static_cast<const std::byte*>(x.data) + lowest * size,
          static_cast<std::size_t>((std::abs(last) + std::abs(items) + 1) * size)};
}

}  // namespace

void note_kernel(std::string_view name) { latest_kernel = name; }

Call::Call(const char* routine, const Handle& handle) : routine_(routine), settings_(Access::settings(handle)) {
  latest_kernel = no_kernel;
  if (!settings_.is_interposed && is_traced())
    trace_ = translate_bad_alloc([&] { return std::make_unique<Trace>(routine); });
}

void Call::log() const noexcept {
  if (!trace_ || std::uncaught_exceptions() > trace_->exceptions) return;
  try {
    const TracedArguments arguments = std::exchange(trace_->arguments, {});
    if (!logs() || (arguments.matrices.empty() && arguments.vectors.empty())) return;
    const char* memory = spaces_.has(MemorySpace::pinned) ? "pinned" : "";
    CallLine line = line_of(routine_, arguments, batch_, spaces_.has(MemorySpace::pageable) ? "pageable" : memory);
    if (math() != Math::automatic) line.word("math", name_of(math()));
    line.write(text(queue().backend().properties().name, ' ', latest_kernel));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost line is no reason to fail a call.
  }
}

Call::Call(const char* routine, const Stream& stream) : routine_(routine), settings_{Access::queue(stream)} {}

void Call::aligned(const char* name, const void* data, Type type) const {
  require(data != nullptr, Status::invalid_pointer, name, " is a null pointer");
  require(is_aligned(data, type), Status::invalid_pointer, name, " (", data, ") is not aligned to the ",
          size_of(real_type(type)), " bytes that ", type, " needs");
}

Region Call::checked_region(const Argument& x) const {
  aligned(x.name, x.start, x.by_pointers ? Type::f64 : x.type);
  return region_of(routine_, x);
}

void Call::reachable(const Region& region) const {
  const Location found = locate_for(queue(), region, settings_.merging == Merging::any_memory);
  if (!found.is_reachable()) refuse(queue().backend(), region, found.space);
  on_own_memory_ &= found.own;
  // The items that an array of pointers names cannot be located, so they count as device memory.
  spaces_.add_fixed(has_pointer_arrays_ ? MemorySpace::device : found.space);
}

void Call::locate_array(const Argument& x) const {
  const Region region = checked_region(x);
  if (has_pointer_arrays_) return reachable(region);
  if (settings_.offloader != nullptr) return spaces_.add(region, MemorySpace::pageable);
  const Location found = locate_for(queue(), region, settings_.merging == Merging::any_memory);
  if (found.space == MemorySpace::other_gpu) refuse(queue().backend(), region, found.space);
  on_own_memory_ &= found.own;
  spaces_.add(region, found.space);
}

void Call::reads(std::initializer_list<const Argument*> arguments) const {
  for (const Argument* x : arguments) locate_array(*x);
}

void Call::writes(const Argument& x) const {
  require(!x.conjugated, Status::invalid_value, x.name, " is an output, so it cannot be conjugated");
  require(batch_ == 1 || (x.batch.count == batch_ && (x.by_pointers || x.batch_stride != 0)), Status::invalid_size,
          x.name, " is an output, so each of the batch's ", batch_, " items needs its own");
  require(x.by_pointers || !items_overlap(x, batch_), Status::invalid_size, x.name,
          " is an output, but its items overlap at a stride of ", x.batch_stride);
  locate_array(x);
}

void Call::uses_in_pointer_mode(const Argument& x) const {
  if (pointer_mode() == PointerMode::device) return reachable(checked_region(x));
  require_reachable(cpu_backend(), checked_region(x));
}

void Call::apart(const Argument& output, std::initializer_list<const Argument*> inputs) const {
  for (const Argument* input : inputs) {
    require(output.start != input->start, Status::invalid_pointer, output.name, " is the same memory as ", input->name,
            "; this cannot be done in place");
    require(
        output.by_pointers || input->by_pointers || !overlaps(output, output.batch.count, *input, input->batch.count),
        Status::invalid_pointer, output.name, " overlaps ", input->name, "; an output must have elements of its own");
  }
}

void Call::in_place_or_apart(const Argument& input, const Argument& output) const {
  if (input.start != output.start) return apart(output, {&input});
  const bool is_same = (input.row_stride == output.row_stride || output.rows == 1) &&
                       (input.col_stride == output.col_stride || output.cols == 1) && !input.conjugated &&
                       (batch_ == 1 || (input.batch_stride == output.batch_stride && input.batch.count == batch_));
  require(is_same, Status::invalid_size, output.name, " is the same memory as ", input.name,
          ", so they need the same leading dimension, increment, stride and transposition");
}

Coefficient Call::coefficient(const char* name, Scalar scalar, Type type,
                              std::initializer_list<const Argument*> scales) const {
  Coefficient c{scalar.address(), scalar.type(), scalar.value().real(), scalar.value().imag()};
  if (scalar.is_address()) {
    const auto size = static_cast<std::size_t>(size_of(c.type));
    require(size != 0, Status::invalid_value, name, " has the unknown type ", static_cast<int>(c.type));
    aligned(name, c.address, c.type);
    const Region region{routine_, name, c.address, size};
    c64 fetched;
    if (pointer_mode() == PointerMode::host) {
      require(locate(cpu_backend(), region).space == MemorySpace::device, Status::invalid_pointer, name,
              " is in GPU memory, but the handle is in host pointer mode");
    } else {
      // A value in device memory cannot be checked, so its type must guarantee that it is valid.
      require((is_complex(type) || !is_complex(c.type)) && (!is_integer(type) || is_integer(c.type)),
              Status::invalid_value, name, " points to ", c.type, ", but must suit ", type);
      reachable(region);
      if (std::ranges::none_of(scales, [](const Argument* x) { return x->start == nullptr; })) return c;
      queue().run(routine_, [&](Executor& device) { return device.run(Transfer{&fetched, c.address, size}); });
      queue().wait();
      c.address = &fetched;
    }
    c = resolved(c);
  }
  require(c.im == 0 || is_complex(type), Status::invalid_value, name, " is ", c64(c.re, c.im), ", but ", type,
          " has no imaginary part");
  using Limits = std::numeric_limits<i32>;
  require(!is_integer(type) || (c.re == std::trunc(c.re) && c.re >= Limits::min() && c.re <= Limits::max()),
          Status::invalid_value, name, " is ", c.re, ", but ", type, " needs a whole number that fits in 32 bits");
  if (trace_) trace_->arguments.scalars[name] = c;
  return c;
}

void Call::enqueue(const Work& work) const {
  run_named(routine_, [&] { return queue().run(routine_, work); });
}

void Call::route_host_operands(const Step& step) const {
  run_named(routine_, [&] {
    return settings_.offloader != nullptr ? settings_.offloader->run(step, spaces_)
                                          : run_on_host_operands(routine_, settings_, spaces_, step);
  });
}

void Call::run_level3(const Level3& step, const PackedOperand* packed) const {
  if (settings_.offloader != nullptr)
    return run_named(routine_, [&] { return settings_.offloader->run(step, spaces_); });
  if (spaces_.has(MemorySpace::pageable) || spaces_.has(MemorySpace::pinned)) {
    if (const Route route = route_of(settings_, spaces_, step); route.site != Site::gpu)
      return run_named(routine_, [&] { return run_on_host_operands(routine_, settings_, spaces_, step, route); });
  }
  if (step.kind == Level3::product && step.source.data == step.c.data && ran_as_small(step.normalized())) return;
  run_steps([&](Executor& device) {
    if (packed != nullptr) device.use_packed(*packed);
    return run_whole(device, step);
  });
}

void Call::run_solver(const Solver& step) const {
  if (settings_.offloader != nullptr)
    return run_named(routine_, [&] { return settings_.offloader->run(step, spaces_, settings_.placement); });
  if (spaces_.has(MemorySpace::pageable) || spaces_.has(MemorySpace::pinned)) {
    if (const Route route = route_of(settings_, spaces_, step); route.site != Site::gpu)
      return run_named(routine_, [&] { return run_on_host_operands(routine_, settings_, spaces_, step, route); });
  }
  run_steps([&](Executor& device) { return run_whole(device, step); });
}

void submit_small(const char* routine, MergingQueue& queue, const SmallCall& call, Deferral deferral) {
  run_named(routine, [&] { return queue.submit(call, deferral); });
}

}  // namespace detail
}  // namespace heddle
