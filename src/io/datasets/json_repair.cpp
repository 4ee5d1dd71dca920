#include "io/datasets/json_repair.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ranksweep::datasets {
namespace {

void drop_trailing_comma(std::string& text) {
  const std::size_t last = text.find_last_not_of(" \t\n");
  if (last != std::string::npos && text[last] == ',') text[last] = ' ';
}

std::size_t string_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

}  // namespace

std::string repaired_json(std::string_view text) {
  std::string repaired;
  while (!text.empty()) {
    std::size_t taken = 1;
    if (text[0] == '"') {
      taken = string_length(text);
      repaired += text.substr(0, taken);
    } else if (text[0] == '#' || text.starts_with("//") || text.starts_with("```")) {
      taken = std::min(text.find('\n'), text.size());
    } else if (const std::size_t end = text.starts_with("/*") ? text.find("*/", 2) : 0; end > 0 && end < text.size()) {
      taken = end + 2;
      repaired.append(std::ranges::count(text.substr(0, taken), '\n'), '\n');  // so that a fault keeps its line
    } else if (text.starts_with("NaN") || text.starts_with("Infinity") || text.starts_with("-Infinity")) {
      taken = text[0] == 'N' ? 3 : text.find('y') + 1;
      repaired += "null";
    } else {
      if (text[0] == '}' || text[0] == ']') drop_trailing_comma(repaired);
      repaired += text[0];
    }
    text.remove_prefix(taken);
  }
  drop_trailing_comma(repaired);
  return repaired;
}

std::string json_fault(std::string_view text) {
  constexpr std::size_t kLongestMessage = 300;
  try {
    const auto keep_nothing = [](int /*depth*/, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
      return false;
    };
    std::ignore = nlohmann::json::parse(text, keep_nothing);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(message.find("] ") + 2, kLongestMessage));
  }
  return {};
}

}  // namespace ranksweep::datasets
