#include "io/spec/import/megatron_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/spec/import/flag_classes.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {

void FlagWriter::when(bool wanted, std::string_view flag) {
  if (wanted) words(flag, {});
}

void FlagWriter::words(std::string_view flag, const std::vector<std::string>& values) {
  text_ += fmt::format("--{}", flag);
  for (const std::string& value : values) text_ += " " + text::shell_word(value);
  text_ += '\n';
}

void FlagWriter::table(std::span<const ValueFlag> flags, const KeyTexts& keys) {
  for (const auto& [flag, key] : flags) {
    const auto found = std::ranges::find(keys, key, &KeyTexts::value_type::first);
    if (found != keys.end() && found->second != "0") word(flag, found->second);
  }
}

void set_switch(Node& section, std::string_view key, bool value) { section.set(key, value ? "true" : "false"); }

bool has_any(ArgumentList& flags, std::initializer_list<std::string_view> names) {
  return std::ranges::count_if(names, [&](std::string_view name) { return flags.has(name); }) > 0;
}

void copy_flags(ArgumentList& flags, std::span<const ValueFlag> table, Node& section) {
  for (const auto& [flag, key] : table) {
    if (const Node* value = flags.value(flag)) section.set(key, *value);
  }
}

void warn_of_unread_flags(const std::string& file, const ArgumentList& flags) {
  std::vector<std::string> costly;
  std::vector<std::string> unknown;
  for (const Node& flag : flags.unread()) {
    const FlagClass kind = class_of_flag(flag.key.substr(2));
    const bool is_off = flag.is_word("0") || flag.is_word("none");
    if (kind == FlagClass::costly ? !is_off : kind == FlagClass::tuning && !flags.holds_defaults) {
      costly.push_back(flag.key);
    } else if (kind == FlagClass::unknown && !flags.holds_defaults) {
      unknown.push_back(flag.key);
    }
  }
  if (!costly.empty())
    text::warn(fmt::format("{}: these affect the cost but are not modelled: {}", file, text::joined(costly)));
  if (!unknown.empty())
    text::warn(fmt::format("{}: these are not known, and are not modelled: {}", file, text::joined(unknown)));
}

}  // namespace ranksweep::spec
