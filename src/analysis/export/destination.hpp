// Where an export goes. Its files are written aside, and take their names only once all are whole.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/export/text_out.hpp"

namespace ranksweep::exports {

// A pattern with its # replaced by the number.
std::string numbered_name(std::string_view pattern, std::int64_t number);

// Throws InputError when `output` is the file `input`, which not even --force should replace.
void refuse_same_file(const std::string& input, const std::string& output);

class Destination {
 public:
  // Without `patterns` the path names one file. Otherwise it names a folder for files such as "rank-#.json" or
  // "trace-#/rank-#.json", where # is a number. The folder may exist and hold other files. Those that fit a pattern
  // are an earlier export: they are all replaced, and only with `force`.
  Destination(const std::string& path, std::vector<std::string> patterns, bool force);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  // Removes what was not committed.
  ~Destination();

  // `name` is relative to the folder, and may name subfolders. It is not used for a single file.
  std::unique_ptr<TextOut> create(const std::string& name);
  void commit();

  std::int64_t files() const { return files_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  bool is_folder() const { return !patterns_.empty(); }
  std::vector<std::string> earlier_export() const;

  std::string path_;
  std::vector<std::string> patterns_;
  bool into_existing_ = false;
  std::string staging_;
  std::int64_t files_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace ranksweep::exports
