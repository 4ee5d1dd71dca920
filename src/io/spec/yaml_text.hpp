// Writes YAML in flow style, with one entry on each line.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ranksweep::spec {

// Keys, each with its value as YAML.
using KeyTexts = std::vector<std::pair<std::string, std::string>>;

// Users' text, quoted when it needs to be.
std::string yaml_word(std::string_view text);
std::string flow_map(const KeyTexts& members);
std::string flow_list(const std::vector<std::string>& items);
// One value as it is, and several as a list.
std::string flow_axis(const std::vector<std::string>& values);

// Top-level sections.
std::string block_map(std::string_view name, const KeyTexts& members);
std::string block_list(std::string_view name, const std::vector<std::string>& items);

}  // namespace ranksweep::spec
