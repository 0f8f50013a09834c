#pragma once

#include <heddle/blas.hpp>
#include <initializer_list>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "core/small_call_encoder.hpp"
#include "plan/host/placement.hpp"
#include "plan/merge/merging_queue.hpp"
#include "routines/trace.hpp"

namespace heddle::detail {

/// An argument that has passed the checks of type and size, with its name for later errors.
struct Argument : Operand {
  const char* name = "";
  const void* start = nullptr;  ///< As the caller gave it.
  Batch batch;
};

/// Sets what last_kernel() gives this thread.
void note_kernel(std::string_view name);

/// MergingQueue::submit, with the routine named in any error.
void submit_small(const char* routine, MergingQueue& queue, const SmallCall& call, Deferral deferral);

/// One call of a routine on its way to a descriptor. Every check throws an error that names the routine.
/// Routines check types and sizes first, then return if there is nothing to do, and check pointers last.
class Call {
 public:
  Call(const char* routine, const Handle& handle);
  Call(const char* routine, const Stream& stream);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (trace_) log();
  }

  /// Writes the log's line for the arguments since the last, unless the call has failed.
  void log() const noexcept;
  /// A solver's line comes from its descriptor.
  void describe(const Solver& step) const {
    if (trace_) trace_->arguments.solver = step;
  }

  template <class Enum>
  void known(Enum value, Enum last, const char* what) const {
    require(value <= last, Status::invalid_value, "there is no ", what, ' ', static_cast<int>(value));
  }
  void check_side(Side side) const {
    known(side, Side::right, "side");
    if (trace_) trace_->arguments.side = side;
  }

  /// Starts the checks of another item of a grouped call. The items are merged as in a batch.
  void next_item() {
    batch_ = 1;
    spaces_.clear();
    has_pointer_arrays_ = false;
    settings_.in_batch = true;
    if (trace_) trace_->arguments = {};
  }

  /// Each checks a view's type, shape and batch.
  Argument matrix(const char* name, ConstMatrix a);
  Argument vector(const char* name, ConstVector x);
  /// A vector whose elements are distinct.
  Argument distinct_vector(const char* name, ConstVector x);

  /// The call's batch count. Every batched argument so far agrees on it.
  [[nodiscard]] Index batch() const { return batch_; }
  [[nodiscard]] Math math() const { return settings_.math; }
  [[nodiscard]] PointerMode pointer_mode() const { return settings_.pointer_mode; }
  [[nodiscard]] Queue& queue() const { return *settings_.queue; }

  void same_type(const Argument& first, std::initializer_list<const Argument*> others) const;
  /// As same_type, and the type is f32, f64, c32 or c64.
  void blas_type(const Argument& first, std::initializer_list<const Argument*> others = {}) const;
  void real(const Argument& x) const;
  /// `what` says where the shape comes from.
  void shape(const Argument& x, Index rows, Index cols, const char* what) const;
  /// Full storage, and no structure.
  void general(std::initializer_list<const Argument*> matrices) const;
  void full_storage(const Argument& a, ConstMatrix view) const;

  /// Checks that a scalar suits arithmetic in `type`, and reads it if the pointer mode says to. One that is on the
  /// device is read too if an operand that it `scales` is null, since that is allowed only when the scalar is 0.
  [[nodiscard]] Coefficient coefficient(const char* name, Scalar scalar, Type type,
                                        std::initializer_list<const Argument*> scales = {}) const;

  /// Each checks that the memory is there, aligned, and where the call can get at it.
  void reads(std::initializer_list<const Argument*> arguments) const;
  void writes(const Argument& x) const;
  /// For a result or a parameter, which is in host or device memory as the pointer mode says.
  void uses_in_pointer_mode(const Argument& x) const;
  /// Checks that the output shares no element with the inputs.
  void apart(const Argument& output, std::initializer_list<const Argument*> inputs) const;
  /// The same, but it also allows an input that is exactly the output.
  void in_place_or_apart(const Argument& input, const Argument& output) const;

  /// Enqueues the step on the stream.
  template <class Descriptor>
  void run(const Descriptor& step) const {
    if (settings_.offloader != nullptr || needs_host_routing(settings_, spaces_)) return route_host_operands(step);
    if (!ran_as_small(step)) run_steps([&](Executor& device) { return device.run(step); });
  }
  void run_level3(const Level3& step, const PackedOperand* packed = nullptr) const;
  void run_solver(const Solver& step) const;

  template <class... Parts>
  void require(bool holds, Status status, const Parts&... parts) const {
    if (!holds) fail(status, routine_, ": ", parts...);
  }

 private:
  Argument finish(const char* name, const Operand& x, const void* start, Batch batch);
  Region checked_region(const Argument& x) const;
  void aligned(const char* name, const void* data, Type type) const;
  void reachable(const Region& region) const;
  void locate_array(const Argument& x) const;
  void route_host_operands(const Step& step) const;

  template <class Descriptor>
  bool ran_as_small(const Descriptor& step) const {
    if constexpr (std::is_invocable_v<SmallCallEncoder, const Descriptor&>) {
      SmallCall small;
      MergingQueue* on_gpu = MergingQueue::of(queue());
      if (on_gpu != nullptr && SmallCallEncoder(small)(step)) {
        submit_small(routine_, *on_gpu, small, deferral_for(settings_.merging, settings_.in_batch, on_own_memory_));
        return true;
      }
    }
    return false;
  }

  template <class F>
  void run_steps(const F& f) const {
    enqueue(std::cref(f));
  }
  void enqueue(const Work& work) const;

  const char* routine_;
  Settings settings_;
  Index batch_ = 1;
  mutable bool on_own_memory_ = true;  // Of the operands checked so far.
  mutable OperandSpaces spaces_;
  bool has_pointer_arrays_ = false;
  std::unique_ptr<Trace> trace_;
};

}  // namespace heddle::detail
