#include "io/datasets/input_files.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <span>

#include "io/datasets/dataset_names.hpp"
#include "io/datasets/moments.hpp"
#include "io/datasets/name_pattern.hpp"
#include "io/datasets/read_datasets.hpp"
#include "io/text/input_log.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

const Aliases kDataExtensions{"csv", "tsv", "json", "jsonl", "ndjson", "log", "out", "h5", "hdf5"};

fs::file_type type_at(const std::string& path, bool follow = true) {
  std::error_code error;
  return (follow ? fs::status(path, error) : fs::symlink_status(path, error)).type();
}
bool is_there(const std::string& path) { return type_at(path) != fs::file_type::not_found; }
bool is_folder(const std::string& path) { return type_at(path) == fs::file_type::directory; }

// What is not hidden in a folder, which is empty or ends with a slash, with run_2 before run_10.
Paths entries_of(const std::string& folder) {
  Paths names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && !name.ends_with(".parts")) names.push_back(std::move(name));
  }
  if (error) throw text::InputError(fmt::format("{}: cannot read: {}", folder, error.message()));
  std::ranges::sort(names, [](const std::string& left, const std::string& right) {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return names;
}

// Links to folders are not followed, since they can form a loop.
void walk_folder(const std::string& folder, Paths& found, Notes& notes) {
  for (const std::string& name : entries_of(folder)) {
    const std::string path = folder + name;
    if (type_at(path, false) == fs::file_type::directory) {
      walk_folder(path + "/", found, notes);
    } else if (is_folder(path)) {
      notes.push_back(path + ": a link to a folder is not followed; give it as an input");
    } else if (std::ranges::find(kDataExtensions, extension_of(name)) != kDataExtensions.end()) {
      found.push_back(path);
    }
  }
}

void match_pattern(const std::string& folder, std::span<const std::string> parts, Paths& found, Notes& notes) {
  if (parts.empty() || (parts.size() == 1 && (parts[0].empty() || parts[0] == "**"))) {
    walk_folder(folder, found, notes);
    return;
  }
  const std::string& part = parts[0];
  if (part == "**") match_pattern(folder, parts.subspan(1), found, notes);
  const bool literal = part.find_first_of("*?[") == std::string::npos || is_there(folder + part);
  for (const std::string& name : literal ? Paths{part} : entries_of(folder)) {
    const std::string path = folder + name;
    if (part == "**") {
      if (type_at(path, false) == fs::file_type::directory) match_pattern(path + "/", parts, found, notes);
    } else if (literal || fnmatch(part.c_str(), name.c_str(), 0) == 0) {
      if (is_folder(path + "/")) {
        match_pattern(path + "/", parts.subspan(1), found, notes);
      } else if (parts.size() == 1 && is_there(path)) {
        found.push_back(path);
      }
    }
  }
}

std::vector<InputFile> files_of_input(const std::string& input, const InputOptions& options, Notes& notes) {
  const auto [name, path] = named_path_of(input);
  const bool lone = is_there(path) && !is_folder(path);
  Paths paths;
  if (lone) {
    paths = {path};
  } else if (is_folder(path)) {
    walk_folder(path.ends_with('/') ? path : path + "/", paths, notes);
    if (paths.empty()) {
      throw text::InputError(fmt::format("{}: no file in this folder ends in any of {}", path,
                                         text::joined({kDataExtensions.begin(), kDataExtensions.end()})));
    }
  } else if (path.find_first_of("*?[") != std::string::npos) {
    match_pattern("", text::split(path, '/'), paths, notes);
    if (paths.empty()) throw text::InputError(fmt::format("{}: no file matches this pattern", path));
  } else {
    const std::string advice = is_there(path + ".parts") ? "; its run is unfinished (see 'ranksweep status')" : "";
    throw text::InputError(fmt::format("{}: no such file or folder{}", path, advice));
  }
  std::vector<InputFile> files;
  std::set<std::string> matched;  // A pattern such as **/* reaches a file in several ways.
  for (const std::string& found : paths) {
    if (matched.insert(found).second)
      files.push_back({found, "", plain_name_of(found, options.name_from), !name.empty(), !lone});
  }
  return files;
}

// A file's usual column as a few figures that do not depend on its order; empty when it cannot be read.
std::vector<double> fingerprint_of(const InputFile& file) {
  try {
    const Moments moments = moments_of(read_datasets(*open_source(file.path), file, {}, "s")[0].values);
    const auto count = static_cast<double>(moments.count);
    return {count, moments.min, moments.max, moments.mean(), moments.mean() + std::sqrt(moments.squares / count)};
  } catch (const text::InputError&) {
    return {};
  }
}

// A benchmark often saves its latencies twice: as events, and rounded and sorted as CSV.
void drop_second_copies(std::vector<InputFile>& files, Notes& notes) {
  const auto folder_of = [](const InputFile& file) { return file.path.substr(0, file.path.rfind('/') + 1); };
  std::multimap<std::string, InputFile> events;
  for (const InputFile& file : files) {
    const bool as_events = file.found || plain_name_of(file.path, "file") == "events";
    if (as_events && extension_of(file.path) == "jsonl") events.emplace(folder_of(file), file);
  }
  std::map<std::string, std::vector<double>> fingerprints;
  const auto fingerprint = [&](const InputFile& file) -> const std::vector<double>& {
    if (!fingerprints.contains(file.path)) fingerprints[file.path] = fingerprint_of(file);
    return fingerprints[file.path];
  };
  const auto close = [](double left, double right) { return std::abs(left - right) <= 1e-3 * std::abs(left); };
  std::string first_notice;
  const std::size_t dropped = std::erase_if(files, [&](const InputFile& file) {
    if (extension_of(file.path) != "csv" || (file.named && !file.found)) return false;
    for (auto [entry, end] = events.equal_range(folder_of(file)); entry != end; ++entry) {
      const std::vector<double>& own = fingerprint(file);
      const std::vector<double>& other = fingerprint(entry->second);
      if (own.empty() || !std::ranges::equal(own, other, close) || own[0] != other[0]) continue;
      const std::string& kept = entry->second.path;
      if (first_notice.empty()) {
        first_notice = fmt::format("{}: skipped, since {} beside it holds the same run", file.path,
                                   kept.substr(kept.rfind('/') + 1));
      }
      return true;
    }
    return false;
  });
  if (dropped > 0)
    notes.push_back(first_notice + (dropped > 1 ? fmt::format(" (and {} more like it)", dropped - 1) : ""));
}

}  // namespace

NamedPath named_path_of(const std::string& input) {
  const std::size_t equals = input.find('=');
  const bool named = equals != std::string::npos && equals > 0 && equals < input.find('/') && !is_there(input);
  return named ? NamedPath{input.substr(0, equals), input.substr(equals + 1)} : NamedPath{"", input};
}

void note_input_files(const std::vector<std::string>& inputs) {
  Notes repeated_when_read;
  for (const std::string& input : inputs) {
    for (const InputFile& file : files_of_input(input, {}, repeated_when_read)) text::note_input(file.path);
  }
}

std::vector<InputFile> find_input_files(const std::vector<std::string>& inputs, const InputOptions& options,
                                        Notes& notes) {
  std::vector<InputFile> files;
  std::set<std::string> seen;
  for (const std::string& input : inputs) {
    std::vector<InputFile> found = files_of_input(input, options, notes);
    const std::string label = named_path_of(input).name;
    if (!label.empty()) drop_second_copies(found, notes);
    for (InputFile& file : found) {
      if (file.named) file.plain_name = found.size() == 1 ? label : label + "/" + file.plain_name;
      // A shell's * also brings the notes that lie among the measurements.
      if (inputs.size() > 1 && !file.named && extension_of(file.path) == "txt") file.found = true;
      const bool is_new = seen.insert(fs::absolute(file.path).lexically_normal().string()).second;
      if (is_new || file.named || !file.found) {
        files.push_back(std::move(file));
      } else {
        notes.push_back(file.path + ": several inputs include it, and it is read once");
      }
    }
  }
  if (files.empty()) throw text::InputError("there is no input; give a file, a folder or a pattern");
  drop_second_copies(files, notes);
  if (!options.name_regex.empty()) name_by_pattern(options.name_regex, files);
  make_names_unique(files);
  return files;
}

}  // namespace ranksweep::datasets
