#include "bench/loop_trial.hpp"

#include <cstring>
#include <heddle/memory.hpp>

#include "bench/loop_callers.hpp"
#include "bench/peer_library.hpp"
#include "oracle/routines.hpp"

namespace heddle::command {
namespace {

// Multiply-adds that checking one thread's results may take.
constexpr double check_budget = 0x1p28;

// Each call's shape, and where its operands lie in three pools. Every thread has a copy of the pools.
class Operands {
 public:
  struct Call {
    Index m, n, k;
    std::array<Index, 3> at;
  };

  Operands(const Case& c, const Loop& loop) {
    std::array<Index, 3> ends{};
    for (Index index = 0; index < loop.calls; ++index) {
      const auto edge = [&](Index most, int which) {
        const Index least = std::min(loop.min_edge.value_or(most), most);
        return least + static_cast<Index>(oracle::mix(3 * index + which) % (most - least + 1));
      };
      const Call& call = calls_.emplace_back(c.is_product() ? Call{edge(c.m, 0), edge(c.n, 1), edge(c.k, 2), ends}
                                                            : Call{1, c.n, 1, ends});
      ends[0] += (c.is_product() ? call.m * call.k : call.n) * loop.batch;
      ends[1] += c.is_product() ? call.k * call.n * loop.batch : 0;
      ends[2] += call.m * call.n * loop.batch;
      if (loop.one_output) calls_.back().at[2] = 0;
    }
    for (int pool = 0; pool < 3; ++pool)
      pools_.emplace_back(pool < 2 ? c.type : c.output_type(), ends[pool]).randomise(pool + 1, c.signs);
    if (c.beta == 0) pools_[2].poison();
  }

  [[nodiscard]] const std::vector<Call>& calls() const { return calls_; }
  [[nodiscard]] const oracle::Array& pool(int which) const { return pools_[which]; }

 private:
  std::vector<Call> calls_;
  std::vector<oracle::Array> pools_;
};

class LoopTrial final : public Trial {
 public:
  LoopTrial(const Case& c, const Loop& loop, std::shared_ptr<const Operands> operands, Device device,
            const MakeCaller& make_caller)
      : case_(c), loop_(loop), operands_(std::move(operands)), stream_(device), lanes_(c.threads) {
    for (Lane& lane : lanes_) {
      for (int pool = 0; pool < 3; ++pool) lane.pools[pool] = {device, operands_->pool(pool).bytes()};
      for (const Operands::Call& call : operands_->calls()) {
        const auto address = [&](int pool) {
          return lane.pools[pool].data() + call.at[pool] * size_of(operands_->pool(pool).type());
        };
        lane.items.push_back({static_cast<int>(call.m), static_cast<int>(call.n), static_cast<int>(call.k), address(0),
                              address(1), address(2)});
      }
      lane.caller = make_caller();
    }
    upload();
  }

  double seconds_for(int passes) override {
    const Stopwatch stopwatch;
    on_threads(case_.threads, [&](int thread) {
      Lane& lane = lanes_[thread];
      lane.caller->begin();
      for (int pass = 0; pass < passes; ++pass) run_pass(lane);
      lane.kernel = case_.routine == "handle" ? "none" : lane.caller->kernel();
    });
    return stopwatch.seconds();
  }

  oracle::Verdict verify() override {
    upload();
    seconds_for(1);
    oracle::Verdict verdict;
    const oracle::Array first = download(lanes_.front());
    verdict.merge(judge(first));
    for (const Lane& lane : lanes_) {
      const oracle::Array result = download(lane);
      if (std::memcmp(result.data(), first.data(), first.bytes()) != 0) verdict.merge(judge(result));
    }
    return verdict;
  }

  [[nodiscard]] double work() const override { return static_cast<double>(loop_.calls) * loop_.batch * case_.threads; }
  [[nodiscard]] std::string kernel() const override { return lanes_.front().kernel; }

 private:
  struct Lane {
    std::array<Buffer<std::byte>, 3> pools;
    std::vector<LoopItem> items;
    std::unique_ptr<LoopCaller> caller;
    std::string kernel;
  };

  void run_pass(const Lane& lane) const {
    LoopCaller& caller = *lane.caller;
    const auto each = [&](auto... calls) {
      for (const LoopItem& item : lane.items) (((caller.*calls)(item), loop_.wait_each ? caller.wait() : void()), ...);
      if (!loop_.wait_each) caller.wait();
    };
    if (case_.is_product()) return each(&LoopCaller::gemm);
    if (case_.routine == "scal-copy") return each(&LoopCaller::scal, &LoopCaller::copy);
    for (int count = 0; count < loop_.calls; ++count) caller.make_handle();
  }

  void upload() {
    for (Lane& lane : lanes_) {
      for (int pool = 0; pool < 3; ++pool)
        transfer(stream_, lane.pools[pool].data(), operands_->pool(pool).data(), lane.pools[pool].bytes());
    }
  }

  [[nodiscard]] oracle::Array download(const Lane& lane) const {
    oracle::Array result(case_.output_type(), operands_->pool(2).size());
    transfer(stream_, result.data(), lane.pools[2].data(), result.bytes());
    return result;
  }

  [[nodiscard]] oracle::Verdict judge(const oracle::Array& result) const {
    const BlasArguments scalars(case_);
    const oracle::Exact alpha = oracle::read(scalars.alpha(), oracle::scalar_type(case_.type), 0);
    const oracle::Exact beta = oracle::read(scalars.beta(), oracle::scalar_type(case_.type), 0);
    const oracle::Array& a = operands_->pool(0);
    if (!case_.is_product())
      return oracle::check_scal(alpha, {a.data(), a.type(), a.size()}, {result.data(), a.type(), a.size()});

    const Index count = loop_.one_output ? 1 : Index{loop_.calls} * loop_.batch;
    oracle::Verdict verdict;
#pragma omp parallel for schedule(dynamic, 16) if (count > 1)
    for (Index index = 0; index < count; ++index) {
      const Operands::Call& call = operands_->calls()[index / loop_.batch];
      // With A plain and B transposed, the updates of one C add up to one long product.
      const Index k = loop_.one_output ? call.k * loop_.calls : call.k;
      const auto view = [&](const oracle::Array& pool, int which, Index rows, Index cols, char trans) -> ConstMatrix {
        const Index at = call.at[which] + index % loop_.batch * rows * cols;
        return {pool.data() + at * size_of(pool.type()),
                pool.type(),
                rows,
                cols,
                trans == 'N' ? rows : cols,
                trans != 'N',
                trans == 'C'};
      };
      const oracle::Verdict one = oracle::check_gemm(
          alpha, view(a, 0, call.m, k, case_.transa), view(operands_->pool(1), 1, k, call.n, case_.transb), beta,
          view(operands_->pool(2), 2, call.m, call.n, 'N'), view(result, 2, call.m, call.n, 'N'),
          check_budget / static_cast<double>(count), case_.math_mode());
#pragma omp critical(heddle_loop_verdict)
      verdict.merge(one);
    }
    return verdict;
  }

  Case case_;
  Loop loop_;
  std::shared_ptr<const Operands> operands_;
  Stream stream_;
  std::vector<Lane> lanes_;
};

void validate(const Case& c, const Loop& loop) {
  constexpr Index most_edge = 1 << 24;
  constexpr double most_elements = 0x1p40;
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw std::invalid_argument(message);
  };
  require(has_blas_letter(c.type) || (c.is_product() && !loop.by_rocblas && !loop.one_output),
          "this loop of calls takes f32, f64, c32 or c64");
  const auto [least, most] = c.is_product() ? std::minmax({c.m, c.n, c.k}) : std::pair{c.n, c.n};
  require(least >= 1 && most <= most_edge, "in a loop of calls, each size must be from 1 to 2^24");
  const auto edge = static_cast<double>(most);
  require(edge * (c.is_product() ? edge : 1) * loop.calls * loop.batch <= most_elements,
          "the loop's operands would pass 2^40 elements");
  require(c.is_product() || (loop.batch == 1 && !loop.min_edge && !loop.one_output),
          "--batch, --min-edge and --one-output are for gemm");
  require(!loop.one_output || (c.transa == 'N' && c.transb == 'T' && c.beta == 1 && loop.batch == 1 && !loop.min_edge),
          "--one-output needs --transb T and --beta 1, and no --transa, --batch or --min-edge");
}

}  // namespace

std::function<Trials()> prepare_loop(const Case& c, const Handle& handle, const std::string& peer) {
  const Loop loop = c.loop.value_or(Loop{});
  validate(c, loop);
  if (!peer.empty() && peer != "cublas") throw std::invalid_argument("the peer of a loop of calls can only be cublas");
  const Device device = handle.stream().device();
  std::vector<MakeCaller> callers{own_caller(c, device, handle.math())};
  if (!peer.empty()) callers.push_back(cublas_caller(c, device));
  return [=] {
    const auto operands = std::make_shared<const Operands>(c, loop);
    Trials trials;
    for (const MakeCaller& caller : callers)
      trials.push_back(std::make_unique<LoopTrial>(c, loop, operands, device, caller));
    return trials;
  };
}

}  // namespace heddle::command
