#include "io/spec/entry_names.hpp"

#include <algorithm>
#include <map>

namespace ranksweep::spec {
namespace {

std::size_t count_distinct(const std::vector<std::string>& names) {
  return std::set<std::string_view>(names.begin(), names.end()).size();
}

std::vector<std::string> telling_suffixes(const std::vector<KeyTexts>& group) {
  std::vector<std::string> keys;
  for (const KeyTexts& entry : group) {
    for (const auto& [key, value] : entry) {
      if (std::ranges::find(keys, key) == keys.end()) keys.push_back(key);
    }
  }
  std::vector<std::string> suffixes(group.size());
  std::size_t distinct = 1;
  for (std::size_t next = 0; next < keys.size() && distinct < group.size(); ++next) {
    std::vector<std::string> longer = suffixes;
    for (std::size_t index = 0; index < group.size(); ++index) {
      const auto found = std::ranges::find(group[index], keys[next], &KeyTexts::value_type::first);
      if (found != group[index].end()) longer[index] += name_suffix({*found});
    }
    if (const std::size_t count = count_distinct(longer); count > distinct) {
      distinct = count;
      suffixes = std::move(longer);
    }
  }
  return suffixes;
}

}  // namespace

std::string name_suffix(const KeyTexts& keys) {
  std::string suffix;
  for (auto [key, value] : keys) {
    std::erase(value, ' ');
    suffix.append(" ").append(key).append("=").append(value);
  }
  return suffix;
}

void tell_apart(std::vector<std::string>& names, const std::function<KeyTexts(std::size_t entry)>& keys_of) {
  // A name with a suffix may meet another entry's own name, which a further round settles.
  for (bool changed = true; changed;) {
    changed = false;
    std::map<std::string, std::vector<std::size_t>> groups;
    for (std::size_t index = 0; index < names.size(); ++index) groups[names[index]].push_back(index);
    for (const auto& [name, members] : groups) {
      if (members.size() == 1) continue;
      std::vector<KeyTexts> keys;
      keys.reserve(members.size());
      for (const std::size_t member : members) keys.push_back(keys_of(member));
      const std::vector<std::string> suffixes = telling_suffixes(keys);
      for (std::size_t index = 0; index < members.size(); ++index) {
        names[members[index]] += suffixes[index];
        changed = changed || !suffixes[index].empty();
      }
    }
  }
}

}  // namespace ranksweep::spec
