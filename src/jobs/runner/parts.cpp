#include "jobs/runner/parts.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <future>
#include <random>
#include <thread>

#include "io/output/rules.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {
namespace {

constexpr std::string_view kSuffix = ".parts";
constexpr std::string_view kLogPrefix = "blocks-";
constexpr std::string_view kScratchPrefix = "scratch-";
constexpr std::string_view kBeatPrefix = "alive-";
constexpr std::string_view kStagedPrefix = "staged-";
constexpr std::array kFixedNames{"plan", "published", "lock"};

std::string random_suffix() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

// Tells one file from another that later takes its name; empty when there is none.
std::string identity_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}\n", status.st_ino, status.st_size, status.st_mtime);
}

// Freeing a large file waits for the disk or its server, so several are freed at once.
void unlink_in_parallel(const std::vector<std::string>& paths) {
  constexpr std::size_t kThreads = 8;
  std::vector<std::future<void>> shares;
  for (std::size_t first = 0; first < std::min(kThreads, paths.size()); ++first) {
    shares.push_back(std::async([&paths, first] {
      for (std::size_t index = first; index < paths.size(); index += kThreads) unlink(paths[index].c_str());
    }));
  }
  for (const std::future<void>& share : shares) share.wait();
}

// An array's task locks one byte, and a whole run every byte.
struct flock lock_range(std::optional<std::int64_t> task) {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = task.value_or(0);
  range.l_len = task ? 1 : 0;
  return range;
}

}  // namespace

std::string output_path_of(std::string path) {
  if (path.ends_with('/')) path.pop_back();
  const bool is_folder = access((path + "/").c_str(), F_OK) == 0;
  return is_folder && path.ends_with(kSuffix) ? path.substr(0, path.size() - kSuffix.size()) : path;
}

Parts::Parts(std::string output) : output_(std::move(output)), folder_(output_ + std::string(kSuffix)) {}

std::string Parts::path_of(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

bool Parts::exists() const { return access(folder_.c_str(), F_OK) == 0; }

bool Parts::try_lock(std::optional<std::int64_t> task) {
  output::make_folder(folder_, output_);
  std::optional<store::DiskFile> file = store::DiskFile::open_if_present(path_of("lock"), O_RDWR | O_CREAT);
  if (!file) return false;
  struct flock range = lock_range(task);
  if (fcntl(file->descriptor(), F_SETLK, &range) != 0) {
    if (errno == EACCES || errno == EAGAIN) return false;
    text::warn(fmt::format("{} cannot be locked ({}), so a second run would repeat this one's work", folder_,
                           std::strerror(errno)));
  }
  // The run that held the lock may have removed the file meanwhile.
  struct stat held{};
  struct stat named{};
  if (fstat(file->descriptor(), &held) != 0 || stat(file->path().c_str(), &named) != 0) return false;
  if (held.st_ino != named.st_ino) return false;
  lock_ = std::move(file);
  return true;
}

void Parts::lock(std::optional<std::int64_t> task) {
  // The system frees a dead run's lock, but ranks outlive a killed launcher by a second or two.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  while (!try_lock(task)) {
    throw_if_stop_requested();
    if (std::chrono::steady_clock::now() > deadline) {
      throw text::RunError(fmt::format("another run is writing {}; wait for it, and see 'ranksweep status {}'", output_,
                                       text::shell_word(output_)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  heartbeat_ = std::make_unique<Heartbeat>(path_of(kBeatPrefix) + random_suffix(), task);
  const std::optional<std::string> rival = heartbeat_->find_rival(files_starting(kBeatPrefix));
  if (!rival) return;
  heartbeat_.reset();
  throw text::RunError(fmt::format("another run is writing {} on {}, whose locks this node does not see; wait for it",
                                   output_, text::printable(*rival)));
}

bool Parts::is_locked() const {
  const std::optional<store::DiskFile> file = store::DiskFile::open_if_present(path_of("lock"), O_RDONLY);
  struct flock range = lock_range(std::nullopt);
  if (file && fcntl(file->descriptor(), F_GETLK, &range) == 0 && range.l_type != F_UNLCK) return true;
  return std::ranges::any_of(files_starting(kBeatPrefix), beats_elsewhere);
}

std::optional<SavedPlan> Parts::saved_plan() const {
  const std::optional<store::DiskFile> file = store::DiskFile::open_if_present(path_of("plan"), O_RDONLY);
  return file ? unpack_plan(file->read_all(), folder_) : std::nullopt;
}

SavedPlan Parts::required_plan() const {
  if (!exists()) throw text::InputError(fmt::format("{} has no unfinished work: there is no {}", output_, folder_));
  std::optional<SavedPlan> plan = saved_plan();
  if (plan) return *std::move(plan);
  throw text::InputError(
      fmt::format("{} is missing or damaged; repeat the 'run' or 'trace' command, which mends it and "
                  "keeps the finished blocks",
                  path_of("plan")));
}

void Parts::refuse_other_job(const SavedPlan& plan) const {
  const std::optional<SavedPlan> saved = saved_plan();
  const std::string changes = saved ? describe_changes(*saved, plan) : "";
  if (changes.empty()) return;
  throw text::InputError(
      fmt::format("{} holds the unfinished work of a different job:{}\nUndo the change to resume it, "
                  "choose another output, or delete that folder to start afresh.",
                  folder_, changes));
}

std::string Parts::write_scratch(std::string_view bytes) const {
  const std::string path = new_scratch_path();
  store::DiskFile file(path, O_WRONLY | O_CREAT | O_EXCL);
  file.write_at(0, bytes);
  file.close();
  return path;
}

void Parts::save_plan(const SavedPlan& plan) const {
  if (!saved_plan()) {
    // An array's tasks race to do this, and the first must win.
    const std::string scratch = write_scratch(pack_plan(plan));
    if (!output::rename_unless_taken(scratch, path_of("plan")) && !saved_plan()) {
      text::warn(fmt::format("{} was damaged, and is written again", path_of("plan")));
      output::move_into_place(scratch, path_of("plan"), true);
    }
  }
  refuse_other_job(plan);
}

std::vector<std::string> Parts::files_starting(std::string_view prefix) const {
  std::vector<std::string> paths;
  DIR* listing = opendir(folder_.c_str());
  if (listing == nullptr && (errno == ENOENT || errno == ENOTDIR)) return paths;
  if (listing == nullptr) store::throw_system_error(folder_, "list");
  while (const dirent* entry = readdir(listing)) {
    if (std::string_view(entry->d_name).starts_with(prefix)) paths.push_back(path_of(entry->d_name));
  }
  closedir(listing);
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<std::string> Parts::logs() const { return files_starting(kLogPrefix); }

std::string Parts::new_log_path() const { return path_of(kLogPrefix) + random_suffix() + ".log"; }

std::string Parts::new_scratch_path() const { return path_of(kScratchPrefix) + random_suffix(); }

std::string Parts::staged_shard(std::uint32_t digest, std::size_t shard) const {
  return fmt::format("{}{:08x}-{}", path_of(kStagedPrefix), digest, shard);
}

std::string Parts::staged_notes(std::uint32_t digest, std::size_t shard) const {
  return staged_shard(digest, shard) + ".notes";
}

void Parts::remove_scratch() const {
  for (const std::string& path : files_starting(kScratchPrefix)) unlink(path.c_str());
}

void Parts::check_output(bool force) const {
  output::check_file(output_, force);
  output::check_folder(folder_);
  // These are replaced or removed on the way, so the same rules hold for them.
  for (const char* name : kFixedNames) output::check_file(path_of(name), true);
  for (const std::string_view prefix : {kLogPrefix, kScratchPrefix, kBeatPrefix, kStagedPrefix}) {
    for (const std::string& path : files_starting(prefix)) output::check_file(path, true);
  }
}

void Parts::publish(const std::string& scratch, bool force) {
  store::DiskFile(scratch, O_RDWR).sync();
  output::move_into_place(write_scratch(identity_of(scratch)), path_of("published"), true);
  output::move_into_place(scratch, output_, force);
  // The new name must reach the disk before the logs leave it. A folder that may not be read cannot be synced.
  const std::string folder = output::folder_of(output_);
  if (access(folder.c_str(), R_OK) == 0) store::DiskFile(folder, O_RDONLY).sync();
  remove();
}

bool Parts::is_published() const {
  const std::optional<store::DiskFile> marker = store::DiskFile::open_if_present(path_of("published"), O_RDONLY);
  const std::string identity = identity_of(output_);
  return marker && !identity.empty() && marker->read_all() == identity;
}

void Parts::remove() {
  unlink_in_parallel(logs());
  unlink_in_parallel(files_starting(kStagedPrefix));
  remove_scratch();
  for (const char* name : kFixedNames) unlink(path_of(name).c_str());
  heartbeat_.reset();
  for (const std::string& path : files_starting(kBeatPrefix)) unlink(path.c_str());
  lock_.reset();
  rmdir(folder_.c_str());
}

}  // namespace ranksweep::runner
