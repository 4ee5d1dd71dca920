#include "io/datasets/dataset_names.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "io/datasets/grouping.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

// The folders above the file, outermost first.
std::vector<std::string> folders_of(const std::string& path) {
  std::vector<std::string> folders = text::split(std::filesystem::absolute(path).lexically_normal().string(), '/');
  folders.pop_back();
  std::erase(folders, "");
  return folders;
}

}  // namespace

std::string plain_name_of(const std::string& path, const std::string& name_from) {
  std::string stem = path.substr(path.rfind('/') + 1);
  if (text::lower_case(stem).ends_with(".gz")) stem.resize(stem.size() - 3);
  if (const std::size_t dot = stem.rfind('.'); dot != std::string::npos && dot > 0) stem.resize(dot);
  const Aliases kSayNothing{"events", "latency", "latencies", "latency_ms", "latencies_ms", "log", "stdout"};
  const bool says_nothing = std::ranges::find(kSayNothing, text::lower_case(stem)) != kSayNothing.end();
  const std::vector<std::string> folders = folders_of(path);
  const bool by_folder = name_from == "folder" || (name_from == "auto" && says_nothing);
  return by_folder && !folders.empty() ? folders.back() : stem;
}

void make_names_unique(std::vector<InputFile>& files) {
  std::vector<std::vector<std::string>> above;
  for (InputFile& file : files) {
    file.name = file.plain_name;
    std::vector<std::string>& folders =
        above.emplace_back(file.named ? std::vector<std::string>() : folders_of(file.path));
    if (!folders.empty() && folders.back() == file.name) folders.pop_back();
  }
  for (bool changed = true; changed;) {
    changed = false;
    std::map<std::string, std::vector<std::size_t>> by_name;
    for (std::size_t index = 0; index < files.size(); ++index) by_name[files[index].name].push_back(index);
    for (const auto& [name, sharers] : by_name) {
      const std::vector<std::string>& first = above[sharers[0]];
      if (std::ranges::all_of(sharers, [&](std::size_t index) { return above[index] == first; })) continue;
      for (const std::size_t index : sharers) {
        if (above[index].empty()) continue;
        files[index].name.insert(0, above[index].back() + "/");
        above[index].pop_back();
        changed = true;
      }
    }
  }
  std::set<std::string> taken;
  for (InputFile& file : files) file.name = claim_name(file.name, taken);
}

std::string claim_name(const std::string& name, std::set<std::string>& taken) {
  std::string claimed = name;
  for (int copy = 2; !taken.insert(claimed).second; ++copy) claimed = fmt::format("{}#{}", name, copy);
  return claimed;
}

bool name_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(text::lower_case(pattern).c_str(), text::lower_case(name).c_str(), 0) == 0;
}

std::set<std::string> chosen_names(const std::vector<std::string>& names, const std::vector<std::string>& choices) {
  std::set<std::string> chosen;
  const auto choose = [&](const std::string& pattern) {
    bool any = false;
    for (const std::string& name : names) {
      if (!name_matches(pattern, name)) continue;
      chosen.insert(name);
      any = true;
    }
    return any;
  };
  for (const std::string& choice : choices) {
    if (choose(choice)) continue;  // A name such as "tp=2,pp=4" holds a comma itself.
    for (const std::string& pattern : text::split(choice, ',')) {
      if (choose(std::string(text::trimmed(pattern)))) continue;
      throw text::InputError(
          fmt::format("--datasets: none is named '{}'; {}", pattern, text::suggestion(pattern, names)));
    }
  }
  return chosen;
}

}  // namespace ranksweep::datasets
