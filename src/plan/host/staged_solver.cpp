#include "plan/host/staged_solver.hpp"

#include "core/fail.hpp"
#include "plan/factor/steps.hpp"
#include "plan/host/reservation.hpp"
#include "plan/host/staged_copier.hpp"
#include "plan/host/uses.hpp"

namespace heddle::detail {
namespace {

// One array in host memory, and its copy.
class StagedArray {
 public:
  StagedArray(const Use& use, Index batch, MemorySpace space)
      : use_(use), host_(*use.operand), items_(host_.batch_stride != 0 ? batch : 1), space_(space) {
    // A batch's vectors travel as the columns of one matrix, since each copy has a cost of its own.
    is_gathered_ = items_ > 1 && host_.col_stride == 0 && host_.row_stride == 1 && host_.batch_stride >= host_.rows;
    if (is_gathered_) host_ = dense(host_.data, host_.type, host_.rows, std::exchange(items_, 1), host_.batch_stride);
  }

  [[nodiscard]] Index bytes() const { return compact_bytes(host_) * items_; }
  [[nodiscard]] bool is(const Operand& x) const { return use_.operand == &x; }

  // Points the call's operand at the copy.
  void place(std::byte* memory) {
    copy_ = compact(host_, memory);
    copy_.batch_stride = items_ > 1 ? compact_bytes(host_) / size_of(host_.type) : 0;
    if (is_gathered_) {
      use_.operand->data = memory;
      use_.operand->batch_stride = copy_.col_stride;
    } else {
      *use_.operand = copy_;
    }
  }

  // Every array counts as an output, so that all are watched for Infs and NaNs.
  void upload(StagedCopier& copier) const {
    for (Index item = 0; use_.read && item < items_; ++item)
      copier.upload(stored_part(copy_.item(item)), stored_part(host_.item(item)), space_, true);
  }

  void download(StagedCopier& copier) const {
    for (Index item = 0; use_.written && item < items_; ++item)
      copier.download(stored_part(host_.item(item)), stored_part(copy_.item(item)), space_);
  }

 private:
  Use use_;
  Operand host_;
  Operand copy_;
  Index items_;
  MemorySpace space_;
  bool is_gathered_;
};

class StagedSolver : NonCopyable {
 public:
  StagedSolver(const char* routine, GpuBackend& device, const Solver& call, const OperandSpaces& spaces,
               HostMemory& memory)
      : routine_(routine), device_(device), call_(call), memory_(memory), copier_(routine, device, &memory) {
    for (const Use& use : uses_of(call_)) {
      const MemorySpace space = spaces.of(*use.operand);
      if (space == MemorySpace::device) continue;
      array_bytes_ += arrays_.emplace_back(use, call.batch, space).bytes();
      call_.is_disposable |= call.batch == 1 && arrays_.back().is(protected_output());
    }
  }

  void run() {
    // The emulations pack their operands, and are quickest if they can do so whole.
    constexpr Index ample_workspace = Index{4} << 30;
    constexpr Index vendor_workspace = Index{64} << 20;
    const Index for_products = device_.min_workspace(call_.a.type, longest_sum(call_));
    const Index least = array_bytes_ + scratch_bytes(call_) + for_products;
    const Index more = for_products > 0 ? vendor_workspace + std::min(4 * array_bytes_, ample_workspace) : 0;
    const Reservation reservation(queue(), least, least + more);
    try {
      enqueue(reservation);
      memory_.before_writes();
      download();
    } catch (const std::exception& cause) {
      wait_ignoring_errors(queue());
      wait_ignoring_errors(copier_.download_queue());
      if (is_downloading_) fail_part_way(cause);
      throw;
    }
  }

 private:
  [[nodiscard]] Queue& queue() const { return copier_.upload_queue(); }
  [[nodiscard]] const Operand& protected_output() const { return call_.*call_.protected_output(); }

  void enqueue(const Reservation& reservation) {
    std::byte* next = reservation.data();
    for (StagedArray& array : arrays_) {
      array.place(std::exchange(next, next + array.bytes()));
      array.upload(copier_);
    }
    queue().run(routine_, [&](Executor& executor) {
      executor.use_workspace(next, reservation.bytes() - array_bytes_);
      return run_whole(executor, call_);
    });
  }

  void download() {
    const Operand& info = call_.info;
    const bool drops_on_failure = call_.is_disposable && !info.empty();
    if (drops_on_failure) {
      const Transfer fetch{&info_, info.data, static_cast<std::size_t>(size_of(info.type))};
      queue().run(routine_, [&](Executor& executor) { return executor.run(fetch); });
    }
    queue().wait();
    is_downloading_ = true;
    for (const StagedArray& array : arrays_) {
      if (!drops_on_failure || !array.is(protected_output()) || info_ == 0) array.download(copier_);
    }
    copier_.drain();
    copier_.download_queue().wait();
  }

  const char* routine_;
  GpuBackend& device_;
  Solver call_;
  HostMemory& memory_;
  StagedCopier copier_;
  std::vector<StagedArray> arrays_;
  Index array_bytes_ = 0;
  Index info_ = 0;  // A narrower one fills only part of it.
  bool is_downloading_ = false;
};

}  // namespace

void run_staged(const char* routine, GpuBackend& device, const Solver& call, const OperandSpaces& spaces,
                HostMemory& memory) {
  StagedSolver(routine, device, call, spaces, memory).run();
}

}  // namespace heddle::detail
