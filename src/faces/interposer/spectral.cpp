#include "faces/interposer/spectral.hpp"

#include "faces/interposer/other_lapack.hpp"
#include "faces/interposer/spectral_drivers.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

class SpectralCall final : public DropInCall {
 public:
  SpectralCall(const preload::BlasCall& call, const OtherLapack& lapack)
      : DropInCall(call, lapack.conventions()),
        lapack_(lapack),
        arguments_(lapack.arguments_of(call)),
        driver_(arguments_.has("uplo") ? eigen_driver(arguments_) : singular_driver(arguments_)) {}

  preload::Outcome run_or_forward() {
    if (driver_->is_computation()) return run();
    run_on_cpu();
    return {};
  }

 private:
  [[nodiscard]] double work() const override { return driver_->is_computation() ? workload().flops : 0; }
  [[nodiscard]] Workload workload() const override { return driver_->workload(); }

  bool run_on(OffloadTarget& gpu) override {
    driver_->run(gpu);
    arguments_.report_lengths();
    arguments_.set_integer("info", 0);
    return true;
  }

  void run_on_cpu() override { lapack_.run(call(), work()); }

  const OtherLapack& lapack_;
  NamedArguments arguments_;
  std::unique_ptr<SpectralDriver> driver_;
};

}  // namespace

preload::Outcome run_spectral(const preload::BlasCall& call) {
  return SpectralCall(call, OtherLapack::of(call)).run_or_forward();
}

}  // namespace heddle::interposer
