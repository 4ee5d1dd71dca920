// Finds and names the files that a command's inputs stand for.
#pragma once

#include <string>
#include <vector>

#include "io/datasets/load.hpp"

namespace ranksweep::datasets {

struct InputFile {
  std::string path;
  std::string name;        // unique
  std::string plain_name;  // before it was made unique
  bool named = false;      // by NAME=PATH
  bool found = false;      // in a folder or by a pattern, so that it may be skipped when it holds no measurements
  RunFacts facts;          // the named groups of --name-regex
};

// An input is PATH or NAME=PATH.
struct NamedPath {
  std::string name;  // empty when none is given
  std::string path;
};
NamedPath named_path_of(const std::string& input);

// Returns at least one file, or throws InputError. A run that a folder holds twice is listed once.
std::vector<InputFile> find_input_files(const std::vector<std::string>& inputs, const InputOptions& options,
                                        Notes& notes);

// Notes each file that the inputs stand for as an input of the command (text/input_log.hpp), without reading any.
void note_input_files(const std::vector<std::string>& inputs);

// As `load_datasets` of the inputs themselves.
std::vector<Dataset> load_datasets(const std::vector<InputFile>& files, const InputOptions& options, Notes& notes);

// A regular file that starts as HDF5 files do. It leaves a pipe unread.
bool is_result_file(const std::string& path);

}  // namespace ranksweep::datasets
