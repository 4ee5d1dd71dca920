// Variables, arrays and their assignments.
#include <fmt/core.h>

#include <algorithm>

#include "io/shell/shell.hpp"
#include "io/text/text.hpp"

namespace ranksweep::shell {
namespace {

constexpr std::size_t kMostEntries = 10'000;

}  // namespace

Shell::Variable& Shell::variable(const std::string& name) {
  if (std::ranges::count(variable_order_, name) == 0) variable_order_.push_back(name);
  if (variable_order_.size() > kMostEntries) refuse("10,000 variables");
  return variables_[name];
}

void Shell::set(const std::string& name, std::string value, const std::string& key, bool appends) {
  if (script_.pinned_.contains(name)) return;
  // It takes the variable's name, by which the user can give it.
  if (value == kAnonymous) value = fmt::format("${{{}}}", name);
  auto& entries = variable(name).entries;
  auto entry = std::ranges::find_if(entries, [&](const auto& each) { return each.first == key; });
  if (entry == entries.end()) entry = entries.emplace(entry, key, "");
  entry->second = (appends ? entry->second : "") + value;
  if (entry->second.size() > kLongestValue || entries.size() > kMostEntries)
    refuse("1 MiB or 10,000 entries in a variable");
}

std::string Shell::key_of(const std::string& name, const Syntax& index) {
  const auto known = variables_.find(name);
  const bool is_map = known != variables_.end() && known->second.is_map;
  const std::string& literal = index["Parts"]["0"].text;
  if (literal == "@" || literal == "*") return "@";
  return is_map && index.has("Parts") ? text_of(index) : evaluate(index).text();
}

void Shell::assign(const Syntax& assignment) {
  const std::string& name = assignment["Name"].text;
  const bool appends = assignment.has("Append");
  if (!assignment.has("Array")) {
    const std::string key = assignment.has("Index") ? key_of(name, assignment["Index"]) : "0";
    std::string value = text_of(assignment["Value"]);
    // ARGS="$ARGS --more" builds a list up from nothing, while N=$N passes on the environment's value.
    const std::string itself = fmt::format("${{{}}}", name);
    if (!variables_.contains(name) && value.starts_with(itself) && value != itself) value.erase(0, itself.size());
    return set(name, std::move(value), key, appends);
  }
  std::vector<std::pair<std::string, std::string>> added;
  const std::size_t first = appends ? variable(name).entries.size() : 0;
  for (const Syntax& element : assignment["Array"]["Elems"].members) {
    if (element.has("Index")) {
      added.emplace_back(key_of(name, element["Index"]), text_of(element["Value"]));
      continue;
    }
    for (std::string& field : fields_of({.members = {element["Value"]}}))
      added.emplace_back(std::to_string(first + added.size()), std::move(field));
  }
  if (!appends && !script_.pinned_.contains(name)) variable(name).entries.clear();
  for (auto& [key, value] : added) set(name, std::move(value), key);
}

void Shell::declare(const Syntax& clause) {
  bool is_map = false;
  for (const Syntax& argument : clause["Args"].members) {
    const std::string& name = argument["Name"].text;
    if (name.empty()) {
      const std::string word = text_of(argument["Value"]);
      is_map = is_map || (word.starts_with('-') && word.find('A') != std::string::npos);
      if (const std::size_t equals = word.find('='); equals != std::string::npos)
        set(word.substr(0, equals), word.substr(equals + 1));
      continue;
    }
    if (clause["Variant"].text == "local") {
      const auto outer = variables_.find(name);
      shadowed_.emplace_back(name, outer == variables_.end() ? std::nullopt : std::optional(outer->second));
    }
    if (is_map) variable(name).is_map = true;
    if (!argument.has("Naked")) assign(argument);
  }
}

// The key "@" gives every entry.
std::optional<Words> Shell::look_up(const std::string& name, const std::string& key) const {
  if (name == "@" || name == "*") return arguments_;
  if (name == "#") return Words{std::to_string(arguments_.size())};
  if (name == "?") return Words{"0"};
  if (name == "0" || name == "BASH_SOURCE") return Words{file_};
  if (name == "PWD") return Words{folder_.empty() ? "." : folder_};
  if (!name.empty() && name.size() < 4 && name.find_first_not_of("0123456789") == std::string::npos) {
    const std::size_t place = std::stoul(name) - 1;
    return place < arguments_.size() ? std::optional(Words{arguments_[place]}) : std::nullopt;
  }
  const auto found = variables_.find(name);
  if (found == variables_.end()) return std::nullopt;
  if (const std::string unknown = first_unknown(key); !unknown.empty()) return Words{unknown};
  Words values;
  for (const auto& [own_key, value] : found->second.entries) {
    if (key == "@" || key == own_key) values.push_back(value);
  }
  return values.empty() && key != "@" ? std::nullopt : std::optional(values);
}

}  // namespace ranksweep::shell
