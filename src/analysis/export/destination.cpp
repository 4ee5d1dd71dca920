#include "analysis/export/destination.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "io/text/errors.hpp"
#include "io/text/text_file.hpp"

namespace ranksweep::exports {

namespace fs = std::filesystem;

namespace {

bool fits_pattern(std::string_view name, std::string_view pattern) {
  const std::size_t mark = pattern.find('#');
  if (mark == std::string_view::npos) return name == pattern;
  if (!name.starts_with(pattern.substr(0, mark))) return false;
  const std::size_t end = std::min(name.find_first_not_of("0123456789", mark), name.size());
  return end > mark && name.substr(end) == pattern.substr(mark + 1);
}

void find_by_pattern(const fs::path& folder, std::string_view pattern, std::vector<std::string>& paths) {
  const std::size_t slash = pattern.find('/');
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!fits_pattern(entry.path().filename().string(), pattern.substr(0, slash))) continue;
    if (slash == std::string_view::npos) {
      paths.push_back(entry.path().string());
    } else if (entry.is_directory()) {
      find_by_pattern(entry.path(), pattern.substr(slash + 1), paths);
    }
  }
}

}  // namespace

std::string numbered_name(std::string_view pattern, std::int64_t number) {
  return std::string(pattern).replace(pattern.find('#'), 1, std::to_string(number));
}

void refuse_same_file(const std::string& input, const std::string& output) {
  std::error_code missing;
  if (fs::equivalent(input, output, missing)) throw text::InputError(output + " is the input; choose another name");
}

Destination::Destination(const std::string& path, std::vector<std::string> patterns, bool force)
    : path_(path), patterns_(std::move(patterns)) {
  if (path_.empty()) throw text::InputError("-o is empty; name a file or a folder");
  std::error_code error;
  into_existing_ = fs::is_directory(path_, error);
  if (!is_folder() && (into_existing_ || path_.ends_with('/'))) {
    throw text::InputError(fmt::format("{} names a folder, but this export is one file; give the file's name", path));
  }
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  if (into_existing_) {
    for (const std::string& earlier : earlier_export()) text::refuse_to_replace(earlier, force);
  } else if (fs::exists(path_, error) && (is_folder() || !fs::is_regular_file(path_, error))) {
    throw text::InputError(
        fmt::format("{} exists and is not a {}; choose another name", path, is_folder() ? "folder" : "plain file"));
  } else {
    text::refuse_to_replace(path_, force);
  }
  const std::string staging = fmt::format("{}{}.{}.partial", path_, into_existing_ ? "/export" : "", getpid());
  if (!fs::create_directory(staging, error)) {
    throw text::InputError(
        fmt::format("{}: cannot write: {}", path, error ? error.message() : staging + " is in the way"));
  }
  staging_ = staging;
}

Destination::~Destination() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

std::vector<std::string> Destination::earlier_export() const {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns_) find_by_pattern(path_, pattern, paths);
  std::ranges::sort(paths);
  return paths;
}

std::unique_ptr<TextOut> Destination::create(const std::string& name) {
  const fs::path staged = fs::path(staging_) / (is_folder() ? name : "file");
  fs::create_directories(staged.parent_path());
  return std::make_unique<TextOut>(staged.string(), is_folder() ? path_ + "/" + name : path_);
}

void Destination::commit() {
  std::vector<fs::path> staged;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging_)) {
    if (!entry.is_regular_file()) continue;
    staged.push_back(entry.path());
    bytes_ += static_cast<std::int64_t>(entry.file_size());
  }
  files_ = std::ssize(staged);
  if (!into_existing_) return fs::rename(is_folder() ? fs::path(staging_) : staged.front(), path_);
  for (const std::string& earlier : earlier_export()) fs::remove(earlier);
  for (const fs::path& file : staged) {
    const fs::path target = path_ / file.lexically_relative(staging_);
    fs::create_directories(target.parent_path());
    fs::rename(file, target);
  }
}

}  // namespace ranksweep::exports
