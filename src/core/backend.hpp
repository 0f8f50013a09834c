/// The interface that every device implements. Each member is thread-safe, and throws heddle::Error.
#pragma once

#include <cstddef>
#include <functional>
#include <heddle/device.hpp>
#include <heddle/error.hpp>
#include <heddle/memory.hpp>
#include <heddle/stream.hpp>
#include <memory>
#include <string_view>

#include "core/call.hpp"
#include "core/decomposition.hpp"
#include "core/non_copyable.hpp"
#include "core/packed_operand.hpp"

namespace heddle::detail {

/// The kind of memory at an address, from one device's point of view.
enum class MemorySpace {
  device,     ///< The device's own memory. For the CPU, that is all host memory.
  pinned,     ///< Host memory that a GPU's kernels can use.
  pageable,   ///< Ordinary host memory, which they cannot.
  other_gpu,  ///< The memory of a GPU that is not this device.
};

/// A point in a queue's order; the object behind an Event.
class Marker : public NonCopyable {
 public:
  [[nodiscard]] virtual Backend& backend() const = 0;
  virtual void wait() const = 0;
  [[nodiscard]] virtual bool done() const = 0;
  /// Both markers must be done, and belong to one backend.
  [[nodiscard]] virtual double seconds_since(const Marker& start) const = 0;
};

/// Runs the steps of one call. Algorithms such as trsm are written against this alone.
class Executor : public NonCopyable {
 public:
  /// Returns the name of the kernel that ran the step.
  virtual std::string_view run(const Step& step) = 0;

  /// Runs the two products of a rank-2k update, and returns the name of the kernel.
  virtual std::string_view run_rank2k(const Matmul& first, const Matmul& mirror) { return run(first), run(mirror); }

  /// Runs a product so that no long sum is taken in one chain, whose errors would add up if its terms had one sign. A
  /// host BLAS always cuts its sums so.
  virtual std::string_view run_in_runs(const Matmul& call) { return run(call); }

  /// Runs a product by a whole triangle, with its diagonal blocks, if the device has a kernel that does that well. The
  /// result is that kernel's name, or empty.
  virtual std::string_view try_trmm(const Matmul& /*call*/) { return {}; }

  /// Runs the step if one kernel can take its size, and returns that kernel's name. Otherwise the name is empty.
  virtual std::string_view try_factor(const Factor& step) {
    const bool is_small = step.a.cols <= Factor::common_width || step.a.rows <= Index{2} * Factor::common_width;
    return is_small ? run(step) : std::string_view();
  }
  /// Whether a step of Cholesky's may have more rows than columns.
  [[nodiscard]] virtual bool factors_trapezoids() const { return false; }
  /// How many columns a step of LU's may exchange rows in, with those beside its own. 0 means only its own.
  [[nodiscard]] virtual Index widest_exchange() const { return 0; }
  /// The bytes of workspace that `decompose` needs. Both throw Status::invalid_value if the device has no solver for
  /// the step.
  [[nodiscard]] virtual Index workspace_for(const Decomposition& /*step*/) {
    throw Error(Status::invalid_value, "this device has no eigenvalue solver");
  }
  /// It returns when the step has finished.
  virtual void decompose(const Decomposition& step) { static_cast<void>(workspace_for(step)); }
  /// Whether each step has finished when it returns, with its results in host memory.
  [[nodiscard]] virtual bool is_synchronous() const { return false; }

  /// The format in which large products would pack these lines.
  [[nodiscard]] virtual PackedOperand::Format packed_format(const Operand& /*lines*/, Math /*math*/) {
    return PackedOperand::none;
  }
  /// Returns the bytes that x needs in such a format. If it has memory, its lines are packed there.
  virtual Index pack(const PackedOperand& /*x*/) { return 0; }
  /// Declares, before any step, that the call's products may take an operand from here.
  virtual void use_packed(const PackedOperand& /*x*/) {}

  /// Device memory that lasts until the call's steps have run. A call may ask once, before it writes anything.
  [[nodiscard]] virtual void* scratch(Index bytes) = 0;
  /// Reserves enough workspace that no later product in this call, with a k up to this, can run out of memory.
  virtual void reserve_for_products(Type /*type*/, Index /*k*/) {}
  /// The largest triangle that a TriangleBlock may have: a power of two.
  [[nodiscard]] virtual Index triangle_edge(Type /*type*/, bool /*solves*/) const { return TriangleBlock::common_edge; }
  /// Whether this block-triangular product is quicker whole than as general products. See Matmul.
  [[nodiscard]] virtual bool supports_block_triangular(const Matmul& /*call*/) const { return false; }
  /// Declares, before any step, that the call is one tile of a product on host operands, whose C has `edge` as its
  /// shorter side. The kernel is then chosen without regard to the tile's size, so that all tiles round alike. It is as
  /// accurate as in a solver, since it stands in for a host BLAS, and the bus hides most of the cost.
  virtual void begin_host_tile(Index /*edge*/) {}
  /// Declares, before any step, that the call is a solver. An emulation's usual error, which is well within a product's
  /// bound, would make its backward error several times that of plain arithmetic.
  virtual void begin_solver() {}
  /// Declares, before any step, that all the call's scratch and workspace must come from this memory.
  virtual void use_workspace(std::byte* /*memory*/, Index /*bytes*/) {}
};

/// The steps of one call. It returns the name of its main kernel.
using Work = std::function<std::string_view(Executor&)>;

/// An ordered sequence of work; the object behind a Stream.
class Queue : public NonCopyable {
 public:
  [[nodiscard]] Backend& backend() const { return backend_; }
  /// Whether this is a MergingQueue. The path of a small call has no time for a dynamic_cast.
  [[nodiscard]] bool merges() const { return merges_; }

  /// Enqueues all the steps of one call, with no other thread's between them.
  virtual std::string_view run(const char* routine, const Work& work) = 0;
  virtual void fill(void* to, std::byte value, std::size_t bytes) = 0;
  virtual void run_on_host(std::function<void()> function) = 0;

  /// Stream-ordered device memory. It is null if there is not enough.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* data) = 0;

  virtual void wait() = 0;
  [[nodiscard]] virtual bool done() = 0;
  [[nodiscard]] virtual std::shared_ptr<const Marker> record() = 0;
  virtual void start_after(const Marker& marker) = 0;

 protected:
  explicit Queue(Backend& backend, bool merges = false) : backend_(backend), merges_(merges) {}

 private:
  Backend& backend_;
  bool merges_;
};

/// The object behind a Device. It is never destroyed.
class Backend : public NonCopyable {
 public:
  [[nodiscard]] const DeviceProperties& properties() const { return properties_; }
  [[nodiscard]] virtual std::size_t free_bytes() = 0;
  virtual void wait() = 0;

  [[nodiscard]] virtual std::shared_ptr<Queue> new_queue(Ordering ordering) = 0;
  [[nodiscard]] virtual std::shared_ptr<Queue> null_queue() = 0;

  /// Null if there is not enough memory.
  [[nodiscard]] virtual void* allocate(std::size_t bytes, Memory kind) = 0;
  /// Waits for pending work first.
  virtual void deallocate(void* data, Memory kind) = 0;
  /// Classifies an address that heddle did not allocate.
  [[nodiscard]] virtual MemorySpace space_of(const void* data) = 0;

 protected:
  explicit Backend(DeviceProperties properties) : properties_(std::move(properties)) {}

 private:
  DeviceProperties properties_;
};

}  // namespace heddle::detail
