#include "drop_in/prints.hpp"

#include <algorithm>
#include <regex>

namespace heddle::test {

bool has_pattern(const std::string& text, const std::string& pattern) {
  return std::regex_search(text, std::regex(pattern));
}

testing::AssertionResult prints(const std::string& command, std::initializer_list<std::string> patterns,
                                const std::string& unwanted) {
  const Outcome outcome = shell(command);
  const auto has = [&](const std::string& pattern) { return has_pattern(outcome.output, pattern); };
  if (outcome.status == 0 && std::ranges::all_of(patterns, has) && !has(unwanted)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "exit status " << outcome.status << ", with:\n" << outcome.output;
}

}  // namespace heddle::test
