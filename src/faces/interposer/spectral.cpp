#include "faces/interposer/spectral.hpp"

#include "core/fail.hpp"
#include "cpu/host_blas.hpp"
#include "faces/interposer/conventions.hpp"
#include "faces/interposer/drop_in_call.hpp"
#include "faces/interposer/spectral_drivers.hpp"

namespace heddle::interposer {
namespace {

using namespace detail;

struct Library {
  Conventions conventions;
  void* in_host_blas;  ///< In a program with no LAPACK of its own: OpenBLAS's function.
};

class SpectralCall final : public DropInCall {
 public:
  SpectralCall(const preload::BlasCall& call, const Library& library)
      : DropInCall(call, library.conventions),
        library_(library),
        arguments_(call, call.symbol.is_wide || library.conventions.has_wide_integers),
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

  void run_on_cpu() override {
    if (call().binding.target != nullptr) return call().forward(call().binding.target);
    if (!ran_in_host_blas(library_.in_host_blas)) fail(Status::no_device, "no LAPACK is loaded");
  }

  const Library& library_;
  NamedArguments arguments_;
  std::unique_ptr<SpectralDriver> driver_;
};

}  // namespace

preload::Outcome run_spectral(const preload::BlasCall& call) {
  const Library& library = cached(call.binding, [&] {
    return Library{conventions_of(call.binding.library),
                   call.binding.target == nullptr ? cpu::host_blas().find(call.symbol.symbol.name) : nullptr};
  });
  return SpectralCall(call, library).run_or_forward();
}

}  // namespace heddle::interposer
