#include "bench/host_trial.hpp"

#include <cctype>
#include <cstring>
#include <heddle/heddle.hpp>
#include <thread>

#include "bench/candidate.hpp"
#include "bench/cublas.hpp"
#include "bench/routine.hpp"

namespace heddle::command {
namespace {

// They are large, so all the candidates share them.
class HostArrays {
 public:
  HostArrays(const Case& c, Device device) : case_(c), lengths_(routine_of(c).lengths(c)) {
    values_.emplace_back(c.type, lengths_.first).randomise(1, c.signs);
    values_.emplace_back(c.type, lengths_.second).randomise(2, c.signs);
    values_.emplace_back(c.output_type(), lengths_.output);
    if (c.beta != 0) before_.emplace(c.output_type(), lengths_.output).randomise(3, c.signs);
    for (int which = 0; which < 3 && c.memory != "pageable"; ++which) {
      pinned_.emplace_back(device, bytes(which), c.memory == "shared" ? Memory::shared : Memory::pinned);
      if (which < 2) std::memcpy(data(which), values_[which].data(), bytes(which));
    }
    reset_output();
  }

  [[nodiscard]] std::size_t bytes(int which) const { return values_[which].bytes(); }
  [[nodiscard]] std::byte* data(int which) { return pinned_.empty() ? values_[which].data() : pinned_[which].data(); }
  [[nodiscard]] Arrays arrays() { return {data(0), data(1), data(2)}; }

  void reset_output() {
    if (!before_) values_[2].poison();
    const std::byte* first = before_ ? before_->data() : values_[2].data();
    if (first != data(2)) std::memcpy(data(2), first, bytes(2));
  }

  oracle::Verdict judge() { return routine_of(case_).check(case_, arrays(), before_ ? before_->data() : data(2)); }

 private:
  Case case_;
  Lengths lengths_;
  std::vector<oracle::Array> values_;
  std::optional<oracle::Array> before_;
  std::vector<Buffer<std::byte>> pinned_;
};

// One way to have the result of a call in host memory. `timed` is false for the call that is checked.
struct Way {
  std::function<std::string_view(bool timed)> call;
  std::function<void()> wait = [] {};
};
using MakeWay = std::function<Way(HostArrays&)>;

class HostTrial final : public Trial {
 public:
  HostTrial(const Case& c, std::shared_ptr<HostArrays> arrays, const MakeWay& make, bool rests)
      : work_(routine_of(c).work(c)), rests_(rests), arrays_(std::move(arrays)), way_(make(*arrays_)) {}

  // The host BLAS's threads spin for a while after the previous round, and would take this one's cores.
  void rest() override {
    if (rests_) std::this_thread::sleep_for(std::chrono::milliseconds(150));
  }

  double seconds_for(int calls) override {
    const Stopwatch stopwatch;
    std::string_view kernel;
    for (int call = 0; call < calls; ++call) kernel = way_.call(true);
    way_.wait();
    const double seconds = stopwatch.seconds();
    kernel_ = kernel;
    return seconds;
  }

  oracle::Verdict verify() override {
    arrays_->reset_output();
    way_.call(false);
    way_.wait();
    return arrays_->judge();
  }

  [[nodiscard]] double work() const override { return work_; }
  [[nodiscard]] std::string kernel() const override { return kernel_; }

 private:
  double work_;
  bool rests_;
  std::shared_ptr<HostArrays> arrays_;
  Way way_;
  std::string kernel_;
};

MakeWay by_heddle(const Case& c, Device device, Math math, Placement placement) {
  return [=](HostArrays& host) -> Way {
    const Stream stream(device);
    Handle handle(stream);
    handle.set_math(math);
    handle.set_placement(placement);
    // Calls on pinned memory would otherwise overlap, which the peers' do not.
    return {[=, run = routine_of(c).run, arrays = host.arrays(), waits = c.memory != "pageable"](bool /*timed*/) {
      run(handle, c, arrays);
      if (waits) stream.wait();
      return last_kernel();
    }};
  };
}

// With `resident`, the copies are left out of the time.
MakeWay by_copying(const Case& c, Device device, bool resident) {
  return [=, candidate = cublas_candidate(c, device)](HostArrays& host) -> Way {
    const Stream stream(device);
    const auto copies = std::make_shared<std::vector<Buffer<std::byte>>>();
    for (int which = 0; which < 3; ++which) copies->emplace_back(device, host.bytes(which));
    const auto upload = [=, &host] {
      for (int which = 0; which < (c.beta != 0 ? 3 : 2); ++which)
        transfer_async(stream, (*copies)[which].data(), host.data(which), host.bytes(which));
    };
    upload();
    const auto call = [=, &host, multiply = candidate.caller_on(stream)](bool timed) {
      if (!resident || !timed) upload();
      multiply({(*copies)[0].data(), (*copies)[1].data(), (*copies)[2].data()});
      if (!resident || !timed) transfer(stream, host.data(2), (*copies)[2].data(), host.bytes(2));
      return resident ? "cuBLAS with no copies" : "copy + cuBLAS + copy";
    };
    return {call, [stream] { stream.wait(); }};
  };
}

MakeWay by_cublas_xt(const Case& c, Device device, int block) {
  using Size = std::size_t;
  using In = const void*;
  auto* gemm = cublas().find<int(void*, int, int, Size, Size, Size, In, In, Size, In, Size, In, void*, Size)>(
      fmt::format("cublasXt{:c}gemm", std::toupper(blas_letter(c))));
  return [=](HostArrays& host) -> Way {
    void* made = nullptr;
    check_cublas(cublas().find<int(void**)>("cublasXtCreate")(&made));
    const std::shared_ptr<void> handle(made, cublas().find<int(void*)>("cublasXtDestroy"));
    int index = device.properties().index;
    check_cublas(cublas().find<int(void*, int, int*)>("cublasXtDeviceSelect")(made, 1, &index));
    check_cublas(cublas().find<int(void*, int)>("cublasXtSetBlockDim")(made, block));
    const auto code = [](char trans) { return static_cast<int>(std::string_view("NTC").find(trans)); };
    return {[=, x = std::make_shared<BlasArguments>(c), p = host.arrays(),
             name = fmt::format("cuBLASXt {}", block)](bool /*timed*/) -> std::string_view {
      check_cublas(gemm(handle.get(), code(c.transa), code(c.transb), c.m, c.n, c.k, x->alpha(), p.first, c.lda,
                        p.second, c.ldb, x->beta(), p.output, c.ldc));
      return name;
    }};
  };
}

}  // namespace

std::function<Trials()> prepare_on_host(const Case& c, const Handle& handle, const std::string& peer) {
  if (!c.is_product() || c.spec || c.loop || c.threads != 1)
    throw std::invalid_argument("--memory is for a plain gemm from one thread");
  validate(handle, c);
  const Device device = handle.stream().device();
  std::vector<MakeWay> ways{
      by_heddle(c, device, handle.math(), c.placement.empty() ? handle.placement() : placement_named(c.placement))};
  if (peer == "alone") {
    ways.push_back(by_heddle(c, Device::cpu(), handle.math(), Placement::cpu));
    ways.push_back(by_heddle(c, device, handle.math(), Placement::gpu));
  } else if (peer == "cublas" || peer == "resident") {
    ways.push_back(by_copying(c, device, peer == "resident"));
    const Index edge = std::max({c.m, c.n, c.k});
    for (const int parts : {1, 2, 4}) {
      const Index block = edge / parts;
      if (peer == "cublas" && block >= 256 && block <= 16384)
        ways.push_back(by_cublas_xt(c, device, static_cast<int>(block)));
    }
  } else if (!peer.empty()) {
    throw std::invalid_argument("with --memory, the peer is cublas, resident or alone");
  }
  return [=] {
    const auto arrays = std::make_shared<HostArrays>(c, device);
    Trials trials;
    for (const MakeWay& way : ways) trials.push_back(std::make_unique<HostTrial>(c, arrays, way, peer == "alone"));
    return trials;
  };
}

}  // namespace heddle::command
