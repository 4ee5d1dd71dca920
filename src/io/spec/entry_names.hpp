// Names that tell a sweep's models, devices and clusters apart, and stay short.
#pragma once

#include <functional>
#include <set>

#include "io/spec/yaml_text.hpp"

namespace ranksweep::spec {

// " layers=40 network=200Gb/s"
std::string name_suffix(const KeyTexts& keys);

// Entries that share a name gain the first of their keys that set them apart. Entries that are alike in their name and
// in every key keep one name.
void tell_apart(std::vector<std::string>& names, const std::function<KeyTexts(std::size_t entry)>& keys_of);

// The same for anything with a `name`, dropping the repeats.
template <typename Entry, typename Describe>
void name_entries(std::vector<Entry>& entries, Describe describe) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.name);
  tell_apart(names, [&](std::size_t index) { return describe(entries[index]); });
  for (std::size_t index = 0; index < entries.size(); ++index) entries[index].name = names[index];
  std::set<std::string> seen;
  std::erase_if(entries, [&](const Entry& entry) { return !seen.insert(entry.name).second; });
}

}  // namespace ranksweep::spec
