#include "bench/table_trial.hpp"

#include <cctype>
#include <heddle/blas.hpp>

#include "bench/cublas.hpp"
#include "bench/cusolver.hpp"
#include "catalog/c_caller.hpp"
#include "catalog/reference.hpp"

namespace heddle::command {
namespace {

using namespace catalog;

// Makes one call, and names the code that took it.
using Call = std::function<std::string_view()>;

struct Implementation {
  Device device;
  Convention convention;
  std::function<Call(const Stream&, DeviceOperands&)> bind;
};

Library host_library(const char* purpose) {
  const HostBlasInfo found = host_blas();
  if (found.path.empty())
    throw std::runtime_error(fmt::format("{} needs a host BLAS, but {}", purpose, found.description));
  return {found.path};
}

// Netlib's is fast enough for level 1, where some releases of OpenBLAS are wrong.
void* reference_for(const Spec& spec) {
  if (spec.entry->is_solver()) return nullptr;
  return spec.entry->level == 1 && netlib() != nullptr ? netlib() : host_library("--verify").handle();
}

// The operands and their reference, which heddle and the peer share.
struct Shared {
  Problem problem;
  std::optional<Reference> reference;
};

class TableTrial final : public Trial {
 public:
  TableTrial(std::shared_ptr<Shared> shared, const Implementation& code, int threads) : shared_(std::move(shared)) {
    for (int thread = 0; thread < threads; ++thread) {
      const bool simulated = code.device.properties().kind == DeviceKind::check;
      const Stream stream = simulated ? Stream::null(code.device) : Stream(code.device);
      auto operands_on_device = std::make_unique<DeviceOperands>(shared_->problem, stream, code.convention);
      Call call = code.bind(stream, *operands_on_device);
      lanes_.push_back({stream, std::move(operands_on_device), std::move(call)});
    }
    if (shared_->problem.spec.entry->is_solver())
      originals_.emplace(shared_->problem, lanes_.front().stream, code.convention);
  }

  double seconds_for(int calls) override {
    if (!originals_) return time(calls);
    // A solver destroys its input, which is put back, untimed, before each call.
    double seconds = 0;
    for (int call = 0; call < calls; ++call) {
      for (const Lane& lane : lanes_) lane.operands_on_device->copy_outputs(*originals_);
      seconds += time(1);
    }
    return seconds;
  }

  oracle::Verdict verify() override {
    if (!shared_->reference) shared_->reference.emplace(shared_->problem, reference_for(shared_->problem.spec));
    for (const Lane& lane : lanes_) lane.operands_on_device->upload();
    seconds_for(1);
    oracle::Verdict verdict;
    for (const Lane& lane : lanes_) verdict.merge(shared_->reference->judge(lane.operands_on_device->download()));
    return verdict;
  }

  [[nodiscard]] double work() const override {
    const Spec& spec = shared_->problem.spec;
    return work_of(*spec.entry, spec.numbers) * static_cast<double>(spec.batch * std::ssize(lanes_));
  }

  [[nodiscard]] std::string kernel() const override { return std::string(lanes_.front().kernel); }

 private:
  struct Lane {
    Stream stream;
    std::unique_ptr<DeviceOperands> operands_on_device;
    Call call;
    std::string_view kernel;
  };

  double time(int calls) {
    const Stopwatch stopwatch;
    on_threads(static_cast<int>(lanes_.size()), [&](int thread) {
      Lane& lane = lanes_[thread];
      for (int call = 0; call < calls; ++call) lane.kernel = lane.call();
      lane.stream.wait();
    });
    return stopwatch.seconds();
  }

  std::shared_ptr<Shared> shared_;
  std::vector<Lane> lanes_;
  std::optional<DeviceOperands> originals_;
};

// With null pointers, any complaint but one about them is about the sizes or options.
void validate(const Spec& spec) {
  const CCaller own(Device::cpu());
  ArgumentList words;
  words.add(own.handle());
  for (const Parameter& p : spec.entry->parameters) words.add(p.is_number() ? spec.numbers.*p.number() : 0);
  const int status = words.call<int>(c_function(spec, Convention::plain));
  if (status != HEDDLE_OK && status != HEDDLE_INVALID_POINTER) throw std::invalid_argument(heddle_last_error());
  if (spec.numbers.incx == 0 || spec.numbers.incy == 0)
    throw std::invalid_argument("an increment is 0, but the benchmark needs distinct elements");
}

Implementation own_code(const Spec& spec, Device device, Math math) {
  const Convention convention{spec.batch > 1 ? Convention::strided : Convention::plain};
  return {device, convention,
          [function = c_function(spec, convention.batching), math](const Stream& stream,
                                                                   DeviceOperands& operands_on_device) -> Call {
            // On the CPU a stream of its own will do, since calls finish at once. So it will on a check device, where a
            // wait on the null stream covers it.
            const DeviceKind kind = stream.device().properties().kind;
            const bool is_gpu = kind == DeviceKind::cuda || kind == DeviceKind::hip;
            const CCaller caller(stream.device(), is_gpu ? stream.native() : nullptr);
            require(heddle_handle_set_math(caller.handle(), static_cast<heddle_math>(math)));
            return [function, caller, words = operands_on_device.words(caller.handle())] {
              require(words.call<int>(function));
              return last_kernel();
            };
          }};
}

std::optional<Implementation> cublas_code(const Spec& spec, Device device) {
  require_gpu_for("cublas", device);
  const std::string name = fmt::format("cublas{:c}{}", std::toupper(spec.variant.name[0]), spec.variant.name.substr(1));
  void* function = dlsym(cublas().handle(), (name + "_v2").c_str());
  // Only these two lack the suffix. Any other such name belongs to an older interface.
  if (spec.entry->name == "geam" || spec.entry->name == "dgmm") function = dlsym(cublas().handle(), name.c_str());
  if (function == nullptr) return std::nullopt;
  return {{device,
           {.position_bytes = 4, .first_index = 1, .cublas_options = true},
           [function](const Stream& stream, DeviceOperands& operands_on_device) -> Call {
             const auto session = std::make_shared<const Session>(stream);
             return [function, session, words = operands_on_device.words(session->handle())] {
               static_cast<void>(session->handle());
               check_cublas(words.call<int>(function));
               return session->name();
             };
           }}};
}

std::optional<Implementation> cusolver_code(const Spec& spec, Device device) {
  require_gpu_for("cusolver", device);
  if (!CusolverCall::has(spec.entry->name)) return std::nullopt;
  return {{device, {}, [spec](const Stream& stream, DeviceOperands& operands_on_device) -> Call {
             return [call = std::make_shared<const CusolverCall>(stream, spec, operands_on_device.addresses())] {
               return (*call)();
             };
           }}};
}

std::optional<Implementation> host_code(const Spec& spec) {
  // Of these, the host's either takes other arguments or is not standard.
  constexpr std::array unlike{"trmm", "gemmt", "geam", "iamin"};
  const FortranFunction function(host_library("--vs host").handle(), spec.variant.name);
  if (function.address == nullptr || std::ranges::count(unlike, spec.entry->name) != 0) return std::nullopt;
  const Parameter* result = spec.entry->find("result");
  const Type result_type = result != nullptr ? element_type(*result, spec.variant.type) : spec.variant.type;
  return {
      {Device::cpu(), {.first_index = 1}, [=](const Stream& /*stream*/, DeviceOperands& operands_on_device) -> Call {
         return [=, addresses = operands_on_device.addresses()] {
           call_fortran(function, spec, addresses, result_type);
           return spec.entry->is_solver() ? "host LAPACK" : "host BLAS";
         };
       }}};
}

}  // namespace

std::function<Trials()> prepare_from_table(const Spec& spec, const Handle& handle, const std::string& peer_name,
                                           int threads) {
  validate(spec);
  const Device device = handle.stream().device();
  if (peer_name == "memcpy") throw std::invalid_argument("--vs memcpy is for scal, copy and axpy");
  if (peer_name == "cublas" && spec.entry->is_solver()) throw std::invalid_argument("for a solver, use --vs cusolver");
  std::optional<Implementation> peer;
  // The peers have few batched routines.
  if (peer_name == "cublas" && spec.batch == 1) peer = cublas_code(spec, device);
  if (peer_name == "cusolver" && spec.batch == 1) peer = cusolver_code(spec, device);
  if (peer_name == "host" && spec.batch == 1) peer = host_code(spec);
  return [spec, own = own_code(spec, device, handle.math()), peer, threads] {
    const auto shared = std::make_shared<Shared>(Shared{Problem(spec)});
    Trials trials;
    trials.push_back(std::make_unique<TableTrial>(shared, own, threads));
    if (peer) trials.push_back(std::make_unique<TableTrial>(shared, *peer, threads));
    return trials;
  };
}

}  // namespace heddle::command
