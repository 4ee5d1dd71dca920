#include "io/output/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "io/output/rules.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::output {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSingleFileName = "file";

bool folder_exists(const std::string& path) {
  std::error_code missing;
  return fs::is_directory(path, missing);
}

bool fits_pattern(std::string_view name, std::string_view pattern) {
  const std::size_t mark = pattern.find('#');
  if (mark == std::string_view::npos) return name == pattern;
  if (!name.starts_with(pattern.substr(0, mark))) return false;
  const std::size_t end = std::min(name.find_first_not_of("0123456789", mark), name.size());
  return end > mark && name.substr(end) == pattern.substr(mark + 1);
}

void find_by_pattern(const std::string& folder, std::string_view pattern, std::vector<std::string>& paths) {
  const std::size_t slash = pattern.find('/');
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (!fits_pattern(name, pattern.substr(0, slash))) continue;
    const std::string path = fmt::format("{}/{}", folder, name);
    if (slash == std::string_view::npos) {
      paths.push_back(path);
    } else {
      check_folder(path);
      find_by_pattern(path, pattern.substr(slash + 1), paths);
    }
  }
  if (error) throw text::InputError(fmt::format("{}: cannot list the folder: {}", folder, error.message()));
}

void create_parent_folders(const std::string& path, const std::string& shown) {
  std::error_code error;
  fs::create_directories(folder_of(path), error);
  if (error) throw text::RunError(fmt::format("{}: cannot write: {}", shown, error.message()));
}

}  // namespace

Output::Output(std::string path, bool force) : Output(std::move(path), {}, force) {}

Output::Output(std::string path, std::vector<std::string> patterns, bool force)
    : path_(std::move(path)), patterns_(std::move(patterns)), force_(force) {
  if (is_folder()) {
    while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
    replaced_files();
  } else {
    check_file(path_, force_);
  }
  // A trial shows that the place can be written. Nothing then stays during the work, which SIGKILL might end.
  start_staging();
  staging_.reset();
}

// Lists the folder's earlier output, and throws InputError unless all of it may be replaced.
std::vector<std::string> Output::replaced_files() const {
  check_folder(path_);
  std::vector<std::string> paths;
  if (!folder_exists(path_)) return paths;
  for (const std::string& pattern : patterns_) find_by_pattern(path_, pattern, paths);
  std::ranges::sort(paths);
  // What --force would not mend is reported first.
  for (const std::string& path : paths) check_file(path, true);
  if (!paths.empty()) check_file(paths.front(), force_);
  return paths;
}

// A rename cannot leave its file system, so an existing folder, which may be a mount point, holds its own staging.
void Output::start_staging() {
  const bool into_existing = is_folder() && folder_exists(path_);
  staging_.emplace(into_existing ? path_ + "/output" : path_, path_);
}

FileStream Output::create(const std::string& name) {
  if (!staging_) start_staging();
  names_.push_back(is_folder() ? name : kSingleFileName);
  const std::string staged = staging_->path() + "/" + names_.back();
  const std::string shown = is_folder() ? path_ + "/" + name : path_;
  const auto deferred = StagingFolder::defer_signals();
  create_parent_folders(staged, shown);
  return {staged, shown};
}

void Output::commit() {
  if (!staging_) start_staging();
  {
    const auto deferred = StagingFolder::defer_signals();
    const std::string& staged = staging_->path();
    for (const std::string& name : names_) bytes_ += static_cast<std::int64_t>(fs::file_size(fs::path(staged) / name));
    if (!is_folder()) {
      move_into_place(staged + "/" + kSingleFileName, path_, force_);
    } else if (folder_exists(path_)) {
      commit_into_existing_folder();
    } else {
      check_folder(path_);
      if (std::rename(staged.c_str(), path_.c_str()) != 0) throw_write_error(path_);
    }
  }
  staging_.reset();
}

// Earlier files that no new one replaces go last, so that a failure loses as little as it can.
void Output::commit_into_existing_folder() {
  const std::vector<std::string> replaced = replaced_files();
  std::set<std::string> stale(replaced.begin(), replaced.end());
  for (const std::string& name : names_) {
    const std::string path = path_ + "/" + name;
    create_parent_folders(path, path);
    move_into_place(staging_->path() + "/" + name, path, force_);
    stale.erase(path);
  }
  for (const std::string& path : stale) {
    if (std::remove(path.c_str()) != 0) throw_write_error(path);
  }
}

void Output::write(std::string_view bytes) {
  FileStream file = create();
  file.write(bytes);
  file.close();
  commit();
}

}  // namespace ranksweep::output
