#include "core/base/pattern.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

namespace ranksweep::inline base {
namespace {

constexpr std::size_t kLongestExpansion = 100'000;

// Repeats what follows `unit` as often as the number at the start of `rest` says, and takes that number off.
bool repeat_unit(std::string& expanded, std::size_t unit, std::string_view& rest) {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(' ')));
  std::size_t times = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), times);
  rest.remove_prefix(end - rest.data());
  const std::string once = expanded.substr(unit);
  if (error != std::errc{} || once.empty() || unit > kLongestExpansion) return false;
  if (times > (kLongestExpansion - unit) / once.size()) return false;
  expanded.resize(unit);
  for (std::size_t count = 0; count < times; ++count) expanded += once;
  return true;
}

}  // namespace

std::optional<std::string> expanded_pattern(std::string_view pattern, std::string_view letters) {
  std::string expanded;
  std::vector<std::size_t> open;
  std::size_t last_unit = 0;  // where the letter or the group starts that a following * repeats
  for (std::string_view rest = pattern; !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(1);
    if (letter == '(' || letter == '[') {
      open.push_back(expanded.size());
    } else if ((letter == ')' || letter == ']') && !open.empty()) {
      last_unit = open.back();
      open.pop_back();
    } else if (letter == '*') {
      if (!repeat_unit(expanded, last_unit, rest)) return std::nullopt;
      for (std::size_t& start : open) start = std::min(start, expanded.size());
    } else if (letters.find(letter) != std::string_view::npos) {
      last_unit = expanded.size();
      expanded += letter;
    } else if (letter != ',' && letter != '+' && letter != ' ') {
      return std::nullopt;
    }
  }
  return open.empty() ? std::optional(expanded) : std::nullopt;
}

}  // namespace ranksweep::inline base
