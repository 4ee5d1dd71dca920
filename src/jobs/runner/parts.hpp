// OUT.h5.parts, the folder that holds a job's unfinished work: its plan, a lock, and a log for each rank of each
// attempt. No two processes write the same file, so even without locks two runs cannot spoil each other's blocks.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/store/disk_file.hpp"
#include "jobs/runner/heartbeat.hpp"
#include "jobs/runner/saved_plan.hpp"

namespace ranksweep::runner {

class Parts {
 public:
  explicit Parts(std::string output);

  const std::string& output() const { return output_; }
  const std::string& folder() const { return folder_; }
  bool exists() const;

  // Makes the folder and locks it until this object or its process ends: all of it, or only one task of an array.
  // Throws RunError when another run holds it, or beats on another node (see heartbeat.hpp).
  void lock(std::optional<std::int64_t> task = std::nullopt);
  bool is_locked() const;

  // The plan in the folder; nullopt when it is missing or damaged.
  std::optional<SavedPlan> saved_plan() const;
  // Throws InputError when there is no usable plan.
  SavedPlan required_plan() const;
  // Throws InputError, with what differs, when the folder holds another job's work.
  void refuse_other_job(const SavedPlan& plan) const;
  // Saves `plan` unless the folder has one. Throws InputError when that one is another job's.
  void save_plan(const SavedPlan& plan) const;

  std::vector<std::string> logs() const;
  std::string new_log_path() const;
  std::string new_scratch_path() const;
  void remove_scratch() const;

  // Where a shard that is whole waits for the others, and where its blocks' notes do.
  std::string staged_shard(std::uint32_t digest, std::size_t shard) const;
  std::string staged_notes(std::uint32_t digest, std::size_t shard) const;
  std::string write_scratch(std::string_view bytes) const;

  // Throws InputError when the output, the folder or a file in it may not be replaced (see io/output/rules.hpp).
  void check_output(bool force) const;
  // Gives a whole file the output's name, and only then removes the parts.
  void publish(const std::string& scratch, bool force);
  // Whether a run died after `publish` had renamed its file, and left only the parts to remove.
  bool is_published() const;
  // Removes this program's files, and the folder if nothing else is in it.
  void remove();

 private:
  std::string path_of(std::string_view name) const;
  std::vector<std::string> files_starting(std::string_view prefix) const;
  bool try_lock(std::optional<std::int64_t> task);

  std::string output_;
  std::string folder_;
  std::optional<store::DiskFile> lock_;
  std::unique_ptr<Heartbeat> heartbeat_;
};

// The output's name, given that or, as a shell completes it, the name of its parts folder.
std::string output_path_of(std::string path);

}  // namespace ranksweep::runner
