#include "cuda/queue.hpp"

#include <utility>

#include "cuda/vendor/library.hpp"
#include "gpu/vendor/session.hpp"

namespace heddle::detail::gpu {

NativeStream CudaQueue::native(bool exposed) {
  NativeStream handle = StreamQueue::native(exposed);
  if (!exposed || is_prepared_ || stream() == cudaStreamLegacy) return handle;
  try {
    prepare_for_capture();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the stream's next call reports it.
  }
  is_prepared_ = true;
  return handle;
}

// The program may now capture the stream. A captured call has an eager one's bits only if it can reach cuBLAS too.
// While a blocking stream is captured, some releases can start only in a second context, which a GPU may not allow.
void CudaQueue::prepare_for_capture() {
  const Context::Scope scope(context());
  unsigned flags = 0;
  if (target().chip.vendor == nullptr || is_capturing() || !tolerate(cudaStreamGetFlags(stream(), &flags)) ||
      (flags & cudaStreamNonBlocking) != 0)
    return;
  const vendor::Cublas* cublas = vendor::library();
  if (cublas != nullptr && cublas->create_breaks_captures) vendor::keep_a_handle(target());
}

// A graph may run the function many times, and owns it.
void CudaQueue::run_on_host(std::function<void()> function) {
  if (!is_capturing()) return StreamQueue::run_on_host(std::move(function));
  using Function = std::function<void()>;
  constexpr const char* doing = "adding a host function to a graph";
  const Submission submission(*this);
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream(), &status, nullptr, &graph), doing);
  auto held = std::make_unique<Function>(std::move(function));
  cudaUserObject_t owner = nullptr;
  const auto destroy = [](void* given) { delete static_cast<Function*>(given); };
  check(cudaUserObjectCreate(&owner, held.get(), destroy, 1, cudaUserObjectNoDestructorSync), doing);
  Function* kept = held.release();
  const cudaError_t error = cudaGraphRetainUserObject(graph, owner);
  cudaUserObjectRelease(owner);
  check(error, doing);
  check(cudaLaunchHostFunc(stream(), [](void* given) { (*static_cast<Function*>(given))(); }, kept), doing);
}

void CudaQueue::begin_capture(int mode) {
  const Submission submission(*this);
  check(cudaStreamBeginCapture(stream(), static_cast<cudaStreamCaptureMode>(mode)), "beginning a capture");
}

GpuQueue::Graph CudaQueue::end_capture() {
  Context& own = context();
  const Context::Scope scope(own);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaError_t error = cudaStreamEndCapture(stream(), &graph);
  if (error == cudaSuccess) error = cudaGraphInstantiate(&ready, graph);
  if (graph != nullptr) cudaGraphDestroy(graph);
  check(error, "ending a capture");
  return {ready, [&own, epoch = own.epoch()](cudaGraphExec_t made) {
            own.release(epoch, [&] { return cudaGraphExecDestroy(made); });
          }};
}

void CudaQueue::launch_graph(const Graph& graph) {
  const Submission submission(*this);
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph.get()), stream()), "launching a graph");
}

}  // namespace heddle::detail::gpu
