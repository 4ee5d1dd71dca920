// The way that a command writes a file or a folder of files. They are written aside, and take their names only once all
// are whole, so a failure or a signal leaves everything as it was. rules.hpp says what they may replace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/output/file_stream.hpp"
#include "io/output/staging_folder.hpp"

namespace ranksweep::output {

// Make it once the inputs are opened and before the work: the constructors throw InputError for a path that the rules
// refuse, or that cannot be written.
class Output {
 public:
  // One file.
  Output(std::string path, bool force);
  // A folder for files such as "rank-#.json" or "trace-#/rank-#.json", where # is a number. It may exist and hold other
  // files. Those that fit a pattern are an earlier output, and are all replaced. Without patterns it is one file.
  Output(std::string path, std::vector<std::string> patterns, bool force);

  // `name` is relative to the folder, and may name subfolders. It is not used for a single file.
  FileStream create(const std::string& name = "");
  // Call it once every file is closed.
  void commit();

  // Creates, writes and commits a single file.
  void write(std::string_view bytes);

  // These two count what was committed.
  std::int64_t files() const { return std::ssize(names_); }
  std::int64_t bytes() const { return bytes_; }

 private:
  bool is_folder() const { return !patterns_.empty(); }
  std::vector<std::string> replaced_files() const;
  void start_staging();
  void commit_into_existing_folder();

  std::string path_;
  std::vector<std::string> patterns_;
  bool force_;
  std::optional<StagingFolder> staging_;  // made by the first file
  std::vector<std::string> names_;        // relative to the staging folder
  std::int64_t bytes_ = 0;
};

}  // namespace ranksweep::output
