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
  bool has_wide_integers;
  void* in_host_blas;  ///< In a program with no LAPACK of its own: OpenBLAS's function.
};

class SpectralCall final : public DropInCall {
 public:
  SpectralCall(const preload::BlasCall& call, const Library& library)
      : DropInCall(call, false),
        library_(library),
        arguments_(call, library.has_wide_integers),
        driver_(arguments_.has("uplo") ? eigen_driver(arguments_) : singular_driver(arguments_)) {}

  void run_or_forward(int& answer) {
    driver_->is_computation() ? void(run(answer)) : run_on_cpu();
    answer = preload::handled;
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

void interpose_spectral(const preload::BlasCall& call, int& answer) {
  const Library& library = cached(call.binding, [&] {
    return Library{call.symbol.is_wide || conventions_of(call.binding.library).has_wide_integers,
                   call.binding.target == nullptr ? cpu::host_blas().find(call.symbol.symbol.name) : nullptr};
  });
  SpectralCall(call, library).run_or_forward(answer);
}

}  // namespace heddle::interposer
