// What files and their datasets are called.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/datasets/input_files.hpp"

namespace ranksweep::datasets {

// The file's name without its extension, or its folder's name when `name_from` or a name like "events" asks for that.
std::string plain_name_of(const std::string& path, const std::string& name_from);

// Sets each `name` from `plain_name`, with as many of the folders above as make it unique.
void make_names_unique(std::vector<InputFile>& files);

// `name`, or "name#2" and so on when that is taken.
std::string claim_name(const std::string& name, std::set<std::string>& taken);

// With * and ? as wildcards, ignoring letter case.
bool name_matches(const std::string& pattern, const std::string& name);

// Those of `names` that the choices of --datasets pick. Throws InputError for a choice that picks none.
std::set<std::string> chosen_names(const std::vector<std::string>& names, const std::vector<std::string>& choices);

// Keeps the items whose `name` is chosen, or all of them when there are no choices.
template <typename Named>
void keep_named(std::vector<Named>& items, const std::vector<std::string>& choices) {
  if (choices.empty()) return;
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  const std::set<std::string> chosen = chosen_names(names, choices);
  std::erase_if(items, [&](const Named& item) { return !chosen.contains(item.name); });
}

}  // namespace ranksweep::datasets
