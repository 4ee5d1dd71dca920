#include "io/datasets/name_pattern.hpp"

#include <fmt/core.h>

#include <regex>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

// std::regex has no named groups, so the names are taken out. Returns one, often empty, for each group.
std::vector<std::string> take_group_names(std::string& pattern) {
  std::vector<std::string> names;
  bool in_class = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = std::string_view(pattern).substr(at);
    if (rest[0] == '\\') ++at;
    if (rest[0] == '[' || rest[0] == ']') in_class = rest[0] == '[';
    if (rest[0] != '(' || in_class) continue;
    const std::size_t end = rest.find('>');
    if ((rest.starts_with("(?P<") || rest.starts_with("(?<")) && end != std::string_view::npos) {
      names.emplace_back(rest.substr(0, end).substr(rest.find('<') + 1));
      pattern.erase(at + 1, end);
    } else if (!rest.starts_with("(?")) {
      names.emplace_back();
    }
  }
  return names;
}

}  // namespace

void name_by_pattern(const std::string& pattern, std::vector<InputFile>& files) {
  std::string plain = pattern;
  const std::vector<std::string> names = take_group_names(plain);
  std::regex expression;
  try {
    expression.assign(plain);
  } catch (const std::regex_error& error) {
    throw text::InputError(fmt::format("--name-regex: '{}' is not a regular expression: {}", pattern, error.what()));
  }
  for (InputFile& file : files) {
    if (file.named) continue;
    // The file's own name comes first, so that a folder above it cannot take its place.
    const std::string base = file.path.substr(file.path.rfind('/') + 1);
    std::smatch match;
    if (!std::regex_search(base, match, expression) && !std::regex_search(file.path, match, expression)) {
      throw text::InputError(
          fmt::format("--name-regex: '{}' does not match {}; name it as NAME=PATH", pattern, file.path));
    }
    std::vector<std::string> parts;
    for (std::size_t group = 1; group < match.size(); ++group) {
      if (match.length(group) == 0) continue;
      parts.push_back(match.str(group));
      if (group <= names.size()) file.facts.add(names[group - 1], parts.back());
    }
    if (match[0].length() > 0) file.plain_name = parts.empty() ? match.str() : text::joined(parts, "_");
  }
}

}  // namespace ranksweep::datasets
