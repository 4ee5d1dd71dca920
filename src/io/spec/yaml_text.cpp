#include "io/spec/yaml_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "io/text/text.hpp"

namespace ranksweep::spec {

std::string yaml_word(std::string_view text) {
  const auto alphanumeric = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; };
  const auto plain = [&](char letter) {
    return alphanumeric(letter) || std::string_view("_-+=./ ").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && alphanumeric(text.front()) && text.back() != ' ' && std::ranges::all_of(text, plain) &&
      text::lower_case(text) != "null") {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char letter : text::printable(text)) quoted.append(letter == '\'' ? 2 : 1, letter);
  return quoted + "'";
}

std::string flow_map(const KeyTexts& members) {
  std::vector<std::string> parts;
  parts.reserve(members.size());
  for (const auto& [key, value] : members) parts.push_back(fmt::format("{}: {}", yaml_word(key), value));
  return "{" + text::joined(parts) + "}";
}

std::string flow_list(const std::vector<std::string>& items) { return "[" + text::joined(items) + "]"; }

std::string flow_axis(const std::vector<std::string>& values) {
  return values.size() == 1 ? values.front() : flow_list(values);
}

std::string block_map(std::string_view name, const KeyTexts& members) {
  std::string text = fmt::format("{}:{}\n", name, members.empty() ? " {}" : "");
  for (const auto& [key, value] : members) text += fmt::format("  {}: {}\n", yaml_word(key), value);
  return text;
}

std::string block_list(std::string_view name, const std::vector<std::string>& items) {
  std::string text = fmt::format("{}:{}\n", name, items.empty() ? " []" : "");
  for (const std::string& item : items) text += fmt::format("  - {}\n", item);
  return text;
}

}  // namespace ranksweep::spec
