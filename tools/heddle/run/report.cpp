#include "run/report.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <system_error>
#include <tuple>
#include <vector>

#include "core/rank.hpp"

namespace heddle::command {
namespace {

struct Line {
  std::string routine;
  std::string where;
  std::string reason;
  bool counts_bytes = false;
  std::uint64_t calls = 0;
  std::int64_t least_size = 0;
  std::int64_t most_size = 0;
  double seconds = 0;
  double nested_seconds = 0;
  double work = 0;
};

// Each rank's lines, with the longest time first.
std::map<int, std::vector<Line>> lines_of(const preload::CallCounters& counters) {
  const auto text = [](const auto& letters) {
    return std::string(letters.data(), strnlen(letters.data(), letters.size()));
  };
  std::map<std::tuple<int, std::string, std::string, std::string>, Line> sums;
  for (const preload::CallCounters::Row& row : counters.rows) {
    if (row.calls == 0) continue;
    const Line named{text(row.routine), text(row.where), text(row.reason), row.counts_bytes};
    Line& sum = sums.try_emplace({row.rank, named.routine, named.where, named.reason}, named).first->second;
    sum.calls += row.calls;
    if (row.least_size > 0 && (sum.least_size == 0 || row.least_size < sum.least_size)) sum.least_size = row.least_size;
    sum.most_size = std::max<std::int64_t>(sum.most_size, row.most_size);
    sum.seconds += row.seconds;
    sum.nested_seconds += row.nested_seconds;
    sum.work += row.work;
  }
  std::map<int, std::vector<Line>> ranks;
  for (const auto& [key, sum] : sums) ranks[std::get<0>(key)].push_back(sum);
  for (auto& [rank, lines] : ranks) std::ranges::sort(lines, std::greater(), &Line::seconds);
  return ranks;
}

std::string rate_of(const Line& line) {
  if (line.seconds <= 0 || line.work <= 0) return "-";
  const double rate = line.work / line.seconds / 1e9;
  if (line.counts_bytes) return fmt::format("{:.1f} GB/s", rate);
  return rate >= 1e3 ? fmt::format("{:.1f} TFLOP/s", rate / 1e3) : fmt::format("{:.1f} GFLOP/s", rate);
}

std::string sizes_of(const Line& line) {
  if (line.least_size < line.most_size) return fmt::format("{} to {}", line.least_size, line.most_size);
  return line.most_size > 0 ? std::to_string(line.most_size) : "-";
}

// A launcher may mix the lines of its ranks, so each line says whose it is.
std::string prefix_of(int rank) { return rank >= 0 ? fmt::format("heddle[{}]:", rank) : "heddle:"; }

std::string table_of(int rank, const std::vector<Line>& lines, double run_seconds) {
  std::size_t width = std::strlen("routine");
  for (const Line& line : lines) width = std::max(width, line.routine.size());
  const auto row = [&](const auto& routine, const auto&... rest) {
    return fmt::format("{} {:<{}}  {:<8} {:>10} {:>10} {:>14}  {:<14}  {}\n", prefix_of(rank), routine, width, rest...);
  };
  std::string table = row("routine", "ran on", "calls", "seconds", "rate", "sizes", "why");
  double seen = 0;
  for (const Line& line : lines) {
    table += row(line.routine, line.where, line.calls, line.seconds > 0 ? fmt::format("{:.4f}", line.seconds) : "-",
                 rate_of(line), sizes_of(line), line.reason);
    seen += line.seconds - line.nested_seconds;
  }
  return table + fmt::format("{} these calls took {:.2f} s, which is {:.0f}% of the run's {:.2f} s\n", prefix_of(rank),
                             seen, 100 * seen / run_seconds, run_seconds);
}

}  // namespace

Report::Report() {
  std::random_device random;
  const std::string name = fmt::format("heddle-report-{:08x}{:08x}", random(), random());
  const int file = memfd_create(name.c_str(), MFD_CLOEXEC);
  void* memory = file >= 0 && ftruncate(file, sizeof(preload::CallCounters)) == 0
                     ? mmap(nullptr, sizeof(preload::CallCounters), PROT_READ, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "making room for the report");
  counters_ = static_cast<const preload::CallCounters*>(memory);
  address_ = fmt::format("/proc/{}/fd/{} {}", getpid(), file, name);
}

void Report::print() const {
  const std::chrono::duration<double> run = std::chrono::steady_clock::now() - start_;
  std::string all;
  for (const auto& [rank, lines] : lines_of(*counters_)) all += table_of(rank, lines, run.count());
  if (all.empty()) {
    all = fmt::format(
        "{0} no BLAS or cuBLAS call was seen. If the program makes some, its BLAS may be statically linked,\n"
        "{0} or it may open one by name with dlopen and dlsym, clear LD_PRELOAD, or be set-user-ID.\n",
        prefix_of(detail::rank_in_job().global));
  }
  std::fputs(all.c_str(), stderr);
}

}  // namespace heddle::command
