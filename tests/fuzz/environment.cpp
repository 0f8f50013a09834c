// Gives one value to the reader of every environment variable. Each takes it within its range, or refuses it.

#include <algorithm>
#include <cstdint>
#include <heddle/error.hpp>

#include "core/names.hpp"
#include "core/rank.hpp"
#include "faces/preload/counters.hpp"
#include "faces/preload/panel.hpp"
#include "fuzz/insist.hpp"
#include "run/search_list.hpp"

namespace heddle::test {
namespace {

template <class Holds>
void insist_unless_refused(Holds holds) {
  try {
    insist(holds());
  } catch (const Error& error) {
    insist(error.status() == Status::invalid_value && std::string_view(error.what()).find("use ") != std::string::npos);
  }
}

void read_words(std::string_view value) {
  insist_unless_refused([&] { return name_of(math_named(value)) == value; });
  insist_unless_refused([&] { return name_of(type_named(value)) == value; });
  insist_unless_refused([&] { return placement_named(value) <= Placement::both; });
  insist_unless_refused([&] { return (detail::merging_named(value) == Merging::off) == (value == "off"); });
  insist_unless_refused([&] { return detail::device_named(value).kind.has_value() == (value != "auto"); });
  insist_unless_refused([&] {
    const Index limit = detail::limit_named(value);
    return limit >= 1 && limit <= detail::no_limit;
  });
  const int width = preload::panel_width(value);
  insist(width == 0 || (width <= preload::widest_panel && value.ends_with(std::to_string(width))));

  std::size_t in_items = 0;
  for (const std::string_view item : detail::items_of(value)) in_items += item.size();
  insist(in_items + std::ranges::count(value, ',') == value.size());
}

void read_ranks(const std::string& value) {
  std::vector<std::string_view> items = detail::items_of(value);
  items.resize(3);
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  setenv("SLURM_PROCID", std::string(items[0]).c_str(), 1);
  setenv("SLURM_LOCALID", std::string(items[1]).c_str(), 1);
  setenv("SLURM_STEP_TASKS_PER_NODE", std::string(items[2]).c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
  const detail::Rank rank = detail::rank_in_job();
  insist(rank.global >= -1 && rank.local >= -1 && rank.local < rank.local_count);
}

void read_paths(const std::string& value) {
  insist(preload::open_counters(value.c_str()) == nullptr);
  const std::string entry = "/lib/entry.so";
  const std::string list = command::with_first(value, entry);
  insist(list.find(entry) != std::string::npos && list.size() == value.size() + entry.size() + (value.empty() ? 0 : 1));
}

}  // namespace
}  // namespace heddle::test

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The environment holds C strings.
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string_view value = bytes.substr(0, bytes.find('\0'));
  heddle::test::read_words(value);
  heddle::test::read_ranks(std::string(value));
  heddle::test::read_paths(std::string(value));
  return 0;
}
