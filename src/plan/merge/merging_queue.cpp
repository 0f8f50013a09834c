#include "plan/merge/merging_queue.hpp"

namespace heddle::detail {
namespace {

// A marker that follows deferred calls which failed to launch.
class FailedMarker final : public Marker {
 public:
  FailedMarker(std::shared_ptr<const Marker> marker, Error error)
      : marker_(std::move(marker)), error_(std::move(error)) {}  // NOLINT(bugprone-throw-keyword-missing)

  [[nodiscard]] Backend& backend() const override { return marker_->backend(); }
  void wait() const override {
    marker_->wait();
    throw Error(error_);
  }
  [[nodiscard]] bool done() const override {
    if (marker_->done()) wait();
    return false;
  }
  [[nodiscard]] double seconds_since(const Marker& /*start*/) const override { throw Error(error_); }

 private:
  std::shared_ptr<const Marker> marker_;
  Error error_;
};

}  // namespace

MergingQueue::MergingQueue(MergingBackend& backend, std::shared_ptr<PendingCalls> pending)
    : Queue(backend, true),
      owner_(backend),
      pending_(std::move(pending)),
      null_(backend.null_pending()),
      is_per_thread_(pending_->queue().is_per_thread()) {}

std::string_view MergingQueue::submit(const SmallCall& call, Deferral deferral) {
  flush_others();
  return pending_->submit(call, is_per_thread_ ? Deferral::none : deferral) ? "merged" : "small";
}

// The null stream waits for the other streams, and they wait for it.
void MergingQueue::flush_others() {
  if (is_null()) return owner_.flusher().flush_all(&null_);
  if (null_.holds_calls()) null_.flush();
}

GpuQueue& MergingQueue::flushed() {
  flush_others();
  flush();
  return pending_->queue();
}

NativeStream MergingQueue::native(bool exposed) {
  NativeStream stream = pending_->queue().native(exposed);
  if (!is_null() && !remembered_.exchange(true)) owner_.remember(stream, shared_from_this());
  if (exposed) pending_->mark_exposed();
  return stream;
}

void MergingQueue::deallocate(void* data) {
  owner_.flusher().flush_all();
  pending_->queue().deallocate(data);
}

std::optional<Error> MergingQueue::failure(bool take) {
  return owner_.flusher().failure(is_null() ? nullptr : pending_.get(), take);
}

void MergingQueue::report_failure() {
  if (auto error = failure(true)) throw std::move(*error);
}

// A wait or a query. It returns whether all the work is done.
bool MergingQueue::synchronize(bool blocks) {
  try {
    GpuQueue& queue = flushed();
    if (blocks) queue.wait();
    if (!blocks && !queue.done()) return false;
  } catch (const Error& error) {
    // A real GPU does not say which kernel failed, so the message names the recent small calls.
    const bool unnamed = error.status() == Status::device_failure && owner_.properties().kind != DeviceKind::check;
    fail(error.status(), error.what(), pending_->finish_burst(unnamed));
  }
  pending_->finish_burst(false);
  report_failure();
  return true;
}

std::shared_ptr<const Marker> MergingQueue::record() {
  std::shared_ptr<const Marker> marker = flushed().record();
  if (auto error = failure(false)) return std::make_shared<FailedMarker>(marker, std::move(*error));
  return marker;
}

void MergingQueue::start_after(const Marker& marker) {
  flushed().start_after(marker);
  // An event from a stream that is being captured draws this stream into the graph.
  if (pending_->queue().is_capturing()) pending_->mark_exposed();
}

}  // namespace heddle::detail
