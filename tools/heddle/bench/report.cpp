#include "bench/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

namespace heddle::command {
namespace {

using Json = nlohmann::ordered_json;

double in_units(const Case& c, double rate) { return rate / (c.loop ? 1e6 : 1e9); }

const char* unit_of(const Case& c) {
  if (c.loop) return "M/s";
  if (!c.counts_operations()) return "GB/s";
  return is_integer(c.type) ? "GOP/s" : "GFLOP/s";
}

const char* data_of(const Case& c) {
  if (c.spec && c.spec->conditioning != catalog::Conditioning::random)
    return catalog::conditioning_names.at(static_cast<std::size_t>(c.spec->conditioning));
  if (c.pattern != DataPattern::none) return pattern_names.at(static_cast<std::size_t>(c.pattern));
  return c.signs == oracle::Signs::mixed ? "signed" : "positive";
}

std::optional<double> ratio_of(const Result& r) {
  if (!r.peer || r.peer->rate == 0) return std::nullopt;
  return r.own.rate / r.peer->rate;
}

// Every record has every field. One that does not apply is null.
void add_score(Json& record, const Case& c, const std::string& prefix, const Score* score) {
  const oracle::Verdict* verdict = score != nullptr && score->verdict ? &*score->verdict : nullptr;
  record[prefix + "kernel"] = score != nullptr ? Json(score->kernel) : Json();
  record[prefix + "seconds"] = score != nullptr ? Json(score->seconds) : Json();
  record[prefix + "rate"] = score != nullptr ? Json(in_units(c, score->rate)) : Json();
  record[prefix + "error"] = verdict != nullptr ? Json(verdict->error()) : Json();
  record[prefix + "share_of_bound"] = verdict != nullptr ? Json(verdict->share_of_bound()) : Json();
  record[prefix + "verified"] = verdict != nullptr ? Json(verdict->passed()) : Json();
}

constexpr std::array parameter_names{"transa", "transb", "m",    "n",    "k",    "lda",  "ldb", "ldc", "incx",
                                     "incy",   "alpha",  "beta", "side", "uplo", "diag", "kl",  "ku"};

// Null if the routine has no such parameter.
Json parameter_of(const Case& c, std::string_view name) {
  const auto& entries = catalog::entries();
  if (c.routine == "handle") return {};
  const catalog::Entry& entry =
      *std::ranges::find(entries, c.routine == "scal-copy" ? "scal" : c.routine, &catalog::Entry::name);
  const catalog::Parameter* p = entry.find(name == "transa" && entry.find("trans") != nullptr ? "trans" : name);
  if (p == nullptr) return {};
  if (p->kind == catalog::Kind::scalar) return name == "alpha" ? c.alpha : c.beta;
  const auto code = [](char trans) {
    return flat::no_transpose + static_cast<Index>(std::string_view("NTC").find(trans));
  };
  const flat::Arguments numbers = c.spec ? c.spec->numbers
                                         : flat::Arguments{.incx = c.incx,
                                                           .incy = c.incy,
                                                           .k = c.k,
                                                           .lda = c.lda,
                                                           .ldb = c.ldb,
                                                           .ldc = c.ldc,
                                                           .m = c.m,
                                                           .n = c.n,
                                                           .transa = code(c.transa),
                                                           .transb = code(c.transb)};
  const Index value = numbers.*p->number();
  return p->kind == catalog::Kind::option ? Json(std::string(1, catalog::letter_of(value))) : Json(value);
}

Json record_of(const Result& r) {
  const Case& c = r.task;
  Json record{{"routine", c.routine}, {"type", name_of(c.type)}};
  for (const char* name : parameter_names) record[name] = parameter_of(c, name);
  record.update(Json{{"data", data_of(c)},
                     {"device", r.device},
                     {"math", name_of(r.math)},
                     {"threads", r.task.threads},
                     {"unit", unit_of(c)}});
  add_score(record, c, "", &r.own);
  add_score(record, c, "peer_", r.peer ? &*r.peer : nullptr);
  const std::optional<double> ratio = ratio_of(r);
  record["ratio"] = ratio ? Json(*ratio) : Json();
  const Loop loop = c.loop.value_or(Loop{});
  const Json of_loop{{"calls", loop.calls},
                     {"batch", loop.batch},
                     {"min_edge", loop.min_edge ? Json(*loop.min_edge) : Json()},
                     {"wait_each", loop.wait_each},
                     {"one_output", loop.one_output},
                     {"names", loop.by_rocblas ? "rocblas" : "native"}};
  for (const auto& [name, value] : of_loop.items()) record[name] = c.loop ? value : Json();
  if (c.spec && c.spec->batch > 1) record["batch"] = c.spec->batch;
  record["memory"] = c.memory;
  record["placement"] = c.placement.empty() ? Json() : Json(c.placement);
  record["nrhs"] = parameter_of(c, "nrhs");
  return record;
}

void print_csv(const Json& records) {
  const auto print_line = [](const Json& record, bool names) {
    std::vector<std::string> cells;
    for (const auto& [name, value] : record.items()) {
      if (names || value.is_string()) {
        cells.push_back(names ? name : value.get<std::string>());
      } else {
        cells.push_back(value.is_null() ? "" : value.dump());
      }
    }
    fmt::print("{}\n", fmt::join(cells, ","));
  };
  print_line(records.front(), true);
  for (const Json& record : records) print_line(record, false);
}

std::string rate_text(const Case& c, const Score& score) {
  const double rate = in_units(c, score.rate);
  if (c.loop) return fmt::format("{:.3g} {}", rate, unit_of(c));
  if (c.counts_operations() && rate >= 1e4) return fmt::format("{:.1f} T{}", rate / 1e3, unit_of(c) + 1);
  return fmt::format("{:.1f} {}", rate, unit_of(c));
}

std::string error_text(const Score& score) {
  if (!score.verdict) return "unchecked";
  return fmt::format("{:.1e} {}", score.verdict->error(), score.verdict->passed() ? "ok" : "WRONG");
}

std::string loop_text(const Loop& loop) {
  std::string text;
  if (loop.min_edge) text += fmt::format(" from {}", *loop.min_edge);
  if (loop.calls > 1) text += fmt::format(", {} calls", loop.calls);
  if (loop.batch > 1) text += fmt::format(", batch of {}", loop.batch);
  if (loop.one_output) text += ", one C";
  if (loop.wait_each) text += ", each waited for";
  return loop.by_rocblas ? text + ", rocBLAS" : text;
}

void print_table(const std::vector<Result>& results) {
  std::vector<std::vector<std::string>> lines{{"call", "data", "device", "threads", "kernel", "rate", "error"}};
  if (std::ranges::any_of(results, [](const Result& r) { return r.peer.has_value(); }))
    lines[0].insert(lines[0].end(), {"peer", "peer rate", "peer error", "ratio"});
  for (const Result& r : results) {
    lines.push_back({title_of(r.task), data_of(r.task), r.device, std::to_string(r.task.threads), r.own.kernel,
                     rate_text(r.task, r.own), error_text(r.own)});
    if (!r.peer) continue;
    const std::optional<double> ratio = ratio_of(r);
    lines.back().insert(lines.back().end(), {r.peer->kernel, rate_text(r.task, *r.peer), error_text(*r.peer),
                                             ratio ? fmt::format("{:.2f}x", *ratio) : "-"});
  }
  std::vector<std::size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t cell = 0; cell < line.size(); ++cell) widths[cell] = std::max(widths[cell], line[cell].size());
  }
  for (const auto& line : lines) {
    fmt::print("{:<{}}", line[0], widths[0]);
    for (std::size_t cell = 1; cell < line.size(); ++cell) fmt::print("  {:>{}}", line[cell], widths[cell]);
    fmt::print("\n");
  }
}

}  // namespace

std::string title_of(const Case& c) {
  std::string letters;
  std::vector<Index> sizes;
  for (const char* name : {"side", "uplo", "transa", "transb", "diag", "m", "n", "k", "kl", "ku", "nrhs"}) {
    const Json value = parameter_of(c, name);
    if (value.is_string()) letters += value.get<std::string>();
    if (value.is_number()) sizes.push_back(value.get<Index>());
  }
  std::string loop = c.loop ? loop_text(*c.loop) : "";
  if (c.spec && c.spec->batch > 1) loop += loop_text({.batch = static_cast<int>(c.spec->batch)});
  if (c.memory != "device") loop += ", " + c.memory;
  if (!c.placement.empty()) loop += ", on " + c.placement;
  if (c.routine == "handle") return c.routine + loop;
  return fmt::format("{} {} {}{}{}{}", c.routine, name_of(c.type), letters, letters.empty() ? "" : " ",
                     fmt::join(sizes, "x"), loop);
}

void print_summary(const std::vector<Result>& results, std::FILE* to) {
  std::map<Type, std::vector<double>> ratios;
  for (const Result& result : results) {
    if (const std::optional<double> ratio = ratio_of(result)) ratios[result.task.type].push_back(*ratio);
  }
  for (const auto& [type, all] : ratios) {
    double logarithms = 0;
    for (const double ratio : all) logarithms += std::log(ratio);
    fmt::print(to, "{}: {} ratios from {:.2f}x to {:.2f}x, with a geometric mean of {:.2f}x\n", name_of(type),
               all.size(), std::ranges::min(all), std::ranges::max(all),
               std::exp(logarithms / static_cast<double>(all.size())));
  }
}

void print_report(const std::vector<Result>& results, const std::string& format) {
  if (results.empty()) return;
  if (format == "table") return print_table(results);
  Json records = Json::array();
  for (const Result& result : results) records.push_back(record_of(result));
  format == "csv" ? print_csv(records) : fmt::print("{}\n", records.dump(2));
}

}  // namespace heddle::command
