// Times the plans for the products on standard input, one a line: TYPE MATH TRANSPOSES M N K BATCH BETA.
// For each plan it prints the row of kernel_configs(), the CostInputs, and the microseconds, which is what fit.py
// reads.

#include <omp.h>

#include <iomanip>
#include <iostream>
#include <map>

#include "cuda/sm90/launchers.hpp"
#include "oracle/array.hpp"
#include "tune/bare_gpu.hpp"

namespace heddle::detail::gpu {
namespace {

constexpr Index operand_bytes = Index{1} << 30;

template <class Launch>
double microseconds_for(const BareGpu& gpu, Launch launch) {
  const auto mean_of = [&](int calls) {
    const double start = omp_get_wtime();
    for (int call = 0; call < calls; ++call) launch();
    gpu.wait();
    return 1e6 * (omp_get_wtime() - start) / calls;
  };
  mean_of(1);
  const double once = mean_of(1);
  constexpr double sample = 1000;
  const auto calls = static_cast<int>(sample / once);
  return calls < 1 ? once : std::min(mean_of(calls + 1), mean_of(calls + 1));
}

BareGpu::Memory random_operand(Type type) {
  oracle::Array values(type, operand_bytes / size_of(type));
  values.randomise(1);
  return BareGpu::copy_of(values.data(), values.bytes());
}

void time_plans_of(const Matmul& call, const BareGpu& gpu) {
  const MatmulProblem problem(call, gpu.target().chip);
  const std::vector<Plan> plans = plans_for(call, gpu.target().chip);
  const double best = std::ranges::min(plans, {}, &Plan::seconds).seconds;
  const auto configs = sm90::kernel_configs();
  for (const Plan& plan : plans) {
    const auto config = std::ranges::find_if(configs, [&](const KernelConfig& each) {
      return each.kernel.name == plan.name && each.tile == plan.tile && each.cluster == plan.cluster &&
             suits(each, problem);
    });
    // A plan for part of C has no costs of its own.
    if (config == configs.end() || plan.is_partial() || plan.seconds > 2.5 * best) continue;
    const CostInputs inputs = cost_inputs(problem, *config, plan.split_k, plan.reduces_in_cluster);
    std::cout << config - configs.begin() << std::setprecision(12);
    for (const double input : std::bit_cast<std::array<double, sizeof(inputs) / sizeof(double)>>(inputs))
      std::cout << ' ' << input;
    std::cout << ' ' << microseconds_for(gpu, [&] { run(call, plan, gpu.target()); }) << '\n';
  }
}

void time_plans() {
  const BareGpu gpu;
  const BareGpu::Memory output = random_operand(Type::f32);
  std::map<Type, BareGpu::Memory> inputs;
  std::string type_name;
  std::string math;
  std::string transposes;
  for (Index m, n, k, batch, beta; std::cin >> type_name >> math >> transposes >> m >> n >> k >> batch >> beta;) {
    const Type type = type_named(type_name);
    if (!inputs.contains(type)) inputs.emplace(type, random_operand(type));
    const auto operand = [&](Index offset, Index down, Index across, char trans) {
      std::byte* data = inputs.at(type).get() + offset;
      return trans == 'N' ? dense(data, type, down, across) : dense(data, type, across, down).transposed();
    };
    const Index b_offset = (operand_bytes - batch * k * n * size_of(type)) / 1024 * 1024;
    const Matmul call{math_named(math),
                      constant(1),
                      operand(0, m, k, transposes.at(0)),
                      operand(b_offset, k, n, transposes.at(1)),
                      constant(static_cast<double>(beta)),
                      dense(output.get(), type == Type::i8 ? Type::i32 : type, m, n),
                      batch};
    time_plans_of(call, gpu);
  }
}

}  // namespace
}  // namespace heddle::detail::gpu

int main() try { heddle::detail::gpu::time_plans(); } catch (const std::exception& error) {
  std::cerr << "time_plans: " << error.what() << '\n';
  return 2;
}
